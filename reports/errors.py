"""A model's worst mistakes, in the view that its results have in a notebook."""

import os
from collections.abc import Iterable
from typing import Any

from ..data.errors import InputError
from ..data.records import Example
from ..tasks.markup import GREY, aside, escape, line
from ..tasks.results import results_html
from ..tasks.task import Task
from .picture import Picture, note

Predictions = Iterable[tuple[Example, list[Any]]]


def show_errors(task: Task[Any, Any], predictions: Predictions, limit: int = 5) -> Picture:
    """The `limit` worst of `task.predict(labelled_data)`.

    The lowest main metric comes first, and among equals the mistake that the model was surest of.
    """
    if limit < 1:
        raise InputError(f"limit must be 1 or more, not {limit}")
    predictions, metric = list(predictions), task.main_metric
    if not predictions or not all(example.labelled for example, _ in predictions):
        raise InputError("finding errors needs predictions for questions with answers or labels")
    measures = task.judge_all(predictions)
    scored = measures.main_values()
    mistakes = [
        (row[metric], example, results)
        for row, (example, results) in zip(measures.rows, predictions, strict=True)
        if row.get(metric, 1) < 1 - 1e-9  # a perfect ranking with ties can round to just below 1
    ]
    mistakes.sort(key=lambda entry: (entry[0], -entry[2][0].score if entry[2] else 0))

    summary = f"Mean {metric} {scored.mean():.3f}."
    if len(mistakes) > limit:
        summary += f" The worst {limit:,} follow."
    if unscored := len(predictions) - len(scored):
        summary += f" Not scored, for lack of a correct candidate: {unscored:,}."
    cases = [
        f'<div style="border-top:1px solid rgb({GREY});margin-top:16px">'
        + line(aside(f"{metric} {value:.2f}" + f" · id {escape(example.id)}" * bool(example.id)))
        + f"{results_html(example, results)}</div>"
        for value, example, results in mistakes[:limit]
    ]
    title = f"Errors in {len(mistakes):,} of {len(scored):,} questions"
    return Picture(title, note(summary) + "\n".join(cases))


def write_error_page(
    path: str | os.PathLike[str], task: Task[Any, Any], predictions: Predictions, limit: int = 200
) -> None:
    """`show_errors` as one HTML file."""
    show_errors(task, predictions, limit).save(path)
