import csv
import json
from contextlib import suppress

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from wenda.data.errors import InputError
from wenda.data.reading import read_examples
from wenda.data.records import RankingExample, ReadingExample

quick = settings(derandomize=True, max_examples=100, deadline=None, database=None)
texts = st.text("ab1 问，,;|\t\n\"'\\\u2028😀", min_size=1, max_size=8).map(str.strip).filter(bool)
KEYS = (
    "question question_tokens passages candidates labels answers answer evidences evidence "
    "golden_answers positive negative data paragraphs qas context text answer_start id"
)
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | texts,
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=4)
    ),
    max_leaves=8,
)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("properties") / "data"


@quick
@given(
    st.lists(st.tuples(texts, st.lists(texts, min_size=1), st.sets(texts)), min_size=1, max_size=3)
)
def test_json_lines_round_trip(path, items):
    records = [{"question": q, "passages": p, "answers": sorted(a)} for q, p, a in items]
    path.write_text("\n".join(json.dumps(r, ensure_ascii=False) for r in records), "utf-8")
    expected = [ReadingExample(**record, id=str(n)) for n, record in enumerate(records, 1)]
    assert read_examples(path, "reading") == expected


@quick
@given(
    st.lists(st.tuples(texts, texts, st.integers(0, 3)), min_size=1, max_size=5),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_table_round_trip(path, rows, separator, quoting):
    # Such a cell cannot be told from rows between two stray quotes.
    cells = [cell for row in rows for cell in row[:2]]
    assume(separator != "\t" or not any("\n" in c and c.count("\t") > 1 for c in cells))
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter=separator, quoting=quoting)
        writer.writerows([("question", "text", "label"), *rows])
    expected = [
        RankingExample(
            question, *zip(*(r[1:] for r in rows if r[0] == question), strict=True), str(n)
        )
        for n, question in enumerate(dict.fromkeys(row[0] for row in rows), 1)
    ]
    assert read_examples(path, "ranking") == expected


@quick
@given(st.dictionaries(st.sampled_from(KEYS.split()), json_values, max_size=4))
def test_any_json_is_read_or_refused_cleanly(path, record):
    path.write_text(json.dumps({"question": "q", **record}))
    for task in ("reading", "ranking"):
        with suppress(InputError):
            read_examples(path, task)


@quick
@given(
    st.sampled_from(["", "question,text,label\n", "q\ta\n"]), st.text('a1,\t\n\r" ', max_size=25)
)
def test_any_table_is_read_or_refused_cleanly(path, header, body):
    path.write_text(header + body)
    with suppress(InputError):
        read_examples(path, "ranking")
