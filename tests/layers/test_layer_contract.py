"""What each main layer owes to someone who uses it alone in a model of their own."""

import json

import keras
import numpy as np
import pytest
from keras import ops
from layer_helpers import assert_close, gradient, mask_of, normal, randomise, run

from wenda.layers import (
    AdditiveAttentionPool,
    DynamicClipAttention,
    GatedDilatedConv1D,
    MultiPerspectiveMatch,
)

pytestmark = pytest.mark.filterwarnings("error:.*mask:UserWarning")

CASES = {
    "conv": (
        GatedDilatedConv1D,
        {"filters": 4, "kernel_size": 5, "dilation_rate": 2, "gate_noise": 0.3, "seed": 7},
    ),
    "pool": (AdditiveAttentionPool, {"units": 3, "activation": "swish"}),
    "k_max": (DynamicClipAttention, {"rule": "k_max", "k_question": 2, "k_answer": 3}),
    "k_threshold": (
        DynamicClipAttention,
        {"rule": "k_threshold", "k_question": 0.2, "k_answer": "1/length"},
    ),
    "match": (
        MultiPerspectiveMatch,
        {"perspectives": 2, "strategies": ["max_attentive", "attentive", "full"]},
    ),
}
IDS = [
    np.array([[1, 2, 3, 4, 5], [6, 7, 0, 0, 0], [0, 0, 0, 0, 0]], "int32"),
    np.array([[8, 2, 9, 0, 0], [3, 1, 4, 5, 9], [2, 0, 0, 0, 0]], "int32"),
]


@pytest.fixture(params=CASES)
def case(request):
    return CASES[request.param]


def takes_pair(layer):
    return isinstance(layer, DynamicClipAttention | MultiPerspectiveMatch)


def strangers_model(layer):
    """Masks arrive from `Embedding` and must travel on to the stock layer that follows."""
    ids = [keras.Input((None,), dtype="int32") for _ in range(2)]
    embed = keras.layers.Embedding(10, 4, mask_zero=True)
    sequences = [embed(x) for x in ids]
    outputs = layer(sequences) if takes_pair(layer) else [layer(x) for x in sequences]
    if not isinstance(layer, AdditiveAttentionPool):
        outputs = [AdditiveAttentionPool()(x) for x in outputs]
    model = keras.Model(ids, keras.layers.Dense(1)(keras.layers.Concatenate()(outputs)))
    randomise(model)
    return model


def test_config_holds_every_argument_as_json(case):
    kind, arguments = case
    config = json.loads(json.dumps(kind(**arguments, name="mine").get_config()))
    assert config.items() >= arguments.items()
    assert kind.from_config(config).get_config() == config


@pytest.mark.parametrize("suffix", [".h5", ".keras"])
def test_round_trip_needs_no_custom_objects(case, suffix, tmp_path):
    kind, arguments = case
    model = strangers_model(kind(**arguments, name="mine"))
    model.save(tmp_path / f"model{suffix}")
    loaded = keras.models.load_model(tmp_path / f"model{suffix}")
    assert loaded.get_layer("mine").get_config() == model.get_layer("mine").get_config()
    np.testing.assert_array_equal(run(loaded, IDS), run(model, IDS))


def test_embeddings_mask_hides_padding_and_batch_mates(case):
    kind, arguments = case
    model = strangers_model(kind(**arguments))
    together = model.predict_on_batch(IDS)
    assert_close(together, run(model, IDS))
    assert_close(together[1:2], run(model, [IDS[0][1:2, :2], IDS[1][1:2]]))


def test_fit_learns_beside_a_row_that_is_all_padding(case):
    kind, arguments = case
    model = strangers_model(kind(**arguments))
    model.compile(keras.optimizers.SGD(0.01), "mse")
    before = model.get_weights()
    losses = model.fit(IDS, np.full((3, 1), 3.0), epochs=3, verbose=0).history["loss"]
    assert losses[-1] < losses[0]
    for old, new in zip(before, model.get_weights(), strict=True):
        assert np.isfinite(new).all()
        assert (new != old).any()


def apply(layer, x, mask):
    """One tensor out, whether the layer takes one sequence or two."""
    if not takes_pair(layer):
        return layer(x, mask=mask)
    other = ops.flip(x, 0) * 0.5 + 0.25, ops.flip(mask, 0)
    return ops.concatenate(layer([x, other[0]], mask=[mask, other[1]]), axis=-1)


@pytest.mark.parametrize("scale", [1, 0], ids=["ordinary", "all_zero"])
def test_gradients_are_finite_and_none_reaches_padding(case, scale):
    kind, arguments = case
    layer, mask = kind(**arguments), mask_of([5, 2, 0], 5)
    x, real = scale * normal(3, 5, 4), ops.convert_to_tensor(mask)
    run(apply, layer, x, mask)  # builds it outside the gradient's trace

    def at_real_positions(x):
        output = apply(layer, x, real)
        return output * ops.cast(real, "float32")[:, :, None] if output.ndim == 3 else output

    slopes = gradient(at_real_positions, x)
    assert np.isfinite(slopes).all()
    assert not slopes[~mask].any()
    assert slopes[mask].any() or not scale


def test_mixed_float16_stays_near_float32(case):
    kind, arguments = case
    full, half = kind(**arguments), kind(**arguments, dtype="mixed_float16")
    x, mask = normal(3, 5, 4), mask_of([5, 2, 0], 5)
    for layer in (full, half):
        run(apply, layer, x, mask)
        randomise(layer)
    found = run(apply, half, x, mask)
    assert found.dtype == np.float16
    assert all(weight.dtype == "float32" for weight in half.weights)
    assert_close(found, run(apply, full, x, mask), 0.02)


def test_stock_layers_receive_the_mask(case):
    kind, arguments = case
    layer = kind(**arguments)
    sequences = [keras.layers.Embedding(10, 4, mask_zero=True)(ids[:2]) for ids in IDS]
    outputs = layer(sequences) if takes_pair(layer) else [layer(x) for x in sequences]
    for ids, output in zip(IDS, outputs, strict=True):
        if kind is AdditiveAttentionPool:
            assert getattr(output, "_keras_mask", None) is None
            continue
        values = ops.convert_to_numpy(output)
        means = [row[real].mean(axis=0) for row, real in zip(values, ids[:2] > 0, strict=True)]
        assert_close(ops.convert_to_numpy(keras.layers.GlobalAveragePooling1D()(output)), means)
