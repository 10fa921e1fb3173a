"""Adam, with a rate of its own for a pretrained transformer."""

from collections.abc import Container
from typing import Any

import keras

from ..models.config import Config
from ..models.encoders import TRANSFORMER

_WARM_UP = 0.1  # share of the steps


class FusedAdam(keras.optimizers.Adam):
    """The same update as one TensorFlow operation for each weight, in place of fifteen."""

    def update_step(self, gradient: Any, variable: Any, learning_rate: Any) -> None:
        import tensorflow as tf

        index, step = self._get_variable_index(variable), tf.cast(self.iterations + 1, "float32")
        tf.raw_ops.ResourceApplyAdam(
            var=variable.handle,
            m=self._momentums[index].value.handle,
            v=self._velocities[index].value.handle,
            beta1_power=self.beta_1**step,
            beta2_power=self.beta_2**step,
            lr=learning_rate,
            beta1=self.beta_1,
            beta2=self.beta_2,
            epsilon=self.epsilon,
            grad=tf.convert_to_tensor(gradient),
        )


def make_optimiser(model: keras.Model, config: Config, steps: int, loaded: Container[str]) -> Any:
    """`steps` is the length of the whole run, and `loaded` names the layers that have
    learned already."""
    kind = FusedAdam if keras.backend.backend() == "tensorflow" else keras.optimizers.Adam

    def adam(rate: Any, **options: Any) -> Any:
        if config.anneal:
            rising = max(1, round(_WARM_UP * steps))
            rate = keras.optimizers.schedules.CosineDecay(
                rate / rising, max(1, steps - rising + 1), warmup_target=rate, warmup_steps=rising
            )
        return kind(rate, **options)

    new = adam(config.learning_rates[0])
    layers = [layer for layer in model.layers if TRANSFORMER in layer.name and layer.name in loaded]
    pretrained = {id(weight) for layer in layers for weight in layer.trainable_weights}
    if not pretrained:
        return new
    gentle = adam(config.transformer_rate, global_clipnorm=1.0)
    return keras.optimizers.MultiOptimizer(
        lambda weight: gentle if id(weight) in pretrained else new
    )


def scale_rates(optimiser: Any, factor: float) -> None:
    for each in getattr(optimiser, "optimizers", [optimiser]):
        each.learning_rate = float(each.learning_rate) * factor
