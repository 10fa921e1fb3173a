"""Opening a saved model of either kind."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

from ..data.errors import InputError
from ..features.context import ContextStore, PairTokenizer
from ..features.context.hf_folder import require_extra
from ..features.lexicon import Lexicon
from .export.onnx_network import read_onnx
from .model_file import SUFFIXES, read_header, read_model
from .ranker import Ranker
from .reader import Reader

TASKS: dict[str, type[Reader] | type[Ranker]] = {Reader.kind: Reader, Ranker.kind: Ranker}


def load(path: str | os.PathLike[str], context: str | os.PathLike[str] | None = None) -> Any:
    """The `Reader` or `Ranker` in an `.h5`, `.keras` or `.onnx` file, or in a run's folder.

    `context` says where a model's frozen encoder is, when it has moved or is at an address
    that only the file would supply.
    """
    return load_together([path], context)[0]


def load_together(
    paths: Sequence[str | os.PathLike[str]], context: str | os.PathLike[str] | None
) -> list[Any]:
    """`context` is for those of the models that have a frozen encoder."""
    tasks = [_load(model_file(path), context) for path in paths]
    if context is not None and not any(task.context for task in tasks):
        raise InputError("a context was given, but this model was trained without an encoder")
    return tasks


def has_transformer(path: str | os.PathLike[str]) -> bool:
    """Of a Keras model file, told without importing Keras."""
    file = model_file(path)
    with _naming(file):
        return file.suffix in SUFFIXES and bool(read_header(file)["config"].get("transformer"))


def _load(path: Path, context: str | os.PathLike[str] | None) -> Any:
    with _naming(path):
        if path.suffix == ".onnx":
            header, network = read_onnx(path)
            task = _without_network(header, context)
            task.network = network
        else:
            task = _without_network(read_header(path), context)
            task.attach(read_model(path))
    return task


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except PermissionError:
        raise InputError(f"{path}: no permission to read it") from None
    except (KeyError, TypeError, ValueError, OSError, BadZipFile) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"{path}: the model is damaged or unsafe to load ({cause})") from error


def model_file(path: str | os.PathLike[str]) -> Path:
    path = Path(path).expanduser()
    if (path / "saved_model.pb").is_file():
        raise InputError(
            f"{path}: a SavedModel, which keras.layers.TFSMLayer opens; wenda reads .h5, .keras "
            "and .onnx"
        )
    if path.is_dir():
        path = path / "model.h5"
    if not path.is_file():
        raise InputError(f"{path}: no such model file")
    if path.suffix not in (*SUFFIXES, ".onnx"):
        raise InputError(f"{path}: a model file's name must end in .h5, .keras or .onnx")
    return path


def _without_network(header: dict[str, Any], context: str | os.PathLike[str] | None) -> Any:
    kind = TASKS[header["kind"]]
    config: Any = kind.config_type.checked(header["config"])
    task = kind(config, Lexicon.from_json(header["lexicon"], config.language), header["members"])
    if config.transformer:
        require_extra("tokenizers")
        task.transformer = PairTokenizer.from_json(header["transformer"])
    if config.context:
        task.context = ContextStore.reopen(config.context, header["context"], context)
        task.config = task.config.replace(context=task.context.source)
    return task
