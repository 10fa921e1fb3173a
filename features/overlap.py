"""Word overlap for the default ranker: names and numbers match even where vectors lack them."""

import numpy as np

from .tokens import Language, Tokens
from .vocabulary import rarity

OVERLAP_COUNT = 4


def overlap_keys(tokens: Tokens, ids: np.ndarray, language: Language) -> np.ndarray:
    """What `overlap` needs of each token: codes of its word and stem, its rarity, and whether
    it is a number."""
    words, index = tokens.distinct
    stem_size = 1 if language == "zh" else 4
    stems: dict[str, int] = {}
    stem = np.array([stems.setdefault(word[:stem_size], len(stems)) for word in words], np.int64)
    number = np.array([word[0].isdigit() for word in words], bool)
    return np.stack([index + 1, stem[index] + 1, rarity(ids), number[index]], axis=1)


def overlap(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From both sentences' padded keys to their features, `(pairs, time, OVERLAP_COUNT)`: the
    other sentence has the word, it has the stem, the word's rarity, and whether it is a number."""
    features = first.astype(np.float32), second.astype(np.float32)
    for column in (0, 1):
        codes = first[:, :, None, column]
        same = (codes == second[:, None, :, column]) & (codes > 0)
        features[0][:, :, column], features[1][:, :, column] = same.any(axis=2), same.any(axis=1)
    return features
