"""Rankings and labels as trec_eval reads them.

Like our own metrics, the files leave out questions that have no correct candidate.
"""

import hashlib
import os
from collections.abc import Iterable, Iterator, Sequence

from ..data.atomic import write_lines
from ..data.errors import InputError
from ..data.records import RankingExample
from .ranker import Hit


def write_run(
    path: str | os.PathLike[str], predictions: Sequence[tuple[RankingExample, list[Hit]]]
) -> None:
    names = _question_names([example for example, _ in predictions])
    write_lines(
        path,
        (
            f"{name} Q0 {_candidate_name(name, hit.index)} {rank} {hit.score!r} wenda"
            for name, (example, hits) in zip(names, predictions, strict=True)
            if any(example.labels or ())
            for rank, hit in enumerate(hits, 1)
        ),
    )


def write_qrels(path: str | os.PathLike[str], examples: Sequence[RankingExample]) -> None:
    write_lines(path, _judgements(zip(_question_names(examples), examples, strict=True)))


def _judgements(named: Iterable[tuple[str, RankingExample]]) -> Iterator[str]:
    for name, example in named:
        labels = example.labels or ()
        for index, label in enumerate(labels if any(labels) else ()):
            if label != int(label):
                raise InputError(f"qrels need whole labels, but question {name} has {label}")
            yield f"{name} 0 {_candidate_name(name, index)} {int(label)}"


def _question_names(examples: Sequence[RankingExample]) -> list[str]:
    """The ids, or the ordinals where ids repeat or hold spaces."""
    ids = [example.id for example in examples]
    usable = len(set(ids)) == len(ids) and all(name.split() == [name] for name in ids)
    return ids if usable else [str(number) for number in range(1, len(ids) + 1)]


def _candidate_name(question: str, index: int) -> str:
    """trec_eval breaks ties by name, so a hash leads it: the file's order must not decide."""
    return f"{hashlib.sha256(f'{question} {index}'.encode()).hexdigest()[:6]}-{index}"
