import keras
from keras import ops

from .common import Shape, Tensor


@keras.saving.register_keras_serializable(package="wenda")
class TraitEmbedding(keras.layers.Embedding):
    """The sum of several embeddings a token: ids `(batch, time, k)` to `(batch, time, width)`."""

    def call(self, inputs: Tensor) -> Tensor:
        return ops.sum(super().call(inputs), axis=-2)

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return (*input_shape[:-1], self.output_dim)
