"""Settings that are chosen on dev data after training: the threshold, and the reader's decoding."""

from collections.abc import Sequence
from itertools import product
from typing import Any, get_args

import numpy as np

from ..data.records import Example, ReadingExample
from ..models.dgcnn_config import SpanScore, Voting
from ..tasks.reader import Reader, decode
from ..tasks.statistics import best_threshold
from ..tasks.task import in_chunks
from .fitting import RECIPES

_F1_ROUNDS = 6
_SPAN_LIMITS = (6, 8, 10, 15, 20, 30)


def _is_answerable(example: Example) -> bool:
    return any((example.answers if isinstance(example, ReadingExample) else example.labels) or ())


def choose_threshold(task: Any, dev: Sequence[Any]) -> float | None:
    """The threshold that does best on `dev`: by the reader's score, or the ranker's F1.

    Dev data without unanswerable questions gets copies that lack the answer, weighted to make
    up `unanswerable_share`.
    """
    examples, weights = list(dev), [1.0] * len(dev)
    share = task.config.unanswerable_share
    if share and all(map(_is_answerable, dev)):
        copies = RECIPES[task.kind].unanswerable(dev)
        examples += copies
        weights += [share / (1 - share) * len(dev) / max(len(copies), 1)] * len(copies)
    rows = []
    predictions = task.predict(examples, threshold=-np.inf)
    for (example, result), weight in zip(predictions, weights, strict=True):
        if result:
            metrics = task.judge(example, result)
            earned = metrics.get("score", metrics.get("p_at_1", 0))
            rows.append(
                (result[0].score, weight * earned, weight * _is_answerable(example), weight)
            )
    scores, earned, answerable, counted = np.reshape(rows, (-1, 4)).T
    if isinstance(task, Reader):
        return best_threshold(scores, counted - answerable - earned)
    return _threshold_by_f1(scores, earned, counted, answerable.sum())


def _threshold_by_f1(
    scores: np.ndarray, correct: np.ndarray, counted: np.ndarray, answerable: float
) -> float | None:
    """F1 is WikiQA's measure for this. Accuracy would decline nearly all where answers are rare.

    Accepting a hit raises F1 when its chance of being correct is above half of F1.
    """
    threshold = None
    for _ in range(_F1_ROUNDS):
        accepted = scores >= (-np.inf if threshold is None else threshold)
        half_f1 = correct[accepted].sum() / (counted[accepted].sum() + answerable or 1)
        threshold = best_threshold(scores, counted * half_f1 - correct)
    return threshold


def decoding_scores(
    reader: Reader, dev: Sequence[ReadingExample]
) -> list[tuple[dict[str, Any], float]]:
    """The dev score of each way of decoding, best first; the present way wins a tie."""
    read = [(chunk, reader.read(chunk)) for chunk in map(reader.prepare, in_chunks(dev))]
    present = (reader.config.span_score, reader.config.voting, reader.config.max_span)
    ways = product(get_args(SpanScore), get_args(Voting), (present[2], *_SPAN_LIMITS))
    table = []
    for way in dict.fromkeys([present, *ways]):
        settings = dict(zip(("span_score", "voting", "max_span"), way, strict=True))
        config = reader.config.replace(**settings)
        scores = [
            reader.judge(example, result)["score"]
            for chunk, outputs in read
            for example, result in zip(
                chunk.examples, decode(chunk, outputs, config, threshold=0), strict=True
            )
        ]
        table.append((settings, float(np.mean(scores))))
    return sorted(table, key=lambda entry: -entry[1])


def tune(task: Any, dev: Any, options: Any = None) -> dict[str, Any]:
    """Choose a reader's decoding, and either model's threshold, on `dev`. Returns the settings,
    which `task` now has; `task.save` stores them."""
    examples = list(task.examples(dev, options, labelled=True))
    settings = decoding_scores(task, examples)[0][0] if isinstance(task, Reader) else {}
    task.config = task.config.replace(**settings)
    settings["threshold"] = choose_threshold(task, examples)
    task.config = task.config.replace(**settings)
    return settings
