import copy
import pickle

import pytest
from parsed_html import AWKWARD, Parsed, assert_text_stays_text

from wenda import Answer, Evidence, Hit, InputError, RankingExample, ReadingExample
from wenda.reports import show_errors, write_error_page
from wenda.tasks.results import Results


def answer(text, score, start=0):
    return Answer(text, score, (Evidence(0, start, start + len(text), score),))


def hits(example):
    return [Hit(i, text, -float(i), i == 0) for i, text in enumerate(example.candidates)]


def test_results_are_lists_that_show_themselves(reader, ranker):
    answers = reader.answer("白云山多高？", ["白云山高382米。", AWKWARD], top_k=2, threshold=0)
    ranking = ranker.rank("Who?", ["Bram Stoker", AWKWARD])
    for results in (answers, ranking):
        assert isinstance(results, list) and results
        assert results == list(results) == type(results)(results)
        assert repr(results) == repr(list(results))
        for twin in (pickle.loads(pickle.dumps(results)), copy.deepcopy(results)):
            assert twin == results
            assert twin._repr_html_() == results._repr_html_()
        assert_text_stays_text(results._repr_html_())
    assert Results(answers)._repr_html_() is None


def test_votes_are_highlighted_and_expected_answers_underlined():
    example = ReadingExample("多高？", ("不详", "😀主峰高382米，位于广州"), ("382米",))
    results = Results([Answer("高382", 0.25, (Evidence(1, 3, 7, 0.5),))], example)
    page = Parsed(results._repr_html_())
    assert page.tables[0][1:] == [["1", "0.500", example.passages[1]], ["0", "", "不详"]]
    assert "".join(page.inside("td", "mark")) == "高382"
    assert "".join(page.inside("td", "u")) == "382米"


def test_long_passages_are_cut_around_the_vote_and_the_expected_answer():
    filler = "云" * 100_000
    example = ReadingExample("哪？", (f"{filler}甲{filler}乙{filler}", *["空"] * 999), ("乙",))
    html = Results([answer("甲", 0.5, len(filler))], example)._repr_html_()
    page = Parsed(html)
    assert (page.inside("td", "mark"), page.inside("td", "u")) == (["甲"], ["乙"])
    assert page.tables[0][1][2].count("…") == 3
    assert "990 of the passages" in page.text
    assert len(html) < 5_000


def test_a_long_ranking_keeps_its_head_and_its_correct_candidate():
    labels = [index == 700 for index in range(1000)]
    example = RankingExample("Who?", [f"{i} " * 1000 for i in range(1000)], labels)
    html = Results(hits(example), example)._repr_html_()
    rows = Parsed(html).tables[0]
    assert [row[0] for row in rows[1:]] == [*map(str, range(1, 11)), "701"]
    assert rows[-1][:5] == ["701", "700", "-700.00", "no", "1"]
    assert len(html) < 10_000


def test_errors_come_worst_and_surest_first(reader):
    found = {
        "right": [answer("广州", 0.9)],
        "partly": [answer("广州市", 0.9)],
        "declined": [],
        "unsure": [answer("北部", 0.1, 3)],
        "sure": [answer("北部", 0.8, 3)],
    }
    predictions = [(ReadingExample(q, ("广州市北部",), ("广州",)), x) for q, x in found.items()]
    page = Parsed(show_errors(reader, iter(predictions)).html)
    assert page.inside("b") == ["sure", "unsure", "declined", "partly"]
    assert "4 of 5" in page.text
    assert Parsed(show_errors(reader, predictions, limit=1).html).inside("b") == ["sure"]


def test_the_error_page_stands_alone_and_is_bounded(ranker, tmp_path):
    labelled = [(1, 0), (0, 0), *[(0, 1)] * 300]
    examples = [RankingExample(AWKWARD, (AWKWARD, "b"), x, id=AWKWARD) for x in labelled]
    predictions = [(example, hits(example)) for example in examples]
    write_error_page(tmp_path / "new" / "errors.html", ranker, predictions)
    page = Parsed((tmp_path / "new" / "errors.html").read_text(encoding="utf-8"))
    assert len(page.tables) == 200
    assert "300 of 301" in page.text and "correct candidate: 1." in page.text
    assert "<script>alert(1)</script>" in page.text
    assert not page.tags & {"script", "img", "link"}
    assert_text_stays_text(show_errors(ranker, predictions).html)


def test_errors_need_labels_and_a_refusal_keeps_the_old_page(reader, tmp_path):
    path = tmp_path / "errors.html"
    path.write_text("old")
    for predictions in ([], [(ReadingExample("哪？", ("广州",)), [])]):
        with pytest.raises(InputError, match="answers or labels"):
            write_error_page(path, reader, predictions)
    assert path.read_text() == "old"


def test_importing_the_pictures_starts_no_heavy_library(python):
    heavy = "{'keras', 'matplotlib', 'pandas'} & set(sys.modules)"
    assert python("-c", f"import sys, wenda.reports; print({heavy})").stdout == "set()\n"
