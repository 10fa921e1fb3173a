"""Excel workbooks and pandas DataFrames as tables."""

import io
import warnings
import zipfile
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from .columns import MAX_TITLE_ROWS, Table, header_score, is_headerless
from .errors import InputError, log
from .files import DataFile, listed
from .options import Request

if TYPE_CHECKING:
    import pandas as pd

MAX_SHEET_CELLS = 50_000_000


def frame_table(frame: "pd.DataFrame") -> Table:
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    return Table(list(frame.columns), list(_rows(frame)))


def workbook_table(file: DataFile, request: Request) -> Table:
    """The named sheet, or the only one that has a header we know."""
    sheets = _sheets(file)
    tables = {name: _sheet_table(list(_rows(frame)), request) for name, frame in sheets.items()}
    filled = {name: table for name, table in tables.items() if table}
    known = [
        name
        for name, table in filled.items()
        if table.header is None or header_score(table.header, request.options.columns) > 1
    ]
    if not filled:
        raise InputError(f"{file}: the workbook is empty")
    if len(known) > 1:
        raise InputError(
            f"{file}: several sheets hold data; write {file}:NAME with one of {listed(known)}"
        )
    chosen = [*known, *filled][0]
    if others := [name for name in filled if name != chosen]:
        log.info(f"{file}: read the sheet {chosen!r}, and not {listed(others)}")
    return filled[chosen]


def _sheets(file: DataFile) -> dict[str, "pd.DataFrame"]:
    import pandas as pd

    content = io.BytesIO(file.read_bytes())
    try:
        size = sum(entry.file_size for entry in zipfile.ZipFile(content).infolist())
        file.check_unpacked(size)
        file.check_held(size)
        with warnings.catch_warnings(), pd.ExcelFile(content, engine="openpyxl") as book:
            warnings.filterwarnings("ignore", module="openpyxl")  # about styles, not data
            if file.sheet and file.sheet not in book.sheet_names:
                raise InputError(f"{file}: no such sheet; there are {listed(book.sheet_names)}")
            names = [file.sheet] if file.sheet else book.sheet_names
            for sheet in (book.book[name] for name in names):
                if (sheet.max_row or 0) * (sheet.max_column or 0) > MAX_SHEET_CELLS:
                    raise InputError(
                        f"{file}: the sheet {sheet.title!r} spans over {MAX_SHEET_CELLS:,} cells, "
                        "which is the limit; delete its unused rows and columns"
                    )
            return book.parse(names, header=None, dtype=object, na_filter=False)
    except InputError:
        raise
    except ImportError:
        raise InputError(f"{file}: reading xlsx needs: pip install 'wenda[excel]'") from None
    except Exception as error:  # openpyxl has no exception of its own for a damaged file
        raise InputError(
            f"{file}: this is not a readable xlsx workbook ({error!r:.100}); "
            "save it again without a password"
        ) from None


def _sheet_table(rows: list[tuple[str, list[Any]]], request: Request) -> Table | None:
    rows = [(place, cells) for place, cells in rows if any(c not in ("", None) for c in cells)]
    if not rows:
        return None
    scores = [header_score(row, request.options.columns) for _, row in rows[: MAX_TITLE_ROWS + 1]]
    if scores[0] < 2 and is_headerless(rows[0][1]):
        return Table(None, rows)
    header = scores.index(max(scores))
    return Table(rows[header][1], rows[header + 1 :])


def _rows(frame: "pd.DataFrame") -> Iterator[tuple[str, list[Any]]]:
    for number, cells in enumerate(frame.to_numpy(object, na_value=None).tolist(), 1):
        yield f"row {number}", cells
