"""CI runs this file on JAX too."""

import numpy as np
import pytest

import wenda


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
