from collections.abc import Sequence
from typing import Any

import keras
from keras import ops

from .common import (
    Shape,
    Tensor,
    check_positive_integer,
    check_sequence_pair,
    pair_with_masks,
    zero_padding,
)

STRATEGIES = ("full", "attentive", "max_attentive")


@keras.saving.register_keras_serializable(package="wenda")
class MultiPerspectiveMatch(keras.layers.Layer):
    """Compares each state of two sentences with the other sentence: `cos(W_k * u, W_k * v)`.

    Forward and backward states are matched apart. A state `u` meets one `v` per strategy:

    - `"full"`: the other's final state (last real token forward, first backward);
    - `"attentive"`: `sum(c_j * v_j) / sum(c_j)`, where `c_j = cos(u, v_j)`;
    - `"max_attentive"`: the `v_j` with the highest `c_j`.

    Args:
        perspectives: The number of rows `W_k` for each direction and strategy.
        strategies: Which strategies to use.

    Call arguments:
        inputs: Two outputs of a bidirectional RNN, `(batch, time, 2 * units)`, forward half first.
        mask: Their two masks.

    Output: two tensors `(batch, time, strategies * 2 * perspectives)`, ordered by strategy and
    then direction. Padding gives zeros.

    Weights: `kernel` `(strategies, 2, perspectives, units)`.
    """

    def __init__(
        self, perspectives: int = 20, strategies: Sequence[str] = STRATEGIES, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        check_positive_integer("perspectives", perspectives)
        if not strategies or not set(strategies) <= set(STRATEGIES):
            raise ValueError(
                f"`strategies` must be a list of one or more of {STRATEGIES}. "
                f"Received: strategies={strategies!r}"
            )
        self.perspectives = perspectives
        self.strategies = tuple(strategies)
        self.supports_masking = True

    def build(self, input_shape: Shape) -> None:
        check_sequence_pair(input_shape)
        units, odd = divmod(input_shape[0][-1], 2)
        if odd:
            raise ValueError(
                "`inputs` must have an even width: forward states, then backward states. "
                f"Received shapes: {input_shape}"
            )
        limit = (6 / (self.perspectives + units)) ** 0.5  # Glorot's, for each matrix alone
        self.kernel = self.add_weight(
            name="kernel",
            shape=(len(self.strategies), 2, self.perspectives, units),
            initializer=keras.initializers.RandomUniform(-limit, limit),
        )

    def call(
        self, inputs: Sequence[Tensor], mask: Sequence[Tensor | None] | None = None
    ) -> list[Tensor]:
        sentences, masks = zip(*pair_with_masks(inputs, mask), strict=True)
        halves = [ops.split(sentence, 2, axis=-1) for sentence in sentences]
        squared = ops.transpose(ops.square(self.kernel), (0, 1, 3, 2))
        matches: list[dict[tuple[int, int], Tensor]] = [{}, {}]
        for direction, states in enumerate(zip(*halves, strict=True)):
            squares = [x * x for x in states]
            inverse = [_inverse_root(ops.sum(x, -1)) for x in squares]
            cosines = ops.matmul(states[0], ops.transpose(states[1], (0, 2, 1)))
            cosines = cosines * inverse[0][:, :, None] * inverse[1][:, None, :]  # (batch, m, n)
            for side, seen in enumerate((cosines, ops.transpose(cosines, (0, 2, 1)))):
                for index, strategy in enumerate(self.strategies):
                    choice = _choose(strategy, seen, masks[1 - side], backward=direction == 1)
                    v = ops.matmul(ops.cast(choice, seen.dtype), states[1 - side])
                    # Three products with W * W stand for the (batch, time, l, units) broadcast.
                    weights = squared[index, direction]
                    matches[side][index, direction] = (
                        ops.matmul(states[side] * v, weights)
                        * _inverse_root(ops.matmul(squares[side], weights))
                        * _inverse_root(ops.matmul(v * v, weights))
                    )
        return [
            zero_padding(ops.concatenate([parts[key] for key in sorted(parts)], axis=-1), real)
            for parts, real in zip(matches, masks, strict=True)
        ]

    def compute_output_shape(self, input_shape: Shape) -> list[Shape]:
        width = len(self.strategies) * 2 * self.perspectives
        return [(*shape[:-1], width) for shape in input_shape]

    def compute_mask(self, inputs: Tensor, previous_mask: Any = None) -> Any:
        return previous_mask

    def get_config(self) -> dict[str, Any]:
        own = {"perspectives": self.perspectives, "strategies": list(self.strategies)}
        return super().get_config() | own


def _inverse_root(squared_norm: Tensor) -> Tensor:
    return ops.rsqrt(
        ops.maximum(squared_norm, 1e-4 if ops.dtype(squared_norm) == "float16" else 1e-12)
    )


def _choose(strategy: str, cosines: Tensor, real: Tensor, backward: bool) -> Tensor:
    """Weights over the other sentence's states, `(batch, m or 1, n)`."""
    if strategy == "attentive":
        # A cosine ignores scale, so only the denominator's sign counts: nothing to divide by.
        return ops.where(ops.sum(cosines, -1, keepdims=True) < 0, -cosines, cosines)
    places = ops.arange(ops.shape(real)[1], dtype="int32")
    if strategy == "max_attentive":
        merit = ops.where(real[:, None, :], cosines, -2)
    else:
        rising = ops.shape(real)[1] - places if backward else places + 1
        merit = ops.cast(ops.cast(real, "int32") * rising, "float32")[:, None, :]
    return ops.equal(ops.argmax(merit, axis=-1)[..., None], places)
