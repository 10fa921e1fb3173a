from collections import defaultdict
from itertools import pairwise, permutations
from math import log2
from statistics import fmean

import pytest
import pytrec_eval
from hypothesis import given
from hypothesis import strategies as st

import wenda
from wenda.tasks.ranking_metrics import score_ranking
from wenda.tasks.statistics import Measures

TREC_NAMES = {"map": "map", "mrr": "recip_rank", "p_at_1": "P_1", "ndcg": "ndcg"}


def trec_eval(rankings):
    """The mean metrics of lists of labels, each best first."""
    labels = {str(q): {str(i): x for i, x in enumerate(row)} for q, row in enumerate(rankings)}
    run = {q: {i: -float(i) for i in row} for q, row in labels.items()}
    rows = pytrec_eval.RelevanceEvaluator(labels, set(TREC_NAMES.values())).evaluate(run).values()
    return {ours: fmean(row[theirs] for row in rows) for ours, theirs in TREC_NAMES.items()}


def test_by_hand():
    ndcg = (1 / log2(3) + 1 / log2(5)) / (1 + 1 / log2(3))
    wanted = {"map": (1 / 2 + 2 / 4) / 2, "mrr": 1 / 2, "p_at_1": 0, "ndcg": ndcg}
    assert score_ranking([0.1, 0.9, 0.5, 0.7], [1, 0, 0, 1]) == pytest.approx(wanted)


@given(st.lists(st.sampled_from([0, 0, 0, 1, 1, 3]), max_size=30).filter(any), st.randoms())
def test_agrees_with_trec_eval_without_ties(ranked, random):
    order = random.sample(range(len(ranked)), len(ranked))
    found = score_ranking([-i / 7 for i in order], [ranked[i] for i in order])
    assert found == pytest.approx(trec_eval([ranked]))


@given(
    st.lists(st.tuples(st.integers(0, 2), st.sampled_from([0, 0, 1, 2])), max_size=6).filter(
        lambda pairs: any(label for _, label in pairs)
    )
)
def test_ties_give_the_mean_over_every_order(pairs):
    orders = [
        [label for _, label in order]
        for order in permutations(pairs)
        if all(above[0] >= below[0] for above, below in pairwise(order))
    ]
    assert score_ranking(*zip(*pairs, strict=True)) == pytest.approx(trec_eval(orders))


def test_listing_the_correct_candidate_first_earns_a_constant_scorer_nothing():
    found = score_ranking([0] * 4, [1, 0, 0, 0])
    assert found == score_ranking([0] * 4, [0, 0, 0, 1])
    assert found["map"] == found["mrr"] == pytest.approx((1 + 1 / 2 + 1 / 3 + 1 / 4) / 4)
    assert found["p_at_1"] == 1 / 4


def test_a_question_without_a_correct_candidate_is_not_scored():
    assert score_ranking([0.3, 0.2], [0, 0]) == {}


@pytest.mark.real_data
@pytest.mark.parametrize(
    ("name", "questions"), [("trecqa/clean-test", 68), ("wikiqa/WikiQA-test.tsv", 243)]
)
def test_a_constant_scorer_gets_about_four_tenths(real_data, name, questions):
    examples = wenda.read_examples(real_data / name, "ranking")
    rows = [score_ranking([0] * len(e.labels), e.labels) for e in examples]
    summary = Measures(rows, "map").summary()
    assert summary["questions"] == questions
    assert summary["map"] == pytest.approx(0.40, abs=0.02)


def trec_column(path, column):
    values = defaultdict(dict)
    for fields in map(str.split, path.read_text().splitlines()):
        values[fields[0]][int(fields[2])] = float(fields[column])
    return {question: [row[i] for i in sorted(row)] for question, row in values.items()}


@pytest.mark.real_data
def test_the_wikiqa_authors_run_gets_its_published_figures(real_data):
    run = trec_column(real_data / "wikiqa/WikiQA.CNN-Cnt.test.rank", 4)
    filtered = trec_column(real_data / "wikiqa/WikiQA-test-filtered.ref", 3)
    examples = wenda.read_examples(real_data / "wikiqa/WikiQA-test.tsv", "ranking")
    everything = {str(number): example.labels for number, example in enumerate(examples, 1)}
    for labels, wanted in ((filtered, [237, 0.6591, 0.6738]), (everything, [243, 0.6675, 0.6818])):
        summary = Measures([score_ranking(run[q], labels[q]) for q in labels], "map").summary()
        found = [summary[name] for name in ("questions", "map", "mrr")]
        assert found == pytest.approx(wanted, abs=5e-5)
