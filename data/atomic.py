"""Writing a file so that a crash or a full disk leaves the previous one whole."""

import os
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import InputError


def check_not_folder(path: Path) -> None:
    if path.is_dir():
        raise InputError(f"{path}: a folder is in the way; choose another name")


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a path to write to, which takes the place of `path` once the block succeeds."""
    target = Path(path).expanduser()
    check_not_folder(target)
    target.parent.mkdir(parents=True, exist_ok=True)
    # The name keeps its ending, by which Keras, gensim and matplotlib choose a format.
    partial = target.with_name(f".partial-{uuid.uuid4().hex[:8]}-{target.name}")
    try:
        yield partial
        with partial.open("rb+") as written:
            os.fsync(written.fileno())
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: str | os.PathLike[str], text: str) -> None:
    write_lines(path, [text], end="")


def write_lines(path: str | os.PathLike[str], lines: Iterable[str], end: str = "\n") -> None:
    with replacing(path) as partial, partial.open("w", encoding="utf-8") as file:
        file.writelines(line + end for line in lines)
