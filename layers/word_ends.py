import keras
from keras import ops

from .common import Shape, Tensor, take_steps


@keras.saving.register_keras_serializable(package="wenda")
class WordEnds(keras.layers.Layer):
    """The states of each word's first and last subword, side by side.

    Call arguments:
        inputs: `[states (rows, subwords, width), places (batch, words, 2)]`. Places count from 1
            in the same row of `states`, and 0 gives zeros. A third column names another row.

    Output: `(batch, words, 2 * width)`.
    """

    def call(self, inputs: list[Tensor]) -> Tensor:
        states, places = inputs
        rows = places[:, :, 2:]
        if places.shape[-1] == 2:
            rows = ops.arange(ops.shape(states)[0], dtype="int32")[:, None, None]
        picked = take_steps(states, places[:, :, :2], rows)
        return ops.reshape(picked, (*ops.shape(places)[:2], 2 * states.shape[-1]))

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        states, places = input_shape
        return (*places[:2], 2 * states[-1])
