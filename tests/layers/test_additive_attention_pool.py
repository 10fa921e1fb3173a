import keras
import numpy as np
import pytest
from layer_helpers import assert_close, floats, mask_of, normal, randomise, run, sigmoid, softmax

from wenda.layers import AdditiveAttentionPool


def plain_weights(x, kernel, alpha, bias=None):
    hidden = np.tanh(x @ kernel) if bias is None else (h := x @ kernel + bias) * sigmoid(h)
    return softmax(hidden @ alpha[:, 0])


@pytest.mark.parametrize("activation", ["tanh", "swish"])
@pytest.mark.parametrize("units", [None, 2])
def test_formula_whatever_the_padding_holds(activation, units):
    layer = AdditiveAttentionPool(units, activation)
    x, lengths = normal(3, 5, 4), [5, 3, 1]
    weights = randomise(layer, x.shape)
    assert weights[0].shape == (4, units or 4)
    mask = mask_of(lengths, 5)
    x[~mask] = 1e6
    pooled, scores = run(layer, x, mask=mask, return_attention_scores=True)
    assert not scores[~mask].any()
    for row, length in enumerate(lengths):
        wanted = plain_weights(x[row, :length], *weights)
        assert_close(scores[row, :length], wanted)
        assert_close(pooled[row], wanted @ x[row, :length])


def test_by_hand():
    layer = AdditiveAttentionPool(1)
    layer.build((1, 2, 2))
    # tanh gives 0 and 1, so the logits are 0 and log 3, and the weights 1/4 and 3/4.
    layer.set_weights([floats([[50], [0]]), floats([[np.log(3)]])])
    assert_close(run(layer, floats([[[0, 8], [1, 4]]])), [[0.75, 5]])


def test_row_of_padding_gives_zeros():
    pooled = run(AdditiveAttentionPool(), normal(3, 5, 4), mask=mask_of([5, 0, 2], 5))
    assert pooled.any(axis=1).tolist() == [True, False, True]


def test_scores_are_an_output_of_a_functional_model():
    ids = keras.Input((None,), dtype="int32")
    embedded = keras.layers.Embedding(5, 4, mask_zero=True)(ids)
    model = keras.Model(ids, AdditiveAttentionPool()(embedded, return_attention_scores=True))
    assert [x.shape for x in model.outputs] == [(None, 4), (None, None)]
    assert_close(run(model, np.array([[3, 3, 0]], "int32"))[1], [[0.5, 0.5, 0]])


@pytest.mark.parametrize(("name", "value"), [("units", 0), ("units", "8"), ("activation", "relu")])
def test_bad_argument_is_named_with_its_value(name, value):
    with pytest.raises(ValueError, match=f"`{name}` must .* {name}={value!r}"):
        AdditiveAttentionPool(**{name: value})


def test_input_must_be_a_sequence():
    with pytest.raises(ValueError, match=r"\(batch, time, width\)"):
        AdditiveAttentionPool()(normal(3, 4))
