"""Turning one cell or JSON value into text or a label."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, time, timedelta
from numbers import Integral, Number, Real

from .errors import InputError
from .records import checked_label

_LABEL_WORDS = {
    **dict.fromkeys(("true", "yes", "y", "是", "对", "正确", "相关"), 1.0),
    **dict.fromkeys(("false", "no", "n", "否", "错", "错误", "不相关"), 0.0),
}
_DECIMAL_COMMA = re.compile(r"\d+,\d\d?")


@dataclass(frozen=True)
class FormulaError:
    """A cell such as #N/A, which is a mistake only in a column that is read."""

    code: str


def as_text(value: object, name: str) -> str:
    """`value` without outer spaces. A number that a spreadsheet made of 1990 is "1990" again."""
    if value is None or (isinstance(value, float) and value != value):
        return ""
    if isinstance(value, Real) and not isinstance(value, Integral):
        number = float(value)
        return f"{number:.0f}" if number.is_integer() else f"{number:.15g}"
    if isinstance(value, str | Number):
        return str(value).strip()
    if isinstance(value, date | time | timedelta):
        raise InputError(
            f"the {name} is stored as a date or time ({value}), so its wording is lost; "
            "format the column as text and type it again"
        )
    if isinstance(value, FormulaError):
        raise InputError(f"the {name} is the formula error {value.code}")
    raise InputError(f"the {name} must be text, not {type(value).__name__}")


def as_answers(values: Iterable[object]) -> tuple[str, ...]:
    """The distinct answers that are not blank, in order."""
    return tuple(dict.fromkeys(filter(None, (as_text(value, "answer") for value in values))))


def as_label(value: object) -> float:
    if isinstance(value, str):
        word = value.strip().lower()
        if _DECIMAL_COMMA.fullmatch(word):
            return float(word.replace(",", "."))
        return checked_label(_LABEL_WORDS.get(word, value))
    return checked_label(value)
