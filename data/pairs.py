"""Gathering a table's rows, one for each question and text, into examples."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from .columns import HEADERLESS, Table, find_roles, missing_column
from .errors import InputError, log
from .files import listed
from .options import Request
from .records import Example, RankingExample, ReadingExample
from .values import as_answers, as_label, as_text

# What pandas writes into a cell for a list of answers.
_PRINTED_LIST = re.compile(r"""\[\]|\[['"].*['"]\]|\[?\{['"](text|answer_start)['"]:.*""", re.S)


class Row(NamedTuple):
    place: str
    question: str
    text: str = ""
    answer: str = ""
    label: str = ""
    id: str = ""


def pair_examples(table: Table, request: Request) -> Iterator[tuple[str, Example]]:
    header = HEADERLESS if table.header is None else table.header
    with request.at("header" if table.header else "no header"):
        roles = find_roles(header, request.options.columns if table.header else {})
        ranking = _is_ranking(roles, table, request)
        faq = ranking and request.labelled and not {"text", "label"} & roles.keys()
        if faq:
            _announce_faq(roles, table, request)
    if ranking:
        answer = roles.pop("answer", None)
        roles.setdefault("text", answer or 0)
    else:
        roles.pop("label", None)
    rows = list(_rows(table, roles, request))
    answered = any(row.answer for row in rows)
    for group in _groups(rows, ranking, request):
        example = _ranking(group, faq, request) if ranking else _reading(group, answered, request)
        yield group[0].place, example


def _is_ranking(roles: dict[str, int], table: Table, request: Request) -> bool:
    named = request.options.columns
    if "text" in roles and "answer" in roles:
        if request.task == "ranking" and "text" not in named:
            if "label" in roles:
                raise InputError(
                    "both a text and an answer column could hold the candidates; "
                    "choose with --column text=NAME"
                )
            request.expect("reading", "it has passages and answers, and no label column")
    elif "label" in roles and roles.keys() & {"text", "answer"}:
        request.expect("ranking", "it has labels, and no passages with answers")
    elif "text" not in roles and (request.task == "reading" or "answer" not in roles):
        faq = "; questions and answers alone are ranking data" if "answer" in roles else ""
        raise InputError(missing_column("text", table.header or (), named) + faq)
    return request.task == "ranking" or (request.task is None and "text" not in roles)


def _announce_faq(roles: dict[str, int], table: Table, request: Request) -> None:
    """Say that every answer is taken as correct, unless a column may be saying otherwise."""
    header = table.header or ()
    unused = [index for index in range(len(header)) if index not in roles.values()]
    for index in unused:
        values = {str(cells[index]).strip().lower() for _, cells in table.rows} - {"", "none"}
        flags = values in ({"0", "1"}, {"0.0", "1.0"}, {"true", "false"}, {"yes", "no"})
        if flags and "answer" not in request.options.columns:
            raise InputError(
                f"the column {listed([header[index]])} may hold labels; if so, give "
                "--column label=NAME, and if every answer is correct, --column answer=NAME"
            )
    message = f"{request.name}: no label column, so each answer is taken as correct (an FAQ)"
    if names := [header[index] for index in unused if header[index]]:
        log.warning(f"{message}; columns not used: {listed(names)}")
    else:
        log.info(message)


def _rows(table: Table, roles: dict[str, int], request: Request) -> Iterator[Row]:
    header = {role: str((table.header or HEADERLESS)[i]).strip() for role, i in roles.items()}
    for place, cells in table.rows:
        with request.at(place):
            values = {role: as_text(cells[index], role) for role, index in roles.items()}
            if _PRINTED_LIST.fullmatch(values.get("answer", "")):
                raise InputError("the answer is a printed list; give each answer a row of its own")
        if values == header:
            request.count("repeated header rows left out", place)
        elif values["text"]:
            yield Row(place, **values)
        elif any(cell is not None and str(cell).strip() for cell in cells):
            request.count("rows without a passage or candidate left out", place)


def _groups(rows: list[Row], ranking: bool, request: Request) -> list[list[Row]]:
    """Each question's rows, wherever they lie, in order of first appearance."""
    ids = {row.id for row in rows}
    if len({row.question for row in rows}) < len(ids) == len(rows):
        if ranking and "id" not in request.options.columns:
            log.warning(f"{request.name}: each row has its own id, so rows are grouped by question")
            rows = [row._replace(id="") for row in rows]
        else:
            log.warning(
                f"{request.name}: each row has its own id, so rows with the same question stay "
                "apart; remove the id column to join them"
            )
    groups: dict[tuple[str, str], list[Row]] = {}
    for row in rows:
        if not row.id and len(ids) > 1 and "" in ids:
            raise request.error(row.place, "the id is empty; give every row one, or none")
        group = groups.setdefault((row.id, "" if row.id else row.question), [])
        group.append(row)
        if not group[0].question:
            raise request.error(
                row.place, "the question is empty; repeat it on each row, without merging cells"
            )
        if row.question not in ("", group[0].question):
            raise request.error(
                row.place, f"the id {row.id!r:.60} has another question at {group[0].place}"
            )
    return list(groups.values())


def _ranking(rows: list[Row], faq: bool, request: Request) -> RankingExample:
    labels = [1.0] * len(rows) if faq else []
    for row in rows if any(row.label for row in rows) else ():
        with request.at(row.place):
            if not row.label:
                raise InputError("the label is empty, while the question's other rows have one")
            labels.append(as_label(row.label))
    first = rows[0]
    with request.at(first.place):
        candidates = tuple(row.text for row in rows)
        return RankingExample(first.question, candidates, tuple(labels) or None, first.id)


def _reading(rows: list[Row], answered: bool, request: Request) -> ReadingExample:
    first = rows[0]
    answers = as_answers(row.answer for row in rows) if answered else None
    if answers == ():
        request.count("questions with only blank answers, taken as unanswerable", first.place)
    with request.at(first.place):
        # A passage is repeated to give it a second answer.
        passages = tuple(dict.fromkeys(row.text for row in rows))
        return ReadingExample(first.question, passages, answers, first.id)
