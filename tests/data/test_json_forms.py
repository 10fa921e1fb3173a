import json
import subprocess
import sys

import numpy as np
import pytest

from wenda.data.errors import InputError
from wenda.data.reading import ReadOptions, iter_examples, iter_texts, read_examples
from wenda.data.records import RankingExample, ReadingExample, Span

QUESTION, PASSAGES = "山多高？", ("山高382米", "山很美")
EXPECTED = ReadingExample(QUESTION, PASSAGES, ("382米",), id="7")
NATIVE = {"id": "7", "question": QUESTION, "passages": PASSAGES, "answers": ["382米"]}
FORMS = {
    "native": NATIVE,
    "list": [NATIVE],
    "wrapped": {"data": [NATIVE]},
    "su 2019": [
        {
            "id": 7,
            "question": QUESTION,
            "passages": [
                {"passage": PASSAGES[0], "answer": "382米"},
                {"passage": PASSAGES[1], "answer": ""},
            ],
        }
    ],
    "su 2017": {
        "7": {
            "question": QUESTION,
            "evidences": {
                "7#0": {"evidence": PASSAGES[0], "answer": ["382米"]},
                "7#1": {"evidence": PASSAGES[1], "answer": ["no_answer"]},
            },
        }
    },
    "baidu": {
        "q_key": "7",
        "question_tokens": ["山", "多高", "？"],
        "evidences": [
            {"evidence_tokens": ["山高", "382", "米"], "golden_answers": [["382", "米"]]},
            {"evidence_tokens": ["山", "很美"], "golden_answers": [["no_answer"]]},
        ],
    },
    "sogou": {
        "query_id": 7,
        "query": QUESTION,
        "type": "factoid",
        "answer": "382米",
        "passages": [{"passage_id": 1, "url": "", "passage_text": text} for text in PASSAGES],
    },
    "rgb": {
        "id": 7,
        "query": QUESTION,
        "answer": ["382米"],
        "negative": PASSAGES[1:],
        "positive": PASSAGES[:1],
    },
    "hit": {"qid": 7, "question": QUESTION, "answer_sentence": PASSAGES, "answer": "382米"},
    "rows": [
        {"id": 7, "Question": QUESTION, "context": PASSAGES[0], "answer": "382米"},
        {"id": 7, "Question": QUESTION, "context": PASSAGES[1]},
    ],
}

# Python 3.13 points at the comma, and earlier versions at the bracket after it.
TRAILING_COMMA = (
    "line 2, column 3: invalid JSON: Illegal trailing comma"
    if sys.version_info >= (3, 13)
    else "line 3, column 1: invalid JSON: .* at ']'"
)


@pytest.fixture
def saved(tmp_path):
    def save(content, name="data.json"):
        path = tmp_path / name
        path.write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")
        return path

    return save


def squad(*questions, context="Bram Stoker wrote it in 1897."):
    return {"data": [{"title": "Dracula", "paragraphs": [{"context": context, "qas": questions}]}]}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("name", ["data.json", "data.jsonl", "data.txt"])
def test_every_form_gives_the_same_example(saved, form, indent, name):
    path = saved(json.dumps(FORMS[form], indent=indent), name)
    assert read_examples(path, "reading", labelled=True) == [EXPECTED]


@pytest.mark.parametrize("form", FORMS)
def test_python_objects_read_like_files(form):
    assert read_examples(FORMS[form], "reading") == [EXPECTED]


@pytest.mark.parametrize("form", FORMS)
def test_the_ranker_refuses_reading_data(form):
    with pytest.raises(InputError, match=r"this is reading data .* the ranker"):
        read_examples(FORMS[form], "ranking")


def test_unanswerable_differs_from_unlabelled_and_ids_default_to_ordinals():
    bare = {"question": "q", "passages": ["p"]}
    unanswered = {"question": "q", "passages": [{"passage": "p", "answer": ""}]}
    examples = read_examples([bare, {**bare, "answers": []}, unanswered, EXPECTED], "reading")
    assert [(e.id, e.answers) for e in examples[:3]] == [("1", None), ("2", ()), ("3", ())]
    assert examples[3] is EXPECTED


def test_numbers_keep_their_spelling(saved):
    path = saved('{"id": 32.10, "question": "q", "passages": ["p"], "answers": [1990, 1.50, "NA"]}')
    [example] = read_examples(path, "reading")
    assert (example.id, example.answers) == ("32.10", ("1990", "1.50", "NA"))


def test_labels_may_be_graded_and_keys_renamed(saved):
    path = saved({"Ask": "q", "options": ["a", "b", "c"], "gold": [0, 2.5, True]})
    options = ReadOptions(columns={"question": "Ask", "text": "options", "label": "gold"})
    expected = RankingExample("q", ("a", "b", "c"), (0, 2.5, 1), id="1")
    assert read_examples(path, "ranking", options) == [expected]


def test_squad_offsets_are_checked(saved, caplog):
    answers = [
        {"text": " Stoker", "answer_start": 4},
        {"text": "Stoker", "answer_start": 5},
        {"text": "Bram Stoker", "answer_start": 3},
        {"text": ".", "answer_start": -1},
    ]
    impossible = {"question": "Why?", "is_impossible": True, "plausible_answers": answers}
    path = saved(squad({"id": "a", "question": "Who?", "answers": answers}, impossible))
    who, why = read_examples(path, "reading", labelled=True)
    assert (who.answers, who.located) == (("Stoker", "Bram Stoker", "."), (Span(0, 5, 11),))
    assert (who.group, why.answers, why.id) == ("Dracula", (), "2")
    [message] = caplog.messages
    assert "offset, kept as text alone: 2 (first at record 1, paragraph 1, question 1)" in message


