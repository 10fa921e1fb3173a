"""Fitting one network through Keras's `fit`."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..data.errors import log
from ..features.context.pretrained import Weights
from ..tasks.network import tensor_specs
from ..tasks.shapes import FewShapes
from ..tasks.task import in_chunks
from .console import console, reporting
from .device import report_device
from .ranker_recipe import RankerRecipe
from .reader_recipe import ReaderRecipe
from .recipe import Batch, Recipe
from .teacher import Teacher

if TYPE_CHECKING:
    import keras

RECIPES: dict[str, type[Recipe]] = {"dgcnn": ReaderRecipe, "dampm": RankerRecipe}
_PREVIEWED_BATCHES = 100


@dataclass(frozen=True)
class Job:
    """All that one fit needs. It holds no Keras object of ours, so it can go to another machine."""

    task: Any  # without a network
    vectors: np.ndarray
    initial_weights: Weights
    teacher: Teacher | None
    training: Sequence[Any]
    sources: np.ndarray  # the training file of each example
    dev: Sequence[Any]
    checkpoint: Path
    model_path: Path | None  # where the best model so far goes
    callbacks: Sequence["keras.callbacks.Callback"]
    verbose: bool


@dataclass(frozen=True)
class Fitted:
    weights: list[np.ndarray]
    history: list[dict[str, float]]


def learned_layers(model: "keras.Model", prefix: str = "") -> list[Any]:
    """All but the word vectors, by name, which is the same in every graph and ensemble member."""
    from ..models.wiring import WORD_VECTORS

    layers = (x for x in model.layers if x.name.startswith(prefix) and x.name != WORD_VECTORS)
    return sorted((layer for layer in layers if layer.weights), key=lambda layer: layer.name)


def learned_weights(model: "keras.Model", prefix: str = "") -> list[Any]:
    return [weight for layer in learned_layers(model, prefix) for weight in layer.weights]


def fit(job: Job) -> Fitted:
    with reporting(job.verbose):
        return _fit(job)


def _fit(job: Job) -> Fitted:
    task, config = copy.copy(job.task), job.task.config
    recipe = RECIPES[task.kind](task, job.training, job.teacher)
    dev = [task.prepare(chunk) for chunk in in_chunks(job.dev)]

    report_device()
    import keras

    from .optimiser import make_optimiser
    from .supervisor import Supervisor

    keras.utils.set_random_seed(config.seed)
    network = task.attach(recipe.build(task, job.vectors))
    for layer in learned_layers(task.model):
        if layer.name in job.initial_weights:
            layer.set_weights(job.initial_weights[layer.name])
    supervisor = Supervisor(
        config,
        learned_weights(task.model),
        job.checkpoint,
        task.main_metric,
        dev_score=lambda: float(task.judge_all(task.predict_prepared(dev)).main_values().mean()),
        on_best=lambda: task.save(job.model_path) if job.model_path else None,
    )
    done = len(supervisor.state.history)
    if done:
        log.info(f"resuming after epoch {done}")
    if not supervisor.finished:
        model, loss = recipe.objective(network.fast)
        steps = max(1, recipe.steps(_questions(job, np.random.default_rng(0))))
        # XLA would compile anew for each shape of batch; JAX always does, and gets few shapes.
        jit = keras.backend.backend() == "jax"
        model.compile(make_optimiser(model, config, steps * config.epochs), loss, jit_compile=jit)
        model.optimizer.build(model.trainable_variables)
        with _progress() as bar:
            row = bar.add_task("", total=steps, visible=job.verbose)
            progress = keras.callbacks.LambdaCallback(
                on_epoch_begin=lambda epoch, logs: bar.reset(row, description=f"epoch {epoch + 1}"),
                on_train_batch_end=lambda batch, logs: bar.update(row, completed=batch + 1),
            )
            model.fit(
                _feed(model, job, recipe, steps, done),
                initial_epoch=done,
                epochs=config.epochs,
                steps_per_epoch=steps,
                shuffle=False,
                verbose=0,
                callbacks=[supervisor, progress, *job.callbacks],
            )
    return Fitted(supervisor.state.arrays["best"], supervisor.state.history)


def _progress() -> Any:
    from rich.progress import Progress

    shown = console().is_terminal
    return Progress(console=console(), transient=True, disable=not shown, redirect_stdout=False)


def _questions(job: Job, rng: np.random.Generator) -> np.ndarray:
    """One epoch's questions, shuffled, with the sources mixed by their ratio."""
    ratio = np.array(job.task.config.source_ratio)
    if not len(ratio):
        return rng.permutation(len(job.sources))
    wanted = np.ceil(ratio / ratio.sum() * len(job.sources)).astype(int)
    members = [rng.permutation(np.flatnonzero(job.sources == s)) for s in range(len(ratio))]
    drawn = [np.resize(own, size) for own, size in zip(members, wanted, strict=True) if len(own)]
    return rng.permutation(np.concatenate(drawn))


def _feed(model: "keras.Model", job: Job, recipe: Recipe, steps: int, first_epoch: int) -> Any:
    """Exactly `steps` batches an epoch, which depend on the seed and the epoch alone."""
    import keras

    def endless(rng: np.random.Generator) -> Iterator[Batch]:
        while True:
            yield from recipe.batches(_questions(job, rng), steps, rng)

    def batches(first: int) -> Iterator[Batch]:
        for epoch in count(first):
            rng = np.random.default_rng([job.task.config.seed, epoch])
            for inputs, targets in islice(endless(rng), steps):
                yield {name: inputs[name] for name in model.input}, targets

    if keras.backend.backend() == "tensorflow":
        return _as_dataset(batches(first_epoch), model)
    shapes = FewShapes()

    def padded(batch: Batch) -> Batch:
        fills = dict.fromkeys(batch[0], 0), keras.tree.map_structure(lambda _: -1, batch[1])
        return shapes(batch, fills)

    # Shapes grow as batches come. A preview lets them settle before any is compiled.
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
