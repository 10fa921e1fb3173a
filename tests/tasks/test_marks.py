from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wenda.data.records import ReadingExample, Span
from wenda.features.ragged import Rows
from wenda.features.tokens import Tokenizer
from wenda.models.dgcnn_config import TRIM_CHOICES
from wenda.tasks.marks import MARK, answer_spans, find_answers, mark_targets, token_marks


@pytest.mark.parametrize(
    ("passage", "answers", "wanted"),
    [
        ("广州，又名羊城。广州", ["广州", "羊城", "广州"], [(0, 2), (5, 7), (8, 10)]),
        ("高３８２ 米", ["382米"], [(1, 6)]),
        ("ﬁ😀 BRAM\nStoker", [" bram stoker "], [(3, 14)]),
        ("1382 3820 382m", ["382"], [(10, 13)]),
        ("concat cats cat", ["cat"], [(12, 15)]),
        ("Tabora Bora Bora", ["Bora Bora"], [(7, 16)]),
        ("c++ (or a.b)", ["C++", "(", "..b"], [(0, 3), (4, 5)]),
        ("a", ["a"], [(0, 1)]),
        ("text", ["\u200b", "other"], []),
    ],
)
def test_find_answers(passage, answers, wanted):
    assert find_answers(["", passage], answers) == [Span(1, *span) for span in wanted]


def test_given_offsets_are_used_on_request_or_where_the_text_is_not_found():
    example = ReadingExample("?", ("cat cat",), ("cat",), located=(Span(0, 4, 7),))
    assert list(answer_spans(example, True)) == [Span(0, 4, 7)]
    assert list(answer_spans(example, False)) == [Span(0, 0, 3), Span(0, 4, 7)]
    inside = ReadingExample("?", ("cats",), ("cat",), located=(Span(0, 0, 3),))
    assert list(answer_spans(inside, False)) == [Span(0, 0, 3)]
    assert list(answer_spans(ReadingExample("?", ("cat",), ("cat",)), True)) == [Span(0, 0, 3)]
    assert not answer_spans(ReadingExample("?", ("cat",)), False)


def marks_of(passage_lists, spans):
    tokens = Tokenizer("zh")([passage for passages in passage_lists for passage in passages])
    reading = SimpleNamespace(
        examples=[ReadingExample("?", passages) for passages in passage_lists],
        places=Rows({"starts": tokens.starts, "sizes": tokens.sizes}, tokens.bounds),
    )
    return token_marks(reading, spans).tolist()


def test_an_answer_inside_words_marks_them_and_notes_the_rest():
    spans = [[], [Span(1, 2, 6), Span(0, 1, 3), Span(0, 1, 3)]]
    found = marks_of([["北京", ""], ["在河南省", "在河南省郑州市"]], spans)
    assert found == [(2, 1, 1, 0, 1), (3, 1, 2, 1, 1)]


@given(st.lists(st.sampled_from(["河南省", "海拔", "3", " "]), min_size=1).map("".join), st.data())
def test_marks_are_the_tokens_that_a_span_touches(text, data):
    start = data.draw(st.integers(0, len(text) - 1))
    end = data.draw(st.integers(start + 1, len(text)))
    tokens = Tokenizer("zh")([text])
    starts, ends = tokens.starts, tokens.starts + tokens.sizes
    touched = [i for i in range(len(starts)) if starts[i] < end and ends[i] > start]
    wanted = []
    if touched:
        first, last = touched[0], touched[-1]
        wanted = [(0, first, last, start - starts[first], ends[last] - end)]
    assert marks_of([[text]], [[Span(0, start, end)]]) == wanted


def test_targets_mark_every_occurrence_and_share_out_the_trims():
    marks = np.array([(0, 0, 1, 0, 1), (0, 2, 2, 99, -1), (2, 0, 0, 1, 0)], MARK)
    targets = mark_targets(marks, np.array([3, 2, 1]), trim=True)
    assert targets["start"].tolist() == [[1, 0, 1], [0, 0, 0], [1, 0, 0]]
    assert targets["end"].tolist() == [[0, 1, 1], [0, 0, 0], [1, 0, 0]]
    starts, ends = (
        {place: share for place, share in np.ndenumerate(targets[name]) if share}
        for name in ("start_trim", "end_trim")
    )
    assert starts == {(0, 0, 0): 0.5, (0, 2, TRIM_CHOICES - 1): 0.5, (2, 0, 1): 1}
    assert ends == {(0, 1, 1): 0.5, (0, 2, 0): 0.5, (2, 0, 0): 1}


def test_targets_without_marks_or_tokens():
    targets = mark_targets(np.array([], MARK), np.array([0, 0]), trim=False)
    assert {name: x.tolist() for name, x in targets.items()} == {
        "start": [[0]] * 2,
        "end": [[0]] * 2,
    }
