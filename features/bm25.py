"""BM25 search through bm25s, on our own tokens."""

import logging
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import Any, Self

import numpy as np

from .tokens import Tokenizer


def import_bm25s() -> Any:
    """bm25s without JAX. Where that is installed, bm25s would start it, which takes seconds and
    most of a GPU's memory, for a sort that we do not use."""
    hide = "jax" not in sys.modules and "bm25s" not in sys.modules
    if hide:
        sys.modules["jax.lax"] = None  # type: ignore[assignment]
    try:
        import bm25s
    finally:
        if hide:
            sys.modules.pop("jax.lax", None)
    logging.getLogger("bm25s").setLevel(logging.WARNING)  # it sets DEBUG for itself
    return bm25s


class Postings:
    """Each term's BM25 score in each text that has it."""

    def __init__(self, engine: Any) -> None:
        self._engine = engine

    @classmethod
    def build(cls, texts: Iterable[Sequence[str]]) -> Self:
        """From each text's terms. Only their numbers are held in memory."""
        numbers: dict[str, int] = defaultdict(count().__next__)
        numbered = [list(map(numbers.__getitem__, terms)) for terms in texts]
        numbers[""]  # bm25s needs at least one term
        engine = import_bm25s().BM25(csc_backend="scipy")
        engine.index((numbered, dict(numbers)), show_progress=False)
        return cls(engine)

    @classmethod
    def open(cls, folder: Path) -> Self:
        return cls(import_bm25s().BM25.load(folder, mmap=True, allow_pickle=False))

    def save(self, folder: Path) -> None:
        self._engine.save(folder, allow_pickle=False)

    def scores(self, terms: Sequence[str]) -> np.ndarray:
        return self._engine.get_scores_from_ids(self._engine.get_tokens_ids(terms))

    def full_score(self, terms: Sequence[str]) -> float:
        """The score of a text of average length that has each term once. A term that no text
        has counts as much as the rarest."""
        stored, numbers = self._engine.scores, self._engine.vocab_dict
        bounds = stored["indptr"]
        holders = np.array(
            [bounds[numbers[t] + 1] - bounds[numbers[t]] if t in numbers else 1 for t in terms]
        )
        rarities = np.log((stored["num_docs"] + 1) / (holders + 0.5))  # Lucene's IDF
        return float(rarities.sum() / (1 + self._engine.k1))


def highest(scores: np.ndarray, count: int) -> np.ndarray:
    """The indices of the best `count` scores, best first."""
    best = np.argpartition(-scores, min(count, len(scores)) - 1)[:count]
    return best[np.lexsort((best, -scores[best]))]


class BM25:
    """Texts held in memory, with every token a term."""

    def __init__(self, texts: Sequence[str], tokenizer: Tokenizer) -> None:
        self.tokenizer = tokenizer
        self.postings = Postings.build(tokenizer(texts).lists())

    def scores(self, queries: Sequence[str]) -> Iterator[np.ndarray]:
        """Every text's score, for each query."""
        return map(self.postings.scores, self.tokenizer(queries).lists())

    def search(self, queries: Sequence[str], count: int) -> Iterator[np.ndarray]:
        """The indices of the best `count` texts, best first, for each query."""
        return (highest(scores, count) for scores in self.scores(queries))
