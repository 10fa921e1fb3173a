"""Padding batches to a few shapes under JAX, which compiles anew for each."""

from typing import Any

import numpy as np

_SLACK = 4  # how many times its own rounded size a batch may grow to share a shape


class FewShapes:
    """Pads rows and time to powers of two, and further where that meets a shape seen before."""

    def __init__(self) -> None:
        self._known: list[np.ndarray] = []  # each (arrays, 2)

    def __call__(self, arrays: Any, fills: Any = None) -> Any:
        """`fills` has the structure of `arrays`, and is all zeros by default."""
        import keras

        if keras.backend.backend() != "jax":
            return arrays
        flat = keras.tree.flatten(arrays)
        values = [0] * len(flat) if fills is None else keras.tree.flatten(fills)
        sizes = [(*array.shape, 1)[:2] for array in flat]
        shapes = self._choose(2 ** np.ceil(np.log2(np.maximum(sizes, 1))).astype(int))
        padded = []
        for array, shape, value in zip(flat, shapes, values, strict=True):
            grown = np.full((*shape[: array.ndim], *array.shape[2:]), value, array.dtype)
            grown[tuple(map(slice, array.shape))] = array
            padded.append(grown)
        return keras.tree.pack_sequence_as(arrays, padded)

    def _choose(self, wanted: np.ndarray) -> np.ndarray:
        for known in self._known:
            merged = np.maximum(known, wanted)
            if _cells(merged) <= _SLACK * min(_cells(wanted), _cells(known)):
                known[:] = merged
                return known
        self._known.append(wanted)
        return wanted


def _cells(shapes: np.ndarray) -> int:
    return shapes.prod(axis=1).sum()
