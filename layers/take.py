from typing import Any

import keras
from keras import ops

from .common import Shape, Tensor, take_steps


@keras.saving.register_keras_serializable(package="wenda")
class Take(keras.layers.Layer):
    """Picks entries by their numbers from 1; number 0 gives zeros.

    Args:
        axis: 0 picks whole rows of `source`, with `numbers` of any shape. 1 picks time steps of
            `source (batch, time, width)` with `numbers (batch, n)`; a `source` of one row serves
            every row of `numbers`.

    Call arguments:
        inputs: `[source, numbers]`.
    """

    def __init__(self, axis: int = 1, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        if axis not in (0, 1):
            raise ValueError(f"`axis` must be 0 or 1. Received: axis={axis!r}")
        self.axis = axis
        self.supports_masking = True

    def call(self, inputs: list[Tensor]) -> Tensor:
        source, numbers = inputs
        if self.axis == 0:
            border = [[1, 0]] + [[0, 0]] * (len(source.shape) - 1)
            return ops.take(ops.pad(source, border), numbers, axis=0)
        return take_steps(source, numbers, ops.arange(ops.shape(source)[0], dtype="int32")[:, None])

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        source, numbers = input_shape
        return (*numbers, *source[self.axis + 1 :])

    def compute_mask(self, inputs: Tensor, previous_mask: Any = None) -> None:
        return None

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"axis": self.axis}
