import keras
from keras import ops

from .common import Shape, Tensor


@keras.saving.register_keras_serializable(package="wenda")
class LayerMix(keras.layers.Layer):
    """ELMo's learned mix of an encoder's layers: `scale * sum(softmax(logits)_k * x_k)`.

    Takes `(batch, time, layers, width)` and gives `(batch, time, width)`.
    """

    def build(self, input_shape: Shape) -> None:
        self.logits = self.add_weight(name="logits", shape=(input_shape[2],), initializer="zeros")
        self.scale = self.add_weight(name="scale", shape=(), initializer="ones")

    def call(self, inputs: Tensor) -> Tensor:
        shares = self.scale * ops.softmax(self.logits)
        return ops.squeeze(ops.matmul(shares[None, :], inputs), 2)

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return (*input_shape[:2], input_shape[3])
