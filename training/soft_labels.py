"""A teacher's outputs as a student's targets."""

from dataclasses import replace

import numpy as np

from ..data.records import RankingExample, ReadingExample, Span
from ..features.ragged import Rows, bounds_of, lengths_of, padded, ranges
from ..models.config import Config
from ..tasks.reader_inputs import Reading
from .teacher import ANSWER, END, START, token_characters


def mixed_labels(
    example: RankingExample, logits: np.ndarray, best: float, config: Config
) -> tuple[float, ...]:
    """Graded labels from 0 to 1. `logits` may go on past the example's own candidates."""
    labels = (1 + np.tanh(logits[:, 0].astype(float) / config.temperature / 2)) / 2  # a sigmoid
    true = np.array(example.labels or ()) / best
    labels[: len(true)] += (1 - config.teacher_weight) * (true - labels[: len(true)])
    return tuple(labels)


def with_teachers_answer(example: ReadingExample, output: np.ndarray) -> ReadingExample:
    (places,) = np.nonzero(output[:, ANSWER])
    if not len(places):
        return replace(example, answers=())
    bounds = bounds_of(lengths_of(example.passages))
    passage = int(bounds.searchsorted(places[0], "right")) - 1
    start, last = (places[[0, -1]] - bounds[passage]).tolist()
    answer = example.passages[passage][start : last + 1]
    return replace(example, answers=(answer,), located=(Span(passage, start, last + 1),))


def by_token(reading: Reading, outputs: list[np.ndarray]) -> np.ndarray:
    """The teacher's start and end probabilities of each token, `(tokens, 2)`. An output that
    covers only an example's first passages leaves the others 0."""
    sizes = np.array([sum(map(len, example.passages)) for example in reading.examples])
    flat = np.zeros((sizes.sum() + 1, 2))
    given = ranges(bounds_of(sizes)[:-1], lengths_of(outputs))
    flat[given + 1] = np.concatenate(outputs)[:, [START, END]]
    totals, (first, last) = flat.cumsum(axis=0), token_characters(reading)
    return (totals[last + 1] - totals[first]).clip(0, 1).astype(np.float16)


def softened(windows: Rows, temperature: float) -> dict[str, np.ndarray]:
    """The temperature spreads a window's probability, and keeps its total."""
    given = padded(windows.columns["taught"].astype(np.float32), windows.lengths)
    soft = given ** (1 / temperature)
    soft *= given.sum(axis=1, keepdims=True) / soft.sum(axis=1, keepdims=True).clip(1e-30)
    return {"taught_start": soft[:, :, 0].clip(max=1), "taught_end": soft[:, :, 1].clip(max=1)}
