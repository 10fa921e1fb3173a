"""What the default reader knows of a word beside its vector, and of a token beside its word."""

from collections import Counter
from collections.abc import Mapping
from itertools import chain

import numpy as np

from .ragged import row_of_each
from .tokens import Language, Tokens
from .vocabulary import Vocabulary, rarity

TRAIT_COUNT = 4
CUE_COUNT = 4
_MIN_WORD_COUNT = 5
_CACHED_WORDS = 500_000


def _describe(word: str, language: Language) -> tuple[str, ...]:
    """First character or letters, last ones, kind of word, and length."""
    if word[0].isdigit():
        kind = "digit"
    elif not word[0].isalpha():
        kind = "mark"
    elif language == "en" or word.isascii():
        kind = "letters"
    else:
        import rjieba

        kind = rjieba.tag(word, False)[0][1]
    edge = 1 if language == "zh" else 3
    return f"<{word[:edge]}", f">{word[-edge:]}", f":{kind}", f"#{min(len(word), 8)}"


class Traits:
    """Ids of the traits that were common enough in training to have an embedding."""

    def __init__(self, language: Language, names: Vocabulary) -> None:
        self.language, self.names = language, names
        self._known: dict[str, bytes] = {}

    @classmethod
    def learn(cls, language: Language, word_counts: Mapping[str, int]) -> "Traits":
        counts: Counter[str] = Counter()
        for word, count in word_counts.items():
            for trait in _describe(word, language):
                counts[trait] += count
        common = sorted(trait for trait, count in counts.items() if count >= _MIN_WORD_COUNT)
        return cls(language, Vocabulary(common))

    def ids(self, tokens: Tokens) -> np.ndarray:
        """`(tokens, TRAIT_COUNT)`."""
        words, index = tokens.distinct
        # A full cache is swapped, not cleared, because another thread may be reading it.
        known = self._known = self._known if len(self._known) < _CACHED_WORDS else {}
        new = [word for word in words if word not in known]
        names = list(chain.from_iterable(_describe(word, self.language) for word in new))
        rows = self.names.ids(names).reshape(-1, TRAIT_COUNT)
        known.update(zip(new, map(bytes, rows), strict=True))
        table = np.frombuffer(b"".join(map(known.__getitem__, words)), np.int32)
        return table.reshape(-1, TRAIT_COUNT)[index]


def cues(tokens: Tokens, ids: np.ndarray) -> np.ndarray:
    """`(tokens, CUE_COUNT)`: a capital, a space before, rarity, and repeats in the same text."""
    words, index = tokens.distinct
    spaced = np.zeros(len(ids), bool)
    spaced[1:] = tokens.starts[1:] > (tokens.starts + tokens.sizes)[:-1]
    spaced[tokens.bounds[:-1][tokens.lengths > 0]] = False
    in_text = row_of_each(tokens.lengths) * len(words) + index
    _, which, counts = np.unique(in_text, return_inverse=True, return_counts=True)
    repeats = 1 - 1 / counts[which]
    return np.stack([tokens.capitals, spaced, rarity(ids), repeats], axis=1, dtype=np.float32)
