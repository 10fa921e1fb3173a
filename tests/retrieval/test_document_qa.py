import json
from pathlib import Path

import pandas as pd
import pytest

import wenda
from wenda import DocumentQA, Index, InputError, ReadOptions
from wenda.cli import main
from wenda.retrieval.questions import read_questions

READING, RANKING = wenda.sample_path("reading"), wenda.sample_path("ranking")
QUESTION = "泰山的海拔是多少？"


@pytest.fixture(scope="module")
def chinese(tmp_path_factory):
    docs = tmp_path_factory.mktemp("docs")
    for example in wenda.read_examples(READING, "reading"):
        (docs / f"{example.id}.txt").write_text("\n\n".join(example.passages), "utf-8")
    return Index.build(docs, docs / "index", passage_size=30)


@pytest.fixture(scope="module")
def english(tmp_path_factory):
    return Index.build(RANKING, tmp_path_factory.mktemp("english"))


@pytest.fixture(scope="module")
def chinese_ranker_run(train_small):
    data = [
        {
            "question": e.question,
            "candidates": e.passages,
            "labels": [e.answers[0] in text for text in e.passages],
        }
        for e in wenda.read_examples(READING, "reading")[:30]
        if e.answers
    ]
    return train_small("dampm", data, epochs=1)[1]


def run(capsys, *words):
    status = main([str(word) for word in words])
    return status, *capsys.readouterr()


def test_every_citation_points_into_its_file(chinese, reader):
    answers = DocumentQA(chinese.folder, reader).ask(QUESTION, top_k=4)
    assert len(answers) == 4
    assert answers == sorted(answers, key=lambda answer: -answer.score)
    for answer in answers:
        cited = answer.evidence[0]
        assert Path(cited.source).read_text("utf-8")[cited.start : cited.end] == answer.text
        assert answer.text in cited.passage


def test_without_focus_the_answer_is_the_readers_own(chinese, reader):
    texts = [match.passage.text for match in chinese.search(QUESTION)]
    plain = [(a.text, a.score) for a in reader.answer(QUESTION, texts, top_k=9)]
    level, focused = (DocumentQA(chinese, reader, focus=f).ask(QUESTION, 9) for f in (0, 50))
    assert [(a.text, a.score) for a in level] == plain
    assert focused[0].evidence[0].passage == texts[0]


def test_no_answer_comes_from_the_match_or_the_threshold(chinese, reader):
    system = DocumentQA(chinese, reader)
    barely = "魑魅魍魉饕餮貔貅麒麟的海拔"
    assert system.ask("zorblax?") == system.ask(barely) == system.ask(QUESTION, threshold=9) == []
    assert DocumentQA(chinese, reader, min_match=0).ask(barely, threshold=0)
    mixed = [found for _, found in system.predict(["zorblax?", QUESTION, barely])]
    assert mixed == [[], system.ask(QUESTION), []]


def test_a_weak_match_needs_a_surer_answer(chinese, reader):
    weak = f"魑魅魍魉{QUESTION}"
    match = chinese.search(weak)[0].score
    [answer] = DocumentQA(chinese, reader, min_support=0).ask(weak)
    assert 0.3 < match < 0.9
    for factor, answered in ((0.9, True), (1.1, False)):
        system = DocumentQA(chinese, reader, min_support=factor * answer.score * match**8)
        assert bool(system.ask(weak)) == answered
        assert system.ask(weak, threshold=0) == [answer]


def test_the_ranker_chooses_what_the_reader_sees(chinese, reader, chinese_ranker_run):
    ranker = wenda.load(chinese_ranker_run)
    system = DocumentQA(chinese, reader, ranker, focus=0, ranked_passages=1)
    texts = [match.passage.text for match in chinese.search(QUESTION)]
    [answer] = system.ask(QUESTION, top_k=5)
    assert ranker.rank(QUESTION, texts)[0].text == answer.evidence[0].passage
    metrics = system.evaluate(READING)
    assert 0 < metrics["ranked_recall"] < metrics["recall"]


def test_recall_tells_a_missed_passage_from_a_missed_answer(chinese, reader):
    data = [
        {"question": QUESTION, "answers": ["1545米"]},
        {"question": "zorblax?", "answers": ["1545米"]},
        {"question": "zorblax?", "answers": []},
    ]
    metrics = DocumentQA(chinese, reader).evaluate(data, threshold=9)
    assert (metrics["recall"], metrics["declined"], metrics["questions"]) == (0.5, 1, 3)
    assert metrics["score"] == metrics["declined_rightly"] == pytest.approx(1 / 3)


def test_a_ranker_gives_sentences_and_whole_faq_entries(tmp_path, ranker):
    text = "The ferry is red. The ferry leaves at noon."
    (tmp_path / "ferry.txt").write_text(text)
    (tmp_path / "faq.csv").write_text("question,answer\nHow do refunds work?,Write. We pay.\n")
    system = DocumentQA(Index.build(tmp_path, tmp_path / "index"), ranker)
    hits = system.ask("When does the ferry leave?", threshold=-99)
    assert sorted(hit.text for hit in hits) == ["The ferry is red.", "The ferry leaves at noon."]
    assert all(text[hit.evidence[0].start : hit.evidence[0].end] == hit.text for hit in hits)
    [entry] = system.ask("refund", threshold=-99)
    assert (entry.text, entry.evidence[0].record) == ("Write. We pay.", "line 2")
    assert system.ask("refund", threshold=99) == []
    data = [{"question": question, "answer": entry.text} for question in ("refund", "moon")]
    metrics = system.evaluate(data)
    assert metrics["recall"] == metrics["mrr"] == metrics["p_at_1"] == 0.5


