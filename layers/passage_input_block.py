from typing import Any

import keras
import numpy as np
from keras import ops

from .common import Shape, Tensor
from .gated_dilated_conv1d import GatedDilatedConv1D


@keras.saving.register_keras_serializable(package="wenda")
class PassageInputBlock(GatedDilatedConv1D):
    """DGCNN's first passage block: `A(x) * g` with window 1 on `x = [token, question, position]`.

    The question and each sinusoidal position are projected once, not at every token.

    Args:
        filters: Width of the output.
        position_width: Width of the position vector, an even number; 0 leaves it out.
        max_length: A bound on `positions`, where those are given.

    Call arguments:
        inputs: `[tokens (batch, time, width), question (batch, width)]`. For passages laid end
            to end, two more `(batch, time)` tensors follow: each token's row in `question`,
            and its position in its passage.
    """

    def __init__(
        self, filters: int, position_width: int = 128, max_length: int = 512, **kwargs: Any
    ) -> None:
        super().__init__(filters, **kwargs | {"kernel_size": 1})
        if position_width < 0 or position_width % 2:
            raise ValueError(
                "`position_width` must be 0 or a positive even number. "
                f"Received: position_width={position_width}"
            )
        self.position_width = position_width
        self.max_length = max_length
        self.supports_masking = False

    def build(self, input_shape: Shape) -> None:
        width = input_shape[0][-1] + input_shape[1][-1] + self.position_width
        super().build((None, None, width))

    def call(self, inputs: list[Tensor], training: bool = False) -> Tensor:  # type: ignore[override]
        tokens, question, *packing = inputs
        cuts = [tokens.shape[-1], tokens.shape[-1] + question.shape[-1]]
        of_token, of_question, of_position = ops.split(
            ops.reshape(self.kernel, self.kernel.shape[1:]), cuts
        )
        asked = ops.matmul(question, of_question) + self.bias
        both = ops.matmul(tokens, of_token)
        if packing:
            # Under PyTorch, Keras first runs a model on ones, which may lie past the only question.
            both = both + ops.take(asked, ops.minimum(packing[0], ops.shape(asked)[0] - 1), axis=0)
        else:
            both = both + asked[:, None]
        if self.position_width:
            length = self.max_length if packing else ops.shape(tokens)[1]
            placed = ops.matmul(self._sinusoids(length), of_position)
            both = both + (ops.take(placed, packing[1], axis=0) if packing else placed)
        value, gate = self.open_gate(both, training)
        return value * gate

    def _sinusoids(self, length: Tensor) -> Tensor:
        column = np.arange(self.position_width)
        rates = (10_000.0 ** -(column // 2 * 2 / self.position_width)).astype("float32")
        angles = ops.cast(ops.arange(length), "float32")[:, None] * ops.convert_to_tensor(rates)
        table = ops.where(column % 2 == 0, ops.sin(angles), ops.cos(angles))
        return ops.cast(table, self.compute_dtype)

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return super().compute_output_shape(input_shape[0])

    def get_config(self) -> dict[str, Any]:
        own = {"position_width": self.position_width, "max_length": self.max_length}
        return super().get_config() | own
