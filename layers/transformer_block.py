from typing import Any

import keras
from keras import ops

from .common import Shape, Tensor

EPSILON = 1e-12  # of BERT's layer normalisation


class TransformerBlock(keras.layers.Layer):
    """BERT's block, with weights in the order of keras-hub's `TransformerEncoder`.

    That layer's einsums export to ONNX as slow products that int8 skips, and a saved model would
    need keras-hub to open.

    Call arguments:
        inputs: `(batch, time, width)`.
        bias: Added to each head's attention logits, `(batch, 1, time, time)`.
    """

    def __init__(
        self, width: int, heads: int, inner_width: int, dropout: float, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.width, self.heads, self.inner_width = width, heads, inner_width
        self.query, self.key, self.value, self.merge = (
            keras.layers.Dense(width, name=name) for name in ("query", "key", "value", "merge")
        )
        self.first_norm, self.second_norm = (
            keras.layers.LayerNormalization(epsilon=EPSILON, name=name)
            for name in ("first_norm", "second_norm")
        )
        self.widen = keras.layers.Dense(inner_width, name="widen")
        self.narrow = keras.layers.Dense(width, name="narrow")
        self.drop = keras.layers.Dropout(dropout, name="dropout")

    def build(self, input_shape: Shape) -> None:
        attending = self.query, self.key, self.value, self.merge
        for layer in (*attending, self.first_norm, self.second_norm, self.widen):
            layer.build(input_shape)
        self.narrow.build((*input_shape[:-1], self.inner_width))

    def multiply_in_bfloat16(self) -> None:
        """For the six large products alone. Weights, sums and any saved copy stay as they are."""
        for layer in (self.query, self.key, self.value, self.merge, self.widen, self.narrow):
            layer.dtype_policy = "mixed_bfloat16"

    def call(self, inputs: Tensor, bias: Tensor, training: bool = False) -> Tensor:
        def project(layer: keras.layers.Dense, states: Tensor) -> Tensor:
            return ops.cast(layer(states), self.compute_dtype)

        batch, time, _ = ops.shape(inputs)
        size = self.width // self.heads
        by_head = (batch, time, self.heads, size)
        query, key, value = (
            ops.transpose(ops.reshape(project(layer, inputs), by_head), axes)
            for layer, axes in (
                (self.query, (0, 2, 1, 3)),  # (batch, heads, time, size)
                (self.key, (0, 2, 3, 1)),
                (self.value, (0, 2, 1, 3)),
            )
        )
        weights = ops.softmax(ops.matmul(query * size**-0.5, key) + bias)
        attended = ops.matmul(self.drop(weights, training=training), value)
        attended = ops.reshape(ops.transpose(attended, (0, 2, 1, 3)), (batch, time, self.width))
        merged = self.drop(project(self.merge, attended), training=training)
        states = self.first_norm(inputs + merged)
        inner = project(self.widen, states)
        # Written out, since TensorFlow's GELU uses erfc, which ONNX lacks.
        inner = inner * (ops.erf(inner / 2**0.5) + 1) * 0.5
        return self.second_norm(states + self.drop(project(self.narrow, inner), training=training))
