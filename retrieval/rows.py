"""Opening a file of records or rows that need not be a data set for the models."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

from ..data.columns import Table, find_roles, header_score
from ..data.delimited import delimited_table
from ..data.errors import InputError
from ..data.files import JSON_SUFFIXES, TABLE_SUFFIXES, DataFile
from ..data.frames import workbook_table
from ..data.json_values import json_records
from ..data.options import Request

Records = Iterator[tuple[str, Any]]

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
ROW_SUFFIXES = (*JSON_SUFFIXES, *TABLE_SUFFIXES, *WORKBOOK_SUFFIXES)
_DATA_SET_KEYS = frozenset(
    ("paragraphs", "qas", "passages", "evidences", "candidates", "answer_sentence", "positive")
)


def open_rows(file: DataFile, request: Request) -> tuple[Table | Records, Any]:
    """A table, or JSON records and the first of them."""
    if file.suffix in WORKBOOK_SUFFIXES:
        return workbook_table(file, request), None
    lines = file.lines(request.options.encoding)
    if file.suffix in JSON_SUFFIXES:
        records = json_records(file, lines)
        if first := next(records, None):
            return chain([first], records), first[1]
    elif (text := file.joined(lines)).strip():
        return delimited_table(text, request), None
    raise InputError(f"{file}: the file is empty")


def is_data_set(record: object) -> bool:
    """Whether a JSON record nests its texts, as SQuAD, WebQA and our own format do."""
    if not isinstance(record, Mapping):
        return False
    return not _DATA_SET_KEYS.isdisjoint(str(key).strip().lower() for key in record)


def roles_of(header: Sequence[object], named: Mapping[str, str]) -> dict[str, int]:
    """`find_roles` for a table that may have no questions."""
    padded = [*header, "question"]
    if header_score(padded, named) == header_score(header, named):
        return find_roles(header, named)
    return {role: at for role, at in find_roles(padded, named).items() if at < len(header)}
