"""Strings to ids."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import repeat

import numpy as np

from .tokens import Tokens

UNKNOWN = 1  # 0 is padding
RESERVED = 2


class Vocabulary:
    """Numbers `words` from 2, most frequent first. Any other word is `UNKNOWN`."""

    def __init__(self, words: Iterable[str] = ()) -> None:
        self.words = list(words)

    def __len__(self) -> int:
        return len(self.words) + RESERVED

    def __contains__(self, word: str) -> bool:
        return word in self._ids

    @cached_property
    def _ids(self) -> dict[str, int]:
        return dict(zip(self.words, range(RESERVED, len(self)), strict=True))

    def ids(self, words: Sequence[str]) -> np.ndarray:
        return np.fromiter(map(self._ids.get, words, repeat(UNKNOWN)), np.int32, len(words))

    def token_ids(self, tokens: Tokens) -> np.ndarray:
        words, index = tokens.distinct
        return self.ids(words)[index]


def rarity(ids: np.ndarray) -> np.ndarray:
    """From 0 for the commonest word to 1 for rare and unknown ones, by the logarithm of rank."""
    return np.where(ids < RESERVED, 1, np.minimum(np.log2(np.maximum(ids - 1, 1)) / 17, 1))
