from typing import Any

import keras
from keras import ops

from .common import Shape, Tensor, check_positive_integer
from .transformer_block import EPSILON, TransformerBlock

SIZES = ("subwords", "positions", "width", "blocks", "heads", "inner_width")


@keras.saving.register_keras_serializable(package="wenda")
class PairTransformer(keras.layers.Layer):
    """A BERT encoder for rows that hold one or several pairs of texts.

    A pair begins wherever the position is 0, and attends to itself alone. Zeros are therefore
    padding. The subword table is frozen, so that words that training lacks stay in step.

    Args:
        subwords: Size of the vocabulary.
        positions: Most subwords in a pair.
        width: Width of the states.
        blocks: Number of transformer blocks.
        heads: Attention heads in each.
        inner_width: Width of their feed-forward layers.
        dropout: Dropout rate, which a frozen layer does not apply.

    Call arguments:
        inputs: Integers `(batch, time, 3)`: each subword's id, segment (0 or 1) and position.

    Output: `(batch, time, width)`.
    """

    def __init__(
        self,
        subwords: int,
        positions: int,
        width: int,
        blocks: int,
        heads: int,
        inner_width: int,
        dropout: float = 0.1,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        sizes = (subwords, positions, width, blocks, heads, inner_width)
        self.sizes = dict(zip(SIZES, sizes, strict=True))
        for name, size in self.sizes.items():
            check_positive_integer(name, size)
        self.dropout = dropout

    def build(self, input_shape: Shape) -> None:
        sizes, width = self.sizes, self.sizes["width"]
        rows = {"segments": 2, "positions": sizes["positions"], "subwords": sizes["subwords"]}
        self.segments, self.positions, self.subwords = (
            self.add_weight((count, width), "zeros", trainable=name != "subwords", name=name)
            for name, count in rows.items()
        )
        self.normalise = keras.layers.LayerNormalization(epsilon=EPSILON, name="normalise")
        self.drop = keras.layers.Dropout(self.dropout, name="dropout")
        self.blocks = [
            TransformerBlock(
                width, sizes["heads"], sizes["inner_width"], self.dropout, name=f"block{number + 1}"
            )
            for number in range(sizes["blocks"])
        ]
        for layer in (self.normalise, *self.blocks):
            layer.build((None, None, width))
            layer.trainable = self.trainable

    def call(self, inputs: Tensor, training: bool = False) -> Tensor:
        ids, segments, positions = ops.unstack(inputs, 3, axis=-1)
        states = (
            ops.take(self.subwords, ids, axis=0)
            + ops.take(self.segments, segments, axis=0)
            + ops.take(self.positions, positions, axis=0)
        )
        training = training and self.trainable
        states = self.drop(self.normalise(states), training=training)
        pairs = ops.cumsum(ops.cast(ops.equal(positions, 0), "int32"), axis=1)
        apart = ops.not_equal(pairs[:, None, :, None], pairs[:, None, None, :])
        bias = ops.cast(apart, states.dtype) * -1e4  # (batch, 1, time, time)
        for block in self.blocks:
            states = block(states, bias, training=training)
        return states

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return (*input_shape[:2], self.sizes["width"])

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | self.sizes | {"dropout": self.dropout}
