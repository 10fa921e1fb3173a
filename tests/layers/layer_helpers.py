"""NumPy pieces and small drivers that the layer tests share, on any Keras backend."""

import keras
import numpy as np


def normal(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape).astype("float32")


def floats(values):
    return np.array(values, "float32")


def mask_of(lengths, time):
    return np.arange(time) < np.array(lengths)[:, None]


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def softmax(x):
    powers = np.exp(x - np.max(x))
    return powers / powers.sum()


def assert_close(found, wanted, tolerance=2e-5):
    np.testing.assert_allclose(found, wanted, atol=tolerance, rtol=tolerance, equal_nan=False)


def run(layer, *arguments, **keywords):
    """Call `layer` with NumPy arrays in and out."""
    arguments, keywords = keras.tree.map_structure(
        lambda x: keras.ops.convert_to_tensor(x) if isinstance(x, np.ndarray) else x,
        (arguments, keywords),
    )
    return keras.tree.map_structure(keras.ops.convert_to_numpy, layer(*arguments, **keywords))


def randomise(layer, shape=None):
    """Build `layer` and fill every weight, so that no bias is 0. Returns the weights."""
    if shape:
        layer.build(shape)
    weights = [0.5 * normal(*w.shape, seed=100 + n) for n, w in enumerate(layer.weights)]
    layer.set_weights(weights)
    return weights


def gradient(function, x):
    """Of the sum of `function(x)`. `keras.ops` has no gradients."""
    x = keras.ops.convert_to_tensor(x)
    if keras.backend.backend() == "jax":
        import jax

        return np.asarray(jax.grad(lambda x: function(x).sum())(x))
    if keras.backend.backend() == "torch":
        function(x.requires_grad_()).sum().backward()
        return keras.ops.convert_to_numpy(x.grad)
    import tensorflow as tf

    with tf.GradientTape() as tape:
        tape.watch(x)
        total = tf.reduce_sum(function(x))
    return tf.convert_to_tensor(tape.gradient(total, x)).numpy()
