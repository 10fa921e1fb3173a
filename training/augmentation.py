"""DGCNN's three augmentations, on a whole batch at once."""

import numpy as np

from ..features.ragged import Rows, ranges
from ..features.vocabulary import UNKNOWN


def blank_words(ids: np.ndarray, rate: float, rng: np.random.Generator) -> np.ndarray:
    """Give random words the zero vector. They stay unmasked, padding stays padding, and nothing
    is rescaled."""
    return np.where((rng.random(ids.shape) < rate) & (ids > 0), UNKNOWN, ids).astype(ids.dtype)


def repeat_and_crop(
    passages: Rows, marks: np.ndarray, rate: float, longest: int, rng: np.random.Generator
) -> tuple[Rows, np.ndarray]:
    """Replace some passages with a random stretch of themselves repeated; marks move along."""
    old = passages.lengths
    chosen = rng.random(len(old)) < rate
    shift = rng.integers(old) * chosen
    new = np.where(chosen, rng.integers((old + 1) // 2, np.minimum(old * 3 // 2, longest) + 1), old)
    tokens = ranges(shift, new) % np.repeat(old, new) + np.repeat(passages.bounds[:-1], new)
    copies = np.repeat(marks, 3)
    moved = np.tile([0, 1, 2], len(marks)) * old[copies["row"]] - shift[copies["row"]]
    copies["first"] += moved
    copies["last"] += moved
    whole = (copies["first"] >= 0) & (copies["last"] < new[copies["row"]])
    return passages.gather(tokens, new), copies[whole]


def drop_marks(marks: np.ndarray, rate: float, rng: np.random.Generator) -> np.ndarray:
    """Unmark some occurrences of the answer, but never a passage's last."""
    marks = rng.permutation(marks)
    kept = rng.random(len(marks)) >= rate
    kept[np.unique(marks["row"], return_index=True)[1]] = True
    return marks[kept]
