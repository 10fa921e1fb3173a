"""CSV and TSV through pandas, with the separator, header and quoting worked out first."""

import csv
import io
import re
from collections.abc import Iterator
from typing import NamedTuple

from .columns import (
    MAX_COLUMNS,
    MAX_TITLE_ROWS,
    TITLE_ROWS,
    Table,
    check_shape,
    header_score,
    is_headerless,
)
from .options import Request
from .records import MAX_TEXT_CHARACTERS

_SEPARATORS = "\t,;|"


class _Layout(NamedTuple):
    separator: str
    title_lines: int
    cells: list[str]
    has_header: bool = True


def delimited_table(text: str, request: Request) -> Table:
    import pandas as pd

    # The limit is global, and pandas has no argument for it.
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_TEXT_CHARACTERS))
    layout = _layout(text, request)
    width, line = len(layout.cells), layout.title_lines + 1
    *titles, body = text.rstrip("\n").split("\n", layout.title_lines)
    check_shape(body.count("\n") + 1, width, request.name)
    for number, title in enumerate(titles, 1):
        if not _is_blank(title):
            request.count(TITLE_ROWS, f"line {number}")
    quoted = _is_quoted(body, layout, request)
    too_many = (
        f"there are more cells than the {width} of the first row; "
        f"put a text that contains {layout.separator!r} in double quotes"
    )
    try:
        frame = pd.read_csv(
            io.StringIO(body),
            sep=layout.separator,
            names=range(width + 1),  # one to spare, for a separator that ends a line
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
            engine="python",  # the other one pads short rows invisibly
        )
    except (pd.errors.ParserError, csv.Error) as error:
        if found := re.search(r"fields in line (\d+)", str(error)):
            raise request.error(f"row {layout.title_lines + int(found[1])}", too_many) from None
        raise request.error(f"after line {line}", error) from None
    rows = []
    for *cells, spare in frame.to_numpy().tolist():
        place = f"line {line}"
        if spare and spare.strip():
            raise request.error(place, too_many)
        if cells[-1] is None and any(cell and cell.strip() for cell in cells):
            request.count("rows with too few cells, the rest taken as blank", place)
        rows.append((place, cells))
        line += 1 + sum(cell.count("\n") for cell in cells if cell)
    return Table(rows[0][1], rows[1:]) if layout.has_header else Table(None, rows)


def _layout(text: str, request: Request) -> _Layout:
    """The first line and separator that make a header, or else the best guess to complain of."""
    layouts = [
        _Layout(separator, number, _cells(line, separator))
        for number, line in enumerate(text.split("\n", MAX_TITLE_ROWS + 1)[: MAX_TITLE_ROWS + 1])
        if not _is_blank(line)
        for separator in _SEPARATORS
    ]
    if not layouts:
        raise request.error("line 1", f"the first {MAX_TITLE_ROWS} lines are blank")
    for layout in layouts[: len(_SEPARATORS)]:
        if is_headerless(layout.cells):
            return layout._replace(has_header=False)
    best = max(layouts, key=lambda layout: header_score(layout.cells, request.options.columns))
    if header_score(best.cells, request.options.columns) > 1:
        return best
    first_line = [layout for layout in layouts if layout.title_lines == best.title_lines]
    return max(first_line, key=lambda layout: len(layout.cells))


def _is_blank(line: str) -> bool:
    return not line.strip(_SEPARATORS + " ")


def _cells(line: str, separator: str) -> list[str]:
    line = line[:MAX_TEXT_CHARACTERS]
    if separator == "\t":
        return [cell.strip('" ') for cell in line.split(separator, MAX_COLUMNS)]
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True))[: MAX_COLUMNS + 1]


def _is_quoted(body: str, layout: _Layout, request: Request) -> bool:
    """Whether double quotes enclose cells. In a TSV they are as often just text."""
    cells = list(_quoted_cells(body, layout.separator))
    broken = next((cell for cell in cells if not cell["closed"]), None)
    if layout.separator != "\t":
        if broken:
            line = layout.title_lines + 1 + body.count("\n", 0, broken.start())
            raise request.error(
                f"line {line}",
                'a cell opens with " but does not end with one; '
                'put the whole cell in quotes, and write each " inside it as ""',
            )
        return True
    if broken or sum(cell[0].count('"') for cell in cells) < body.count('"'):
        return False
    texts = [cell["text"] for cell in cells]
    if any("\n" in text and text.count("\t") >= len(layout.cells) - 1 for text in texts):
        return False  # two stray quotes, with whole rows between them
    # A program quotes every cell, or only those that need it.
    return body.startswith('"') or any(re.search('["\t\n,]', text) for text in texts)


def _quoted_cells(body: str, separator: str) -> Iterator[re.Match[str]]:
    edge = re.escape(separator) + r"\n"
    return re.finditer(
        rf'(?<![^{edge}]) *+"(?P<text>(?:[^"]++|"")*+)(?P<closed>"(?![^{edge}]))?', body
    )
