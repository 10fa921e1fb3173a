"""ELMo, from a TensorFlow Hub module."""

import sys
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from ...data.errors import InputError
from ..ragged import lengths_of
from .windows import read_whole

_LAYERS = ("word_emb", "lstm_outputs1", "lstm_outputs2")
_WINDOW = 1024  # ELMo has no limit, but its character convolutions take much memory


class Elmo:
    """The three layers of a module with the `tokens` signature of Google's."""

    def __init__(self, folder: Path) -> None:
        self._module = import_hub().load(str(folder))  # it owns the signature's variables
        self._signature = self._module.signatures.get("tokens")
        if self._signature is None or not set(_LAYERS) <= set(self._signature.structured_outputs):
            raise InputError(
                f"not ELMo; give a module whose signature 'tokens' returns {', '.join(_LAYERS)}"
            )
        self.shape: tuple[int, int] = (len(_LAYERS), self([["."]])[0].shape[-1])

    @staticmethod
    def files(folder: Path) -> list[Path]:
        """The files that decide the output."""
        weights = sorted(folder.glob("variables/variables.data-*"))
        files = [folder / "saved_model.pb", folder / "variables" / "variables.index", *weights]
        if not weights or not all(path.is_file() for path in files):
            raise InputError("saved_model.pb or its variables are missing; get the whole module")
        return files

    def __call__(self, texts: Sequence[list[str]]) -> list[np.ndarray]:
        return read_whole(self._run, [[word.strip() for word in text] for text in texts], _WINDOW)

    def _run(self, texts: list[list[str]], length: int) -> np.ndarray:
        import tensorflow as tf

        outputs = self._signature(
            tokens=tf.constant([text + [""] * (length - len(text)) for text in texts]),
            sequence_len=tf.constant(lengths_of(texts), tf.int32),
        )
        words, *states = (outputs[name].numpy() for name in _LAYERS)
        # A state joins two directions; as in ELMo's own mix, the word vector stands for both.
        return np.stack([np.concatenate([words, words], -1), *states], 2)


def import_hub() -> Any:
    """tensorflow-hub 0.16 takes one function from `pkg_resources`, which setuptools has dropped."""
    import tensorflow  # noqa: F401 (first, so that only tensorflow-hub meets the stand-in)
    from packaging.version import parse

    stand_in = ModuleType("pkg_resources")
    vars(stand_in)["parse_version"] = parse
    sys.modules.setdefault("pkg_resources", stand_in)
    try:
        import tensorflow_hub
    finally:
        if sys.modules.get("pkg_resources") is stand_in:
            del sys.modules["pkg_resources"]
    return tensorflow_hub
