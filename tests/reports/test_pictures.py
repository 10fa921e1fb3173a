import re
from types import SimpleNamespace

import numpy as np
import pytest
from parsed_html import AWKWARD, Parsed, assert_text_stays_text

from wenda import InputError, Ranker, Reader, ReadingExample, reports
from wenda.features.context import ContextRows
from wenda.training.fitting import RECIPES

QUESTION, PASSAGES = "白云山的海拔是多少？", ["广州有山", "白云山坐落在广州，主峰海拔382米"]
ASKED, CANDIDATE = "Who wrote it?", "The book was written by an Irish author."
READER_PICTURES = [
    reports.show_features,
    reports.show_receptive_field,
    reports.show_gates,
    reports.show_pooling,
    reports.show_scores,
]


def maps(picture):
    return Parsed(picture.html).heat_maps()


def assert_shown(shown, values):
    np.testing.assert_allclose(shown, values, atol=0.0051)  # two decimals


def untrained(task):
    import keras

    keras.utils.set_random_seed(0)
    vectors = np.random.default_rng(0).normal(size=(len(task.lexicon.words), 6))
    task.attach(RECIPES[task.kind].build(task, vectors))
    return task


@pytest.fixture(scope="module")
def paper_ensemble(reader):
    settings = {"width": 8, "window": 16, "global_gate": False}
    return untrained(Reader(reader.config.preset("paper", **settings), reader.lexicon, members=2))


@pytest.fixture(scope="module")
def contextual_ensemble(ranker):
    def encode(texts, tokens, keep):
        rows = [np.random.default_rng(n).normal(size=(n, 3, 4)) for n in tokens.lengths]
        return ContextRows([row.astype(np.float16) for row in rows])

    settings = {"units": 4, "projection_width": 8, "word_vectors": False, "strategies": ["full"]}
    config = ranker.config.preset("wikiqa-k-max", k_question=2, k_answer=4, **settings)
    task = Ranker(config, ranker.lexicon, members=2)
    task.context = SimpleNamespace(shape=(3, 4), encode=encode)
    return untrained(task)


def test_tokens(reader):
    picture = reports.show_tokens(reader, "是Ａ１", "山" + "，" * 300)
    assert "是 a 1" in Parsed(picture.html).text
    assert "and 101 more" in picture.html
    assert_text_stays_text(reports.show_tokens(reader, AWKWARD).html)


def test_features_are_those_of_the_posts_example(reader):
    [(words, values)] = maps(reports.show_features(reader, QUESTION, PASSAGES, 1))
    assert " ".join(words) == "白云山 坐落 在 广州 , 主峰 海拔 3 8 2 米"
    assert values.shape == (8, 11)
    assert values[1, words.index("广州")] == 0.5
    assert values[3].tolist() == [0.83, 0.83, 0.83, 0.83, 1, 1, 1, 0.83, 1, 1, 1]


def test_the_receptive_field_grows_with_the_dilations(paper_ensemble):
    [(_, reached)] = maps(reports.show_receptive_field(paper_ensemble, "哪", ["1" * 16], token=9))
    assert reached.sum(axis=1).tolist() == [1, 3, 7, 14]  # the last is cut off by the end
    assert np.flatnonzero(reached[1]).tolist() == [8, 9, 10]


def test_scores_are_the_models(reader):
    outputs = reader.model(reader.inputs(QUESTION, PASSAGES))
    [(_, shown)] = maps(reports.show_scores(reader, QUESTION, PASSAGES, 1))
    assert_shown(shown, [outputs["start"][1], outputs["end"][1]])


def test_pooling_weights_sum_to_one_over_real_tokens(reader):
    question, passage = maps(reports.show_pooling(reader, QUESTION, PASSAGES, 0))
    assert ("".join(question[0]), "".join(passage[0])) == ("白云山的海拔是多少?", PASSAGES[0])
    assert [question[1].sum(), passage[1].sum()] == pytest.approx([1, 1], abs=0.03)


