"""What each model is shown in training. No network is built here."""

import logging
from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest

import wenda
from wenda.data.splits import assign_parts
from wenda.features.lexicon import Lexicon
from wenda.features.ragged import Rows, bounds_of
from wenda.features.tokens import Tokenizer
from wenda.features.traits import Traits
from wenda.features.vocabulary import UNKNOWN, Vocabulary
from wenda.tasks.marks import MARK
from wenda.training.augmentation import blank_words, drop_marks, repeat_and_crop
from wenda.training.corpus import read_corpus
from wenda.training.feeding import draw_questions
from wenda.training.fitting import RECIPES
from wenda.training.mining import with_retrieved_passages

READING = wenda.read_examples(wenda.sample_path("reading"), "reading")
RANKING = wenda.read_examples(wenda.sample_path("ranking"), "ranking")
SINGLE = [
    wenda.ReadingExample(e.question, [p for p in e.passages if e.answers[0] in p][:1], e.answers)
    for e in READING
    if e.answers and any(e.answers[0] in p for p in e.passages)
]
UNCHANGED = {"word_dropout": 0, "crop_rate": 0, "mark_dropout": 0}


def rng():
    return np.random.default_rng(0)


def prepared(kind, examples, preset="default", **settings):
    language = "zh" if kind is wenda.Reader else "en"
    tokenizer = Tokenizer(language)
    words = tokenizer([text for e in examples for text in (e.question, *e.texts)]).distinct[0]
    lexicon = Lexicon(tokenizer, Vocabulary(words), Traits(language, Vocabulary()))
    task = kind(kind.config_type.preset(preset, language=language, **settings), lexicon)
    training, _ = RECIPES[kind.kind].adapt(task, examples, examples)
    recipe = RECIPES[kind.kind](task, training)
    questions = np.arange(len(training))
    return task, list(recipe.batches(questions, recipe.steps(questions), rng()))


def marked_texts(task, batches):
    words = ["", "?", *task.lexicon.words.words]
    for inputs, targets in batches:
        ids = np.append(0, inputs["passage_ids"])[inputs["passage_layout"]]
        for row, starts, ends in zip(ids, targets["start"], targets["end"], strict=True):
            for first, last in zip(starts.nonzero()[0], ends.nonzero()[0], strict=True):
                yield "".join(words[number] for number in row[first : last + 1])


def test_blanked_words_become_unknown_and_stay_real():
    blanked = blank_words(np.full(10_000, 7, np.int32), 0.2, rng())
    assert set(blanked) == {UNKNOWN, 7}
    assert np.mean(blanked == UNKNOWN) == pytest.approx(0.2, abs=0.02)


def test_marks_follow_their_words_through_repeating_and_cropping():
    passages = Rows({"ids": np.tile(np.arange(10), 200)}, bounds_of([10] * 200))
    marks = np.array([(row, 3, 5, 0, 0) for row in range(200)], MARK)
    cropped, moved = repeat_and_crop(passages, marks, 1.0, 14, rng())
    ids = cropped.padded()["ids"]
    whole = (ids[:, :-2] == 3) & (ids[:, 2:] == 5)
    assert sorted(zip(moved["row"], moved["first"], strict=True)) == sorted(
        zip(*whole.nonzero(), strict=True)
    )
    assert (moved["last"] == moved["first"] + 2).all()
    assert (cropped.lengths.min(), cropped.lengths.max()) == (5, 14)


def test_dropping_marks_leaves_each_passage_one():
    marks = np.array([(row, at, at, 0, 0) for row in range(50) for at in range(row % 3 + 1)], MARK)
    assert sorted(drop_marks(marks, 1.0, rng())["row"]) == list(range(50))


def test_an_answer_is_labelled_wherever_the_windows_fall():
    examples = [
        wenda.ReadingExample("多高？", ["的" * at + "382米" + "的" * (60 - at)], ["382米"])
        for at in range(60)
    ]
    task, batches = prepared(
        wenda.Reader, examples, "paper", window=16, window_overlap=0, **UNCHANGED
    )
    assert Counter(marked_texts(task, batches)) == {"382米": 60}
    assert max(inputs["passage_layout"].shape[1] for inputs, _ in batches) <= 16


def test_synonyms_are_marked_and_the_default_can_trim_a_word():
    example = wenda.ReadingExample("在哪？", ["位于河南省，简称豫。"], ["河南", "豫"])
    task, batches = prepared(wenda.Reader, [example], mined_passages=0, **UNCHANGED)
    assert list(marked_texts(task, batches)) == ["河南省", "豫"]
    assert batches[0][1]["end_trim"][0, 1].argmax() == 1


