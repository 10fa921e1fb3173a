import keras
from keras import ops

from .common import Shape, Tensor


@keras.saving.register_keras_serializable(package="wenda")
class PositiveMaxPool(keras.layers.Layer):
    """Each channel's maximum over time, or 0 if that is larger: `(batch, time, width)` to
    `(batch, width)`. Padding that is 0, as after a `Bidirectional` layer, changes nothing."""

    def call(self, inputs: Tensor) -> Tensor:
        return ops.max(ops.relu(inputs), axis=1)

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return (input_shape[0], input_shape[2])

    def compute_mask(self, inputs: Tensor, previous_mask: Tensor | None = None) -> None:
        return None
