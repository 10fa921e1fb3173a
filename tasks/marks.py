"""The reader's labels: where the answer starts and ends in each passage."""

import re
from collections.abc import Sequence

import numpy as np

from ..data.records import ReadingExample, Span
from ..features.folding import fold, splits_run
from ..features.ragged import bounds_of, lengths_of
from ..models.dgcnn_config import TRIM_CHOICES
from .network import Arrays
from .reader_inputs import Reading

# `first` and `last` are tokens of a row; the trims are characters of theirs outside the answer.
MARK = np.dtype([(name, np.int64) for name in ("row", "first", "last", "start_trim", "end_trim")])


def find_answers(passages: Sequence[str], answers: Sequence[str]) -> list[Span]:
    """Every occurrence, whatever its width, case and spaces, but none inside a longer number or
    Latin word."""
    spans = set()
    folded = [fold(passage) for passage in passages]
    for answer in {fold(answer).replace(" ", "") for answer in answers} - {""}:
        pattern = re.compile(" *".join(map(re.escape, answer)))
        for index, text in enumerate(folded):
            at = 0
            while match := pattern.search(text, at):
                start, at = match.span()
                if splits_run(text, start) or splits_run(text, at):
                    at = start + 1  # a true occurrence may overlap this one
                else:
                    spans.add(Span(index, start, at))
    return sorted(spans)


def answer_spans(example: ReadingExample, use_offsets: bool) -> Sequence[Span]:
    if use_offsets and example.located:
        return example.located
    return find_answers(example.passages, example.answers or ()) or example.located


def token_marks(reading: Reading, spans: Sequence[Sequence[Span]]) -> np.ndarray:
    """The tokens that cover each example's spans, as `MARK`s in the order of the passages."""
    marks = []
    first_rows = bounds_of(lengths_of(example.passages for example in reading.examples))
    for first_row, found in zip(first_rows, spans, strict=False):
        for span in sorted(set(found)):
            row = first_row + span.passage
            tokens = slice(*reading.places.bounds[row : row + 2])
            starts = reading.places.columns["starts"][tokens]
            ends = starts + reading.places.columns["sizes"][tokens]
            first, last = ends.searchsorted(span.start, "right"), starts.searchsorted(span.end) - 1
            if first <= last:
                marks.append((row, first, last, span.start - starts[first], ends[last] - span.end))
    return np.array(marks, MARK)


def mark_targets(marks: np.ndarray, lengths: np.ndarray, trim: bool) -> Arrays:
    """The targets of the model's outputs, for rows of `lengths` tokens."""
    shape = (len(lengths), lengths.max(initial=1))
    share = 1 / np.bincount(marks["row"])[marks["row"]]
    targets = {}
    for name, token in (("start", "first"), ("end", "last")):
        targets[name] = np.zeros(shape, np.float32)
        targets[name][marks["row"], marks[token]] = 1
        if trim:
            choice = marks[f"{name}_trim"].clip(0, TRIM_CHOICES - 1)
            targets[f"{name}_trim"] = np.zeros((*shape, TRIM_CHOICES), np.float32)
            targets[f"{name}_trim"][marks["row"], marks[token], choice] = share
    return targets
