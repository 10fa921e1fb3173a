"""DGCNN's eight features, computed for every passage token of many questions at once."""

from collections.abc import Collection

import numpy as np

from .folding import is_han
from .ragged import bounds_of, ranges, row_of_each
from .tokens import Tokens

FEATURE_COUNT = 8
_GROUP_OF_COLUMN = ("exact", "shared", "soft", "soft")
_WORD = 64  # bits in the widest integer
_BLOCK = 1 << 15  # windows that advance together: small enough to stay in the cache


def feature_columns(groups: Collection[str]) -> np.ndarray:
    """Which of the eight columns belong to `groups`."""
    words = np.array([group in groups for group in _GROUP_OF_COLUMN])
    return np.concatenate([words, words & ("characters" in groups)])


def match_features(tokens: Tokens, passage_counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Compare questions with their passages.

    `tokens` holds all the questions, then each question's `passage_counts[i]` passages.

    Returns, for each passage token:
        features `(tokens, 8)`: in the question, share of other passages, Jaccard similarity and
            edit distance of the window around it; on words, then on characters.
        links: the place, from 1, of the first question word that equals the token, or else that
            shares a character with a Chinese token; 0 when there is none.
    """
    questions = len(passage_counts)
    first = tokens.bounds[questions]
    character_bounds = tokens.character_bounds[tokens.bounds]
    by_word, word_at = _compare(tokens.distinct[1], tokens.bounds, passage_counts)
    by_character, character_at = _compare(tokens.characters, character_bounds, passage_counts)

    word_starts = tokens.character_bounds[first:-1] - character_bounds[questions]
    features = np.empty((len(word_starts), FEATURE_COUNT), np.float32)
    features[:, :4] = by_word.T
    features[:, 4:] = (np.add.reduceat(by_character, word_starts, axis=1) / tokens.sizes[first:]).T

    place = np.append(ranges(1, tokens.lengths[:questions]), 0)  # so that -1 gives 0
    word_of_character = np.append(row_of_each(tokens.sizes[:first]), -1)
    by_any_character = np.maximum.reduceat(character_at, word_starts)
    partly = np.where(
        is_han(tokens.characters[tokens.character_bounds[first:-1]]),
        word_of_character[by_any_character],
        -1,
    )
    return features, place[np.where(word_at >= 0, word_at, partly)].astype(np.int32)


def _compare(
    symbols: np.ndarray, bounds: np.ndarray, passage_counts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The four features `(4, passage symbols)`, and where in `symbols` each one's question
    first has it (-1: nowhere)."""
    questions = len(passage_counts)
    first, lengths = bounds[questions], np.diff(bounds)
    owner_of_text = np.concatenate([np.arange(questions), row_of_each(passage_counts)])
    text = row_of_each(lengths)
    owner = owner_of_text[text]

    # One sort brings together a symbol's occurrences under one question, in reading order.
    order, key = _stable_sort(owner * (int(symbols.max(initial=0)) + 1) + symbols)
    opens_group = np.diff(key, prepend=-1) != 0
    group = np.empty(len(order), np.int64)
    group[order] = np.cumsum(opens_group) - 1
    opens_text = opens_group | (np.diff(text[order], prepend=-1) != 0)
    since_last = np.empty(len(order), np.int64)
    since_last[order] = np.where(opens_text, len(order), np.diff(order, prepend=0))
    earliest = order[opens_group]
    holders = np.bincount(group[order[opens_text]], minlength=len(earliest)) - (earliest < first)

    found_at = np.where(earliest < first, earliest, -1)[group[first:]]
    features = np.zeros((4, len(found_at)), np.float32)
    features[0] = found_at >= 0
    features[1] = (holders[group[first:]] - 1) / passage_counts[owner[first:]]

    place = ranges(0, lengths[:questions])
    distinct = np.bincount(owner[earliest[earliest < first]], minlength=questions)
    question_length = lengths[owner_of_text[questions:]]
    for m in np.unique(question_length[question_length > 0]).tolist():
        kind = np.min_scalar_type(2 ** min(m, _WORD) - 1)
        asked = np.flatnonzero(lengths[owner[:first]] == m)
        places = np.zeros((-(-m // _WORD), first + 1), kind)  # the last entry: found_at == -1
        word, bit = np.divmod(place[asked], _WORD)
        np.bitwise_or.at(places, (word, earliest[group[asked]]), kind.type(1) << bit.astype(kind))
        texts = questions + np.flatnonzero(question_length == m)
        chosen = ranges(bounds[texts], lengths[texts])
        common, in_window, edits = _slide(
            places.take(found_at[chosen - first], axis=1), since_last[chosen], lengths[texts], m
        )
        features[2, chosen - first] = common / (distinct[owner[chosen]] + in_window - common)
        features[3, chosen - first] = edits / m
    return features, found_at


def _stable_sort(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The order and the sorted keys. Sorting keys with their index is faster than `argsort`."""
    shift = len(keys).bit_length()
    both = np.sort(keys << shift | np.arange(len(keys)))
    return both & ((1 << shift) - 1), both >> shift


def _slide(matches: np.ndarray, since_last: np.ndarray, lengths: np.ndarray, m: int) -> np.ndarray:
    """For the window of `m` around each symbol: its distinct symbols that the question has, all
    its distinct symbols, and its edit distance from the question.

    Bit j of `matches (words, symbols)` says that the symbol equals the question's j-th.
    """
    # Gaps between the passages cut the windows off at their ends.
    gap = m // 2
    spread = ranges(bounds_of(lengths + gap)[:-1] + gap, lengths)
    windows = int((lengths + gap).sum())
    laid = np.zeros((len(matches), windows + m), matches.dtype)
    laid[:, spread] = matches
    since = np.zeros(windows + m, np.int16)
    since[spread] = np.minimum(since_last, m)
    results = np.empty((3, windows), np.int16)
    for start in range(0, windows, _BLOCK):
        size = min(_BLOCK, windows - start)
        reach = slice(start, start + size + m)
        results[:, start : start + size] = _score_windows(laid[:, reach], since[reach], size, m)
    return results[:, spread - gap]


def _score_windows(
    matches: np.ndarray, since: np.ndarray, size: int, m: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Myers's bit-parallel edit distance (1999), with all `size` windows advancing in step."""
    kind = matches.dtype
    all_bits = np.array([[2 ** min(m - at, _WORD) - 1] for at in range(0, m, _WORD)], kind)
    on_symbol = np.minimum(since, 1).astype(kind) * all_bits  # 0 in a gap
    in_question = np.bitwise_or.reduce(matches) != 0
    rises, falls = np.repeat(all_bits, size, axis=1), np.zeros((len(matches), size), kind)
    common, distinct, length = np.zeros((3, size), np.int16)
    for step in range(m):
        here = slice(step, step + size)
        new = since[here] > step
        distinct += new
        common += new & in_question[here]
        length += since[here] > 0
        _advance(rises, falls, matches[:, here], on_symbol[:, here])
    balance = (np.bitwise_count(x).sum(axis=0, dtype=np.int16) for x in (rises, falls))
    return common, distinct, length + np.subtract(*balance)


def _advance(
    rises: np.ndarray, falls: np.ndarray, matches: np.ndarray, on_symbol: np.ndarray
) -> None:
    """The next column, in place. Each word hands its top bits to the next (Hyyrö 2003)."""
    carried_up, carried_down = np.array([1, 0], rises.dtype)
    for word, (rise, fall, equal) in enumerate(zip(rises, falls, matches, strict=True)):
        if word:
            equal = equal | carried_down
        diagonal = (((equal & rise) + rise) ^ rise) | equal | fall
        up, down = fall | ~(diagonal | rise), rise & diagonal
        shifted_up, shifted_down = up + up + carried_up, down + down + carried_down
        if word + 1 < len(rises):
            carried_up, carried_down = up >> _WORD - 1, down >> _WORD - 1
        # In a gap the column stays as it is.
        rise ^= (rise ^ (shifted_down | ~(diagonal | shifted_up))) & on_symbol[word]
        fall ^= (fall ^ (shifted_up & diagonal)) & on_symbol[word]
