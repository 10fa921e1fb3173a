import keras
from keras import ops

from .common import Tensor


@keras.saving.register_keras_serializable(package="wenda")
class TokenMask(keras.layers.Layer):
    """The mask of right-padded ids `(batch, time)`: true where the id is not 0.

    The first position always counts as real, because cuDNN's LSTM fails on an empty row.
    """

    def call(self, ids: Tensor) -> Tensor:
        first = ops.equal(ops.arange(ops.shape(ids)[1]), 0)
        return ops.logical_or(ops.not_equal(ids, 0), first[None, :])

    def compute_output_spec(self, ids: Tensor) -> Tensor:
        return keras.KerasTensor(ids.shape, "bool")
