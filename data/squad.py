"""SQuAD 1.1 and 2.0, nested as published or flat as Hugging Face exports it."""

from collections.abc import Iterator, Mapping
from itertools import zip_longest
from typing import Any

from .errors import InputError
from .options import Request
from .records import ReadingExample, Span, checked_list
from .values import as_answers, as_label, as_text


def objects(record: Mapping[str, Any], key: str) -> tuple[Mapping[str, Any], ...]:
    """`record[key]`, checked to be a list of objects."""
    if key not in record:
        raise InputError(f"the key {key!r} is missing")
    items = checked_list(record[key], key, of="objects")
    if not all(isinstance(item, Mapping) for item in items):
        raise InputError(f"{key} must be a list of objects")
    return items


def article_examples(
    article: Mapping[str, Any], place: str, request: Request
) -> Iterator[tuple[str, ReadingExample]]:
    with request.at(place):
        request.expect("reading", "it has SQuAD's form")
        paragraphs = objects(article, "paragraphs")
    for number, paragraph in enumerate(paragraphs, 1):
        titled = {"title": article.get("title"), **paragraph}
        yield from paragraph_examples(titled, f"{place}, paragraph {number}", request)


def paragraph_examples(
    paragraph: Mapping[str, Any], place: str, request: Request
) -> Iterator[tuple[str, ReadingExample]]:
    with request.at(place):
        entries = objects(paragraph, "qas")
    shared = {"title": paragraph.get("title"), "context": paragraph.get("context")}
    for number, entry in enumerate(entries, 1):
        yield from question_examples({**entry, **shared}, f"{place}, question {number}", request)


def question_examples(
    entry: Mapping[str, Any], place: str, request: Request
) -> Iterator[tuple[str, ReadingExample]]:
    with request.at(place):
        request.expect("reading", "it has SQuAD's form")
        question, context = entry.get("question"), entry.get("context")
        if not isinstance(question, str) or not isinstance(context, str):
            raise InputError("'question' and 'context' must both be there, as strings")
        if not (question.strip() and context.strip()):  # CMRC 2018 has empty questions
            request.count("entries with an empty question or context left out", place)
            return
        marks = _marks(entry)
        spans = [_span(context, text, start) for text, start in marks or ()]
        for _ in range(spans.count(None)):
            request.count("answers with a wrong or missing offset, kept as text alone", place)
        example = ReadingExample(
            question,
            (context,),
            None if marks is None else as_answers(text for text, _ in marks),
            id=as_text(entry.get("id"), "id"),
            located=tuple(dict.fromkeys(filter(None, spans))),
            group=as_text(entry.get("title"), "title"),
        )
    yield place, example


def _marks(entry: Mapping[str, Any]) -> list[tuple[Any, Any]] | None:
    """Each answer's text and offset, or None if the question is unlabelled."""
    if as_label(entry.get("is_impossible") or False):
        return []
    answers = entry.get("answers")
    if answers is None:
        return None
    if isinstance(answers, Mapping):
        texts = checked_list(answers.get("text"), "answers.text")
        starts = checked_list(answers.get("answer_start", ()), "answer_start", of="numbers")
        marks = list(zip_longest(texts, starts))
    else:
        marks = [
            (answer.get("text"), answer.get("answer_start"))
            if isinstance(answer, Mapping)
            else (answer, None)
            for answer in checked_list(answers, "answers", of="objects")
        ]
    if any(text is None for text, _ in marks):
        raise InputError("an answer has no 'text'")
    return [(text, start) for text, start in marks if as_text(text, "answer")]


def _span(context: str, text: object, offset: object) -> Span | None:
    answer, digits = as_text(text, "answer"), as_text(offset, "answer_start").removesuffix(".0")
    if not digits.isdecimal() or len(digits) > 9:
        return None
    start = int(digits) + len(str(text)) - len(str(text).lstrip())
    return Span(0, start, start + len(answer)) if context.startswith(answer, start) else None
