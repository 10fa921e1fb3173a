"""Results as the user gets them: with their places in the documents."""

from dataclasses import dataclass

from ..tasks.decoding import Answer
from ..tasks.task import check_top_k
from .judging import Trace
from .passages import Passage

_HITS_SHOWN = 3


@dataclass(frozen=True)
class Citation:
    """Characters `start` to `end` of the file `source`, or of its `record`, within `passage`."""

    source: str
    record: str
    start: int
    end: int
    title: str
    passage: str
    score: float


@dataclass(frozen=True)
class Finding:
    """A short answer, a sentence or an FAQ's answer. `evidence[0]` is where `text` stands."""

    text: str
    score: float
    evidence: tuple[Citation, ...]


def findings(trace: Trace, top_k: int | None) -> list[Finding]:
    """The best `top_k` of a reader's answers, or of a ranker's accepted hits."""
    check_top_k(top_k)
    found = []
    for result in trace.results:
        if isinstance(result, Answer):
            top_k = top_k or 1
            cited = [
                _cite(trace.given[e.passage], e.start, e.end, e.score) for e in result.evidence
            ]
        elif result.accepted:
            cited = [_cite(trace.given[result.index], 0, len(result.text), result.score)]
        else:
            break
        found.append(Finding(result.text, result.score, tuple(cited)))
    return found[: top_k or _HITS_SHOWN]


def _cite(passage: Passage, start: int, end: int, score: float) -> Citation:
    at = passage.start
    return Citation(
        passage.source, passage.record, at + start, at + end, passage.title, passage.text, score
    )
