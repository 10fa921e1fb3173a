"""Looking inside a trained network."""

from typing import TYPE_CHECKING, Any

import numpy as np

from ..data.errors import InputError
from ..tasks.network import Arrays
from ..tasks.task import Task

if TYPE_CHECKING:
    import keras


def check_kind(task: object, kind: type) -> None:
    if not isinstance(task, kind):
        raise InputError(
            f"this picture needs a {kind.__name__} from wenda.load, not a {type(task).__name__}"
        )


def check_index(name: str, index: int, count: int) -> None:
    if not 0 <= index < count:
        raise InputError(f"{name} must be from 0 to {count - 1}, not {index}")


class Probe:
    """One member of a model, run on one row of inputs that has no padding."""

    def __init__(self, task: Task[Any, Any], inputs: Arrays, member: int) -> None:
        check_index("member", member, task.members)
        self._model, self._inputs = task.model, inputs
        from ..models.wiring import member_prefix

        self._prefix = member_prefix(member) if task.members > 1 else ""

    def layer(self, name: str) -> "keras.layers.Layer":
        return self._model.get_layer(self._prefix + name)

    def inputs_of(self, name: str) -> list[Any]:
        """The tensors that a layer receives, followed by any masks."""
        return self._run(self.layer(name).input)

    def outputs_of(self, name: str) -> list[np.ndarray]:
        return list(map(only_row, self._run(self.layer(name).output)))

    def _run(self, tensors: Any) -> list[Any]:
        import keras

        part = keras.Model(self._model.input, keras.tree.flatten(tensors))
        return keras.tree.flatten(part(self._inputs, training=False))


def only_row(batch: Any) -> np.ndarray:
    import keras

    return keras.ops.convert_to_numpy(batch)[0]
