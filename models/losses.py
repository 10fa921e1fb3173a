"""Losses. Each gives one value a row, which padding does not change."""

from typing import Any

import keras
from keras import ops

from ..layers.common import Tensor


def _log(probability: Tensor) -> Tensor:
    return ops.log(ops.maximum(probability, 1e-30))


def _log_complement(probability: Tensor) -> Tensor:
    return ops.log1p(-probability * (1 - 1e-6))  # the factor keeps a gradient at probability 1


def _is_real(targets: Tensor) -> Tensor:
    """A row of negative targets is padding."""
    return ops.cast(targets[:, 0] >= 0, targets.dtype)


@keras.saving.register_keras_serializable(package="wenda")
class FocalLoss(keras.losses.Loss):
    """Binary focal loss on probabilities `(batch, time)`, summed over each row.

    Padding costs nothing, since the reader's output there is 0.
    """

    def __init__(self, alpha: float = 0.25, gamma: float = 2.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.alpha, self.gamma = alpha, gamma

    def call(self, y_true: Tensor, y_pred: Tensor) -> Tensor:
        marked = y_true > 0
        error = ops.maximum(ops.where(marked, 1 - y_pred, y_pred), 1e-12)
        logs = ops.where(
            marked, self.alpha * _log(y_pred), (1 - self.alpha) * _log_complement(y_pred)
        )
        return -ops.sum(ops.power(error, self.gamma) * logs, axis=-1) * _is_real(y_true)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"alpha": self.alpha, "gamma": self.gamma}


@keras.saving.register_keras_serializable(package="wenda")
class MarginalLoss(keras.losses.Loss):
    """For rows that sum to at most 1: `-log` of the marked positions' total probability, or of
    what the row leaves over when nothing is marked."""

    def call(self, y_true: Tensor, y_pred: Tensor) -> Tensor:
        marked = y_true > 0
        found = _log(ops.sum(ops.where(marked, y_pred, 0), axis=-1))
        declined = _log_complement(ops.minimum(ops.sum(y_pred, axis=-1), 1))
        return -ops.where(ops.any(marked, axis=-1), found, declined) * _is_real(y_true)


@keras.saving.register_keras_serializable(package="wenda")
class TeacherLoss(keras.losses.Loss):
    """Cross-entropy against a teacher's probabilities `(batch, time)`.

    With `exclusive`, a row is one distribution, whose remainder means "no answer". Without, each
    position is judged alone.
    """

    def __init__(self, exclusive: bool = True, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.exclusive = exclusive

    def call(self, y_true: Tensor, y_pred: Tensor) -> Tensor:
        wanted = ops.maximum(y_true, 0)
        if self.exclusive:
            total = ops.sum(wanted, axis=-1)
            wanted = wanted / ops.maximum(total, 1)[:, None]
            rest = ops.relu(1 - total) * _log_complement(ops.minimum(ops.sum(y_pred, axis=-1), 1))
        else:
            rest = ops.sum((1 - wanted) * _log_complement(y_pred), axis=-1)
        return -(ops.sum(wanted * _log(y_pred), axis=-1) + rest) * _is_real(y_true)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"exclusive": self.exclusive}


@keras.saving.register_keras_serializable(package="wenda")
class TrimLoss(keras.losses.Loss):
    """Cross-entropy on `(batch, time, choices)`, summed over the tokens that have a mark."""

    def __call__(self, y_true: Tensor, y_pred: Tensor, sample_weight: Tensor = None) -> Tensor:
        # The copy has no Keras mask, which is per token and so would not fit one value a row.
        return super().__call__(y_true, ops.copy(y_pred), sample_weight)

    def call(self, y_true: Tensor, y_pred: Tensor) -> Tensor:
        shares = ops.maximum(y_true, 0)
        return -ops.sum(shares * _log(y_pred), axis=(1, 2))


@keras.saving.register_keras_serializable(package="wenda")
class ListwiseKLLoss(keras.losses.Loss):
    """KL divergence from the labels, scaled to sum to 1, to the softmax of the scores.

    Both are `(lists, slots)`. A negative label marks an empty slot, and a list with no correct
    candidate costs nothing.
    """

    def call(self, y_true: Tensor, y_pred: Tensor) -> Tensor:
        gains = ops.maximum(y_true, 0)
        target = ops.divide_no_nan(gains, ops.sum(gains, axis=-1, keepdims=True))
        predicted = ops.log_softmax(ops.where(y_true >= 0, y_pred, -1e9))
        return ops.sum(target * (_log(target) - predicted), axis=-1)


@keras.saving.register_keras_serializable(package="wenda")
class PointwiseLoss(keras.losses.Loss):
    """Mean binary cross-entropy of logits `(lists, slots)` against labels from 0 to 1.

    A negative label marks an empty slot.
    """

    def call(self, y_true: Tensor, y_pred: Tensor) -> Tensor:
        filled = ops.cast(y_true >= 0, y_pred.dtype)
        each = ops.binary_crossentropy(ops.maximum(y_true, 0), y_pred, from_logits=True)
        return ops.divide_no_nan(ops.sum(each * filled, axis=-1), ops.sum(filled, axis=-1))
