"""A BERT-like encoder in Hugging Face's format, run by keras-hub."""

import json
import math
import random
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from ...data.errors import InputError
from ..ragged import bounds_of, lengths_of
from .subwords import Subwords
from .windows import read_whole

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
_LAYERS = 3


class Transformer:
    """The layers at one third, two thirds and the end of the depth, averaged over each word."""

    def __init__(self, folder: Path) -> None:
        backbone = load_backbone(folder)
        import keras

        self._subwords = Subwords.read(folder)
        blocks = backbone.transformer_layers
        depths = [math.ceil(len(blocks) * (part + 1) / _LAYERS) for part in range(_LAYERS)]
        layers = keras.ops.stack([blocks[depth - 1].output for depth in depths], axis=2)
        self._inputs = list(backbone.input)
        self._predict = _predictor(keras.Model(backbone.input, layers))
        self._limit = backbone.max_sequence_length
        self.shape: tuple[int, int] = (_LAYERS, backbone.hidden_dim)

    @staticmethod
    def files(folder: Path) -> list[Path]:
        """The files that decide the output."""
        read_config(folder)
        return [folder / "config.json", *weight_files(folder), *Subwords.files(folder)]

    def __call__(self, texts: Sequence[list[str]]) -> list[np.ndarray]:
        ids_of = self._subwords.cut(chain(*texts))
        cut = [[ids_of[word] for word in text] for text in texts]
        states = read_whole(self._run, [list(chain(*words)) for words in cut], self._limit, 2)
        return [_means(own, lengths_of(words)) for own, words in zip(states, cut, strict=True)]

    def _run(self, texts: list[list[int]], length: int) -> np.ndarray:
        inputs = {name: np.zeros((len(texts), length), np.int32) for name in self._inputs}
        for row, ids in enumerate(texts):
            framed = [self._subwords.first, *ids, self._subwords.last]
            inputs["token_ids"][row, : len(framed)] = framed
            inputs["padding_mask"][row, : len(framed)] = 1
        return np.asarray(self._predict(inputs))[:, 1:]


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


def _predictor(model: Any) -> Callable[[dict[str, np.ndarray]], Any]:
    import keras

    if keras.backend.backend() != "tensorflow":
        return model.predict_on_batch
    import tensorflow as tf

    # One trace for all shapes. Keras would trace several times, and on a GPU compile each shape.
    shapes = {name: tf.TensorSpec((None, None), tf.int32) for name in model.input}
    return tf.function(lambda inputs: model(inputs), input_signature=[shapes], autograph=False)


def _means(states: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The mean of each run of `counts[i]` states."""
    bounds = bounds_of(counts)
    means = states[bounds[:-1]]
    for word in np.flatnonzero(counts > 1):
        means[word] = states[bounds[word] : bounds[word + 1]].mean(0)
    return means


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


def require_extra() -> None:
    if not all(map(find_spec, ("huggingface_hub", "keras_hub", "safetensors", "tokenizers"))):
        raise InputError(
            "a transformer needs the extra wenda[transformers]; in wenda's folder, run: "
            'pip install ".[transformers]"'
        )
