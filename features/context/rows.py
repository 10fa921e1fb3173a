"""An encoder's output for several texts."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..ragged import lengths_of, ranges

# Every float16, by its bits. Looking them up is quicker than NumPy's conversion.
_WIDENED = np.arange(2**16, dtype=np.uint16).view(np.float16).astype(np.float32)


@dataclass(frozen=True, eq=False)
class ContextRows:
    """`texts[i]` is float16 `(tokens, layers, width)`, in memory or a view of the mapped cache."""

    texts: list[np.ndarray]

    def references(self) -> np.ndarray:
        """A small stand-in for each token's vectors, which `looked_up` resolves."""
        lengths, texts = lengths_of(self.texts), np.fromiter(self.texts, object, len(self.texts))
        column = np.empty(lengths.sum(), [("text", object), ("token", np.int32)])
        column["text"], column["token"] = np.repeat(texts, lengths), ranges(0, lengths)
        return column


def looked_up(references: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """The float32 vectors, `(tokens, layers, width)`."""
    vectors = np.empty((len(references), *shape), np.float32)
    texts, tokens = references["text"], references["token"]
    is_next = (np.diff(tokens) == 1) & (np.diff(np.fromiter(map(id, texts), np.int64)) == 0)
    cuts = [0, *(np.flatnonzero(~is_next) + 1).tolist(), len(tokens)] if len(tokens) else []
    for start, stop in pairwise(cuts):
        bits = texts[start][tokens[start] : tokens[stop - 1] + 1].view(np.uint16)
        _WIDENED.take(bits, out=vectors[start:stop], mode="wrap")  # the default mode would buffer
    return vectors
