"""Lists of results that show themselves in a notebook."""

from collections.abc import Iterable
from typing import Any, TypeVar

from ..data.records import Example, ReadingExample

ResultT = TypeVar("ResultT")


class Results(list[ResultT]):
    """One question's `Answer`s or `Hit`s: a plain list that also knows its `example`."""

    __slots__ = ("example",)

    # `example` is optional because libraries copy a list by calling its type on the items.
    def __init__(self, items: Iterable[ResultT] = (), example: Example | None = None) -> None:
        super().__init__(items)
        self.example = example

    def __reduce__(self) -> tuple[Any, ...]:
        return Results, (list(self), self.example)

    def _repr_html_(self) -> str | None:
        return None if self.example is None else results_html(self.example, self)


def results_html(example: Example, results: list[Any]) -> str:
    from .result_html import answers_html, hits_html

    if isinstance(example, ReadingExample):
        return answers_html(example, results)
    return hits_html(example, results)
