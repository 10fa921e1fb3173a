"""Scoring an answer: CIPS-SOGOU's rules for Chinese and SQuAD's for English."""

import re
import string
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import cache

from ..features.tokens import Language

_ARTICLES = re.compile(r"\b(?:a|an|the)\b")
_ASCII_PUNCTUATION = str.maketrans("", "", string.punctuation)


@cache
def _separates(character: str) -> bool:
    return (
        character.isspace()
        or unicodedata.category(character) in ("Cc", "Cf")
        or (unicodedata.category(character).startswith("P"))
    )


def _parts(text: str) -> list[str]:
    folded = unicodedata.normalize("NFKC", text).casefold()
    return "".join(" " if _separates(character) else character for character in folded).split()


def answer_key(text: str) -> str:
    """What is left of a text without width, case, punctuation and spaces."""
    return "".join(_parts(text))


def _squad_words(text: str) -> list[str]:
    return _ARTICLES.sub(" ", text.lower().translate(_ASCII_PUNCTUATION)).split()


def _f1(found: Sequence[str], wanted: Sequence[str]) -> float:
    if not (found and wanted):
        return float(found == wanted)
    return 2 * (Counter(found) & Counter(wanted)).total() / (len(found) + len(wanted))


def score_answer(
    prediction: str | None, answers: Sequence[str], language: Language
) -> dict[str, float]:
    """Accuracy, F1 and their mean. None declines, which is right when `answers` is empty."""
    if prediction is None or not answers:
        accuracy = f1 = float(prediction is None and not answers)
    else:
        units = answer_key if language == "zh" else _squad_words
        found, accepted = units(prediction), [units(answer) for answer in answers]
        same_parts = language == "zh" and set(_parts(prediction)) == set(_parts(answers[0]))
        accuracy = float(found in accepted or same_parts)
        f1 = max(_f1(found, wanted) for wanted in accepted)
    return {"accuracy": accuracy, "f1": f1, "score": (accuracy + f1) / 2}
