"""`model.h5`: an ordinary Keras HDF5 model, plus one group that Keras ignores."""

import json
import logging
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..data.atomic import replacing
from ..data.errors import InputError

if TYPE_CHECKING:
    import keras

FORMAT_VERSION = 1
GROUP = "wenda"
SUFFIXES = (".h5", ".hdf5")  # Keras tells formats by name


def header_to_text(header: dict[str, Any]) -> str:
    return json.dumps({"format_version": FORMAT_VERSION} | header, ensure_ascii=False)


def header_from_text(text: str | bytes, path: Path) -> dict[str, Any]:
    header = json.loads(text)
    if header["format_version"] > FORMAT_VERSION:
        raise InputError(
            f"{path}: model format {header['format_version']} is newer than this wenda reads "
            f"({FORMAT_VERSION}); upgrade wenda"
        )
    return header


def write_model(path: Path, model: "keras.Model", header: dict[str, Any]) -> None:
    import h5py
    import keras

    def without_advice(record: logging.LogRecord) -> bool:
        return "HDF5" not in record.getMessage()

    _check_suffix(path)
    with replacing(path) as partial:
        logging.getLogger("absl").addFilter(without_advice)
        try:
            keras.saving.save_model(model, partial, include_optimizer=False)
        finally:
            logging.getLogger("absl").removeFilter(without_advice)
        with h5py.File(partial, "a") as file:
            encoded = header_to_text(header).encode("utf-8", "surrogatepass")
            file.create_group(GROUP)["header"] = np.frombuffer(encoded, np.uint8)


def read_header(path: Path) -> dict[str, Any]:
    import h5py

    _check_suffix(path)
    try:
        # Without locking, a model opens from a read-only or network folder too.
        with h5py.File(path, "r", locking=False) as file:
            if GROUP in file:
                return header_from_text(file[GROUP]["header"][()].tobytes(), path)
            is_keras = "model_config" in file.attrs
    except OSError as error:
        raise InputError(f"{path}: not an HDF5 model, or cut short ({error})") from None
    if is_keras:
        raise InputError(
            f"{path}: a Keras model without wenda's vocabulary and settings. Keras's own save "
            "drops them; keep a fine-tuned model with reader.save(path) or ranker.save(path)"
        )
    raise InputError(f"{path}: an HDF5 file, but not a wenda model")


def read_model(path: Path) -> "keras.Model":
    import keras

    from .. import layers  # noqa: F401  (registers them)

    return keras.models.load_model(path, compile=False, safe_mode=True)


def _check_suffix(path: Path) -> None:
    if path.suffix not in SUFFIXES:
        raise InputError(f"{path}: a model file's name must end in .h5")
