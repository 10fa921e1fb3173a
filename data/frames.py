"""Excel workbooks and pandas DataFrames as tables."""

import io
import re
import warnings
import zipfile
from typing import TYPE_CHECKING, Any

from .columns import MAX_TITLE_ROWS, TITLE_ROWS, Table, check_shape, header_score, is_headerless
from .errors import InputError, log
from .files import DataFile, listed
from .options import Request
from .values import FormulaError

if TYPE_CHECKING:
    import pandas as pd

Rows = list[tuple[str, list[Any]]]

_PERCENT_FORMAT = re.compile(r"0(?:\.(0+))?%")
_PADDED_FORMAT = re.compile("00+")


def frame_table(frame: "pd.DataFrame") -> Table:
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    return Table(list(frame.columns), _rows(frame))


def workbook_table(file: DataFile, request: Request) -> Table:
    """The named sheet, or the only one that has a header we know."""
    sheets = {name: rows for name, rows in _sheets(file).items() if rows}
    if not sheets:
        raise InputError(f"{file}: the workbook is empty")
    named = request.options.columns
    scores = {
        name: [header_score(cells, named) for _, cells in rows[: MAX_TITLE_ROWS + 1]]
        for name, rows in sheets.items()
    }
    known = [name for name in sheets if max(scores[name]) > 1 or is_headerless(sheets[name][0][1])]
    if len(known) > 1:
        raise InputError(
            f"{file}: several sheets hold data; write {file}:NAME with one of {listed(known)}"
        )
    chosen = (known or list(sheets))[0]
    if others := [name for name in sheets if name != chosen]:
        log.warning(f"{file}: read the sheet {chosen!r}, and not {listed(others)}")
    rows, score = sheets[chosen], scores[chosen]
    if is_headerless(rows[0][1]):
        return Table(None, rows)
    header = score.index(max(score))
    for place, _ in rows[:header]:
        request.count(TITLE_ROWS, place)
    return Table(rows[header][1], rows[header + 1 :])


def _sheets(file: DataFile) -> dict[str, Rows]:
    import pandas as pd

    content = io.BytesIO(file.read_bytes())
    try:
        size = sum(entry.file_size for entry in zipfile.ZipFile(content).infolist())
        file.check_unpacked(size, len(content.getvalue()))
        file.check_held(size)
        with warnings.catch_warnings(), pd.ExcelFile(content, engine="openpyxl") as book:
            warnings.filterwarnings("ignore", module="openpyxl")  # about styles, not data
            if file.sheet and file.sheet not in book.sheet_names:
                raise InputError(f"{file}: no such sheet; there are {listed(book.sheet_names)}")
            names = [file.sheet] if file.sheet else book.sheet_names
            return {name: _sheet_rows(book, name, file) for name in names}
    except InputError:
        raise
    except ImportError:
        raise InputError(f"{file}: reading xlsx needs: pip install 'wenda[excel]'") from None
    except Exception as error:  # openpyxl has no exception of its own for a damaged file
        raise InputError(
            f"{file}: this is not a readable xlsx workbook ({error!r:.100}); "
            "save it again without a password"
        ) from None


def _sheet_rows(book: "pd.ExcelFile", name: str, file: DataFile) -> Rows:
    """The rows that are not blank, with numbers as the user sees them."""
    import pandas as pd

    sheet = book.book[name]
    check_shape(sheet.max_row or 0, sheet.max_column or 0, str(file))
    rows = _rows(pd.read_excel(book, name, header=None, dtype=object, na_filter=False))
    # pandas drops what tells 50% from 0.5, 007 from 7, and #N/A from a blank.
    for (_, values), cells in zip(rows, sheet.iter_rows(), strict=False):
        for index, cell in enumerate(cells):
            if cell.data_type == "e":
                values[index] = FormulaError(cell.value)
            elif cell.data_type == "n" and cell.value is not None:
                values[index] = _as_shown(cell.value, cell.number_format)
    return [(place, row) for place, row in rows if any(value not in ("", None) for value in row)]


def _as_shown(number: float, number_format: str) -> object:
    if percent := _PERCENT_FORMAT.fullmatch(number_format):
        return f"{number:.{len(percent[1] or '')}%}"
    if _PADDED_FORMAT.fullmatch(number_format):
        return f"{number:0{len(number_format)}.0f}"
    return number


def _rows(frame: "pd.DataFrame") -> Rows:
    values = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
    return [(f"row {number}", cells) for number, cells in enumerate(values, 1)]
