"""Splitting JSON or JSON Lines, whatever the file is called, into records."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import chain
from typing import Any

from .errors import InputError
from .files import DataFile

_NOT_SPACE = re.compile(r"\S")


def json_records(file: DataFile, lines: Iterator[str]) -> Iterator[tuple[str, Any]]:
    """Yield each record with its place. JSON Lines are streamed."""
    for line, value in _values(file, lines):
        yield from unwrapped(value, f"line {line}")


def unwrapped(value: Any, place: str) -> Iterator[tuple[str, Any]]:
    """The records in a list, in `{"data": [...]}` or in `{id: record}`; else `value` itself."""
    prefix = "" if place == "line 1" else f"{place}, "
    if isinstance(value, Mapping) and isinstance(value.get("data"), list):
        value = value["data"]
    if isinstance(value, list):
        for number, record in enumerate(value, 1):
            yield f"{prefix}record {number}", record
    elif value and isinstance(value, Mapping) and all(isinstance(v, dict) for v in value.values()):
        for key, record in value.items():
            yield f"{prefix}record {key!r:.60}", {"id": key, **record}
    else:
        yield place, value


def _values(file: DataFile, lines: Iterator[str]) -> Iterator[tuple[int, Any]]:
    streaming = False
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            values = list(_decoded(file, line.rstrip(), number))
        except InputError:
            if streaming:
                raise
            # The first line is not whole JSON, so values span lines.
            yield from _decoded(file, file.joined(chain([line], lines)).rstrip(), number)
            return
        streaming = True
        yield from values


def _decoded(file: DataFile, text: str, line: int) -> Iterator[tuple[int, Any]]:
    """Each value in `text`, which starts on `line`, with the line that the value starts on."""
    start = end = 0
    while found := _NOT_SPACE.search(text, end):
        line += text.count("\n", start, found.start())
        start = found.start()
        try:
            value, end = _DECODER.raw_decode(text, start)
        except json.JSONDecodeError as error:
            line += text.count("\n", start, error.pos)
            rest = text[error.pos : error.pos + 20]
            cause = f"{error.msg.removesuffix(' at')} at {rest!r}" if rest else "it ends too soon"
            raise InputError(
                f"{file}, line {line}, column {error.colno}: invalid JSON: {cause}"
            ) from None
        except RecursionError:
            raise InputError(f"{file}, line {line}: the JSON is nested too deeply") from None
        except ValueError as error:
            raise InputError(f"{file}, value starting on line {line}: {error}") from None
        yield line, value


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise InputError(f"the key {key!r:.60} occurs twice in one object; keep one")
    return found


# Fractions stay as typed, so that an answer of 1.50 or an id of 32.10 keeps its zero.
_DECODER = json.JSONDecoder(object_pairs_hook=_object, parse_float=str)
