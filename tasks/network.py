"""A network as a function from named arrays to named arrays."""

import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from .shapes import FewShapes

if TYPE_CHECKING:
    import keras

Arrays = dict[str, np.ndarray]


class Network(Protocol):
    @property
    def model(self) -> "keras.Model": ...

    def __call__(self, inputs: Arrays) -> Arrays: ...


class KerasNetwork:
    """Runs `speed_up(model)`, a faster graph that shares the layers of the plain `model`."""

    def __init__(
        self, model: "keras.Model", speed_up: Callable[["keras.Model"], "keras.Model"]
    ) -> None:
        self.model = model
        self.fast = speed_up(model)
        self._lock = threading.Lock()
        self._traced: Any = None
        self._in_few_shapes = FewShapes()

    def __call__(self, inputs: Arrays) -> Arrays:
        import keras

        inputs = {name: inputs[name] for name in self.fast.input}
        if keras.backend.backend() != "tensorflow":
            with self._lock:
                return self.fast.predict_on_batch(self._in_few_shapes(inputs))
        import tensorflow as tf

        with self._lock:
            if self._traced is None:
                run = tf.function(lambda x: self.fast(x, training=False), autograph=False)
                self._traced = run.get_concrete_function(tensor_specs(self.fast.input))
        outputs = self._traced({name: tf.constant(x) for name, x in inputs.items()})
        return {name: x.numpy() for name, x in outputs.items()}


def tensor_specs(tensors: Any) -> Any:
    import keras
    import tensorflow as tf

    return keras.tree.map_structure(lambda x: tf.TensorSpec(x.shape, x.dtype, x.name), tensors)
