"""Turning one cell or JSON value into text or a label."""

import re
from collections.abc import Iterable
from numbers import Real

from .errors import InputError
from .records import checked_label

_LABEL_WORDS = {
    **dict.fromkeys(("true", "yes", "y", "是", "对", "正确", "相关"), 1.0),
    **dict.fromkeys(("false", "no", "n", "否", "错", "错误", "不相关"), 0.0),
}
_DECIMAL_COMMA = re.compile(r"\d+,\d\d?")


def as_text(value: object, name: str) -> str:
    """`value` without outer spaces. A number that a spreadsheet made of 1990 is "1990" again."""
    if value is None or (isinstance(value, float) and value != value):
        return ""
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else f"{value:.15g}"
    if isinstance(value, str | Real):
        return str(value).strip()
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
