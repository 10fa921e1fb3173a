"""Reading a transformer's folder, in Hugging Face's format, through keras-hub."""

import json
import random
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from ...data.errors import InputError

# All that is downloaded: data, never code or pickles.
FILE_PATTERNS = [
    "config.json",
    "model.safetensors",
    "model.safetensors.index.json",
    "model-*.safetensors",
    "tokenizer.json",
    "tokenizer_config.json",
    "vocab.txt",
]
# Not "roberta": keras-hub leaves out its token type embedding.
_MODEL_TYPES = ("bert", "distilbert", "xlm-roberta")
# keras-hub builds these whatever the config says.
_ASSUMED = {"hidden_act": "gelu", "activation": "gelu", "position_embedding_type": "absolute"}


def load_backbone(folder: Path) -> Any:
    require_extra()
    import keras_hub

    # New layers draw their seeds from `random`. A seeded run must not notice whether the
    # encoder was loaded, which depends on what the cache holds.
    state = random.getstate()
    try:
        return keras_hub.models.Backbone.from_preset(str(folder), dtype="float32")
    finally:
        random.setstate(state)


def weight_files(folder: Path) -> list[Path]:
    index, names = folder / "model.safetensors.index.json", ["model.safetensors"]
    if index.is_file():
        names = sorted(set(json.loads(index.read_bytes())["weight_map"].values()))
    for name in names:
        if Path(name).name != name or not (folder / name).is_file():
            raise InputError(
                f"{name!r} is missing; save the weights as safetensors, since other "
                "formats can run code"
            )
    return [folder / name for name in names]


def read_config(folder: Path) -> dict[str, Any]:
    """The config of a model that keras-hub runs as its authors did."""
    config = json.loads((folder / "config.json").read_bytes())
    # With `registered_name`, keras-hub would build whichever Python object the file names.
    if "registered_name" in config or config.get("model_type") not in _MODEL_TYPES:
        raise InputError(
            "not a supported transformer; choose one in Hugging Face's format whose model_type "
            f"is one of {', '.join(_MODEL_TYPES)}"
        )
    for name, assumed in _ASSUMED.items():
        if config.get(name, assumed) != assumed:
            raise InputError(f"its {name} is {config[name]!r}; choose a model with {assumed!r}")
    return config


def require_extra(*packages: str) -> None:
    if not all(
        map(find_spec, packages or ("huggingface_hub", "keras_hub", "safetensors", "tokenizers"))
    ):
        raise InputError(
            "a transformer needs the extra wenda[transformers]; in wenda's folder, run: "
            'pip install ".[transformers]"'
        )
