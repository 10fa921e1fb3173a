"""One question with its texts and labels, as every file reader returns it."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from .errors import InputError

MAX_QUESTION_CHARACTERS = 2_000
MAX_TEXT_CHARACTERS = 2_000_000
MAX_TEXTS = 100_000


class Span(NamedTuple):
    """`passages[passage][start:end]`, in characters of the text as given."""

    passage: int
    start: int
    end: int


@dataclass(frozen=True)
class ReadingExample:
    """A question for the reader.

    `answers` starts with the main answer; it is empty when the question has no answer and None
    when it is unlabelled. `located` holds the answer's places where the source gives them.
    Questions of one `group`, such as an article, stay on one side of a split.
    """

    question: str
    passages: tuple[str, ...]
    answers: tuple[str, ...] | None = None
    id: str = ""
    located: tuple[Span, ...] = ()
    group: str = ""

    def __post_init__(self) -> None:
        check_question(self.question)
        object.__setattr__(self, "passages", checked_texts(self.passages, "passages"))
        if self.answers is not None:
            object.__setattr__(self, "answers", _checked_answers(self.answers))

    @property
    def texts(self) -> tuple[str, ...]:
        return self.passages

    @property
    def labelled(self) -> bool:
        return self.answers is not None


@dataclass(frozen=True)
class RankingExample:
    """A question for the ranker. A label is 0 for a wrong candidate and larger for a better one."""

    question: str
    candidates: tuple[str, ...]
    labels: tuple[float, ...] | None = None
    id: str = ""
    group: str = ""

    def __post_init__(self) -> None:
        check_question(self.question)
        object.__setattr__(self, "candidates", checked_texts(self.candidates, "candidates"))
        if self.labels is not None:
            object.__setattr__(self, "labels", _checked_labels(self.labels, len(self.candidates)))

    @property
    def texts(self) -> tuple[str, ...]:
        return self.candidates

    @property
    def labelled(self) -> bool:
        return self.labels is not None


Example = ReadingExample | RankingExample


def check_question(question: object) -> None:
    if not isinstance(question, str):
        raise InputError(f"the question must be a string, not {type(question).__name__}")
    if not question.strip():
        raise InputError("the question is empty")
    if len(question) > MAX_QUESTION_CHARACTERS:
        raise InputError(
            f"the question has {len(question):,} characters; "
            f"the limit is {MAX_QUESTION_CHARACTERS:,}"
        )


def is_list(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)


def checked_list(items: Any, name: str, of: str = "strings") -> tuple[Any, ...]:
    if not is_list(items):
        raise InputError(f"{name} must be a list of {of}, not {type(items).__name__}")
    return tuple(items)


def checked_texts(texts: object, name: str) -> tuple[str, ...]:
    checked = checked_list(texts, name)
    if not checked:
        raise InputError(f"the list of {name} is empty")
    if len(checked) > MAX_TEXTS:
        raise InputError(f"a question has {len(checked):,} {name}; the limit is {MAX_TEXTS:,}")
    for index, text in enumerate(checked):
        if not isinstance(text, str):
            raise InputError(f"{name}[{index}] must be a string, not {type(text).__name__}")
        if len(text) > MAX_TEXT_CHARACTERS:
            raise InputError(
                f"{name}[{index}] has {len(text):,} characters; "
                f"the limit is {MAX_TEXT_CHARACTERS:,}"
            )
    return checked


def checked_label(label: Any) -> float:
    try:
        number = float(label)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if not 0 <= number < math.inf:
        raise InputError(f"a label must be true, false or a number from 0 up, not {label!r:.40}")
    return number


def _checked_labels(labels: object, candidates: int) -> tuple[float, ...]:
    checked = tuple(map(checked_label, checked_list(labels, "labels", of="numbers")))
    if len(checked) != candidates:
        raise InputError(f"there are {len(checked)} labels for {candidates} candidates")
    return checked


def _checked_answers(answers: object) -> tuple[str, ...]:
    checked = checked_list(answers, "answers")
    if checked and not all(answer.strip() for answer in checked_texts(checked, "answers")):
        raise InputError("an answer is blank; an empty list means that there is no answer")
    return checked
