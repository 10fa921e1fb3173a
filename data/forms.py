"""Recognising a record's form by its keys: ours, WebQA's three, Sogou's, RGB's, HIT's, SQuAD's."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from . import squad
from .columns import table_of_records
from .errors import InputError
from .files import listed
from .options import Request, Task
from .pairs import pair_examples
from .records import Example, RankingExample, ReadingExample, checked_list, is_list
from .values import as_answers, as_label, as_text

Record = Mapping[str, Any]

_QUESTION_KEYS = ("question", "query", "question_tokens")
_ID_KEYS = ("id", "qid", "question_id", "query_id", "q_key")
_PASSAGE_LIST_KEYS = ("passages", "evidences", "answer_sentence", "positive")
_PASSAGE_KEYS = ("passage", "passage_text", "evidence", "evidence_tokens", "text")


def record_examples(
    records: Iterable[tuple[str, Any]], request: Request
) -> Iterator[tuple[str, Example]]:
    """Examples with their places. Only records that are rows of a table are held in memory."""
    rows: list[tuple[str, Record]] = []
    whole = False
    for place, given in records:
        examples = _examples(given, place, request)
        if examples is None:
            rows.append((place, given))
        else:
            whole = True
        if whole and rows:
            raise request.error(
                rows[0][0],
                f"there is no list of 'passages' or 'candidates' among {listed(rows[0][1])}",
            )
        yield from examples or ()
    if rows:
        yield from pair_examples(table_of_records(rows, request), request)


def _examples(given: Any, place: str, request: Request) -> Iterable[tuple[str, Example]] | None:
    """What the record holds, or None if it is one row of a table."""
    with request.at(place):
        if isinstance(given, Example):
            task: Task = "reading" if isinstance(given, ReadingExample) else "ranking"
            request.expect(task, f"a {type(given).__name__}")
            return [(place, given)]
        if not isinstance(given, Mapping):
            raise InputError(f"a record must be an object (a dict), not {type(given).__name__}")
        record = _with_usual_keys(given, request)
        if "paragraphs" in record:
            return squad.article_examples(record, place, request)
        if "qas" in record:
            return squad.paragraph_examples(record, place, request)
        if "candidates" in record and (request.task == "ranking" or "passages" not in record):
            return [(place, _ranking(record, request))]
        for key in _PASSAGE_LIST_KEYS:
            if key in record and (key == "passages" or not isinstance(record[key], str)):
                example = _reading(record, key, place, request)
                return [(place, example)] if example else []
        answers = _first(record, ("answers", "answer"))
        if is_list(answers) or isinstance(answers, Mapping):
            context = _first(record, ("context", *_PASSAGE_KEYS))
            entry = {**record, "context": context, "answers": answers}
            if context is not None:
                return squad.question_examples(entry, place, request)
    return None


def _with_usual_keys(given: Record, request: Request) -> Record:
    record = {str(key).strip().lower(): value for key, value in given.items()}
    for role, name in request.options.columns.items():
        if (key := name.strip().lower()) in record:
            value = record.pop(key)
            texts = "candidates" if request.task == "ranking" else "passages"
            plurals = {"text": texts, "answer": "answers", "label": "labels"}
            record[plurals.get(role, role) if is_list(value) else role] = value
    return record


def _ranking(record: Record, request: Request) -> RankingExample:
    request.expect("ranking", "it has 'candidates'")
    candidates = checked_list(record["candidates"], "candidates")
    labels = _first(record, ("labels", "label"))
    if labels is not None:
        labels = tuple(map(as_label, checked_list(labels, "labels", of="numbers")))
    return RankingExample(_question(record), candidates, labels, **_names(record))


def _reading(record: Record, key: str, place: str, request: Request) -> ReadingExample | None:
    request.expect("reading", f"it has {key!r}")
    items, answers = record[key], _answers(record)
    if key == "evidences" and isinstance(items, Mapping):
        items = items.values()
    items = checked_list(items, key)
    if key == "evidences" and not items:
        request.count("questions without evidence left out", place)
        return None
    if key == "positive":
        items += checked_list(record.get("negative", ()), "negative")
        # RGB lists the parts that are all required; a list inside holds alternatives.
        if answers and len(answers) > 1:
            request.count("questions whose answer has several parts left out", place)
            return None
        if answers and is_list(answers[0]):
            answers = list(answers[0])
    marks = [mark for mark in map(_passage_answers, items) if mark is not None]
    if marks:
        answers = [*(answers or ()), *(a for mark in marks for a in mark if a != "no_answer")]
    return ReadingExample(
        _question(record),
        tuple(map(_passage, items)),
        None if answers is None else as_answers(answers),
        **_names(record),
    )


def _question(record: Record) -> str:
    if not any(key in record for key in _QUESTION_KEYS):
        raise InputError(
            f"there is no 'question' among {listed(record)}; name it with --column question=NAME"
        )
    return _text(record, _QUESTION_KEYS)


def _names(record: Record) -> dict[str, Any]:
    return {
        "id": as_text(_first(record, _ID_KEYS), "id"),
        "group": as_text(record.get("group"), "group"),
    }


def _passage(item: Any) -> str:
    if not isinstance(item, Mapping):
        return item
    if not any(key in item for key in _PASSAGE_KEYS):
        raise InputError(f"a passage has none of the keys {listed(_PASSAGE_KEYS)}")
    return _text(item, _PASSAGE_KEYS)


def _answers(record: Record) -> list[Any] | None:
    if record.get("answers") is not None:
        return list(checked_list(record["answers"], "answers"))
    if (answer := record.get("answer")) is not None:
        return list(answer) if is_list(answer) else [answer]
    return None


def _passage_answers(item: Any) -> list[Any] | None:
    if not isinstance(item, Mapping):
        return None
    if (golden := item.get("golden_answers")) is not None:
        answers = checked_list(golden, "golden_answers")
        return [_joined(answer) if is_list(answer) else answer for answer in answers]
    return _answers(item)


def _text(record: Record, keys: tuple[str, ...]) -> Any:
    key = next(key for key in keys if key in record)
    return _joined(record[key]) if key.endswith("_tokens") else record[key]


def _joined(tokens: object) -> str:
    checked = checked_list(tokens, "tokens")
    if not all(isinstance(token, str) for token in checked):
        raise InputError("tokens must be a list of strings")
    return "".join(checked)


def _first(record: Record, keys: tuple[str, ...]) -> Any:
    return next((record[key] for key in keys if record.get(key) is not None), None)
