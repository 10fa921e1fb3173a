"""What the user says about a file, and what one reading of it needs to know."""

import io
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Literal

from .errors import InputError, log

Task = Literal["reading", "ranking"]
ROLES = ("question", "text", "answer", "label", "id")


@dataclass(frozen=True)
class ReadOptions:
    """`columns` maps a role in `ROLES` to the user's name for that column or JSON key."""

    encoding: str = "utf-8"
    columns: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        try:
            io.TextIOWrapper(io.BytesIO(), self.encoding)
        except LookupError:
            raise InputError(
                f"--encoding {self.encoding!r} is unknown; examples are utf-8, gbk and utf-16"
            ) from None
        for role in self.columns:
            if role not in ROLES:
                raise InputError(f"--column: the role {role!r} is not one of {', '.join(ROLES)}")


DEFAULT_OPTIONS = ReadOptions()


@dataclass
class Request:
    """One reading of one source. With `task` None, data of either kind is welcome."""

    name: str
    task: Task | None
    options: ReadOptions
    labelled: bool = False
    _counts: Counter[str] = field(default_factory=Counter)
    _first_places: dict[str, str] = field(default_factory=dict)

    def expect(self, found: Task, because: str) -> None:
        if self.task not in (None, found):
            needs = {
                "reading": "the reader (dgcnn) needs passages and short answers",
                "ranking": "the ranker (dampm) needs candidates and labels",
            }
            raise InputError(f"this is {found} data ({because}), but {needs[self.task or found]}")

    def count(self, what: str, place: str) -> None:
        """Note one thing that was left out or mended, for `report`."""
        self._counts[what] += 1
        self._first_places.setdefault(what, place)

    def summaries(self) -> list[str]:
        return [
            f"{what}: {count:,} (first at {self._first_places[what]})"
            for what, count in self._counts.items()
        ]

    def report(self) -> None:
        for summary in self.summaries():
            log.warning(f"{self.name}: {summary}")

    def error(self, place: str, cause: object) -> InputError:
        return InputError(f"{self.name}, {place}: {cause}")

    @contextmanager
    def at(self, place: str) -> Iterator[None]:
        """Add the source and `place` to any mistake that the block finds."""
        try:
            yield
        except InputError as error:
            raise self.error(place, error) from None
