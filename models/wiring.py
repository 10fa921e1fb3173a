"""Named layers that several graphs and ensemble members can share."""

from collections.abc import Callable
from typing import Any

import keras
import numpy as np

from ..layers.common import Tensor

WORD_VECTORS = "word_vectors"


class Wiring:
    """Hands out layers by name: the one that exists already, or else a new one."""

    def __init__(self, share: keras.Model | None = None) -> None:
        self._layers = {layer.name: layer for layer in share.layers} if share else {}
        self._prefix = ""
        self.inputs: dict[str, Tensor] = {}

    def __call__(self, name: str, kind: type, *args: Any, **kwargs: Any) -> keras.layers.Layer:
        name = self._prefix + name
        if name not in self._layers:
            self._layers[name] = kind(*args, name=name, **kwargs)
        return self._layers[name]

    def input(self, name: str, *shape: int | None, dtype: str = "int32") -> Tensor:
        if name not in self.inputs:
            self.inputs[name] = keras.Input(shape, dtype=dtype, name=name)
        return self.inputs[name]

    def join(self, name: str, parts: list[Tensor]) -> Tensor:
        return self(name, keras.layers.Concatenate)(parts) if len(parts) > 1 else parts[0]

    def word_vectors(self, vectors: np.ndarray | None) -> keras.layers.Layer:
        if vectors is not None:
            layer = self(
                WORD_VECTORS,
                keras.layers.Embedding,
                *vectors.shape,
                embeddings_initializer="zeros",
                trainable=False,
            )
            layer.build()
            layer.set_weights([vectors])
        return self._layers[WORD_VECTORS]

    def ensemble(self, members: int, member: Callable[[], dict[str, Tensor]]) -> dict[str, Tensor]:
        """The mean outputs of `members` copies of a network, each with layers of its own."""
        if members == 1:
            return member()
        results = []
        for index in range(members):
            self._prefix = member_prefix(index)
            results.append(member())
        self._prefix = ""
        return {
            name: self(name, keras.layers.Average)([result[name] for result in results])
            for name in results[0]
        }


def member_prefix(index: int) -> str:
    return f"member{index + 1}_"
