"""Reading questions that need no passages of their own."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import compress
from typing import Any

from ..data.columns import HEADERLESS, Table, find_roles
from ..data.errors import InputError
from ..data.files import CORPUS_SUFFIXES, DataFile
from ..data.forms import record_examples
from ..data.options import ReadOptions, Request
from ..data.pairs import pair_examples
from ..data.reading import Source, iter_examples
from ..data.records import Example, ReadingExample, is_list
from .rows import ROW_SUFFIXES, Records, is_data_set, open_rows, roles_of

_NO_PASSAGE = "-"  # lets the readers of data sets take a bare question


@dataclass(frozen=True)
class Question:
    """`answers` are short answers or correct candidates: empty when there is none, and None when
    the question is unlabelled."""

    question: str
    answers: tuple[str, ...] | None = None
    id: str = ""


def read_questions(data: Source, options: ReadOptions, labelled: bool) -> Iterator[Question]:
    """From a file, or a list of strings, dicts or examples. Any passages there are ignored."""
    name = str(data) if isinstance(data, str | os.PathLike) else f"the {type(data).__name__}"
    request = Request(name, None, options)
    count = 0
    for count, (place, example) in enumerate(_examples(data, request), 1):
        if labelled and not example.labelled:
            raise request.error(
                place,
                "the question has no answers, which evaluation needs; "
                "add them, or name their column or key with --column answer=NAME",
            )
        yield Question(example.question, _answers(example), example.id or str(count))
    if not count:
        raise InputError(f"{name}: there are no questions in it")
    request.report()


def _answers(example: Example) -> tuple[str, ...] | None:
    if isinstance(example, ReadingExample):
        return example.answers
    return None if example.labels is None else tuple(compress(example.candidates, example.labels))


def _examples(data: Any, request: Request) -> Iterator[tuple[str, Example]]:
    if hasattr(data, "columns"):
        from ..data.frames import frame_table

        return _table_examples(frame_table(data), request)
    if is_list(data):
        return _record_examples(((f"record {n}", x) for n, x in enumerate(data, 1)), request)
    if not isinstance(data, str | os.PathLike):
        raise InputError(f"give a path, a DataFrame or a list, not {type(data).__name__}")
    file = DataFile.find(data)
    if file.suffix in CORPUS_SUFFIXES:
        lines = enumerate(map(str.strip, file.lines(request.options.encoding)), 1)
        return _record_examples(((f"line {n}", line) for n, line in lines if line), request)
    if file.suffix not in ROW_SUFFIXES:  # TrecQA's forms
        return ((f"question {e.id}", e) for e in iter_examples(data, "ranking", request.options))
    rows, _ = open_rows(file, request)
    if isinstance(rows, Table):
        return _table_examples(rows, request)
    return _record_examples(rows, request)


def _record_examples(records: Records, request: Request) -> Iterator[tuple[str, Example]]:
    named = request.options.columns

    def completed(record: Any) -> Any:
        record = {"question": record} if isinstance(record, str) else record
        if not isinstance(record, Mapping) or is_data_set(record):
            return record
        if {"text", "label"} & roles_of(list(record), named).keys():
            return record
        return {**record, "passages": [_NO_PASSAGE]}

    def placed() -> Records:
        for place, record in records:
            with request.at(place):
                record = completed(record)
            yield place, record

    return record_examples(placed(), request)


def _table_examples(table: Table, request: Request) -> Iterator[tuple[str, Example]]:
    with request.at("header"):
        roles = find_roles(table.header or HEADERLESS, request.options.columns)
    if "label" in roles and roles.keys() & {"text", "answer"}:
        request.task = "reading" if {"text", "answer"} <= roles.keys() else "ranking"
    elif "text" not in roles:
        asked = roles["question"]
        rows = [
            (place, [*cells, _NO_PASSAGE if str(cells[asked] or "").strip() else ""])
            for place, cells in table.rows
        ]
        table = Table([*(table.header or ()), "passage"], rows)
    return pair_examples(table, request)
