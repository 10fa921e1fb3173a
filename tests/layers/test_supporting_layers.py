import json

import keras
import numpy as np
import pytest
from layer_helpers import assert_close, floats, mask_of, normal, randomise, run, sigmoid, softmax

from wenda.layers import (
    LayerMix,
    PassageInputBlock,
    PositionProbability,
    Take,
    TokenMask,
    TraitEmbedding,
)


def integers(values):
    return np.array(values, "int32")


def sinusoid(position, width):
    angles = [position / 10_000 ** (pair / width) for pair in range(0, width, 2)]
    return [wave(angle) for angle in angles for wave in (np.sin, np.cos)]


@pytest.mark.parametrize("position_width", [0, 6])
def test_passage_input_block_is_a_gated_block_on_the_joined_vectors(position_width):
    layer = PassageInputBlock(3, position_width)
    tokens, question = normal(2, 5, 4), normal(2, 3, seed=1)
    kernel, bias = randomise(layer, [tokens.shape, question.shape])
    found = run(layer, [tokens, question])
    for row, i in np.ndindex(2, 5):
        x = np.concatenate([tokens[row, i], question[row], sinusoid(i, position_width)])
        a, b = np.split(x @ kernel[0] + bias, 2)
        assert_close(found[row, i], a * sigmoid(b))


def test_passage_input_block_packed_equals_separate_rows():
    layer = PassageInputBlock(3, 6, max_length=5)
    tokens, questions, owners = normal(3, 5, 4), normal(2, 3, seed=1), integers([1, 0, 1])
    randomise(layer, [tokens.shape, questions.shape])
    mask = mask_of([2, 5, 3], 5)
    rows, positions = map(integers, np.nonzero(mask))
    packed = run(layer, [tokens[mask][None], questions, owners[rows][None], positions[None]])
    assert_close(packed[0], run(layer, [tokens, questions[owners]])[mask])


@pytest.mark.parametrize("gated", [False, True])
@pytest.mark.parametrize("activation", [sigmoid, softmax])
def test_position_probability(activation, gated):
    logits, lengths, gate = normal(3, 5, 1), [5, 2, 0], floats([[0.5], [0.25], [1]])
    mask = mask_of(lengths, 5)
    found = run(PositionProbability(activation.__name__), [logits, mask] + [gate] * gated)
    assert not found[~mask].any()
    for row, length in enumerate(lengths[:2]):
        wanted = activation(logits[row, :length, 0]) * (gate[row] if gated else 1)
        assert_close(found[row, :length], wanted)


def test_layer_mix_starts_as_the_mean_and_learns_shares():
    layer, x = LayerMix(), normal(2, 5, 3, 4)
    assert_close(run(layer, x), x.mean(axis=2))
    layer.set_weights([np.log(floats([1, 2, 5])), floats(2)])
    assert_close(run(layer, x), 2 * (x[:, :, 0] + 2 * x[:, :, 1] + 5 * x[:, :, 2]) / 8)


def test_take_rows():
    source = normal(3, 5, 4)
    found = run(Take(0), [source, integers([3, 0, 1, 3])])
    assert_close(found, [source[2], np.zeros((5, 4)), source[0], source[2]])


def test_take_time_steps_of_each_row_or_of_one_shared_row():
    source, numbers = floats([[[1], [2], [3]], [[4], [5], [6]]]), integers([[3, 0], [0, 1]])
    assert run(Take(), [source, numbers])[..., 0].tolist() == [[3, 0], [0, 4]]
    assert run(Take(), [source[:1], numbers])[..., 0].tolist() == [[3, 0], [0, 1]]


def test_token_mask_leaves_no_row_empty():
    found = run(TokenMask(), integers([[5, 1, 0], [0, 0, 0]]))
    assert found.tolist() == [[True, True, False], [True, False, False]]


def test_trait_embedding_sums_a_tokens_traits():
    layer, ids = TraitEmbedding(6, 4), integers([[[1, 2], [5, 5]]])
    (table,) = randomise(layer, ids.shape)
    assert_close(run(layer, ids), [[table[1] + table[2], 2 * table[5]]])


@pytest.mark.parametrize("suffix", [".h5", ".keras"])
def test_all_survive_saving(suffix, tmp_path):
    data = [integers([[2, 1, 0]]), integers([[[1, 2], [3, 4], [0, 0]]]), normal(1, 3, 2, 4)]
    ids, traits, context = inputs = [keras.Input(x.shape[1:], dtype=x.dtype.name) for x in data]
    tokens = Take()([keras.layers.Add()([TraitEmbedding(5, 4)(traits), LayerMix()(context)]), ids])
    question = keras.layers.GlobalAveragePooling1D()(tokens)
    logits = PassageInputBlock(1, 6, max_length=9, gate_noise=0.2)([tokens, question])
    model = keras.Model(inputs, PositionProbability("softmax")([logits, TokenMask()(ids)]))
    assert model.output_shape == (None, 3)
    model.save(tmp_path / f"model{suffix}")
    loaded = keras.models.load_model(tmp_path / f"model{suffix}")
    np.testing.assert_array_equal(run(loaded, data), run(model, data))
    for old, new in zip(model.layers, loaded.layers, strict=True):
        assert json.dumps(new.get_config()) == json.dumps(old.get_config())


@pytest.mark.parametrize(
    ("make", "name"),
    [
        (lambda: PassageInputBlock(4, position_width=3), "position_width"),
        (lambda: PassageInputBlock(4, position_width=-2), "position_width"),
        (lambda: PositionProbability("relu"), "activation"),
        (lambda: Take(2), "axis"),
    ],
)
def test_bad_argument_is_named(make, name):
    with pytest.raises(ValueError, match=f"`{name}` must .* {name}="):
        make()
