import keras
import numpy as np
import pytest
from layer_helpers import assert_close, floats, mask_of, normal, run, softmax

from wenda.layers import DynamicClipAttention


def plain_weights(words, others, rule, k):
    rows = []
    for word in words:
        weights = softmax(others @ word)
        if rule == "k_max":
            weights[np.argsort(-weights)[k:]] = 0
        elif rule == "k_threshold":
            keep = weights > (1 / len(others) if k == "1/length" else k)
            keep[weights.argmax()] = True
            weights[~keep] = 0
        rows.append(weights / weights.sum())
    return np.array(rows)


@pytest.mark.parametrize("left_padded", [False, True])
@pytest.mark.parametrize(
    ("rule", "k_question", "k_answer"),
    [
        ("none", 0.07, 0.07),
        ("k_max", 1, 3),
        ("k_max", 3, 16),
        ("k_threshold", 0.07, 0.2),
        ("k_threshold", 0.07, "1/length"),
        ("k_threshold", "1/length", 0.95),
        ("k_threshold", 0, 0),
    ],
)
def test_formula_whatever_the_padding_holds(rule, k_question, k_answer, left_padded):
    inputs = [normal(3, 5, 4, seed=1), normal(3, 7, 4, seed=2)]
    masks = [mask_of([5, 2, 1], 5), mask_of([3, 7, 4], 7)]
    masks = [mask[:, ::-1].copy() for mask in masks] if left_padded else masks
    for x, mask in zip(inputs, masks, strict=True):
        x[~mask] = 1e6
    layer = DynamicClipAttention(rule, k_question, k_answer)
    found = run(layer, inputs, mask=masks, return_attention_scores=True)
    for side, k in enumerate([k_answer, k_question]):
        aligned, scores = found[side], found[side + 2]
        assert not aligned[~masks[side]].any()
        for row in range(3):
            own, other = masks[side][row], masks[1 - side][row]
            others = inputs[1 - side][row, other]
            weights = plain_weights(inputs[side][row, own], others, rule, k)
            assert_close(scores[row][own][:, other], weights)
            assert_close(scores[row].sum(), own.sum())
            assert_close(aligned[row, own], weights @ others)


@pytest.mark.filterwarnings("ignore:You are using a softmax")  # over the one question word
@pytest.mark.parametrize(
    ("rule", "k", "wanted"),
    [
        ("none", 0, [0.1, 0.2, 0.3, 0.4]),
        ("k_max", 2, [0, 0, 3 / 7, 4 / 7]),
        ("k_threshold", 0.15, [0, 2 / 9, 3 / 9, 4 / 9]),
        ("k_threshold", "1/length", [0, 0, 3 / 7, 4 / 7]),
        ("k_threshold", 0.9, [0, 0, 0, 1]),
    ],
)
def test_by_hand(rule, k, wanted):
    answer = np.log(floats([1, 2, 3, 4]))
    inputs = [floats([[[1]]]), answer[None, :, None]]
    for_question, for_answer = run(DynamicClipAttention(rule, k, k), inputs)
    assert_close(for_question.item(), answer @ wanted)
    assert_close(for_answer.ravel(), [1, 1, 1, 1])


def test_k_max_keeps_exactly_k_of_equal_weights():
    inputs = [np.ones((3, 5, 4), "float32"), np.ones((3, 7, 4), "float32")]
    found = run(DynamicClipAttention("k_max", 2, 3), inputs, return_attention_scores=True)
    assert (np.count_nonzero(found[2], axis=-1) == 3).all()
    assert (np.count_nonzero(found[3], axis=-1) == 2).all()


@pytest.mark.parametrize(("rule", "k"), [("k_max", 2), ("k_threshold", "1/length"), ("none", 0)])
def test_sentence_of_padding_gives_zeros_on_both_sides(rule, k):
    masks = [mask_of([0, 5, 0], 5), mask_of([7, 0, 0], 7)]
    found = run(DynamicClipAttention(rule, k, k), [normal(3, 5, 4), normal(3, 7, 4)], mask=masks)
    assert not any(x.any() for x in found)


def test_only_one_sentence_has_a_mask():
    inputs, mask = [normal(3, 5, 4), normal(3, 7, 4, seed=1)], mask_of([3, 7, 4], 7)
    layer = DynamicClipAttention()
    wanted = run(layer, inputs, mask=[mask_of([5, 5, 5], 5), mask])
    assert_close(run(layer, inputs, mask=[None, mask])[0], wanted[0])


def test_scores_are_outputs_of_a_functional_model():
    ids = [keras.Input((None,), dtype="int32") for _ in range(2)]
    embed = keras.layers.Embedding(5, 4, mask_zero=True)
    outputs = DynamicClipAttention()([embed(x) for x in ids], return_attention_scores=True)
    found = run(keras.Model(ids, outputs), [np.array([[1, 0]]), np.array([[3, 3, 0]])])
    assert_close(found[2], [[[0.5, 0.5, 0], [0, 0, 0]]])
    assert_close(found[3], [[[1, 0], [1, 0], [0, 0]]])


@pytest.mark.parametrize(
    ("arguments", "name"),
    [
        (("top",), "rule"),
        (("k_max",), "k_question"),
        (("k_max", 3, 0), "k_answer"),
        (("k_max", 3, "1/length"), "k_answer"),
        (("k_threshold", 5), "k_question"),
        (("k_threshold", -0.1), "k_question"),
        (("k_threshold", 0.1, "length"), "k_answer"),
    ],
)
def test_bad_argument_is_named(arguments, name):
    with pytest.raises(ValueError, match=f"`{name}` must .* {name}="):
        DynamicClipAttention(*arguments)


@pytest.mark.parametrize("shapes", [[(5, 4)], [(5, 4)] * 3, [(5, 4), (5, 3)], [(4,), (4,)]])
def test_inputs_must_be_two_sequences_of_one_width(shapes):
    inputs = [keras.Input(shape) for shape in shapes]
    with pytest.raises(ValueError, match="two tensors"):
        DynamicClipAttention()(inputs if len(inputs) > 1 else inputs[0])
