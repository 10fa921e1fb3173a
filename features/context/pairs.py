"""Questions and texts as the input of a transformer that reads them together."""

import heapq
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..folding import is_latin
from ..ragged import Rows, bounds_of, ranges, row_of_each
from ..tokens import Tokens
from .subwords import Subwords, written_words

MOST_SUBWORDS = 8  # of one word
_LONGEST_RUN = 32  # tokens
_ATTENTION_BREAK_EVEN = 800  # about the row length at which attention is half of the time
_FRAME = 3  # [CLS] question [SEP] text [SEP]


@dataclass(frozen=True)
class Pairs:
    """`subwords` is the input of `PairTransformer`; the others are places for `WordEnds`."""

    subwords: np.ndarray
    questions: np.ndarray  # a row for each token
    texts: np.ndarray
    frames: np.ndarray  # (pairs, 1, columns): each pair's first and last subword


@dataclass(frozen=True)
class PairTokenizer:
    """All that a model knows of its transformer outside the weights."""

    subwords: Subwords
    sizes: Mapping[str, int]  # the arguments of `PairTransformer`

    def to_json(self) -> dict[str, Any]:
        return {"sizes": self.sizes, "tokenizer": self.subwords.definition}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "PairTokenizer":
        return cls(Subwords(stored["tokenizer"]), stored["sizes"])

    def cut(self, texts: Sequence[str], tokens: Tokens) -> np.ndarray:
        """The subwords that begin in each token, `(tokens, MOST_SUBWORDS)`, padded with 0.

        Chinese tokens split numbers and Latin words, which the transformer learned whole. Those
        are joined again, so a token may have no subword of its own.
        """
        words = [w for row, text in enumerate(texts) for w in written_words(text, tokens, row)]
        runs: list[tuple[str, ...]] = []
        for word, continues in zip(words, _continues_run(tokens).tolist(), strict=True):
            runs.append((*runs.pop(), word) if continues else (word,))
        known = {run: self._cut_run(run).tobytes() for run in set(runs)}
        flat = np.frombuffer(b"".join(map(known.__getitem__, runs)), np.int32)
        return flat.reshape(-1, MOST_SUBWORDS)

    def _cut_run(self, run: tuple[str, ...]) -> np.ndarray:
        table, counts = np.zeros((len(run), MOST_SUBWORDS), np.int32), [0] * len(run)
        ids = self.subwords.ids("".join(run))
        if len(run) == 1:
            table[0, : len(ids)] = ids[:MOST_SUBWORDS]
            return table
        starts = bounds_of(list(map(self.subwords.size, ids)))[:-1]
        owners = bounds_of([len(word.lstrip()) for word in run])[1:-1].searchsorted(starts, "right")
        for subword, owner in zip(ids, owners.tolist(), strict=True):
            if counts[owner] < MOST_SUBWORDS:
                table[owner, counts[owner]] = subword
                counts[owner] += 1
        return table

    def join(self, questions: Rows, texts: Rows, packed: bool) -> Pairs:
        """Pairs row i of each, which have one column, from `cut`. `packed` lays several pairs in
        a row. Tokens for which the transformer has no room get the place 0."""
        limit = self.sizes["positions"]
        asked = _Fitted.within(questions, np.full(len(questions), limit // 4))
        read = _Fitted.within(texts, limit - _FRAME - asked.lengths)
        sizes = asked.lengths + read.lengths + _FRAME
        rows, starts = _pack(sizes) if packed else (np.arange(len(sizes)), np.zeros_like(sizes))

        subwords = np.zeros((rows.max() + 1, (starts + sizes).max(), 3), np.int32)
        ids, text_starts = subwords[:, :, 0], starts + asked.lengths + 2
        ids[rows, starts] = self.subwords.first
        ids[rows, text_starts - 1] = ids[rows, starts + sizes - 1] = self.subwords.last
        places = []
        for side, first in ((asked, starts + 1), (read, text_starts)):
            ids[np.repeat(rows, side.lengths), ranges(first, side.lengths)] = side.ids
            ends = (side.ends + first[side.owners, None]) * side.kept[:, None]
            places.append(np.column_stack([ends, rows[side.owners]]))
        places.append(np.stack([starts + 1, starts + sizes, rows], axis=1)[:, None])
        positions = ranges(0, sizes)
        cells = np.repeat(rows, sizes), ranges(starts, sizes)
        subwords[*cells, 1] = positions >= np.repeat(text_starts - starts, sizes)
        subwords[*cells, 2] = positions
        return Pairs(subwords, *(x[..., : 3 if packed else 2].astype(np.int32) for x in places))


@dataclass(frozen=True)
class _Fitted:
    """Texts cut to a number of subwords, between two tokens."""

    ids: np.ndarray
    lengths: np.ndarray  # of each text, in subwords
    owners: np.ndarray  # each token's text
    kept: np.ndarray
    ends: np.ndarray  # each token's first and last subword in its text, from 1

    @classmethod
    def within(cls, texts: Rows, room: np.ndarray) -> "_Fitted":
        (table,) = texts.columns.values()
        counts, owners = np.count_nonzero(table, axis=1), row_of_each(texts.lengths)
        before = bounds_of(counts)
        last = before[1:] - before[texts.bounds[owners]]
        kept = last <= room[owners]
        lengths = np.bincount(owners, counts * kept, len(texts)).astype(np.int64)
        ends = np.stack([last - counts.clip(1) + 1, last], axis=1)
        return cls(table[(table > 0) & kept[:, None]], lengths, owners, kept, ends)


def _continues_run(tokens: Tokens) -> np.ndarray:
    """Whether a token goes on with the number or Latin word before it. A run has a bound on its
    length, as a tokenizer gives up on a very long word."""
    latin, breaks = is_latin(tokens.characters), tokens.character_bounds[1:-1]
    continues = np.zeros(len(tokens.sizes), bool)
    continues[1:] = latin[breaks - 1] & latin[breaks]
    continues[1:] &= tokens.starts[1:] == (tokens.starts + tokens.sizes)[:-1]
    continues[tokens.bounds[:-1][tokens.lengths > 0]] = False
    index = np.arange(len(continues))
    in_run = index - np.maximum.accumulate(np.where(continues, 0, index))
    return in_run % _LONGEST_RUN > 0


def _pack(sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A row and a start for each size: the cheapest of a few layouts."""

    def cost(layout: tuple[np.ndarray, np.ndarray]) -> float:
        rows, starts = layout
        width = (starts + sizes).max()
        return (rows.max() + 1) * width * (width + _ATTENTION_BREAK_EVEN)

    most = sizes.sum() / sizes.max()
    counts = {-(-len(sizes) // each) for each in (1, 2, 3)}
    counts |= {max(1, round(most / longer)) for longer in (1, 1.25, 1.5, 2)}
    return min((_spread(sizes, count) for count in sorted(counts)), key=cost)


def _spread(sizes: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Largest first, each into the emptiest of `count` rows."""
    rows, starts, listed = np.empty_like(sizes), np.empty_like(sizes), sizes.tolist()
    emptiest = [(0, row) for row in range(count)]
    for pair in np.argsort(-sizes, kind="stable").tolist():
        starts[pair], rows[pair] = start, row = emptiest[0]
        heapq.heapreplace(emptiest, (start + listed[pair], row))
    return rows, starts
