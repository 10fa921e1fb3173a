"""The internal fast graphs against the plain model that users get."""

import keras
import numpy as np
import pytest

import wenda
from wenda.layers import GatedDilatedConv1D
from wenda.models import DAMPMConfig, DGCNNConfig, build_dampm, build_dgcnn
from wenda.models.dampm import share_dampm

VECTORS = np.random.default_rng(0).normal(size=(30, 10)).astype("float32")
tensorflow_only = pytest.mark.skipif(
    keras.backend.backend() != "tensorflow", reason="the packed graph is TensorFlow's"
)


def padded_ids(lengths, seed):
    ids = np.random.default_rng(seed).integers(1, 30, (len(lengths), max(*lengths, 1)))
    return (ids * (np.arange(ids.shape[1]) < np.array(lengths)[:, None])).astype("int32")


def test_the_paper_reader_is_the_published_network():
    model = build_dgcnn(VECTORS)
    blocks = [layer for layer in model.layers if isinstance(layer, GatedDilatedConv1D)]
    assert {b.name: (b.kernel_size, b.dilation_rate, b.filters) for b in blocks} == {
        "question_block1": (3, 1, 128),
        "passage_input": (1, 1, 128),
        "passage_block1": (3, 1, 128),
        "passage_block2": (3, 2, 128),
        "passage_block3": (3, 4, 128),
    }
    assert model.get_layer("passage_input").kernel.shape[1] == 10 + 8 + 128 + 128
    assert set(model.input) == {"question_ids", "passage_ids", "features"}
    assert not model.get_layer("word_vectors").trainable


@pytest.mark.parametrize(
    ("settings", "shows"),
    [
        ({"global_gate": False}, lambda m: "global" not in [x.name for x in m.layers]),
        ({"position_width": 0}, lambda m: m.get_layer("passage_input").kernel.shape[1] == 146),
        ({"activation": "swish"}, lambda m: len(m.get_layer("passage_pool").weights) == 3),
        ({"gate_noise": 0.3}, lambda m: m.get_layer("passage_block2").gate_noise == 0.3),
    ],
)
def test_reader_settings_reach_the_network(settings, shows):
    assert shows(build_dgcnn(VECTORS, DGCNNConfig.preset("paper", **settings)))
    assert not shows(build_dgcnn(VECTORS))


def test_the_global_gate_scales_every_position():
    model = build_dgcnn(VECTORS, DGCNNConfig.preset("paper", width=8))
    inputs = {
        "question_ids": padded_ids([3, 2], 0),
        "passage_ids": padded_ids([4, 6], 1),
        "features": np.zeros((2, 6, 8), "float32"),
    }
    starts = []
    for bias in (0.0, 50.0):
        model.get_layer("global").set_weights([np.zeros((8, 1)), np.array([bias])])
        starts.append(np.asarray(model(inputs)["start"]))
    np.testing.assert_allclose(starts[0], starts[1] / 2, rtol=1e-5)
    assert (starts[0][0, 4:] == 0).all() and (starts[0][0, :4] > 0).all()


def test_the_packed_reader_equals_the_plain_one(reader):
    example = next(reader.examples(wenda.sample_path("reading")))
    prepared = reader.prepare([example])
    plain = reader.model.predict(reader.inputs(example.question, example.passages), verbose=0)
    real = np.arange(plain["start"].shape[1]) < prepared.passages.lengths[:, None]
    for name, packed in reader.read(prepared).items():
        np.testing.assert_allclose(packed, plain[name][real], atol=1e-5)


def test_the_shared_ranker_equals_the_plain_one(ranker):
    example = next(ranker.examples(wenda.sample_path("ranking")))
    texts = [*example.candidates, ""]
    plain = ranker.model.predict(ranker.inputs(example.question, texts), batch_size=2, verbose=0)
    hits = sorted(ranker.rank(example.question, texts), key=lambda hit: hit.index)
    np.testing.assert_allclose([hit.score for hit in hits], plain["score"], atol=1e-5)


@tensorflow_only
@pytest.mark.parametrize("lengths", [[5, 1, 9, 0, 3, 9], [1, 1, 1, 1, 1, 1]])
def test_packed_lstms_give_the_scores_and_gradients_of_keras_own(lengths):
    import tensorflow as tf

    config = DAMPMConfig.preset("paper", projection_width=7, units=5, perspectives=3)
    model = build_dampm(VECTORS, config, context_shape=(2, 4))
    rng = np.random.default_rng(2)
    inputs = {
        "question_ids": padded_ids(lengths[:2], 0),
        "candidate_ids": padded_ids(lengths, 1),
        "owners": np.array([1, 1, 2, 2, 2, 1], "int32"),
    }
    for side in ("question", "candidate"):
        shape = (*inputs[f"{side}_ids"].shape, 2, 4)
        inputs[f"{side}_context"] = rng.normal(size=shape).astype("float32")
    results = []
    for packed in (False, True):
        with tf.GradientTape() as tape:
            scores = share_dampm(model, config, 1, packed)(inputs)["score"]
            total = tf.reduce_sum(scores * np.arange(1.0, 7, dtype="float32"))
        results.append([scores, *tape.gradient(total, model.trainable_weights)])
    for stock, ours in zip(*results, strict=True):
        np.testing.assert_allclose(tf.convert_to_tensor(ours), stock, rtol=2e-3, atol=2e-5)


@pytest.mark.parametrize("name", sorted(DAMPMConfig.presets.keys() - {"accurate"}))
def test_each_ranker_preset_reaches_its_attention(name):
    config = DAMPMConfig.preset(name, projection_width=4, units=2, strategies=["full"])
    model = build_dampm(VECTORS, config)
    attention = model.get_layer("attention")
    expected = {
        "wikiqa-k-max": ("k_max", 5, 10),
        "trecqa-k-max": ("k_max", 3, 16),
        "trecqa-k-threshold": ("k_threshold", 0.07, "1/length"),
    }.get(name, ("k_threshold", 0.07, 0.07))
    assert (attention.rule, attention.k_question, attention.k_answer) == expected
    assert model.get_layer("match").strategies == ("full",)
    assert config.context == (None if name == "default" else "elmo")


@pytest.mark.parametrize(
    ("kind", "settings", "message"),
    [
        (DGCNNConfig, {"widht": 3}, "did you mean 'width'"),
        (DGCNNConfig, {"dropout": 1.5}, "dropout=1.5"),
        (DGCNNConfig, {"dropout": float("nan")}, "dropout=nan"),
        (DGCNNConfig, {"learning_rates": [0]}, "above 0"),
        (DAMPMConfig, {"clip": "k_max"}, "whole number"),
        (DAMPMConfig, {"word_vectors": False}, "only with a context"),
        (DAMPMConfig, {"strategies": ["mean"]}, "strategies"),
    ],
)
def test_bad_settings_are_named(kind, settings, message):
    with pytest.raises(wenda.InputError, match=message):
        kind.preset(**settings)