def test_the_span_limit_fits_the_data_and_losses_are_reported(caplog):
    long = "一二三四五六七八九十甲乙丙丁"
    examples = [wenda.ReadingExample("什么？", [f"是{long}。"], [a]) for a in (long, "无")]
    with caplog.at_level(logging.INFO, "wenda"):
        assert prepared(wenda.Reader, examples)[0].config.max_span == 14
        assert prepared(wenda.Reader, examples, "paper")[0].config.max_span == 10
    assert "1 are in none of their passages, 1 exceed the span limit of 10" in caplog.text


def test_switched_off_features_are_zero():
    _, batches = prepared(wenda.Reader, READING, features=["exact", "characters"])
    assert batches[0][0]["features"][0].any(axis=0).nonzero()[0].tolist() == [0, 4]


def test_mining_adds_an_answerless_passage():
    for example, trained in with_retrieved_passages(SINGLE, Tokenizer("zh"), 8, seed=0):
        assert trained == 2 and len(example.passages) > 2
        assert example.answers[0] not in example.passages[1]


def test_mining_does_not_make_the_answer_the_word_that_no_other_passage_has():
    _, batches = prepared(wenda.Reader, SINGLE, **UNCHANGED)
    shared, marked = [], []
    for inputs, targets in batches:
        shared.append(inputs["features"][0, :, 1])
        marked.append(targets["start"][inputs["passage_layout"] > 0] > 0)
    shared, marked = np.concatenate(shared), np.concatenate(marked)
    assert marked[shared == 0].mean() < 1.3 * marked[shared > 0].mean()


def test_ranking_batches_suit_cudnn():
    odd = wenda.RankingExample("why?", ["", "because", "no " * 500], [0, 1, 0])
    _, batches = prepared(wenda.Ranker, [odd, *RANKING])
    from wenda.layers import TokenMask

    for inputs, _ in batches:
        for side in ("question", "candidate"):
            mask = np.asarray(TokenMask()(inputs[f"{side}_ids"])).astype(int)
            assert mask[:, 0].all() and (np.diff(mask) <= 0).all()
        assert inputs["owners"].min() >= 1 and inputs["candidate_ids"].shape[1] <= 200


def test_lists_are_drawn_to_size_with_their_grades():
    labels = [2, 1, 1] + [0] * 50
    example = wenda.RankingExample("why?", [f"text {n}" for n in range(53)], labels)
    hopeless = wenda.RankingExample("how?", ["a", "b"], [0, 0])
    _, [(_, targets)] = prepared(wenda.Ranker, [example, hopeless])
    assert sorted(targets[0], reverse=True) == [1, 0.5, 0.5] + [0] * 12 and len(targets) == 1


def test_training_cannot_see_a_candidates_position():
    flipped = [
        wenda.RankingExample(e.question, e.candidates[::-1], e.labels[::-1]) for e in RANKING
    ]
    mine, theirs = (prepared(wenda.Ranker, data)[1] for data in (RANKING, flipped))
    for (_, first), (_, second) in zip(mine, theirs, strict=True):
        np.testing.assert_array_equal(first, second)
    assert [x["candidate_ids"].shape for x, _ in mine] == [
        x["candidate_ids"].shape for x, _ in theirs
    ]


def test_an_faq_gets_mined_negatives():
    faq = [
        wenda.RankingExample(e.question, [e.candidates[e.labels.index(1)]], [1]) for e in RANKING
    ]
    _, batches = prepared(wenda.Ranker, faq, mined_negatives=4)
    assert {tuple(row) for _, targets in batches for row in targets} == {(1, 0, 0, 0, 0)}


def test_sources_mix_by_their_ratio():
    config = SimpleNamespace(source_ratio=(2, 1))
    sources = np.repeat([0, 1], [10, 80])
    assert np.bincount(sources[draw_questions(config, sources, rng())]).tolist() == [60, 30]


def test_reshuffling_pools_training_and_dev_and_overlap_is_reported(caplog):
    config = wenda.Reader.config_type(reshuffle=True, holdout=0.5)
    arguments = READING[:100], READING[100:], READING, config, wenda.ReadOptions(), None
    corpus = read_corpus("reading", *arguments)
    assert (len(corpus.training), len(corpus.dev)) == (75, 75)
    assert set(corpus.training) & set(READING[100:]) and not set(corpus.training) & set(corpus.dev)
    assert "75 of 150 test questions also occur in training" in caplog.text


def test_questions_of_one_article_stay_together():
    examples = [wenda.ReadingExample(f"q{n}", [f"p{n}"], group=str(n % 12)) for n in range(120)]
    parts = assign_parts(examples, [1, 1, 1], seed=0).reshape(10, 12)
    assert (parts == parts[0]).all() and np.bincount(parts[0]).tolist() == [4, 4, 4]
