"""One encoder's output on disk: a file of float16 vectors that only grows, and its index.

Vectors reach the disk before the index names them, inside the index's transaction. So writers
take turns, and what an interrupted one leaves is never read. Nothing is written over.
"""

import hashlib
import mmap
import os
import sqlite3
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np

from ...data.cache import cache_folder
from ...data.errors import log

_VERSION = 1  # raise it when the layout changes, or the vectors that a text gets
_NUMBER = np.dtype("<f2")
_WAIT_SECONDS = 120
# `start` and `stop` count tokens.
_TABLE = "CREATE TABLE IF NOT EXISTS texts (stop INTEGER PRIMARY KEY, start, key UNIQUE)"


def key_of(words: Sequence[str]) -> bytes:
    """The cache holds this hash of a text's tokens, never the text."""
    return hashlib.blake2b("\n".join(words).encode(), digest_size=16).digest()


class DiskCache:
    """Open for one thread. When the cache cannot be used, it finds nothing and adds nothing."""

    def __init__(
        self, fingerprint: str, shape: tuple[int, int], writing: bool, kind: str = "context"
    ) -> None:
        self._folder = cache_folder().absolute() / kind / f"{fingerprint[:32]}-{_VERSION}"
        self._shape, self._token_bytes = shape, shape[0] * shape[1] * _NUMBER.itemsize
        self._writing, self._reading = writing, False
        self._opened = ExitStack()
        with self._tolerating():
            vectors = self._folder / "vectors.f16"
            if writing:
                self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                vectors.open("ab").close()
            self._file = self._opened.enter_context(vectors.open("r+b" if writing else "rb", 0))
            self._connect("rwc" if writing else "ro")
        if writing and not self._reading:  # a cache that cannot be written may still be read
            with self._tolerating():
                self._file = self._opened.enter_context(vectors.open("rb", 0))
                self._connect("ro")

    def _connect(self, mode: str) -> None:
        address = f"{(self._folder / 'index.sqlite').as_uri()}?mode={mode}"
        self._index = sqlite3.connect(address, _WAIT_SECONDS, isolation_level=None, uri=True)
        self._opened.callback(self._index.close)
        if self._writing:
            self._index.execute(_TABLE)
        self._reading = True

    def find(self, keys: Sequence[bytes]) -> dict[bytes, int]:
        """Where in `mapped()` each known text starts."""
        if self._reading:
            with self._tolerating(), self._index:
                self._index.execute("BEGIN")
                return self._starts(keys)
        return {}

    def add(self, fresh: Mapping[bytes, np.ndarray]) -> dict[bytes, int]:
        """Like `find`, after adding the texts that no other process has added meanwhile."""
        if self._writing and fresh:
            with self._tolerating(), self._index:
                self._index.execute("BEGIN IMMEDIATE")
                end = self._tokens()
                self._index.execute("DELETE FROM texts WHERE stop > ?", (end,))
                starts = self._starts(list(fresh))
                with open(self._file.fileno(), "r+b", closefd=False) as file:
                    file.seek(end * self._token_bytes)
                    for key, vectors in fresh.items():
                        if key not in starts:
                            file.write(vectors.astype(_NUMBER, copy=False).tobytes())
                            starts[key], end = end, end + len(vectors)
                            entry = (end, starts[key], key)
                            self._index.execute("INSERT INTO texts VALUES (?, ?, ?)", entry)
                os.fsync(self._file.fileno())
                return starts
        return {}

    def fetch(
        self, wanted: Mapping[bytes, Any], compute: Callable[[list[Any]], list[np.ndarray]]
    ) -> tuple[dict[bytes, int], dict[bytes, np.ndarray]]:
        """Computes and adds what is missing. Returns `find`'s result, and the new arrays."""
        found = self.find(list(wanted))
        new = {key: item for key, item in wanted.items() if key not in found}
        fresh = dict(zip(new, compute(list(new.values())) if new else [], strict=True))
        return found | self.add({key: x for key, x in fresh.items() if len(x)}), fresh

    def mapped(self) -> np.ndarray:
        """All vectors, `(tokens, layers, width)`. The array outlives `close`."""
        size = self._tokens() * self._token_bytes
        pages = mmap.mmap(self._file.fileno(), size, access=mmap.ACCESS_READ)
        return np.frombuffer(pages, _NUMBER).reshape(-1, *self._shape)

    def close(self) -> None:
        self._opened.close()

    def _tokens(self) -> int:
        return os.fstat(self._file.fileno()).st_size // self._token_bytes

    def _starts(self, keys: Sequence[bytes]) -> dict[bytes, int]:
        # The file is shorter than the index says when it was deleted, or copied in part.
        query, tokens = "SELECT key, start FROM texts WHERE key = ? AND stop <= ?", self._tokens()
        return dict(row for key in keys for row in self._index.execute(query, (key, tokens)))

    @contextmanager
    def _tolerating(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            if self._writing:
                log.warning(
                    f"cannot write to {self._folder} ({error}), so the output stays in "
                    "memory; delete that folder, or set WENDA_CACHE to one with room"
                )
            self._writing = False
