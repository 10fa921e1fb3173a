from math import log

import keras
import numpy as np
import pytest
from layer_helpers import assert_close, floats, gradient, normal, run, sigmoid, softmax

from wenda.models.losses import (
    FocalLoss,
    ListwiseKLLoss,
    MarginalLoss,
    PointwiseLoss,
    TeacherLoss,
    TrimLoss,
)

MARKS = floats([[0, 1, 0, 0], [1, 0, 0, 1], [0, 0, 0, 0]])
CHANCES = floats([[0.1, 0.6, 0.2, 0.05], [0.3, 0.1, 0.1, 0.2], [0.1, 0.2, 0.3, 0]])
LABELS = floats([[1, 0, 0, 0], [0, 1, 1, -1], [0, 0, -1, -1]])
SCORES = normal(3, 4)


def rows(kind, y_true, y_pred, **arguments):
    return run(kind(reduction=None, **arguments), floats(y_true), floats(y_pred))


@pytest.mark.parametrize(("alpha", "gamma"), [(0.25, 2), (0.5, 0), (0.9, 0.5)])
def test_focal_formula(alpha, gamma):
    def each(y, p):
        return -alpha * (1 - p) ** gamma * log(p) if y else -(1 - alpha) * p**gamma * log(1 - p)

    wanted = [sum(map(each, y, p)) for y, p in zip(MARKS, CHANCES, strict=True)]
    assert_close(rows(FocalLoss, MARKS, CHANCES, alpha=alpha, gamma=gamma), wanted)


def test_teacher_loss_by_hand():
    wanted, found = [[0.5, 0.25], [1, 1]], [[0.2, 0.4], [0.2, 0.4]]
    exclusive = [-0.5 * log(0.2) - 0.5 * log(0.4)] * 2
    assert_close(rows(TeacherLoss, wanted, found), exclusive)
    alone = [-0.5 * log(0.2 * 0.8) - 0.25 * log(0.4) - 0.75 * log(0.6), -log(0.2 * 0.4)]
    assert_close(rows(TeacherLoss, wanted, found, exclusive=False), alone)


@pytest.mark.parametrize("kind", [FocalLoss, MarginalLoss, TeacherLoss])
def test_a_row_of_padding_costs_nothing(kind):
    assert_close(rows(kind, [[-1, -1]], [[0.5, 0.1]]), [0])


def test_focal_by_hand_with_the_default_settings():
    assert_close(rows(FocalLoss, [[1], [0]], [[0.5], [0.5]]), [log(2) / 16, 3 * log(2) / 16])


def test_marginal_by_hand():
    assert_close(rows(MarginalLoss, MARKS, CHANCES), [-log(0.6), -log(0.5), -log(0.4)])


def test_trim_by_hand():
    shares = [[[0, 0.5], [0, 0], [0.5, 0]], [[0, 0]] * 3]
    chances = [[[0.2, 0.8], [0, 1], [0.4, 0.6]]] * 2
    assert_close(rows(TrimLoss, shares, chances), [-(log(0.8) + log(0.4)) / 2, 0])


def test_listwise_formula_with_graded_labels():
    labels = floats([[1, 0, 0, 0], [0, 1, 1, -1], [3, -1, 1, 0]])
    wanted = []
    for y, scores in zip(labels, SCORES, strict=True):
        target, predicted = y[y >= 0] / y[y >= 0].sum(), softmax(scores[y >= 0])
        wanted.append(sum(t * log(t / p) for t, p in zip(target, predicted, strict=True) if t))
    assert_close(rows(ListwiseKLLoss, labels, SCORES), wanted)


def test_listwise_by_hand():
    # One of four, two of three, and a list with nothing to find. A shift changes nothing.
    assert_close(rows(ListwiseKLLoss, LABELS, np.full((3, 4), 7)), [log(4), log(1.5), 0])


def test_pointwise_formula():
    wanted = [
        np.mean([-log(p if y else 1 - p) for y, p in zip(ys, ps, strict=True) if y >= 0])
        for ys, ps in zip(LABELS, sigmoid(SCORES), strict=True)
    ]
    assert_close(rows(PointwiseLoss, LABELS, SCORES), wanted)


@pytest.mark.parametrize(
    ("kind", "y_true", "y_pred", "fills"),
    [
        (FocalLoss, MARKS, CHANCES, (0, 0)),
        (MarginalLoss, MARKS, CHANCES, (0, 0)),
        (TrimLoss, np.dstack([MARKS, 0 * MARKS]), np.dstack([CHANCES, 1 - CHANCES]), (0, 0.5)),
        (ListwiseKLLoss, LABELS, SCORES, (-1, 50)),
        (PointwiseLoss, LABELS, SCORES, (-1, 50)),
    ],
)
def test_padding_changes_nothing_and_a_batch_is_the_mean(kind, y_true, y_pred, fills):
    wider = [
        np.concatenate([x, np.full_like(x, fill)], axis=1)
        for x, fill in zip((y_true, y_pred), fills, strict=True)
    ]
    wanted = rows(kind, y_true, y_pred)
    assert_close(rows(kind, *wider), wanted)
    assert_close(run(kind(), *wider), wanted.mean())


@pytest.mark.parametrize(
    ("loss", "y_true", "y_pred"),
    [
        (FocalLoss(), [[1, 1, 0, 0]], [[0, 1, 0, 1]]),
        (FocalLoss(gamma=0.5), [[1, 1, 0, 0]], [[0, 1, 0, 1]]),
        (MarginalLoss(), [[1, 0], [0, 0], [0, 0], [1, 0]], [[0, 1], [0.6, 0.6], [0, 0], [1, 0]]),
        (TrimLoss(), [[[1, 0], [0, 0]]], [[[0, 1], [0, 1]]]),
        (ListwiseKLLoss(), [[1, 0], [0, 0], [-1, -1]], [[-1e4, 1e4]] * 3),
        (PointwiseLoss(), [[1, 0], [0, 0], [-1, -1]], [[-1e4, 1e4]] * 3),
    ],
)
def test_loss_and_gradient_are_finite_at_the_extremes(loss, y_true, y_pred):
    y_true, y_pred = floats(y_true), floats(y_pred)
    assert 0 < run(loss, y_true, y_pred) < np.inf
    assert np.isfinite(gradient(lambda x: loss(y_true, x), y_pred)).all()


@pytest.mark.parametrize("kind", [ListwiseKLLoss, PointwiseLoss])
def test_gradient_raises_correct_candidates_and_skips_empty_slots(kind):
    slopes = gradient(lambda x: kind()(LABELS[:2], x), np.full((2, 4), 0.5, "float32"))
    assert np.sign(slopes).tolist() == [[-1, 1, 1, 1], [1, -1, -1, 0]]


@pytest.mark.parametrize(
    "loss", [FocalLoss(0.4, 1.0), MarginalLoss(), TrimLoss(), ListwiseKLLoss(), PointwiseLoss()]
)
def test_serialisation(loss):
    copy = keras.losses.deserialize(keras.losses.serialize(loss))
    assert type(copy) is type(loss)
    assert copy.get_config() == loss.get_config()
    assert getattr(copy, "alpha", 0.4) == 0.4
