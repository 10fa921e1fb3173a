"""CI runs this file on JAX too."""

import keras
import numpy as np
import pytest

import wenda
from wenda.models.stacked_lstm import StackedBiLSTM


@pytest.mark.parametrize("kind", ["dgcnn", "dampm"])
def test_a_model_trains_loads_and_equals_its_plain_graph(train_small, kind):
    data_kind = "reading" if kind == "dgcnn" else "ranking"
    example = wenda.read_examples(wenda.sample_path(data_kind), data_kind)[0]
    trained, out = train_small(kind, [example], dev=[example], epochs=1, threshold=0)
    loaded = wenda.load(out)
    ((_, results),) = loaded.predict([example])
    assert results == next(trained.predict([example]))[1]
    assert loaded.model.get_layer("logit" if kind == "dampm" else "global").bias.numpy().any()

    plain = loaded.model.predict_on_batch(loaded.inputs(example.question, example.texts))
    if kind == "dampm":
        np.testing.assert_allclose(results[0].score, plain["score"].max(), atol=1e-5)
    else:
        packed = loaded.read(loaded.prepare([example]))
        np.testing.assert_allclose(packed["start"], plain["start"][plain["start"] > 0], atol=1e-5)


@pytest.mark.skipif(keras.backend.backend() == "tensorflow", reason="for the other backends")
@pytest.mark.parametrize("sequences", [True, False])
def test_stacked_lstms_equal_keras_own(sequences):
    both_ways = keras.layers.Bidirectional(keras.layers.LSTM(3, return_sequences=sequences))
    masks = [np.arange(max(own)) < np.array(own)[:, None] for own in ([2, 1], [5, 1, 3])]
    inputs = [keras.random.normal((*mask.shape, 4), seed=0) for mask in masks]
    masks = list(map(keras.ops.convert_to_tensor, masks))
    wanted = [both_ways(x, mask=mask) for x, mask in zip(inputs, masks, strict=True)]
    for pair in zip(StackedBiLSTM(both_ways)(inputs, mask=masks), wanted, strict=True):
        np.testing.assert_allclose(*map(keras.ops.convert_to_numpy, pair), atol=1e-5)
