"""An ordinary Keras model file, plus one header that Keras ignores.

In `.h5` the header is a dataset in a group of its own; in `.keras`, one more member of the archive.
"""

import json
import logging
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..data.atomic import replacing
from ..data.errors import InputError

if TYPE_CHECKING:
    import keras

Header = dict[str, Any]

FORMAT_VERSION = 2
GROUP = "wenda"
HEADER_FILE = "wenda.json"
SUFFIXES = (".h5", ".hdf5", ".keras")  # Keras tells formats by name


def header_to_text(header: Header) -> str:
    text = json.dumps({"format_version": FORMAT_VERSION} | header, ensure_ascii=False)
    return text.encode("utf-8", "backslashreplace").decode()  # a lone surrogate, as JSON writes it


def header_from_text(text: str | bytes, path: Path) -> Header:
    header = json.loads(text)
    if header["format_version"] > FORMAT_VERSION:
        raise InputError(
            f"{path}: model format {header['format_version']} is newer than this wenda reads "
            f"({FORMAT_VERSION}); upgrade wenda"
        )
    if header["format_version"] == 1 and header["kind"] == "dampm":
        header["config"] |= {"pooling": "final", "word_dropout": 0.0}  # all that there was
    return header


def write_model(path: Path, model: "keras.Model", header: Header) -> None:
    if path.suffix not in SUFFIXES:
        raise InputError(
            f"{path}: a saved model's name must end in .h5 or .keras; wenda.export writes .onnx"
        )
    try:
        with replacing(path) as partial:
            _write(partial, model, header_to_text(header).encode())
    except RuntimeError as error:  # how h5py reports a full disk while it closes a file
        raise OSError(f"{path} could not be written: {error}") from error


def _write(path: Path, model: "keras.Model", header: bytes) -> None:
    import h5py
    import keras

    uncompiled = keras.Model(model.input, model.output, name=model.name)
    with without_messages("absl", "HDF5"):
        keras.saving.save_model(uncompiled, path)
    if path.suffix == ".keras":
        with zipfile.ZipFile(path, "a") as archive:
            archive.writestr(HEADER_FILE, header)
    else:
        with h5py.File(path, "a") as file:
            file.create_group(GROUP)["header"] = np.frombuffer(header, np.uint8)


def read_header(path: Path) -> Header:
    text = _keras_header(path) if path.suffix == ".keras" else _hdf5_header(path)
    if text is None:
        raise InputError(
            f"{path}: a Keras model without wenda's vocabulary and settings. Keras's own save "
            "drops them; keep a fine-tuned model with reader.save(path) or ranker.save(path)"
        )
    return header_from_text(text, path)


def _hdf5_header(path: Path) -> bytes | None:
    import h5py

    try:
        # Without locking, a model opens from a read-only or network folder too.
        with h5py.File(path, "r", locking=False) as file:
            if GROUP in file:
                return file[GROUP]["header"][()].tobytes()
            if "model_config" in file.attrs:
                return None
    except OSError as error:
        raise InputError(f"{path}: not an HDF5 model, or cut short ({error})") from None
    raise InputError(f"{path}: an HDF5 file, but not a wenda model")


def _keras_header(path: Path) -> bytes | None:
    try:
        with zipfile.ZipFile(path) as archive:
            if HEADER_FILE in archive.namelist():
                return archive.read(HEADER_FILE)
            if "config.json" in archive.namelist():
                return None
    except zipfile.BadZipFile as error:
        raise InputError(f"{path}: not a .keras model, or cut short ({error})") from None
    raise InputError(f"{path}: a zip archive, but not a wenda model")


def read_model(path: Path) -> "keras.Model":
    import keras

    from .. import layers  # noqa: F401  (registers them)

    return keras.models.load_model(path, compile=False, safe_mode=True)


@contextmanager
def without_messages(logger: str, phrase: str) -> Iterator[None]:
    """Hold back a library's advice that our users cannot act on."""

    def is_wanted(record: logging.LogRecord) -> bool:
        return phrase not in record.getMessage()

    logging.getLogger(logger).addFilter(is_wanted)
    try:
        yield
    finally:
        logging.getLogger(logger).removeFilter(is_wanted)
