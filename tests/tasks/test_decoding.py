from itertools import accumulate
from math import inf, sqrt

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wenda.features.ragged import Rows
from wenda.features.tokens import Tokenizer
from wenda.tasks.decoding import Evidence, best_spans, vote
from wenda.tasks.reader_inputs import token_widths

SCORES = {"product": lambda a, b: a * b, "sum": lambda a, b: a + b}
SCORES["root"] = lambda a, b: sqrt(a * b)
texts = st.lists(st.sampled_from(["白云山", "海拔", "米", "3", "a", "，", " "]), max_size=20).map(
    "".join
)


def decode(passages, max_span=10, span_score="product", **outputs):
    """`{passage: (start, end, score)}`."""
    tokens = Tokenizer("zh")(passages)
    places = {"starts": tokens.starts, "sizes": tokens.sizes, "widths": token_widths(tokens, "zh")}
    outputs = {name: np.array(x, np.float32) for name, x in outputs.items()}
    found = best_spans(outputs, Rows(places, tokens.bounds), max_span, span_score)
    return {row: tuple(span) for row, *span in zip(*(x.tolist() for x in found), strict=True)}


def chances(data, *shape):
    """In eighths, so that products are exact and ties are common."""
    size = int(np.prod(shape))
    eighths = data.draw(st.lists(st.integers(1, 8), min_size=size, max_size=size))
    return np.reshape(eighths, shape) / 8


@pytest.mark.parametrize("span_score", SCORES)
@given(st.lists(texts, min_size=1, max_size=4), st.sampled_from([0.5, 2, 3.5, 10, inf]), st.data())
def test_best_spans_agree_with_brute_force(span_score, passages, max_span, data):
    tokens = Tokenizer("zh")(passages)
    start, end = chances(data, 2, len(tokens.words))
    widths = [0.5 if word in "3a" else len(word) for word in tokens.words]
    wanted = {}
    for row in range(len(passages)):
        stop = tokens.bounds[row + 1]
        spans = [
            (
                tokens.starts[i],
                tokens.starts[j] + tokens.sizes[j],
                SCORES[span_score](start[i], end[j]),
            )
            for i in range(tokens.bounds[row], stop)
            for j, width in enumerate(accumulate(widths[i:stop]), i)
            if width <= max_span
        ]
        if spans:
            wanted[row] = max(spans, key=lambda span: span[2])  # the earliest of equals
    assert decode(passages, max_span, span_score, start=start, end=end) == wanted


@pytest.mark.parametrize(("character", "longest"), [("米", 10), ("7", 20), ("Ｘ", 20)])
def test_the_limit_counts_a_letter_or_digit_as_half(character, longest):
    found = decode([character * 30], start=[1] + [0] * 29, end=np.linspace(0.1, 1, 30))
    assert found[0][:2] == (0, longest)


def test_a_span_neither_runs_backwards_nor_into_the_next_passage():
    found = decode(["a b", "", "c"], start=[0.25, 1, 0.125], end=[1, 0.125, 1])
    assert found == {0: (0, 1, 0.25), 2: (0, 1, 0.125)}


def test_trims_return_part_of_a_word():
    trims = {"start_trim": [[1, 0, 0]] * 2, "end_trim": [[1, 0, 0], [0.3, 0.7, 0]]}
    assert decode(["在河南省"], start=[0, 1], end=[0, 1], **trims) == {0: (1, 3, 1)}


@given(st.lists(texts, min_size=1, max_size=3), st.data())
def test_trims_are_the_likeliest_that_leave_something_of_both_end_tokens(passages, data):
    tokens = Tokenizer("zh")(passages)
    start, end = chances(data, 2, len(tokens.words))
    start_trim, end_trim = chances(data, 2, len(tokens.words), 3)
    whole = decode(passages, start=start, end=end)
    trimmed = decode(passages, start=start, end=end, start_trim=start_trim, end_trim=end_trim)
    assert trimmed.keys() == whole.keys()
    for row, (begin, finish, score) in whole.items():
        own = range(*tokens.bounds[row : row + 2])
        (first,) = (i for i in own if tokens.starts[i] == begin)
        (last,) = (i for i in own if tokens.starts[i] + tokens.sizes[i] == finish)
        options = {
            (begin + left, finish - right, score): start_trim[first, left] * end_trim[last, right]
            for left in range(tokens.sizes[first])
            for right in range(tokens.sizes[last])
            if begin + left < finish - right
        }
        assert trimmed[row] == max(options, key=options.get)


def elect(ballots, voting="damped"):
    votes = [Evidence(i, 0, len(text), score) for i, (text, score) in enumerate(ballots)]
    return vote(votes, [text + " and more" for text, _ in ballots], voting)


@pytest.mark.parametrize(
    ("voting", "scores"), [("damped", [0.49 / 1.7, 0.16 / 1.8]), ("squares", [0.49, 0.16])]
)
def test_one_vote_of_seven_tenths_beats_four_of_two_tenths(voting, scores):
    answers = elect([("北京", 0.2)] * 4 + [("广州", 0.7)], voting)
    assert [answer.text for answer in answers] == ["广州", "北京"]
    assert [answer.score for answer in answers] == pytest.approx(scores)


def test_spellings_pool_and_the_strongest_leads():
    best, second = elect([("ｇｄｐ。", 0.5), ("GNP", 0.7), ("GDP", 0.6), ("g d p", 0.4)])
    assert (best.text, second.text) == ("GDP", "GNP")
    assert [evidence.passage for evidence in best.evidence] == [2, 0, 3]
    assert best.score == pytest.approx(0.77 / 2.5)


def test_punctuation_is_no_answer():
    assert elect([("，", 0.9)]) == elect([]) == []


@given(
    st.lists(st.tuples(st.sampled_from(["a", "A", "b", "c"]), st.sampled_from([0.1, 0.3, 0.7]))),
    st.randoms(),
)
def test_the_order_of_passages_changes_nothing(ballots, random):
    shuffled = random.sample(ballots, len(ballots))
    assert [(a.text, a.score) for a in elect(shuffled)] == [
        (a.text, a.score) for a in elect(ballots)
    ]
