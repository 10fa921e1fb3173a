from collections.abc import Sequence
from typing import Any

import keras
from keras import ops

from .common import (
    Shape,
    Tensor,
    check_positive_integer,
    check_sequence_pair,
    masked_softmax,
    pair_with_masks,
)

Limit = int | float | str


@keras.saving.register_keras_serializable(package="wenda")
class DynamicClipAttention(keras.layers.Layer):
    """Aligns two sentences by dot-product attention from which the small weights are clipped.

    With `e_ij = q_i . a_j`, each word takes a softmax over the other sentence's words. Clipped
    weights become 0 and the rest are renormalised. The largest weight always survives.

    Args:
        rule: `"k_max"` keeps the k largest weights, `"k_threshold"` those above k, and
            `"none"` all of them.
        k_question: k for attention over the question's words. A threshold may be `"1/length"`,
            the inverse of that sentence's true length.
        k_answer: The same for attention over the answer's words.

    Call arguments:
        inputs: `[question (batch, m, width), answer (batch, n, width)]`.
        mask: Their two masks.
        return_attention_scores: Also return the weights, `(batch, m, n)` and `(batch, n, m)`.

    Output: for each question word its sum of answer words, `(batch, m, width)`, and for each
    answer word its sum of question words, `(batch, n, width)`. Padding gives zeros.
    """

    def __init__(
        self,
        rule: str = "k_threshold",
        k_question: Limit = 0.07,
        k_answer: Limit = 0.07,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if rule not in ("k_max", "k_threshold", "none"):
            raise ValueError(
                f"`rule` must be 'k_max', 'k_threshold' or 'none'. Received: rule={rule!r}"
            )
        for name, k in (("k_question", k_question), ("k_answer", k_answer)):
            if rule == "k_max":
                check_positive_integer(name, k)
            elif rule != "none" and k != "1/length" and (isinstance(k, str) or not 0 <= k < 1):
                raise ValueError(
                    f"`{name}` must be '1/length' or from 0 to below 1. Received: {name}={k!r}"
                )
        self.rule = rule
        self.k_question = k_question
        self.k_answer = k_answer
        self.supports_masking = True

    def build(self, input_shape: Shape) -> None:
        check_sequence_pair(input_shape)

    def call(
        self,
        inputs: Sequence[Tensor],
        mask: Sequence[Tensor | None] | None = None,
        return_attention_scores: bool = False,
    ) -> list[Tensor]:
        (question, in_question), (answer, in_answer) = pair_with_masks(inputs, mask)
        logits = ops.matmul(question, ops.transpose(answer, (0, 2, 1)))  # (batch, m, n)
        weights = [
            self._attend(logits, in_question, in_answer, self.k_answer),
            self._attend(ops.transpose(logits, (0, 2, 1)), in_answer, in_question, self.k_question),
        ]
        aligned = [ops.matmul(weights[0], answer), ops.matmul(weights[1], question)]
        return aligned + weights if return_attention_scores else aligned

    def _attend(self, logits: Tensor, rows: Tensor, columns: Tensor, k: Any) -> Tensor:
        real = ops.logical_and(rows[:, :, None], columns[:, None, :])
        weights = masked_softmax(logits, real)
        if self.rule == "none":
            return weights
        fixed = ops.stop_gradient(weights)
        if self.rule == "k_max":
            # Extra columns, because a sentence may have fewer than k words.
            _, best = ops.top_k(ops.pad(fixed, [[0, 0], [0, 0], [0, k]]), k)
            places = ops.arange(ops.shape(weights)[-1], dtype="int32")
            keep = ops.any(ops.equal(ops.cast(best, "int32")[..., None], places), axis=2)
        else:
            if k == "1/length":
                k = 1 / ops.maximum(ops.sum(ops.cast(columns, fixed.dtype), -1), 1)[:, None, None]
            keep = ops.logical_or(fixed > k, fixed >= ops.max(fixed, axis=-1, keepdims=True))
        return masked_softmax(logits, ops.logical_and(real, keep))

    def compute_mask(self, inputs: Tensor, previous_mask: Any = None) -> Any:
        return previous_mask

    def get_config(self) -> dict[str, Any]:
        own = {"rule": self.rule, "k_question": self.k_question, "k_answer": self.k_answer}
        return super().get_config() | own
