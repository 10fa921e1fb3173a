import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from wenda.data.errors import InputError
from wenda.tasks.statistics import Measures, best_threshold


def measures(values):
    return Measures([{"map": float(value)} for value in values], "map")


def test_each_mean_is_over_the_questions_that_have_the_metric():
    rows = [{"declined": 1.0, "declined_rightly": 1.0, "map": 0.5}, {}, {"declined": 0, "map": 0.5}]
    summary = json.loads(json.dumps(Measures(rows, "map").summary()))
    assert list(summary.items()) == [
        ("map", 0.5),
        ("declined", 0.5),
        ("declined_rightly", 1),
        ("questions", 2),
        ("unscored_questions", 1),
        ("interval", [0.5, 0.5]),
    ]


@pytest.mark.parametrize("rows", [[], [{}, {}]])
def test_nothing_to_score(rows):
    with pytest.raises(InputError, match="no question can be scored"):
        Measures(rows, "map").summary()


@pytest.mark.parametrize("decimals", [0, 6])
def test_the_interval_is_about_two_standard_errors_whatever_the_order(decimals):
    values = np.random.default_rng(1).random(400).round(decimals)
    low, high = interval = measures(values).summary()["interval"]
    errors = (np.array([low, high]) - values.mean()) / stats.sem(values)
    assert errors == pytest.approx([-1.96, 1.96], abs=0.15)
    assert measures(values[::-1]).summary()["interval"] == interval


@pytest.mark.parametrize("gain", [0.002, 0.008, -0.005])
def test_a_comparison_agrees_with_a_paired_t_test(gain):
    random = np.random.default_rng(2)
    base, noise = random.random(300), random.normal(0, 0.05, 300)
    other = base + noise - noise.mean() + gain
    found, wanted = measures(other).compare(measures(base)), stats.ttest_rel(other, base)
    assert found["difference"] == pytest.approx(gain)
    assert found["difference_interval"] == pytest.approx(
        list(wanted.confidence_interval()), abs=5e-4
    )
    assert found["p_value"] == pytest.approx(wanted.pvalue, abs=0.04)


def test_p_values_at_the_extremes():
    assert measures([0, 1, 1]).compare(measures([0, 1, 1]))["p_value"] == 1
    assert 0 < measures([1] * 50).compare(measures([0] * 50))["p_value"] < 0.002


def test_a_threshold_lies_midway_between_the_last_declined_and_the_first_kept():
    assert best_threshold([0.9, 0.1, 0.4, 0.2], [-1, 1, -1, 1]) == pytest.approx(0.3)


@given(st.lists(st.tuples(st.integers(0, 5), st.sampled_from([-1, -0.5, 0, 1])), max_size=10))
def test_no_threshold_that_keeps_an_answer_earns_more(questions):
    def earned(threshold):
        return sum(gain for score, gain in questions if score < threshold)

    scores = [score for score, _ in questions]
    most = max(map(earned, scores), default=0)
    found = best_threshold(scores, [gain for _, gain in questions])
    assert found is None if most == 0 else earned(found) == most and found < max(scores)
