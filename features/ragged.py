"""Rows of different lengths, stored flat. Row i is `flat[bounds[i] : bounds[i + 1]]`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np


def bounds_of(lengths: np.ndarray | list[int]) -> np.ndarray:
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def row_of_each(lengths: np.ndarray | list[int]) -> np.ndarray:
    return np.repeat(np.arange(len(lengths)), lengths)


def ranges(starts: np.ndarray | int, lengths: np.ndarray) -> np.ndarray:
    """`start, start + 1, ...` for each row, end to end."""
    bounds = bounds_of(lengths)
    return np.arange(bounds[-1]) + np.repeat(starts - bounds[:-1], lengths)


def filled(lengths: np.ndarray) -> np.ndarray:
    """Which cells of the right-padded matrix, at least one column wide, hold a value."""
    return np.arange(lengths.max(initial=1)) < lengths[:, None]


def padded(flat: np.ndarray, lengths: np.ndarray, fill: float = 0) -> np.ndarray:
    cells = filled(lengths)
    matrix = np.full(cells.shape + flat.shape[1:], fill, flat.dtype)
    matrix[cells] = flat
    return matrix


def even_cuts(sizes: np.ndarray, parts: int) -> list[slice]:
    """At most `parts` runs of items, none empty, of about the same total size."""
    parts = min(parts, len(sizes))
    steps = np.arange(parts + 1)
    cuts = np.searchsorted(bounds_of(sizes), steps * sizes.sum() / max(parts, 1))
    spare = np.clip(np.maximum.accumulate(cuts - steps), 0, len(sizes) - parts)
    spare[-1] = len(sizes) - parts
    return [slice(int(a), int(b)) for a, b in pairwise(spare + steps)]


def lengths_of(items: Iterable[object]) -> np.ndarray:
    return np.fromiter(map(len, items), np.int64)  # type: ignore[arg-type]


@dataclass(frozen=True)
class Rows:
    """Several flat columns that share their rows: one row a text, one entry a token."""

    columns: dict[str, np.ndarray]
    bounds: np.ndarray

    @cached_property
    def lengths(self) -> np.ndarray:
        return np.diff(self.bounds)

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def select(self, rows: np.ndarray) -> "Rows":
        lengths = self.lengths[rows]
        return self.gather(ranges(self.bounds[rows], lengths), lengths)

    def gather(self, entries: np.ndarray, lengths: np.ndarray) -> "Rows":
        columns = {name: column.take(entries, axis=0) for name, column in self.columns.items()}
        return Rows(columns, bounds_of(lengths))

    def split(self, row: int) -> tuple["Rows", "Rows"]:
        at = self.bounds[row]
        return (
            Rows({name: x[:at] for name, x in self.columns.items()}, self.bounds[: row + 1]),
            Rows({name: x[at:] for name, x in self.columns.items()}, self.bounds[row:] - at),
        )

    def named(self, side: str) -> "Rows":
        return Rows({f"{side}_{name}": x for name, x in self.columns.items()}, self.bounds)

    def padded(self) -> dict[str, np.ndarray]:
        return {name: padded(column, self.lengths) for name, column in self.columns.items()}

    @staticmethod
    def join(parts: Sequence["Rows"]) -> "Rows":
        """Uses `parts` up column by column, so that the data is never in memory twice."""
        names = list(parts[0].columns)
        columns = {name: np.concatenate([p.columns.pop(name) for p in parts]) for name in names}
        return Rows(columns, bounds_of(np.concatenate([part.lengths for part in parts])))
