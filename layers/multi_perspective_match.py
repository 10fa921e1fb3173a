from collections.abc import Sequence
from itertools import chain
from typing import Any

import keras
from keras import ops

from .common import (
    Shape,
    Tensor,
    check_positive_integer,
    check_sequence_pair,
    pair_with_masks,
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
        directions = [
            self._match(states, masks, direction)
            for direction, states in enumerate(zip(*halves, strict=True))
        ]
        return [
            ops.concatenate(list(chain.from_iterable(zip(*both, strict=True))), axis=-1)
            for both in zip(*directions, strict=True)
        ]

    def _match(
        self, states: Sequence[Tensor], masks: Sequence[Tensor], direction: int
    ) -> list[list[Tensor]]:
        """One direction's matches, by side and strategy. A zero state, as in padding, gives 0."""
        # Matrix products with W * W stand for the (batch, time, perspectives, units) broadcast.
        count = len(self.strategies)
        squared = ops.transpose(ops.square(self.kernel[:, direction]), (0, 2, 1))
        weights = ops.unstack(squared, count)  # each (units, perspectives)
        every = ops.concatenate([*weights, ops.ones_like(weights[0][:, :1])], axis=1)
        cuts = [self.perspectives * (index + 1) for index in range(count)]
        # Each state's inverse norm: under each strategy's weights, and last under none.
        inverse = [ops.split(_inverse_root(ops.matmul(x * x, every)), cuts, -1) for x in states]
        cosines = ops.matmul(states[0], ops.transpose(states[1], (0, 2, 1)))  # (batch, m, n)
        cosines = cosines * inverse[0][-1] * ops.transpose(inverse[1][-1], (0, 2, 1))

        def match(side: int, seen: Tensor, index: int) -> Tensor:
            strategy, u, other = self.strategies[index], states[side], 1 - side
            choice = ops.cast(_choose(strategy, seen, masks[other], direction == 1), seen.dtype)
            v = ops.matmul(choice, states[other])  # (batch, m or 1, units)
            if strategy == "attentive":
                inverse_v = _inverse_root(ops.matmul(v * v, weights[index]))
            else:
                inverse_v = ops.matmul(choice, inverse[other][index])
            if strategy == "full":
                products = ops.matmul(u, ops.transpose(v, (0, 2, 1)) * weights[index])
            else:
                products = ops.matmul(u * v, weights[index])
            return products * inverse[side][index] * inverse_v

        return [
            [match(side, seen, index) for index in range(count)]
            for side, seen in enumerate((cosines, ops.transpose(cosines, (0, 2, 1))))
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
