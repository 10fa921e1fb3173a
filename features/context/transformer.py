"""A frozen BERT-like encoder, run by keras-hub."""

import math
from collections.abc import Callable, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from ..ragged import bounds_of, lengths_of
from .hf_folder import load_backbone, read_config, weight_files
from .subwords import Subwords
from .windows import read_whole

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
