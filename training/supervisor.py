"""The callback that scores each epoch, keeps the best model, and steps the learning rate."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import keras
import numpy as np

from ..data.errors import InputError, log
from ..models.config import Config
from .checkpoint import Checkpoint
from .optimiser import scale_rates

_AVERAGE_EVERY = 4  # steps; copying the weights more often costs time and gains nothing


def values_of(variables: Sequence[Any]) -> list[np.ndarray]:
    return [np.array(keras.ops.convert_to_numpy(variable)) for variable in variables]


def assign(variables: Sequence[Any], values: Sequence[np.ndarray]) -> None:
    for variable, value in zip(variables, values, strict=True):
        variable.assign(value)


class Supervisor(keras.callbacks.Callback):
    """Adds `val_<metric>` to each epoch's logs. `weights` are the learned ones, in an order
    that is the same for every graph of the model."""

    def __init__(
        self,
        config: Config,
        weights: Sequence[Any],
        path: Path,
        metric: str,
        dev_score: Callable[[], float],
        on_best: Callable[[], None],
    ) -> None:
        super().__init__()
        self.config, self.weights, self.path = config, weights, path
        self._trainable = [weight for weight in weights if weight.trainable]
        self.metric, self.dev_score, self.on_best = metric, dev_score, on_best
        self.state = Checkpoint.load(path) if path.exists() else Checkpoint()

    @property
    def finished(self) -> bool:
        return (
            self.state.stage == len(self.config.learning_rates)
            or len(self.state.history) >= self.config.epochs
        )

    def _live(self) -> list[Any]:
        layers = sorted(self.model.layers, key=lambda layer: layer.name)
        seeds = [v for layer in layers for v in layer.variables if "seed" in v.name]
        moments = sorted(self.model.optimizer.variables, key=lambda variable: variable.name)
        return [*self._trainable, *seeds, *moments]

    def on_train_begin(self, logs: Any = None) -> None:
        if self.state.history:
            assign(self._live(), self.state.arrays["live"])

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        self._began = time.perf_counter()

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        self._check_finite(logs["loss"])
        if self.config.average_steps and batch % _AVERAGE_EVERY == 0:
            done = int(self.model.optimizer.iterations.numpy())
            # A shorter horizon at first lets the average forget the initial weights.
            horizon = max(min(self.config.average_steps, done / 4), _AVERAGE_EVERY)
            current = values_of(self._trainable)
            averages = self.state.arrays.setdefault("average", current)
            for average, value in zip(averages, current, strict=True):
                average += (value - average) * (_AVERAGE_EVERY / horizon)

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        state, optimizer = self.state, self.model.optimizer
        seconds = time.perf_counter() - self._began
        trained = values_of(self._trainable)
        self._check_finite(*trained)
        assign(self._trainable, state.arrays.get("average", trained))
        logs[f"val_{self.metric}"] = score = self.dev_score()
        improved = all(score > earlier["dev"] for earlier in state.history)
        if improved:
            state.arrays["best"] = values_of(self.weights)
            self.on_best()
        assign(self._trainable, trained)
        rate = self.config.learning_rates[state.stage]
        state.history.append(
            {"loss": float(logs["loss"]), "dev": score, "learning_rate": rate, "seconds": seconds}
        )

        state.stale_epochs = 0 if improved else state.stale_epochs + 1
        if state.stale_epochs >= self.config.patience and not self.config.anneal:
            state.stage, state.stale_epochs = state.stage + 1, 0
            if state.stage < len(self.config.learning_rates):
                assign(self.weights, state.arrays["best"])
                state.arrays.pop("average", None)
                scale_rates(optimizer, self.config.learning_rates[state.stage] / rate)
        state.arrays["live"] = values_of(self._live())
        state.save(self.path)
        log.info(
            f"epoch {epoch + 1}: loss {logs['loss']:.4f}, dev {self.metric} {score:.4f}"
            f"{' (best)' if improved else ''}, {'peak ' * self.config.anneal}"
            f"learning rate {rate:g}, {seconds:.1f} s"
        )
        if self.finished:
            self.model.stop_training = True

    def _check_finite(self, *values: Any) -> None:
        if not all(np.isfinite(value).all() for value in values):
            kept = "the best model so far is kept" if self.state.history else "no model was saved"
            raise InputError(
                f"the loss turned NaN in epoch {len(self.state.history) + 1}; {kept}. "
                "Try lower --learning-rates"
            )
