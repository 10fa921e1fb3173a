"""Writing a model for other runtimes."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...data.atomic import check_not_folder
from ...data.errors import InputError
from ..model_file import SUFFIXES
from .onnx_network import require
from .saved_model import check_folder, write_saved_model

if TYPE_CHECKING:
    from ..task import Task


def export(task: "Task[Any, Any]", path: str | os.PathLike[str], int8: bool = False) -> None:
    """Write a `Reader` or `Ranker` in the format that `path` names.

    - `NAME.onnx` runs on onnxruntime, and `wenda.load` opens it without TensorFlow. `int8` makes
      its matrix products 8-bit: faster, with slightly different scores.
    - `NAME.keras` and `NAME.h5` are the Keras model, as `task.save` writes it.
    - A name without such an ending becomes a TensorFlow SavedModel folder.
    """
    path = Path(path).expanduser()
    check_destination(path, int8)
    model = task.model
    if path.suffix in SUFFIXES:
        task.save(path)
        return
    import keras

    if keras.backend.backend() != "tensorflow":
        raise InputError("this export needs TensorFlow: set KERAS_BACKEND=tensorflow")
    if path.suffix == ".onnx":
        from .onnx_writing import write_onnx

        write_onnx(path, task.speed_up(model, portable=True), task.header(), int8)
    else:
        write_saved_model(path, model, task.header())


def check_destination(path: Path, int8: bool) -> None:
    """Find what is wrong with a request before any slow work."""
    if int8 and path.suffix != ".onnx":
        raise InputError(f"{path}: int8 is for ONNX only; end the name in .onnx")
    if path.suffix == ".onnx":
        require("onnx", "onnxruntime", "tf2onnx")
    if path.suffix in (".onnx", *SUFFIXES):
        check_not_folder(path)
    elif path.suffix[1:2].isalpha() and not path.is_dir():  # model.tflite, but not model-1.2
        raise InputError(
            f"{path}: unknown format; end the name in .onnx or .keras, "
            "or leave the ending out for a SavedModel folder"
        )
    else:
        check_folder(path)
