"""Sogou's synonym file: lines of `id TAB answer TAB alternative|alternative`."""

import os
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from .errors import InputError
from .files import DataFile
from .options import DEFAULT_OPTIONS, ReadOptions, Request
from .records import ReadingExample
from .values import as_answers


def with_synonyms(
    examples: Iterable[ReadingExample],
    path: str | os.PathLike[str],
    options: ReadOptions = DEFAULT_OPTIONS,
) -> list[ReadingExample]:
    """Add each line's alternatives to the example that has both its id and its answer.

    Ids alone would not do: unrelated files number their questions alike.
    """
    file = DataFile.find(path)
    request = Request(str(file), "reading", options)
    lines = _lines_by_id(file, request)
    extended, used = [], set()
    for example in examples:
        for number, answers in lines.get(example.id, {}).items():
            if example.answers and answers[0] in example.answers:
                example = replace(example, answers=as_answers([*example.answers, *answers]))
                used.add(number)
        extended.append(example)
    for number in sorted({number for found in lines.values() for number in found} - used):
        request.count("lines whose id and answer match no question", f"line {number}")
    request.report()
    return extended


def _lines_by_id(file: DataFile, request: Request) -> dict[str, dict[int, list[str]]]:
    lines: dict[str, dict[int, list[str]]] = defaultdict(dict)
    for number, line in enumerate(file.lines(request.options.encoding), 1):
        identifier, *cells = (cell.strip() for cell in line.rstrip().split("\t"))
        if identifier and len(cells) in (1, 2):
            lines[identifier][number] = [cells[0], *"".join(cells[1:]).split("|")]
        elif identifier or cells:
            raise request.error(
                f"line {number}", "expected an id, a tab, the answer, a tab and synonyms split by |"
            )
    if not lines:
        raise InputError(f"{file}: the file is empty")
    return lines
