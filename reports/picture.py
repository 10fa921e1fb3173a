"""A picture as HTML, so that the browser's fonts draw its text in any script."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ..data.atomic import write_text
from ..tasks.markup import AMBER, BLUE, aside, cell, escape, line, table, tint

_COLUMNS = 20  # a longer text goes on in a table below
_LONGEST_TOKEN = 24

_PAGE = """<!doctype html>
<html>
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>wenda</title>
<style>
:root { color-scheme: light dark }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 64em; margin: 2em auto; padding: 0 1em;
  overflow-wrap: break-word }
table { border-collapse: collapse }
th, td { padding: 3px 8px; border-bottom: 1px solid #8883; vertical-align: top;
  text-align: left }
</style>
</head>
<body>
"""


@dataclass(frozen=True)
class Picture:
    """Shows itself in a notebook. `html` is a fragment for a page of your own."""

    title: str
    body: str = field(repr=False)

    @property
    def html(self) -> str:
        return f"<div><h4>{escape(self.title)}</h4>{self.body}</div>"

    def _repr_html_(self) -> str:
        return self.html

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a page that needs no other file and runs no script."""
        write_text(path, f"{_PAGE}{self.html}\n</body>\n</html>\n")


def note(text: str) -> str:
    return line(aside(escape(text)))


def heat_map(
    words: Sequence[str], names: Sequence[str], values: np.ndarray, lowest: float = 0
) -> str:
    """`values` from -1 to 1, with one row for each name and one column for each word.

    The shade grows from `lowest` to the largest size: blue above zero and amber below.
    """
    reach = float(np.abs(values).max()) - lowest or 1

    def shaded(value: float) -> str:
        if not value:
            return cell("·")
        shade = tint(BLUE if value > 0 else AMBER, 0.7 * (abs(value) - lowest) / reach)
        return cell("●" if value is True else f"{value:.2f}".replace("0.", "."), shade)

    tables = []
    for start in range(0, len(words), _COLUMNS):
        part = slice(start, start + _COLUMNS)
        heads = ["", *(escape(word, _LONGEST_TOKEN) for word in words[part])]
        rows = [
            [cell(escape(name, _LONGEST_TOKEN), "text-align:right"), *map(shaded, row)]
            for name, row in zip(names, values[:, part].tolist(), strict=True)
        ]
        tables.append(table(heads, rows, style="white-space:nowrap"))
    return "".join(tables)