def test_gates_are_the_chosen_members(paper_ensemble):
    block = paper_ensemble.model.get_layer("member2_passage_block2")
    block.set_weights([np.zeros(block.kernel.shape), np.repeat([0, np.log(9)], 8)])
    first, second = (
        maps(reports.show_gates(paper_ensemble, QUESTION, PASSAGES, member=member))[0][1]
        for member in (0, 1)
    )
    assert (second[1] == 0.9).all() and not (first[1] == 0.9).any()


def test_a_long_passage_shows_the_window_with_the_likeliest_start(paper_ensemble):
    passages = [PASSAGES[1] * 20]
    best = paper_ensemble.read(paper_ensemble.prepare([ReadingExample(QUESTION, passages)]))
    for show in READER_PICTURES:
        picture = show(paper_ensemble, QUESTION, passages)
        first, last = map(int, re.search(r"(\d+) to (\d+) of 220", picture.title).groups())
        assert first <= best["start"].argmax() <= last < first + 16
    assert_shown(maps(picture)[0][1][0], best["start"][first : last + 1])


def test_clipping_rules(ranker):
    picture = reports.show_attention(ranker, ASKED, CANDIDATE, k_max=2, k_threshold=0.12)
    before, k_max, k_threshold = (values for _, values in maps(picture))
    assert before.shape == (4, 9)
    assert "as in this model" not in picture.html
    for weights in (before, k_max, k_threshold):
        np.testing.assert_allclose(weights.sum(axis=1), 1, atol=0.05)
    assert (np.count_nonzero(k_max, axis=1) == 2).all()
    assert (k_threshold[before > 0.125] > 0).all()
    assert not k_threshold[before < before.max(axis=1, keepdims=True).clip(max=0.115)].any()


@pytest.mark.parametrize(
    ("over", "shape", "k"), [("candidate", (4, 9), 4), ("question", (9, 4), 2)]
)
def test_attention_uses_the_models_own_k(contextual_ensemble, over, shape, k):
    picture = reports.show_attention(contextual_ensemble, ASKED, CANDIDATE, over, member=1)
    k_max = maps(picture)[1][1]
    assert k_max.shape == shape
    assert (np.count_nonzero(k_max, axis=1) == k).all()
    assert f"k-max, k = {k} (as in this model)" in picture.html


def test_a_text_matches_itself(ranker, contextual_ensemble):
    _, (_, cosines) = maps(reports.show_matching(ranker, ASKED, ASKED))
    assert (cosines[4:] == 1).all()  # max-attentive finds the same state
    assert cosines[0, -1] == cosines[1, 0] == 1  # full meets the final state of each direction
    shown = maps(reports.show_matching(contextual_ensemble, ASKED, CANDIDATE, member=1))
    assert [values.shape for _, values in shown] == [(2, 4), (2, 9)]


def test_users_text_stays_text(reader, ranker):
    for show in READER_PICTURES:
        assert_text_stays_text(show(reader, AWKWARD, [AWKWARD]).html)
    for show in (reports.show_attention, reports.show_matching):
        picture = show(ranker, AWKWARD, AWKWARD * 3)
        assert_text_stays_text(picture.html)
        assert "first 60 tokens" in picture.html


def test_mistakes_are_named(reader, ranker):
    mistakes = {
        "needs a Reader": lambda: reports.show_gates(ranker, QUESTION, PASSAGES),
        "needs a Ranker": lambda: reports.show_matching(reader, ASKED, CANDIDATE),
        "must be a list": lambda: reports.show_scores(reader, QUESTION, PASSAGES[0]),
        "passage must be from 0 to 1": lambda: reports.show_scores(reader, QUESTION, PASSAGES, 2),
        "member must": lambda: reports.show_gates(reader, QUESTION, PASSAGES, member=1),
        "token must": lambda: reports.show_receptive_field(reader, QUESTION, PASSAGES, token=9),
        "passage 0 has no words": lambda: reports.show_features(reader, QUESTION, [" "]),
        "candidate has no words": lambda: reports.show_attention(ranker, ASKED, ""),
        "over must": lambda: reports.show_attention(ranker, ASKED, CANDIDATE, "answer"),
        "whole number": lambda: reports.show_attention(ranker, ASKED, CANDIDATE, k_max=0),
    }
    for message, mistake in mistakes.items():
        with pytest.raises(InputError, match=message):
            mistake()
