from typing import Any

import keras
from keras import ops

from .common import Shape, Tensor, masked_softmax


@keras.saving.register_keras_serializable(package="wenda")
class PositionProbability(keras.layers.Layer):
    """The probability that an answer starts, or ends, at each token. Padding gives 0.

    Args:
        activation: `"sigmoid"` judges each token alone; `"softmax"` makes them compete.

    Call arguments:
        inputs: `[logits (batch, time, 1), mask (batch, time)]`, optionally followed by the
            global gate `(batch, 1)`, which multiplies the result.

    Output: `(batch, time)`.
    """

    def __init__(self, activation: str = "sigmoid", **kwargs: Any) -> None:
        super().__init__(**kwargs)
        if activation not in ("sigmoid", "softmax"):
            raise ValueError(
                f"`activation` must be 'sigmoid' or 'softmax'. Received: activation={activation!r}"
            )
        self.activation = activation
        self.supports_masking = True

    def call(self, inputs: list[Tensor]) -> Tensor:
        logits, real, *gate = inputs
        logits, real = ops.squeeze(logits, -1), ops.cast(real, "bool")
        if self.activation == "softmax":
            probabilities = masked_softmax(logits, real)
        else:
            probabilities = ops.where(real, ops.sigmoid(logits), 0)
        return probabilities * gate[0] if gate else probabilities

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return tuple(input_shape[0][:2])

    def compute_mask(self, inputs: Tensor, previous_mask: Any = None) -> None:
        return None

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"activation": self.activation}
