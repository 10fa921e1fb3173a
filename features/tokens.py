"""Cutting many texts at once into tokens that keep their offsets."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from .folding import code_points, fold_points, is_han, text_of
from .ragged import bounds_of, lengths_of
from .user_dictionary import UserDictionary, private_jieba

Language = Literal["zh", "en"]
SPACE = ord(" ")

_LETTER = r"[^\W_\u3400-\u9fff]"
# Treebank brackets, numbers, words (with combining accents), clitics, or any one character.
_ENGLISH = re.compile(
    rf"-[lr][rsc]b-|\d+(?:[.,]\d+)+|{_LETTER}+(?:[\u0300-\u036f]+{_LETTER}*)*"
    r"|(?<=\w)'(?:s|t|d|m|re|ve|ll)\b|'s\b|."
)


@dataclass(frozen=True)
class Tokens:
    """The tokens of several texts, end to end. Spaces are no tokens."""

    words: list[str]  # folded
    starts: np.ndarray  # each token's offset in its own text
    sizes: np.ndarray  # each token's number of characters
    bounds: np.ndarray  # text i has tokens bounds[i] to bounds[i + 1]
    characters: np.ndarray  # the words' code points, end to end
    capitals: np.ndarray  # whether the token began with a capital from A to Z

    @cached_property
    def lengths(self) -> np.ndarray:
        return np.diff(self.bounds)

    @cached_property
    def character_bounds(self) -> np.ndarray:
        return bounds_of(self.sizes)

    @cached_property
    def distinct(self) -> tuple[list[str], np.ndarray]:
        """The distinct words, and each token's index among them."""
        words = list(dict.fromkeys(self.words))
        index = dict(zip(words, range(len(words)), strict=True))
        return words, np.fromiter(map(index.__getitem__, self.words), np.int64, len(self.words))

    def row(self, text: int) -> slice:
        return slice(self.bounds[text], self.bounds[text + 1])

    def lists(self) -> list[list[str]]:
        return [self.words[self.row(text)] for text in range(len(self.lengths))]


class Tokenizer:
    """Chinese: jieba without new-word discovery, and every other character on its own.
    English: words, numbers and punctuation marks.

    `dictionary` is the text of a jieba user dictionary, whose words override these rules.
    """

    def __init__(self, language: Language, dictionary: str = "") -> None:
        self.language = language
        self.dictionary = dictionary

    def __reduce__(self) -> tuple[type, tuple[str, str]]:
        return Tokenizer, (self.language, self.dictionary)  # jieba's own state holds a lock

    def __call__(self, texts: Sequence[str]) -> Tokens:
        given = code_points(" ".join(texts) + " ")
        points = fold_points(given)
        whole = list(self._user_words.whole_words(text_of(points))) if self.dictionary else []
        if self.language == "zh":
            begins = ~is_han(points)
            for start, end in whole:
                begins[start:end] = True  # hides it from jieba
            pieces = self._cut_chinese(text_of(np.where(begins, SPACE, points)))
        else:
            begins = np.zeros(len(points), bool)
            pieces = _ENGLISH.findall(text_of(points))
        begins[bounds_of(lengths_of(pieces))[:-1]] = True
        for start, end in whole:
            begins[start:end] = False
            begins[start] = begins[end] = True
        visible = points != SPACE
        starts = np.flatnonzero(begins & visible)
        characters = points[visible]
        breaks = np.flatnonzero(begins[visible])
        text_starts = bounds_of(lengths_of(texts) + 1)
        bounds = np.searchsorted(starts, text_starts)
        return Tokens(
            words=text_of(np.insert(characters, breaks, SPACE)).split(" ")[1:],
            starts=starts - np.repeat(text_starts[:-1], np.diff(bounds)),
            sizes=np.diff(breaks, append=len(characters)),
            bounds=bounds,
            characters=characters,
            capitals=(given[starts] >= ord("A")) & (given[starts] <= ord("Z")),
        )

    @cached_property
    def _user_words(self) -> UserDictionary:
        return UserDictionary(self.dictionary)

    @cached_property
    def _cut_chinese(self) -> Callable[[str], list[str]]:
        if self._user_words.chinese:
            return private_jieba(self._user_words.chinese)
        import rjieba  # jieba's algorithm and dictionary, ten times as fast

        return lambda text: rjieba.cut(text, False)


def detect_language(texts: Iterable[str]) -> Language:
    """Chinese when its characters outnumber English words of about five letters."""
    points = fold_points(code_points("".join(texts)))
    letters = np.count_nonzero((points >= ord("a")) & (points <= ord("z")))
    return "zh" if 5 * np.count_nonzero(is_han(points)) > letters else "en"
