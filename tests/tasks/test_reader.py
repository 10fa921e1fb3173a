import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import wenda
from wenda.tasks.decoding import Evidence, vote

EXAMPLES = wenda.read_examples(wenda.sample_path("reading"), "reading")
QUESTION = "白云山的海拔是多少？"


def outline(answers):
    return [(answer.text, pytest.approx(answer.score, abs=1e-5)) for answer in answers]


def test_it_has_learned_the_sample(reader):
    assert reader.evaluate(EXAMPLES)["score"] > 0.5


def test_results_depend_on_neither_batch_mates_nor_order(reader):
    chosen = EXAMPLES[:25]
    together = reader.answer_many([e.question for e in chosen], [e.passages for e in chosen], 3)
    for example, expected in zip(chosen, together, strict=True):
        shuffled = random.Random(0).sample(example.passages, len(example.passages))
        found = reader.answer(example.question, shuffled, top_k=3)
        assert expected and [(a.text, a.score) for a in found] == outline(expected)


def test_offsets_point_into_the_text_as_given(reader):
    passages = ["😀 ﬁ㎞İ　白云山海拔３８２ 米。", "", "\u200b", "①ß白云山\r\n高 382米👨‍👩‍👧"]
    answers = reader.answer(QUESTION, passages, top_k=5)
    assert {span.passage for answer in answers for span in answer.evidence} == {0, 3}
    for answer in answers:
        span = answer.evidence[0]
        assert passages[span.passage][span.start : span.end] == answer.text


def test_a_long_passage_is_read_to_its_end_and_votes_once(reader):
    example = max(EXAMPLES, key=lambda e: reader.answer(e.question, e.passages[:1])[0].score)
    filler = "，。" * 10_000
    answers = reader.answer(example.question, [filler + example.passages[0]], top_k=5)
    assert [len(answer.evidence) for answer in answers] == [1]
    assert answers[0].evidence[0].start >= len(filler)


def test_the_threshold_declines_and_evaluate_counts_it(reader):
    example = EXAMPLES[0]
    (best,) = reader.answer(example.question, example.passages)
    assert reader.answer(example.question, example.passages, threshold=best.score * 1.01) == []
    unanswerable = wenda.ReadingExample(example.question, ["今天下雨。"], [])
    metrics = reader.evaluate([example, unanswerable], threshold=10)
    assert (metrics["declined"], metrics["declined_rightly"], metrics["score"]) == (1, 0.5, 0.5)


def test_different_numbers_do_not_pool_their_votes():
    texts = ["1.5米", "15米", "１．５米", "-15米", "1,5米"]
    votes = [Evidence(index, 0, len(text), 0.5) for index, text in enumerate(texts)]
    pools = {frozenset(e.passage for e in a.evidence) for a in vote(votes, texts, "damped")}
    assert pools == {frozenset({0, 2}), frozenset({1, 4}), frozenset({3})}


def test_several_threads_get_their_own_answers(reader_run):
    fresh = wenda.load(reader_run)
    with ThreadPoolExecutor(6) as pool:
        found = list(pool.map(lambda e: fresh.answer(e.question, e.passages), EXAMPLES[:48]))
    assert found == [fresh.answer(e.question, e.passages) for e in EXAMPLES[:48]]


def test_targets_mark_every_occurrence(reader):
    targets = reader.targets(["高382米，是382米", "没有"], ["382米"])
    assert np.flatnonzero(targets["start"][0]).tolist() == [1, 7]
    assert np.flatnonzero(targets["end"][0]).tolist() == [4, 10]
    assert not targets["start"][1].any()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((" ", ["山"]), "question is empty"),
        ((QUESTION, []), "list of passages is empty"),
        ((QUESTION, "一段文字"), "must be a list"),
        ((QUESTION, ["山", None]), r"passages\[1\] must be a string"),
        ((QUESTION, ["山"], 0), "top_k"),
        (("山" * 2001, ["山"]), "the limit is"),
    ],
)
def test_bad_calls_are_explained(reader, arguments, message):
    with pytest.raises(wenda.InputError, match=message):
        reader.answer(*arguments)
