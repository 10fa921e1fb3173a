from typing import Any

import keras
from keras import ops

from .common import (
    Shape,
    Tensor,
    check_positive_integer,
    check_sequence,
    masked_softmax,
    real_positions,
)


@keras.saving.register_keras_serializable(package="wenda")
class AdditiveAttentionPool(keras.layers.Layer):
    """Pools a sequence into `sum(w_i * x_i)`, with `w = softmax(alpha . act(W x_i))`.

    Args:
        units: Width of `W x`; by default that of the input.
        activation: `"tanh"`, or `"swish"`, which adds a bias to `W x`. (A bias outside the
            activation would cancel in the softmax.)

    Call arguments:
        inputs: `(batch, time, width)`.
        mask: `(batch, time)`. A row that is all padding gives zeros.
        segments: For sequences laid end to end in one row, each position's row in `mask`, from
            1. The output then has a row for each.
        return_attention_scores: Also return `w`, `(batch, time)`.

    Output: `(batch, width)`.
    """

    def __init__(self, units: int | None = None, activation: str = "tanh", **kwargs: Any) -> None:
        super().__init__(**kwargs)
        if units is not None:
            check_positive_integer("units", units)
        if activation not in ("tanh", "swish"):
            raise ValueError(
                f"`activation` must be 'tanh' or 'swish'. Received: activation={activation!r}"
            )
        self.units = units
        self.activation = activation
        self.supports_masking = True

    def build(self, input_shape: Shape) -> None:
        check_sequence(input_shape)
        units = self.units or input_shape[-1]
        self.kernel = self.add_weight(name="kernel", shape=(input_shape[-1], units))
        self.alpha = self.add_weight(name="alpha", shape=(units, 1))
        if self.activation == "swish":
            self.bias = self.add_weight(name="bias", shape=(units,), initializer="zeros")

    def call(
        self,
        inputs: Tensor,
        mask: Tensor | None = None,
        return_attention_scores: bool = False,
        segments: Tensor | None = None,
    ) -> Tensor:
        hidden = ops.matmul(inputs, self.kernel)  # (batch, time, units)
        hidden = ops.silu(hidden + self.bias) if self.activation == "swish" else ops.tanh(hidden)
        logits = ops.squeeze(ops.matmul(hidden, self.alpha), -1)
        if segments is None:
            weights = masked_softmax(logits, real_positions(inputs, mask))  # (batch, time)
            pooled = ops.squeeze(ops.matmul(weights[:, None], inputs), 1)
        else:
            rows = ops.arange(ops.shape(mask)[0], dtype="int32")[:, None] + 1
            weights = masked_softmax(logits, ops.equal(segments, rows))
            pooled = ops.matmul(weights, ops.reshape(inputs, (-1, inputs.shape[-1])))
        return (pooled, weights) if return_attention_scores else pooled

    def compute_output_spec(
        self,
        inputs: Tensor,
        mask: Tensor | None = None,
        return_attention_scores: bool = False,
        segments: Tensor | None = None,
    ) -> Tensor:
        rows = inputs.shape[0] if segments is None else None
        pooled, weights = (
            keras.KerasTensor((rows, inputs.shape[x]), self.compute_dtype) for x in (2, 1)
        )
        return (pooled, weights) if return_attention_scores else pooled

    def compute_mask(self, inputs: Tensor, previous_mask: Tensor | None = None) -> None:
        return None

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"units": self.units, "activation": self.activation}