def test_models_and_settings_must_fit(chinese, english, reader, ranker):
    for arguments, settings, message in [
        ((english, reader), {}, "language is en, but the reader's is zh"),
        ((chinese, reader, ranker), {}, "language is zh, but the ranker's is en"),
        ((english, ranker, ranker), {}, "give a reader"),
        ((chinese, "model.h5"), {}, "wenda.load"),
        ((chinese, reader), {"passages": 0}, "passages must be 1"),
        ((chinese, reader), {"min_match": float("nan")}, "min_match"),
    ]:
        with pytest.raises(InputError, match=message):
            DocumentQA(*arguments, **settings)


@pytest.mark.parametrize(
    ("name", "text", "answers"),
    [
        ("q.txt", "Who, me?\n\nWhy?\n", [None, None]),
        ("q.csv", 'question\n"Who, me?"\nWhy?\n', [None, None]),
        ("q.json", '["Who, me?", "Why?"]', [None, None]),
        ("q.jsonl", '{"question": "Who, me?"}\n{"query": "Why?", "answers": []}', [None, ()]),
        ("q.tsv", "问题\t答案\nWho, me?\tA\nWho, me?\tB\nWhy?\t\n", [("A", "B"), ()]),
        ("q.tsv", "Who, me?\tA\t1\nWho, me?\tB\t0\nWhy?\tC\t0\n", [("A",), ()]),
        ("q.tsv", "question\tpassage\tanswer\nWho, me?\tA b\tA\nWhy?\tC d\tC", [("A",), ("C",)]),
    ],
)
def test_questions_need_no_passages(tmp_path, name, text, answers):
    (tmp_path / name).write_text(text, "utf-8")
    found = read_questions(tmp_path / name, ReadOptions(), labelled=False)
    assert [(q.id, q.question, q.answers) for q in found] == [
        ("1", "Who, me?", answers[0]),
        ("2", "Why?", answers[1]),
    ]


def test_questions_come_from_named_columns_and_must_have_answers_to_be_scored():
    options = ReadOptions(columns={"question": "ask"})
    for data in (pd.DataFrame({"ask": ["Why?"]}), [{"ask": "Why?"}]):
        assert [q.question for q in read_questions(data, options, labelled=False)] == ["Why?"]
        with pytest.raises(InputError, match="1: the question has no answers"):
            list(read_questions(data, options, labelled=True))


def test_the_commands_agree_with_python(chinese, reader, reader_run, tmp_path, capsys):
    model = tmp_path / "reader.onnx"
    wenda.export(reader, model)
    capsys.readouterr()
    system, index = DocumentQA(chinese, reader), ("--index", chinese.folder)
    [best] = system.ask(QUESTION)
    _, shown, _ = run(capsys, "ask", model, "-q", QUESTION, *index)
    cited = best.evidence[0]
    assert f"{best.text}\n         {cited.source}, characters {cited.start} to {cited.end}" in shown
    assert run(capsys, "ask", model, "-q", "zorblax", *index)[:2] == (0, "(no answer)\n")

    (tmp_path / "q.txt").write_text(f"{QUESTION}\nzorblax\n", "utf-8")
    lines = run(capsys, "predict", model, tmp_path / "q.txt", *index)[1].splitlines()
    assert [json.loads(line)["answer"] for line in lines] == [best.text, None]

    flags = ("--json", "--against", reader_run, "--errors", tmp_path / "errors.html")
    metrics = json.loads(run(capsys, "evaluate", model, READING, *index, *flags)[1])
    assert metrics["score"] == pytest.approx(system.evaluate(READING)["score"], abs=0.02)
    assert metrics["recall"] > 0.9
    assert metrics["difference"] == pytest.approx(0, abs=0.02)
    assert "Errors in" in (tmp_path / "errors.html").read_text("utf-8")


@pytest.mark.parametrize("indexed", [False, True])
def test_a_rankers_errors_make_a_page(english, ranker_run, tmp_path, capsys, indexed):
    flags = ("--errors", tmp_path / "errors.html", *("--index", english.folder) * indexed)
    status, shown, _ = run(capsys, "evaluate", ranker_run, RANKING, *flags)
    assert (status, "recall" in shown, "mrr" in shown) == (0, indexed, True)
    assert "Errors in" in (tmp_path / "errors.html").read_text("utf-8")


def test_mistaken_flags_are_one_line(chinese, capsys):
    index = ("--index", chinese.folder)
    manifest = chinese.folder / "wenda-index.json"
    for words, message in [
        (("ask", "m.h5", "-q", "a"), "either passages"),
        (("ask", "m.h5", "-q", "a", "-p", "b", *index), "either passages"),
        (("ask", "m.h5", "-q", "a", "-p", "b", "--ranker", "r.h5"), "need --index"),
        (("predict", "m.h5", READING, "--out", manifest, *index), "also an input"),
        (("evaluate", "m.h5", READING, "--errors", READING), "also an input"),
        (("evaluate", "m.h5", READING, "--errors", "page.png"), "must end in .html"),
        (("evaluate", "m.h5", READING, "--trec-run", "run", *index), "leave out --index"),
    ]:
        status, _, error = run(capsys, *words)
        assert (status, error.count("\n"), message in error) == (2, 1, True), error
