"""A TensorFlow SavedModel folder, which runs where wenda is not installed."""

import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from ...data.errors import InputError
from ..model_file import HEADER_FILE, Header, header_to_text
from ..network import tensor_specs

if TYPE_CHECKING:
    import keras

_HEADER = Path("assets.extra", HEADER_FILE)  # the folder that TensorFlow leaves to applications
_OUR_FILES = (str(_HEADER), "saved_model.pb", "fingerprint.pb", "variables/variables.*")


def check_folder(path: Path) -> None:
    """Only an empty folder or an earlier export, with nothing added, may be replaced."""
    if not path.exists():
        return
    if not path.is_dir():
        raise InputError(f"{path}: a file is in the way of the SavedModel folder")
    if any(path.iterdir()) and not (
        (path / _HEADER).is_file()
        and all(
            entry.is_dir() or any(map(entry.relative_to(path).match, _OUR_FILES))
            for entry in path.rglob("*")
        )
    ):
        raise InputError(f"{path}: this folder holds other files; name a new one for the export")


def write_saved_model(path: Path, model: "keras.Model", header: Header) -> None:
    import keras

    archive = keras.export.ExportArchive()
    archive.track(model)
    with _without_cudnn(model), _replacing_folder(path.resolve()) as partial:
        archive.add_endpoint(
            "serve", lambda inputs: model(inputs, training=False), [tensor_specs(model.input)]
        )
        archive.write_out(str(partial), verbose=False)
        (partial / _HEADER).parent.mkdir()
        (partial / _HEADER).write_text(header_to_text(header), encoding="utf-8")


@contextmanager
def _without_cudnn(model: "keras.Model") -> Iterator[None]:
    """With a GPU in sight, Keras would trace an LSTM op that no CPU can run."""
    pairs = [layer for layer in model.layers if hasattr(layer, "forward_layer")]
    before = {x: x.use_cudnn for pair in pairs for x in (pair.forward_layer, pair.backward_layer)}
    for lstm in before:
        lstm.use_cudnn = False
    try:
        yield
    finally:
        for lstm, setting in before.items():
            lstm.use_cudnn = setting


@contextmanager
def _replacing_folder(path: Path) -> Iterator[Path]:
    work = path.with_name(f".partial-{uuid.uuid4().hex[:8]}-{path.name}")
    new, old = work / "new", work / "old"
    work.mkdir(parents=True)
    try:
        yield new
        check_folder(path)
        if path.exists():
            path.rename(old)
        new.rename(path)
    finally:
        if old.exists() and not path.exists():
            old.rename(path)
        shutil.rmtree(work)
