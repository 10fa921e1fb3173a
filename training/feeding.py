"""A recipe's batches, in the form that each backend's `fit` takes best."""

from collections.abc import Iterator
from itertools import count, islice
from typing import TYPE_CHECKING, Any

import numpy as np

from ..models.config import Config
from ..tasks.network import tensor_specs
from ..tasks.shapes import FewShapes
from .recipe import Batch, Recipe

if TYPE_CHECKING:
    import keras

_PREVIEWED_BATCHES = 100


def draw_questions(config: Config, sources: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """One epoch's questions, shuffled, with the sources mixed by their ratio."""
    ratio = np.array(config.source_ratio)
    if not len(ratio):
        return rng.permutation(len(sources))
    wanted = np.ceil(ratio / ratio.sum() * len(sources)).astype(int)
    members = [rng.permutation(np.flatnonzero(sources == s)) for s in range(len(ratio))]
    drawn = [np.resize(own, size) for own, size in zip(members, wanted, strict=True) if len(own)]
    return rng.permutation(np.concatenate(drawn))


def feed(
    model: "keras.Model", recipe: Recipe, sources: np.ndarray, steps: int, first_epoch: int
) -> Any:
    """Exactly `steps` batches an epoch, which depend on the seed and the epoch alone."""
    import keras

    config = recipe.config

    def endless(rng: np.random.Generator) -> Iterator[Batch]:
        while True:
            yield from recipe.batches(draw_questions(config, sources, rng), steps, rng)

    def batches(first: int) -> Iterator[Batch]:
        for epoch in count(first):
            rng = np.random.default_rng([config.seed, epoch])
            for inputs, targets in islice(endless(rng), steps):
                yield {name: inputs[name] for name in model.input}, targets

    if keras.backend.backend() == "tensorflow":
        return _as_dataset(batches(first_epoch), model)
    shapes = FewShapes()

    def padded(batch: Batch) -> tuple[Any, ...]:
        fills = dict.fromkeys(batch[0], 0), keras.tree.map_structure(lambda _: -1, batch[1])
        inputs, targets = shapes(batch, fills)
        real, rows = (len(keras.tree.flatten(x)[0]) for x in (batch[1], targets))
        return inputs, targets, np.full(rows, rows / real, np.float32)  # a mean over real rows

    # Shapes grow as batches come. A preview lets them settle before any is compiled.
    if keras.backend.backend() == "jax":
        for batch in islice(batches(0), min(steps, _PREVIEWED_BATCHES)):
            padded(batch)
    return (padded(batch) for batch in batches(first_epoch))


def _as_dataset(batches: Iterator[Batch], model: "keras.Model") -> Any:
    """Given a generator, Keras would fix any size that its first two batches happen to share.

    `Dataset.from_generator` will not do either: it makes malloc hand memory back to the system at
    once, and the page faults make each training step far slower.
    """
    import tensorflow as tf

    signature = tensor_specs(model.input), tensor_specs(model.output)
    specs = tf.nest.flatten(signature)

    def next_batch(_: Any) -> Any:
        types = [spec.dtype for spec in specs]
        arrays = tf.numpy_function(lambda: tf.nest.flatten(next(batches)), [], types)
        shaped = list(map(tf.ensure_shape, arrays, (spec.shape for spec in specs)))
        return tf.nest.pack_sequence_as(signature, shaped)

    unconverted = tf.autograph.experimental.do_not_convert(next_batch)
    # No prefetching: an iterator is freed under Python's lock, and would wait for ever for a
    # thread that needs that lock.
    options = tf.data.Options()
    options.autotune.enabled = False
    options.experimental_optimization.apply_default_optimizations = False
    options.experimental_optimization.inject_prefetch = False
    return tf.data.Dataset.from_tensors(0).repeat().map(unconverted).with_options(options)
