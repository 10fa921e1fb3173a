"""A frozen encoder behind its disk cache."""

import os
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from typing import Any

import numpy as np

from ...data.errors import InputError, log
from ..ragged import even_cuts
from ..tokens import Tokens
from .disk_cache import DiskCache, key_of
from .rows import ContextRows
from .sources import Copy, Encoder, find, is_well_known, source_name
from .subwords import written_words

_CHUNK_TOKENS = 8192  # encoded, then saved, at a time: what an interruption can lose
_REPORT_SECONDS = 30


class ContextStore:
    """Gives each token a vector from each of an encoder's layers. Threads may share one.

    Attributes:
        source: What a model stores: `elmo`, `hf://org/name`, a Hub URL or an absolute folder.
        shape: `(layers, width)`.
    """

    def __init__(self, copy: Copy) -> None:
        self._copy = copy
        self._lock = threading.Lock()
        self._encoder: Encoder | None = copy.load()
        self.source = copy.source
        self.shape = self._encoder.shape

    @classmethod
    def open(cls, source: str | os.PathLike[str]) -> "ContextStore":
        """The encoder that the user names, downloaded if need be."""
        return cls(find(source_name(source)))

    @classmethod
    def reopen(
        cls, stored: str, described: Mapping[str, Any], override: str | os.PathLike[str] | None
    ) -> "ContextStore":
        """The very encoder that a model file describes, from `override` if the user gives one."""
        if override is None and not is_well_known(stored):
            raise InputError(
                f"the model names its encoder by the address {stored!r}, which is not fetched "
                "unasked; pass that address, or a folder with a copy, as context= or --context"
            )
        source = source_name(stored if override is None else override)
        revision = described.get("revision") if source == stored else None
        return cls(find(source, revision).matching(described["fingerprint"]))

    def describe(self) -> dict[str, Any]:
        """What `reopen` needs to tell this encoder from any other."""
        pinned = {"revision": self._copy.revision} if self._copy.revision else {}
        return {"shape": list(self.shape), "fingerprint": self._copy.fingerprint} | pinned

    def encode(self, texts: Sequence[str], tokens: Tokens, keep: bool = False) -> ContextRows:
        """The vectors of `tokens`, which are those of `texts`.

        What the cache lacks is computed. With `keep` it goes to the cache, and memory stays flat;
        without, it stays in memory and nothing is written.
        """
        vectors = [np.empty((0, *self.shape), np.float16)] * len(texts)
        starts: dict[int, int] = {}
        with closing(DiskCache(self._copy.fingerprint, self.shape, keep)) as cache:
            for rows in _chunks(tokens.lengths):
                words = [written_words(texts[row], tokens, row) for row in rows]
                keys = list(map(key_of, words))
                # Looked up chunk by chunk, so that runs side by side use each other's work.
                found, fresh = cache.fetch(dict(zip(keys, words, strict=True)), self._run)
                for row, key in zip(rows, keys, strict=True):
                    if key in found:
                        starts[row] = found[key]
                    else:
                        vectors[row] = fresh[key]
            if starts:
                mapped = cache.mapped()
                for row, start in starts.items():
                    vectors[row] = mapped[start : start + tokens.lengths[row]]
        return ContextRows(vectors)

    def _run(self, texts: list[list[str]]) -> list[np.ndarray]:
        with self._lock:
            if self._encoder is None:
                copy = self._copy
                self._encoder = find(copy.source, copy.revision).matching(copy.fingerprint).load()
            # Rounded whether it is kept or not, so that a result is the same from the cache.
            return [vectors.astype(np.float16) for vectors in self._encoder(texts)]

    def __getstate__(self) -> dict[str, Any]:
        # Another process loads the encoder only if it meets a text that the cache lacks.
        return self.__dict__ | {"_encoder": None, "_lock": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state, _lock=threading.Lock())


def _chunks(lengths: np.ndarray) -> Iterator[list[int]]:
    """The texts that have tokens, those of like length together. Slow progress is reported."""
    order = np.argsort(lengths, kind="stable")[np.count_nonzero(lengths == 0) :]
    total, reported = int(lengths.sum()), time.monotonic()
    for cut in even_cuts(lengths[order], -(-total // _CHUNK_TOKENS)):
        if time.monotonic() - reported > _REPORT_SECONDS:
            done, reported = lengths[order[: cut.start]].sum(), time.monotonic()
            log.info(f"the contextual encoder has read {done:,} of {total:,} tokens")
        yield order[cut].tolist()
