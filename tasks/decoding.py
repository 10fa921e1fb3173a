"""From start and end probabilities to spans, and from spans to an answer by vote."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import fsum

import numpy as np

from ..features.folding import fold
from ..features.ragged import Rows, row_of_each
from ..models.dgcnn_config import SpanScore, Voting
from .network import Arrays
from .reading_metrics import answer_key

# Punctuation that makes another number: 1.5 is not 15, nor -3 3.
_DECIMAL_OR_NEGATIVE = re.compile(r"\d+\.\d+|^-\d")


@dataclass(frozen=True)
class Evidence:
    """One passage's vote, for `passages[passage][start:end]`."""

    passage: int
    start: int
    end: int
    score: float


@dataclass(frozen=True)
class Answer:
    """`text` is the spelling of the strongest vote, which leads `evidence`."""

    text: str
    score: float
    evidence: tuple[Evidence, ...]


def best_spans(
    outputs: Arrays, places: Rows, max_span: float, span_score: SpanScore
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Each passage that has a span within the limit, its best span in characters, and the score."""
    start, end = outputs["start"].astype(float), outputs["end"].astype(float)
    tokens = np.arange(len(start))
    passage = row_of_each(places.lengths)
    reached = np.cumsum(places.columns["widths"])
    fits_until = np.searchsorted(reached, reached - places.columns["widths"] + max_span, "right")
    counts = np.minimum(fits_until, places.bounds[passage + 1]) - tokens

    # Every score rises with `end`, so each start wants the best end in its reach. Doubling
    # finds that in a number of steps that is the logarithm of the limit.
    last, leader, size = tokens.copy(), tokens, 1
    while (reaching := np.flatnonzero(counts >= size)).size:
        early, late = leader[reaching], leader[reaching + counts[reaching] - size]
        last[reaching] = np.where(end[late] > end[early], late, early)
        leader = np.where(end[leader[size:]] > end[leader[:-size]], leader[size:], leader[:-size])
        size *= 2
    scores = start + end[last] if span_score == "sum" else start * end[last]
    scores = np.where(counts > 0, np.sqrt(scores) if span_score == "root" else scores, -1)

    read = np.flatnonzero(places.lengths)
    highest = np.repeat(np.maximum.reduceat(scores, places.bounds[read]), places.lengths[read])
    winners = np.flatnonzero((scores == highest) & (scores >= 0))
    voters, earliest = np.unique(passage[winners], return_index=True)
    first = winners[earliest]
    return voters, *_characters(outputs, places, first, last[first]), scores[first]


def _characters(
    outputs: Arrays, places: Rows, first: np.ndarray, last: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    starts, sizes = places.columns["starts"], places.columns["sizes"]
    begin, finish = starts[first], starts[last] + sizes[last]
    if "start_trim" not in outputs:
        return begin, finish
    cut = np.arange(outputs["start_trim"].shape[1])
    left, right = cut[None, :, None], cut[None, None, :]
    possible = (left < sizes[first, None, None]) & (right < sizes[last, None, None])
    possible = possible & (left + right < (finish - begin)[:, None, None])
    chance = outputs["start_trim"][first, :, None] * outputs["end_trim"][last, None, :] * possible
    from_left, from_right = np.divmod(chance.reshape(-1, len(cut) ** 2).argmax(axis=1), len(cut))
    return begin + from_left, finish - from_right


def vote(votes: Iterable[Evidence], passages: Sequence[str], voting: Voting) -> list[Answer]:
    """Pool the votes for each answer, whatever its width, case and punctuation. Best first."""
    pools: dict[tuple[str, ...], list[tuple[str, Evidence]]] = defaultdict(list)
    for evidence in votes:
        text = passages[evidence.passage][evidence.start : evidence.end]
        if key := answer_key(text):
            pools[key, *_DECIMAL_OR_NEGATIVE.findall(fold(text))].append((text, evidence))
    answers = []
    for pool in pools.values():
        pool.sort(key=lambda entry: (-entry[1].score, entry[0]))
        scores = [evidence.score for _, evidence in pool]
        total = fsum(score * score for score in scores)
        if voting == "damped":
            total /= 1 + fsum(scores)
        answers.append(Answer(pool[0][0], total, tuple(evidence for _, evidence in pool)))
    return sorted(answers, key=lambda answer: (-answer.score, answer.text))
