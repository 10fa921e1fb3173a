"""Folding width and case, one character for one, so that offsets hold in the text as given."""

import unicodedata
from functools import cache

import numpy as np


def code_points(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


def text_of(points: np.ndarray) -> str:
    return points.astype(np.uint32, copy=False).tobytes().decode("utf-32-le", "surrogatepass")


def _fold_character(character: str) -> str:
    if character.isspace() or unicodedata.category(character) in ("Cc", "Cf"):
        return " "  # zero-width and control characters are no more a token than a space is
    plain = unicodedata.normalize("NFKC", character)
    return (plain if len(plain) == 1 else character).lower()[0]


@cache
def _table() -> np.ndarray:
    table = np.arange(0x110000, dtype=np.uint32)
    # The rest of the basic plane is ideographs, Hangul syllables and private use.
    for block in (range(0x3400), range(0xA640, 0xAC00), range(0xF900, 0x10000)):
        table[block] = code_points("".join(_fold_character(chr(point)) for point in block))
    return table


def fold_points(points: np.ndarray) -> np.ndarray:
    return _table()[points]


def fold(text: str) -> str:
    """Half-width lower case, with every kind of space made plain. The length stays."""
    return text_of(fold_points(code_points(text)))


def is_han(points: np.ndarray) -> np.ndarray:
    return (points >= 0x4E00) & (points <= 0x9FD5)  # the range that jieba cuts


def is_latin(points: np.ndarray) -> np.ndarray:
    """Which folded characters are digits, or letters from a to z."""
    return ((points >= ord("0")) & (points <= ord("9"))) | (
        (points >= ord("a")) & (points <= ord("z"))
    )


def splits_run(text: str, at: int) -> bool:
    """Whether offset `at` lies inside a number or a Latin word."""
    pair = text[at - 1 : at + 1]
    return len(pair) == 2 and pair.isascii() and (pair.isalpha() or pair.isdigit())
