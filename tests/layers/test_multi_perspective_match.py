import keras
import numpy as np
import pytest
from layer_helpers import assert_close, floats, mask_of, normal, randomise, run

from wenda.layers import MultiPerspectiveMatch

ALL = ("full", "attentive", "max_attentive")


def cosine(u, v):
    return u @ v / np.linalg.norm(u) / np.linalg.norm(v)


def plain_match(state, others, strategies, kernel):
    """One token's features."""
    features = []
    for strategy, matrices in zip(strategies, kernel, strict=True):
        for direction, matrix in enumerate(matrices):
            u, vs = np.split(state, 2)[direction], np.split(others, 2, axis=1)[direction]
            c = np.array([cosine(u, v) for v in vs])
            v = {
                "full": vs[0] if direction else vs[-1],
                "attentive": c @ vs / c.sum(),
                "max_attentive": vs[c.argmax()],
            }[strategy]
            features += [cosine(w * u, w * v) for w in matrix]
    return features


@pytest.mark.parametrize("left_padded", [False, True])
@pytest.mark.parametrize("strategies", [ALL, ALL[:1], ALL[1:2], ("max_attentive", "full")])
def test_formula_whatever_the_padding_holds(strategies, left_padded):
    inputs = [normal(3, 5, 8, seed=1), normal(3, 7, 8, seed=2)]
    masks = [mask_of([5, 2, 1], 5), mask_of([3, 7, 4], 7)]
    masks = [mask[:, ::-1].copy() for mask in masks] if left_padded else masks
    for x, mask in zip(inputs, masks, strict=True):
        x[~mask] = 1e6
    layer = MultiPerspectiveMatch(3, strategies)
    (kernel,) = randomise(layer, [x.shape for x in inputs])
    for side, found in enumerate(run(layer, inputs, mask=masks)):
        assert found.shape == (*masks[side].shape, len(strategies) * 2 * 3)
        assert not found[~masks[side]].any()
        for row, token in np.argwhere(masks[side]):
            others = inputs[1 - side][row, masks[1 - side][row]]
            wanted = plain_match(inputs[side][row, token], others, strategies, kernel)
            assert_close(found[row, token], wanted, 1e-4)


def test_by_hand():
    word = floats([[[1, 0, 0, 1]]])
    sentence = floats([[[1, 0, 1, 0], [3, 4, 0, 2]]])
    layer = MultiPerspectiveMatch(1)
    layer.build([word.shape, sentence.shape])
    layer.set_weights([np.ones((3, 2, 1, 2))])
    # Forward cosines are 1 and .6, so the attentive state lies along (2.8, 2.4). Backward: 0, 1.
    wanted = [0.6, 0, 2.8 / np.hypot(2.8, 2.4), 1, 1, 1]
    assert_close(run(layer, [word, sentence])[0].ravel(), wanted)


def test_cosines_that_sum_to_zero_stay_finite():
    inputs = [floats([[[1, 0, 1, 0]]]), floats([[[1, 1, 0, 1], [-1, 1, 0, 1]]])]
    found = run(MultiPerspectiveMatch(2, ["attentive"]), inputs)
    assert all((np.abs(x) <= 1.001).all() for x in found)


def test_sentence_of_padding_gives_zeros_on_both_sides():
    masks = [mask_of([0, 5, 0], 5), mask_of([7, 0, 0], 7)]
    found = run(MultiPerspectiveMatch(3), [normal(3, 5, 8), normal(3, 7, 8)], mask=masks)
    assert not any(x.any() for x in found)


def test_defaults_give_six_matrices_of_twenty_perspectives():
    layer = MultiPerspectiveMatch()
    outputs = layer([keras.Input((5, 200)), keras.Input((None, 200))])
    assert [x.shape for x in outputs] == [(None, 5, 120), (None, None, 120)]
    assert layer.count_params() == 6 * 20 * 100


@pytest.mark.parametrize(
    ("name", "value"),
    [("perspectives", 0), ("strategies", []), ("strategies", ["max"]), ("strategies", "full")],
)
def test_bad_argument_is_named(name, value):
    with pytest.raises(ValueError, match=f"`{name}` must .* {name}="):
        MultiPerspectiveMatch(**{name: value})


@pytest.mark.parametrize(("widths", "cause"), [((3, 3), "even width"), ((4, 6), "one width")])
def test_bad_widths(widths, cause):
    with pytest.raises(ValueError, match=cause):
        MultiPerspectiveMatch()([keras.Input((5, width)) for width in widths])