def test_flat_squad():
    flat = {
        "question": "q",
        "context": "in 1897",
        "answers": {"text": ["1897"], "answer_start": [3]},
    }
    plain = {"question": "q", "passage": "in 1897", "answers": ["1897"]}
    examples = read_examples([flat, plain], "reading")
    assert [(e.answers, e.located) for e in examples] == [
        (("1897",), ((0, 3, 7),)),
        (("1897",), ()),
    ]


def test_what_is_left_out_is_counted(caplog):
    rgb = FORMS["rgb"]
    records = [
        {**rgb, "answer": ["one part", "another"]},
        {**rgb, "answer": [["382米", "三八二米"]]},
        {"question": "q", "evidences": {}},
        *squad({"question": " ", "answers": []})["data"],
    ]
    assert [e.answers for e in read_examples(records, "reading")] == [("382米", "三八二米")]
    assert [message.split(": ", 1)[1] for message in caplog.messages] == [
        "questions whose answer has several parts left out: 1 (first at record 1)",
        "questions without evidence left out: 1 (first at record 3)",
        "entries with an empty question or context left out: 1 "
        "(first at record 4, paragraph 1, question 1)",
    ]


def test_lone_surrogates_are_replaced_in_place(saved, caplog):
    entry = {"question": "\ud83d?", "answers": [{"text": "😀", "answer_start": 1}]}
    [example] = read_examples(saved(squad(entry, context="\udc00😀")), "reading")
    assert (example.question, example.passages) == ("\ufffd?", ("\ufffd😀",))
    assert example.located == (Span(0, 1, 2),)
    assert "U+FFFD: 1" in caplog.text


def test_json_lines_are_streamed(saved):
    examples = iter_examples(saved(json.dumps(NATIVE) + "\n\n{broken\n"), "reading")
    assert next(examples) == EXPECTED
    with pytest.raises(InputError, match="line 3, column 2: invalid JSON"):
        next(examples)


def test_json_needs_no_pandas(saved):
    code = (
        "import sys; from wenda.data.reading import read_examples;"
        "read_examples(sys.argv[1], 'reading'); sys.exit('pandas' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, saved(NATIVE)], check=True)


def test_texts_for_word_vectors(saved):
    assert list(iter_texts(saved("[1] one\n\n two \n", "corpus.txt"))) == ["[1] one", "two"]
    path = saved(squad({"question": "Who?"}, {"question": "When?"}, context="text"))
    assert list(iter_texts(path)) == ["Who?", "text", "When?"]
    assert list(iter_texts(saved({"question": "q", "candidates": ["a"]}))) == ["q", "a"]
    assert list(iter_texts(saved("question,answer\nq,a\n", "faq.csv"))) == ["q", "a"]


@pytest.mark.parametrize(
    ("task", "content", "message"),
    [
        ("reading", " \n", "the file is empty"),
        ("reading", [], "there are no questions"),
        ("reading", '[\n{"question":\n', "line 2, .* it ends too soon"),
        ("reading", "[\n{},\n]", TRAILING_COMMA),
        ("reading", '{"id": 1, "id": 2}', "the key 'id' occurs twice"),
        pytest.param("reading", "[" * 100_000, "nested too deeply", id="deep"),
        ("reading", ["text"], "record 1: a record must be an object"),
        ("reading", {**NATIVE, "question": " "}, "line 1: the question is empty"),
        ("reading", {**NATIVE, "question": "?" * 2001}, "the limit is 2,000"),
        ("reading", {**NATIVE, "passages": []}, "the list of passages is empty"),
        ("reading", {**NATIVE, "passages": "p"}, "passages must be a list of strings, not str"),
        ("reading", {**NATIVE, "passages": [None]}, r"passages\[0\] must be a string"),
        ("reading", {**NATIVE, "answers": "a"}, "answers must be a list of strings, not str"),
        ("reading", {**NATIVE, "answers": None}, "no answers, .* --column answer=NAME"),
        ("reading", {"ask": "q", "passages": ["p"]}, "--column question=NAME"),
        ("reading", [NATIVE, {"question": "q"}], "record 2: there is no list of 'passages'"),
        ("reading", {"question": "q", "candidates": ["a"]}, "this is ranking data .* the reader"),
        ("ranking", {"question": "q", "candidates": ["a"]}, "no labels"),
        ("ranking", {"question": "q", "candidates": ["a"], "labels": [0, 1]}, "2 labels for 1"),
        ("ranking", {"question": "q", "candidates": ["a"], "labels": [-1]}, "from 0 up, not -1"),
        ("ranking", {"question": "q", "candidates": ["a"], "labels": "1"}, "list of numbers"),
    ],
)
def test_a_mistake_names_the_file_and_the_cause(saved, task, content, message):
    with pytest.raises(InputError, match=rf"data\.json\b.*{message}") as caught:
        read_examples(saved(content), task, labelled=True)
    assert "\n" not in str(caught.value)


def test_examples_check_their_own_labels():
    assert RankingExample("q", ["a", "b"], np.array([True, False])).labels == (1.0, 0.0)
    assert ReadingExample("q", ["p"], ["p"]).answers == ("p",)
    with pytest.raises(InputError, match="not nan"):
        RankingExample("q", ["a"], [float("nan")])
    with pytest.raises(InputError, match="answers must be a list"):
        ReadingExample("q", ["p"], "p")
    with pytest.raises(InputError, match="an answer is blank"):
        ReadingExample("q", ["p"], [""])
