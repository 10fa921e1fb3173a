"""Progress on standard error. Users' text is never read as markup or terminal commands."""

import logging
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING

from ..data.errors import log

if TYPE_CHECKING:
    from rich.console import Console

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str, escape: Callable[[str], str] = lambda text: ascii(text)[1:-1]) -> str:
    """One line, with control characters written out."""
    return _CONTROLS.sub(lambda match: escape(match[0]), text)


@cache
def console() -> "Console":
    from rich.console import Console

    return Console(
        stderr=True, force_jupyter=False, markup=False, emoji=False, highlight=False, soft_wrap=True
    )


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        console().print(printable(record.getMessage()))


@contextmanager
def reporting(verbose: bool = True) -> Iterator[None]:
    """Show the log while the block runs, unless the caller handles it already."""
    if log.handlers or not verbose:
        yield
        return
    handler, level, propagate = _Handler(), log.level, log.propagate
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        yield
    finally:
        log.removeHandler(handler)
        log.setLevel(level)
        log.propagate = propagate
