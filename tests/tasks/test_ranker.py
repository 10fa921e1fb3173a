from concurrent.futures import ThreadPoolExecutor

import pytest

import wenda

EXAMPLES = wenda.read_examples(wenda.sample_path("ranking"), "ranking")


def scores(hits):
    return {hit.text: hit.score for hit in hits}


def test_it_has_learned_the_sample(ranker):
    assert ranker.evaluate(EXAMPLES)["map"] > 0.65  # chance is about 0.5


def test_a_score_belongs_to_its_pair_alone(ranker):
    chosen = EXAMPLES[:10]
    together = ranker.rank_many([e.question for e in chosen], [e.candidates for e in chosen])
    for example, hits in zip(chosen, together, strict=True):
        assert [hit.text for hit in hits] == [example.candidates[hit.index] for hit in hits]
        assert [hit.score for hit in hits] == sorted(scores(hits).values(), reverse=True)
        others = [*reversed(example.candidates), "a very long one " * 30, ""]
        mixed = scores(ranker.rank(example.question, others))
        for hit in hits:
            (alone,) = ranker.rank(example.question, [hit.text])
            assert [alone.score, mixed[hit.text]] == pytest.approx([hit.score] * 2, abs=1e-5)


def test_a_long_candidate_is_read_to_its_end(ranker):
    long = "the " * 3000
    hits = ranker.rank("who wrote it?", [long + "who wrote it", long + "in the year", "short"])
    assert len(set(scores(hits).values())) == 3


def test_the_threshold_marks_hits_and_drops_none(ranker):
    example = EXAMPLES[0]
    second = ranker.rank(example.question, example.candidates)[1].score
    hits = ranker.rank(example.question, example.candidates, threshold=second)
    assert [hit.accepted for hit in hits] == [True, True] + [False] * (len(hits) - 2)


def test_questions_without_a_correct_candidate_are_counted_apart(ranker):
    hopeless = wenda.RankingExample("why?", ["no", "never"], [0, 0])
    metrics = ranker.evaluate([*EXAMPLES[:3], hopeless])
    assert (metrics["questions"], metrics["unscored_questions"]) == (3, 1)
    assert metrics["map"] == pytest.approx(ranker.evaluate(EXAMPLES[:3])["map"])


def test_several_threads_get_their_own_rankings(ranker):
    with ThreadPoolExecutor(6) as pool:
        found = list(pool.map(lambda e: ranker.rank(e.question, e.candidates), EXAMPLES[:36]))
    assert found == [ranker.rank(e.question, e.candidates) for e in EXAMPLES[:36]]
