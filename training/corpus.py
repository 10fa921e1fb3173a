"""Reading a run's training, dev and test data, and holding questions out."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import dataclass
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

    def digest(self, *arrays: np.ndarray) -> str:
        digest = hashlib.sha256()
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
    kind: Any, train: Any, dev: Any, test: Any, config: Config, options: ReadOptions, synonyms: Any
) -> Corpus:
    parts = [
        [read_examples(source, kind, options, labelled=True) for source in _as_sources(data)]
        for data in (train, dev, test)
    ]
    sizes = [[len(source) for source in part] for part in parts]
    if config.source_ratio and len(config.source_ratio) != len(sizes[0]):
        raise InputError(
            f"source_ratio has {len(config.source_ratio)} values for {len(sizes[0])} training files"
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
    return Corpus(training, sources[role == 0], held_out, tested)


def _report_overlap(training: Sequence[Any], others: dict[str, list[Any]]) -> None:
    trained = set(map(question_key, training))
    for name, examples in others.items():
        if seen := [example.question for example in examples if question_key(example) in trained]:
            log.warning(
                f"{len(seen):,} of {len(examples):,} {name} questions also occur in training, "
                f"such as {seen[0]!r}"
            )
