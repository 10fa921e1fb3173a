"""Reading a run's training, dev and test data, and holding questions out."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from ..data.errors import InputError, log
from ..data.reading import ReadOptions, read_examples
from ..data.splits import assign_parts, question_key
from ..data.synonyms import with_synonyms
from ..models.config import Config


@dataclass
class Corpus:
    training: list[Any]
    sources: np.ndarray  # the training file of each example
    dev: list[Any]
    test: list[Any]
    files: int  # of training and unlabelled data
    unlabelled: list[list[Any]]  # by file

    def everything(self) -> tuple[list[Any], np.ndarray]:
        """The training and the unlabelled examples, and the file of each."""
        numbers = self.files - len(self.unlabelled) + np.arange(len(self.unlabelled))
        sources = np.append(self.sources, np.repeat(numbers, list(map(len, self.unlabelled))))
        return [*self.training, *chain(*self.unlabelled)], sources

    def digest(self, *arrays: np.ndarray, teacher: str = "") -> str:
        digest = hashlib.sha256(teacher.encode())
        for example in (*self.training, None, *self.dev):
            digest.update(ascii(example).encode())
        for array in (self.sources, *arrays):
            digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()


def _as_sources(data: Any) -> list[Any]:
    """A list of files, tables or example lists stands for several sources."""
    if data is None:
        return []
    several = (
        isinstance(data, list | tuple)
        and data
        and all(
            isinstance(item, str | os.PathLike | list) or hasattr(item, "columns") for item in data
        )
    )
    return list(data) if several else [data]


def read_corpus(
    kind: Any,
    train: Any,
    dev: Any,
    test: Any,
    config: Config,
    options: ReadOptions,
    synonyms: Any,
    unlabelled: Any = None,
) -> Corpus:
    parts = [
        [read_examples(source, kind, options, labelled=True) for source in _as_sources(data)]
        for data in (train, dev, test)
    ]
    sizes = [[len(source) for source in part] for part in parts]
    extra = [read_examples(source, kind, options) for source in _as_sources(unlabelled)]
    files = len(sizes[0]) + len(extra)
    if config.source_ratio and len(config.source_ratio) != files:
        raise InputError(
            f"source_ratio has {len(config.source_ratio)} values for {files} training files"
            + " and unlabelled ones" * bool(extra)
        )
    examples: list[Any] = [example for part in parts for source in part for example in source]
    if synonyms is not None:
        if kind != "reading":
            raise InputError("synonyms are for the reader only")
        examples = with_synonyms(examples, synonyms, options)
    role = np.repeat([0, 1, 2], [sum(part) for part in sizes])
    sources = np.zeros(len(examples), np.int64)  # reshuffled dev data joins the first file
    sources[role == 0] = np.repeat(np.arange(len(sizes[0])), sizes[0])
    if config.reshuffle or dev is None:
        pooled = examples[: np.count_nonzero(role < 2)]
        role[: len(pooled)] = assign_parts(
            pooled, [1 - config.holdout, config.holdout], config.seed
        )
    training, held_out, tested = (
        [examples[i] for i in np.flatnonzero(role == r)] for r in range(3)
    )
    log.info(f"{len(training):,} training questions and {len(held_out):,} dev questions")
    _report_overlap(training, {"dev": held_out, "test": tested})
    unseen = [_without_labels(source, held_out + tested) for source in extra]
    return Corpus(training, sources[role == 0], held_out, tested, files, unseen)


def _without_labels(examples: list[Any], held_out: Sequence[Any]) -> list[Any]:
    """The questions that are not held out, with their texts alone."""
    taken = set(map(question_key, held_out))
    kept = [
        type(example)(example.question, example.texts, group=example.group)
        for example in examples
        if question_key(example) not in taken
    ]
    log.info(
        f"{len(kept):,} unlabelled questions; {len(examples) - len(kept):,} more are left out, "
        "as dev or test has them"
    )
    return kept


def _report_overlap(training: Sequence[Any], others: dict[str, list[Any]]) -> None:
    trained = set(map(question_key, training))
    for name, examples in others.items():
        if seen := [example.question for example in examples if question_key(example) in trained]:
            log.warning(
                f"{len(seen):,} of {len(examples):,} {name} questions also occur in training, "
                f"such as {seen[0]!r}"
            )
