"""Fitting one network through Keras's `fit`."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..data.errors import log
from ..features.context.pretrained import Weights
from ..tasks.task import in_chunks
from .console import console, reporting
from .device import bfloat16_is_faster, report_device
from .feeding import draw_questions, feed
from .ranker_recipe import RankerRecipe
from .reader_recipe import ReaderRecipe
from .recipe import Recipe
from .teacher import Teacher

if TYPE_CHECKING:
    import keras

RECIPES: dict[str, type[Recipe]] = {"dgcnn": ReaderRecipe, "dampm": RankerRecipe}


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
    if job.teacher:
        job.teacher.unload()
    dev = [task.prepare(chunk) for chunk in in_chunks(job.dev)]

    report_device()
    import keras

    from ..layers import PairTransformer
    from .optimiser import make_optimiser
    from .supervisor import Supervisor

    keras.utils.set_random_seed(config.seed)
    network = task.attach(recipe.build(task, job.vectors))
    for layer in learned_layers(task.model):
        if layer.name in job.initial_weights:
            layer.set_weights(job.initial_weights[layer.name])
    if task.transformer and bfloat16_is_faster():
        log.info("the transformer multiplies in bfloat16 while it trains")
        for layer in task.model.layers:
            for block in layer.blocks if isinstance(layer, PairTransformer) else ():
                block.multiply_in_bfloat16()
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
        steps = max(1, recipe.steps(draw_questions(config, job.sources, np.random.default_rng(0))))
        # XLA would compile anew for each shape of batch; JAX always does, and gets few shapes.
        jit = keras.backend.backend() == "jax"
        model.compile(
            make_optimiser(model, config, steps * config.epochs, job.initial_weights),
            loss,
            jit_compile=jit,
        )
        model.optimizer.build(model.trainable_variables)
        with _progress() as bar:
            row = bar.add_task("", total=steps, visible=job.verbose)
            progress = keras.callbacks.LambdaCallback(
                on_epoch_begin=lambda epoch, logs: bar.reset(row, description=f"epoch {epoch + 1}"),
                on_train_batch_end=lambda batch, logs: bar.update(row, completed=batch + 1),
            )
            model.fit(
                feed(model, recipe, job.sources, steps, done),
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
