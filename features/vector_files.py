"""Reading word vectors in any of the usual formats, through gensim."""

import os
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..data.errors import InputError, log

if TYPE_CHECKING:
    from gensim.models import KeyedVectors

_PICKLE_MARK = b"\x80"
_FASTTEXT_MARK = (793712314).to_bytes(4, "little")
_LINES_AT_ONCE = 20_000


def read_vectors(source: str | os.PathLike[str]) -> "KeyedVectors":
    """A file, plain or compressed, or the name of a set in gensim's downloader.

    The format follows from the content: word2vec binary or text, fastText, GloVe, or gensim's own.
    """
    path = Path(source).expanduser()
    if not path.is_file():
        path = _download(os.fspath(source))
    log.info(f"reading word vectors from {path}")
    try:
        return _read(path)
    except InputError:
        raise
    except Exception as error:  # gensim and pickle raise all kinds
        raise InputError(f"{path}: cannot be read as word vectors ({error})") from None


def _read(path: Path) -> "KeyedVectors":
    from gensim import utils
    from gensim.models import KeyedVectors, fasttext

    with utils.open(str(path), "rb") as file:
        first, second = file.readline(1 << 20), file.readline(1 << 20)
    if first.startswith(_PICKLE_MARK):
        loaded = utils.SaveLoad.load(str(path))
        return getattr(loaded, "wv", loaded)
    if first.startswith(_FASTTEXT_MARK):
        return fasttext.load_facebook_vectors(str(path))
    fields = first.decode("utf-8-sig").split()
    if len(fields) == 2 and all(map(str.isdigit, fields)):
        count, width = map(int, fields)
        if _trailing_numbers(second.split()) < width:
            return KeyedVectors.load_word2vec_format(
                str(path), binary=True, unicode_errors="replace"
            )
        vectors, lines = _read_text(path, width, skip=1)
        if lines != count:
            raise InputError(f"{path}: the header promises {count:,} vectors, but {lines:,} follow")
        return vectors
    width = min(_trailing_numbers(first.split()), len(fields) - 1)
    if width < 1:
        raise InputError(f"{path}: line 1 is neither a word2vec header nor a word with its vector")
    return _read_text(path, width, skip=0)[0]


def _trailing_numbers(fields: list[bytes]) -> int:
    for count, field in enumerate(reversed(fields)):
        try:
            float(field)
        except ValueError:
            return count
    return len(fields)


def _read_text(path: Path, width: int, skip: int) -> tuple["KeyedVectors", int]:
    """gensim's own text reader fails on GloVe 840B, some of whose words contain spaces."""
    from gensim import utils
    from gensim.models import KeyedVectors

    words: list[str] = []
    blocks = []
    with utils.open(str(path), "rb") as file:
        lines = ((n, line) for n, line in enumerate(file, 1) if n > skip and not line.isspace())
        while block := list(islice(lines, _LINES_AT_ONCE)):
            rows = np.empty((len(block), width), np.float32)
            for row, (number, line) in zip(rows, block, strict=True):
                fields = line.split()
                try:
                    row[:] = list(map(float, fields[-width:])) if len(fields) >= width else []
                except ValueError:
                    raise InputError(
                        f"{path}, line {number}: not a word and {width} numbers"
                    ) from None
                words.append(b" ".join(fields[:-width]).decode("utf-8-sig", "replace"))
            blocks.append(rows)
    vectors = KeyedVectors(width)
    vectors.add_vectors(words, np.concatenate(blocks))
    return vectors, len(words)


def _download(name: str) -> Path:
    if Path(name).name != name or "-" not in name or Path(name).suffix:
        raise InputError(f"{name}: no such vector file")
    from gensim import downloader

    try:
        return Path(downloader.load(name, return_path=True))
    except (ValueError, OSError) as error:
        raise InputError(
            f"{name}: no such vector file, nor a download of gensim's ({error})"
        ) from None
