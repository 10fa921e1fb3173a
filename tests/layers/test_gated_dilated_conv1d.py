import keras
import numpy as np
import pytest
from layer_helpers import assert_close, floats, mask_of, normal, randomise, run, sigmoid

from wenda.layers import GatedDilatedConv1D


def plain_block(x, kernel, bias, dilation):
    """One sequence without padding."""
    both = np.tile(bias, (len(x), 1))
    for i in range(len(x)):
        for tap in range(len(kernel)):
            j = i + (tap - len(kernel) // 2) * dilation
            if 0 <= j < len(x):
                both[i] += x[j] @ kernel[tap]
    a, b = np.split(both, 2, axis=1)
    g = sigmoid(b)
    return x * (1 - g) + a * g if a.shape == x.shape else a * g


@pytest.mark.parametrize("filters", [4, 3], ids=["residual", "width_changes"])
@pytest.mark.parametrize(("window", "dilation"), [(1, 1), (3, 1), (3, 2), (5, 2), (3, 16)])
def test_formula_whatever_the_padding_holds(filters, window, dilation):
    layer = GatedDilatedConv1D(filters, window, dilation)
    x, lengths = normal(3, 7, 4), [7, 4, 1]
    kernel, bias = randomise(layer, x.shape)
    mask = mask_of(lengths, 7)
    x[~mask] = 1e6
    found = run(layer, x, mask=mask)
    for row, length in enumerate(lengths):
        assert_close(found[row, :length], plain_block(x[row, :length], kernel, bias, dilation))


def test_agrees_with_keras_own_convolution_without_a_mask():
    layer, x = GatedDilatedConv1D(3, 3, 2), normal(3, 7, 4)
    kernel, bias = randomise(layer, x.shape)
    both = run(keras.ops.conv, x, kernel, padding="same", dilation_rate=2) + bias
    assert_close(run(layer, x), both[..., :3] * sigmoid(both[..., 3:]))


def test_by_hand():
    layer = GatedDilatedConv1D(1, 3, 2)
    layer.build((1, 4, 1))
    # A(x)_i = x_(i-2) + 10 x_(i+2), which is 30, 40, 1, 2. The gate is 3/4 everywhere.
    layer.set_weights([floats([[[1, 0]], [[0, 0]], [[10, 0]]]), floats([0, np.log(3)])])
    assert_close(run(layer, floats([[[1], [2], [3], [4]]])).ravel(), [22.75, 30.5, 1.5, 2.5])


def test_left_padding_and_holes_are_read_as_zeros():
    layer, x = GatedDilatedConv1D(4), normal(3, 7, 4)
    randomise(layer, x.shape)
    mask = np.array([[0, 0, 1, 1, 1, 1, 1], [1, 0, 1, 1, 0, 1, 1], [0] * 7], bool)
    found = run(layer, x, mask=mask)
    assert_close(found[mask], run(layer, x * mask[:, :, None])[mask])
    assert np.isfinite(found).all()


@pytest.mark.parametrize("dilation", [1, 2, 4])
def test_segments_equal_separate_rows(dilation):
    layer, x = GatedDilatedConv1D(4, 3, dilation), normal(3, 7, 4)
    randomise(layer, x.shape)
    mask = mask_of([7, 1, 4], 7)
    segments = np.repeat([0, 1, 2], [7, 1, 4]).astype("int32")
    packed = run(layer, x[mask][None], segments=segments[None])
    assert_close(packed[0], run(layer, x, mask=mask)[mask])


def gate_factors(training=True, **arguments):
    """`1 + noise`, read back from a layer whose A and B are 1 everywhere."""
    layer = GatedDilatedConv1D(8, 1, **arguments)
    layer.build((None, None, 1))
    layer.set_weights([np.zeros((1, 1, 16)), np.ones(16)])
    gates = np.array([run(layer, normal(4, 64, 1), training=training) for _ in range(2)], float)
    return np.log(gates / (1 - gates))


@pytest.mark.parametrize(("arguments", "size"), [({}, 0.1), ({"gate_noise": 0.5}, 0.5)])
def test_gate_noise_is_uniform_and_new_for_each_element_and_call(arguments, size):
    noise = gate_factors(seed=1, **arguments) - 1
    quantiles = np.linspace(0, 1, 9)
    assert_close(np.quantile(noise, quantiles) / size, 2 * quantiles - 1, 0.04)
    assert np.abs(noise).max() <= size + 1e-5
    for axis in range(noise.ndim):
        assert np.abs(np.diff(noise, axis=axis)).mean() > size / 2


def test_gate_noise_is_off_outside_training_and_at_zero():
    assert_close(gate_factors(training=False), 1)
    assert_close(gate_factors(gate_noise=0), 1)


def test_gate_noise_follows_its_seed():
    assert (gate_factors(seed=1) == gate_factors(seed=1)).all()
    assert (gate_factors(seed=1) != gate_factors(seed=2)).any()


def test_gate_noise_in_mixed_float16():
    noise = gate_factors(seed=1, dtype="mixed_float16") - 1
    assert_close([noise.min(), noise.mean(), noise.max()], [-0.1, 0, 0.1], 0.01)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("filters", 0),
        ("filters", 2.5),
        ("filters", True),
        ("kernel_size", 2),
        ("kernel_size", -1),
        ("dilation_rate", 0),
        ("gate_noise", -0.1),
        ("gate_noise", 1.5),
    ],
)
def test_bad_argument_is_named_with_its_value(name, value):
    with pytest.raises(ValueError, match=f"`{name}` must .* {name}={value}"):
        GatedDilatedConv1D(**{"filters": 4, name: value})


@pytest.mark.parametrize("shape", [(4,), (5, None), (5, 4, 3)])
def test_input_must_be_a_sequence_of_known_width(shape):
    with pytest.raises(ValueError, match=r"\(batch, time, width\)"):
        GatedDilatedConv1D(4)(keras.Input(shape))
