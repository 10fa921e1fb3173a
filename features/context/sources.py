"""From an encoder's name to its files on this machine, and their fingerprint."""

import hashlib
import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np

from ...data.errors import InputError
from .downloads import FLAG, download_module, download_transformer, first_line
from .elmo import Elmo
from .transformer import Transformer

ELMO_URL = "https://tfhub.dev/google/elmo/3"
_HF_NAME = re.compile(r"hf://(\w[\w.-]*/)?\w[\w.-]*", re.ASCII)
_CHOICES = "elmo, hf://ORG/NAME, a TF-Hub URL or a folder"


class Encoder(Protocol):
    shape: tuple[int, int]

    def __call__(self, texts: Sequence[list[str]]) -> list[np.ndarray]:
        """`(words, layers, width)` for each text. A word that follows a gap starts with a space."""


@dataclass(frozen=True)
class Copy:
    """An encoder's files. `revision` is their commit, when they come from Hugging Face."""

    source: str
    revision: str | None
    folder: Path
    kind: type[Elmo] | type[Transformer]
    fingerprint: str

    def matching(self, fingerprint: str) -> "Copy":
        if fingerprint != self.fingerprint:
            raise InputError(
                f"{self.source} is not the encoder that the model was trained with: its files "
                "differ; name a copy of the original with context= or --context"
            )
        return self

    def load(self) -> Encoder:
        with blaming(self.source):
            return self.kind(self.folder)


def source_name(source: str | os.PathLike[str]) -> str:
    """The name to store, which means the same from any working folder."""
    if isinstance(source, str) and (source == "elmo" or "://" in source):
        return source
    return os.path.abspath(os.path.expanduser(source))  # noqa: PTH100, PTH111 (links stay)


def is_well_known(source: str) -> bool:
    """Whether a model file's word is enough to open this. `//host/share` is a remote address."""
    return bool(_HF_NAME.fullmatch(source)) or not re.search(r"://|^[/\\][/\\?]", source)


def find(source: str, revision: str | None = None, flag: str = FLAG) -> Copy:
    """Downloads what is not here yet, and loads nothing. `flag` is how the user named it."""
    if _HF_NAME.fullmatch(source):
        folder = download_transformer(source.removeprefix("hf://"), revision, flag)
        revision = folder.name
    elif source == "elmo" or source.startswith(("https://", "http://")):
        folder, revision = download_module(ELMO_URL if source == "elmo" else source), None
    elif "://" in source:
        raise InputError(f"{source!r} is no name of an encoder; give {_CHOICES}")
    else:
        folder, revision = Path(source), None
    with blaming(source):
        if not folder.is_dir():
            raise InputError(
                f"no such folder; give {flag} a folder, or a name such as hf://ORG/NAME"
            )
        if (folder / "saved_model.pb").is_file():
            return Copy(source, revision, folder, Elmo, _fingerprint(Elmo.files(folder)))
        if (folder / "config.json").is_file():
            files = Transformer.files(folder)
            return Copy(source, revision, folder, Transformer, _fingerprint(files))
        raise InputError(
            "holds no encoder; name the folder with ELMo's saved_model.pb or a transformer's "
            "config.json"
        )


def _fingerprint(files: Sequence[Path]) -> str:
    """Of content alone. Text is read as text, since Git may have changed its line ends."""
    whole = hashlib.sha256()
    for path in files:
        if path.suffix == ".json":
            plain = json.dumps(json.loads(path.read_bytes()), sort_keys=True)
            digest = hashlib.sha256(plain.encode())
        elif path.suffix == ".txt":
            digest = hashlib.sha256(path.read_text(encoding="utf-8").encode())
        else:
            with path.open("rb") as file:
                digest = hashlib.file_digest(file, "sha256")
        whole.update(digest.digest())
    return whole.hexdigest()


@contextmanager
def blaming(source: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"encoder {source}: {error}") from error.__cause__
    except Exception as error:  # each library has its own errors for a damaged file
        raise InputError(
            f"encoder {source}: cannot be loaded ({first_line(error)}); get a whole, new copy"
        ) from error
