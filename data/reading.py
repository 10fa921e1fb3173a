"""Reading examples from any supported source, with no format flag."""

import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain, repeat
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, overload

from .delimited import delimited_table
from .errors import InputError
from .files import CORPUS_SUFFIXES, JSON_SUFFIXES, TABLE_SUFFIXES, DataFile
from .forms import record_examples
from .frames import frame_table, workbook_table
from .json_values import json_records, unwrapped
from .options import DEFAULT_OPTIONS, ReadOptions, Request, Task
from .pairs import pair_examples
from .records import Example, RankingExample, ReadingExample, is_list
from .trecqa import folder_table, xml_records

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["ReadOptions", "Source", "Task", "iter_examples", "iter_texts", "read_examples"]

Source: TypeAlias = "str | os.PathLike[str] | pd.DataFrame | Iterable[Mapping[str, Any] | Example]"
Placed = Iterator[tuple[str, Example]]

_UNSUPPORTED_SUFFIXES = (
    *(".xls", ".ods", ".numbers", ".parquet", ".pdf", ".doc", ".docx", ".pkl", ".h5"),
    *(".tar", ".tgz", ".bz2", ".xz", ".7z", ".rar"),
)
_SURROGATE = re.compile("[\ud800-\udfff]")


@overload
def iter_examples(
    source: Source, task: Literal["reading"], options: ReadOptions = ..., *, labelled: bool = ...
) -> Iterator[ReadingExample]: ...
@overload
def iter_examples(
    source: Source, task: Literal["ranking"], options: ReadOptions = ..., *, labelled: bool = ...
) -> Iterator[RankingExample]: ...
@overload
def iter_examples(
    source: Source, task: Task, options: ReadOptions = ..., *, labelled: bool = ...
) -> Iterator[Example]: ...
def iter_examples(
    source: Source, task: Task, options: ReadOptions = DEFAULT_OPTIONS, *, labelled: bool = False
) -> Iterator[Any]:
    """Yield the examples in a file, a DataFrame or an iterable of dicts or examples.

    JSON Lines are streamed. With `labelled`, a question without labels is an error.
    What was left out or mended is logged once the source is exhausted.
    """
    return _examples(source, task, options, labelled)


@overload
def read_examples(
    source: Source, task: Literal["reading"], options: ReadOptions = ..., *, labelled: bool = ...
) -> list[ReadingExample]: ...
@overload
def read_examples(
    source: Source, task: Literal["ranking"], options: ReadOptions = ..., *, labelled: bool = ...
) -> list[RankingExample]: ...
@overload
def read_examples(
    source: Source, task: Task, options: ReadOptions = ..., *, labelled: bool = ...
) -> list[ReadingExample] | list[RankingExample]: ...
def read_examples(
    source: Source, task: Task, options: ReadOptions = DEFAULT_OPTIONS, *, labelled: bool = False
) -> list[Any]:
    """All of `iter_examples`, so that any mistake shows before work starts."""
    return list(_examples(source, task, options, labelled))


def iter_texts(
    path: str | os.PathLike[str], options: ReadOptions = DEFAULT_OPTIONS
) -> Iterator[str]:
    """Stream each line of a plain-text corpus, or the questions and texts of a data file."""
    file = DataFile.find(path)
    if file.suffix in CORPUS_SUFFIXES:
        yield from filter(None, map(str.strip, file.lines(options.encoding)))
        return
    previous: tuple[str, ...] = ()
    for example in _examples(path, None, options, labelled=False):
        yield example.question
        if example.texts != previous:  # SQuAD asks several questions about each paragraph
            yield from example.texts
        previous = example.texts


def _examples(
    source: Source, task: Task | None, options: ReadOptions, labelled: bool
) -> Iterator[Example]:
    if isinstance(source, str | os.PathLike):
        file = DataFile.find(source)
        request = Request(str(file), task, options, labelled)
        placed = _from_file(file, request)
    else:
        request = Request(f"the {type(source).__name__}", task, options, labelled)
        placed = _from_python(source, request)
    count = 0
    for count, (place, example) in enumerate(placed, 1):
        if labelled and not example.labelled:
            role = "answer" if task == "reading" else "label"
            raise request.error(
                place,
                f"the question has no {role}s, which training and evaluation need; "
                f"add them, or name their column or key with --column {role}=NAME",
            )
        if mended := _without_surrogates(example):
            request.count("questions with half a Unicode character, now U+FFFD", place)
        if not example.id:
            mended["id"] = str(count)
        yield replace(example, **mended) if mended else example
    if not count:
        causes = ["there are no questions in it", *request.summaries()]
        raise InputError(f"{request.name}: {'; '.join(causes)}")
    request.report()


def _from_file(file: DataFile, request: Request) -> Placed:
    if os.path.isdir(file.path):  # noqa: PTH112 (Path's raises on a name that is too long)
        return pair_examples(folder_table(file.path, request), request)
    if file.suffix in (".xlsx", ".xlsm"):
        return pair_examples(workbook_table(file, request), request)
    if file.suffix in _UNSUPPORTED_SUFFIXES:
        raise InputError(f"{file}: {file.suffix} is not read; use JSON, CSV, TSV or xlsx")
    rest = file.lines(request.options.encoding)
    for blank_lines, first in enumerate(rest):
        if start := first.lstrip()[:8]:
            lines = chain(repeat("\n", blank_lines), [first], rest)
            break
    else:
        raise InputError(f"{file}: the file is empty")
    if file.suffix in JSON_SUFFIXES or (start[0] in "[{" and file.suffix not in TABLE_SUFFIXES):
        return record_examples(json_records(file, lines), request)
    if file.suffix == ".xml" or start == "<QApairs":
        return record_examples(xml_records(lines, request), request)
    return pair_examples(delimited_table(file.joined(lines), request), request)


def _from_python(source: Any, request: Request) -> Placed:
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(source, pandas.DataFrame):
        table = frame_table(source)
        if not any(
            is_list(cell) or isinstance(cell, Mapping) for _, row in table.rows[:1] for cell in row
        ):
            return pair_examples(table, request)
        records = ((at, dict(zip(table.header or (), row, strict=True))) for at, row in table.rows)
        return record_examples(records, request)
    if isinstance(source, Mapping):
        return record_examples(unwrapped(source, "record 1"), request)
    if not is_list(source):
        raise InputError(
            f"data must be a path, a DataFrame or a list of dicts, not {type(source).__name__}"
        )
    return record_examples(((f"record {n}", item) for n, item in enumerate(source, 1)), request)


def _without_surrogates(example: Example) -> dict[str, Any]:
    """The fields that UTF-8 could not encode, mended so that offsets still hold."""
    mended: dict[str, Any] = {}
    for name, value in vars(example).items():
        texts = value if isinstance(value, tuple) else (value,)
        if any(isinstance(text, str) and _SURROGATE.search(text) for text in texts):
            clean = tuple(_SURROGATE.sub("\ufffd", text) for text in texts)
            mended[name] = clean if isinstance(value, tuple) else clean[0]
    return mended
