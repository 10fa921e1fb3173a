import logging
import pickle
from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

import wenda
from wenda.features.tokens import Tokenizer
from wenda.training.ranker_recipe import RankerRecipe
from wenda.training.reader_recipe import ReaderRecipe
from wenda.training.teacher import Teacher

READING = wenda.read_examples(wenda.sample_path("reading"), "reading")
RANKING = wenda.read_examples(wenda.sample_path("ranking"), "ranking")


def with_settings(run, **settings):
    task = wenda.load(run)
    task.config = task.config.replace(**settings)
    return task


def test_a_ranker_mixes_the_teachers_scores_with_the_labels(ranker, ranker_run):
    student = with_settings(ranker_run, teacher_weight=0.25, temperature=2, teacher_mined=1)
    examples = [RANKING[0], replace(RANKING[1], labels=None), *RANKING[2:30]]
    taught = RankerRecipe.taught(student, Teacher(ranker_run, "dampm"), examples)
    soft = [expit(ranker.scores(ranker.prepare([example])) / 2) for example in taught[:2]]
    mixed = 0.25 * soft[0][:-1] + 0.75 * np.array(RANKING[0].labels)
    np.testing.assert_allclose(taught[0].labels, [*mixed, soft[0][-1]], atol=2e-3)
    np.testing.assert_allclose(taught[1].labels, soft[1], atol=2e-3)
    assert taught[0].candidates[:-1] == RANKING[0].candidates


def test_a_reader_gets_the_teachers_answer_only_where_it_has_no_label(reader, reader_run):
    unlabelled = [replace(example, answers=None) for example in READING[1:9]]
    blank = wenda.ReadingExample("多高？", [""])
    examples = [READING[0], blank, *unlabelled]
    taught = ReaderRecipe.taught(reader, Teacher(reader_run, "dgcnn"), examples)
    assert taught[0] == READING[0] and taught[1].answers == ()
    assert [e.answers for e in taught[2:]] == [(r[0].text,) for _, r in reader.predict(unlabelled)]
    assert all(e.passages[p][a:b] == e.answers[0] for e in taught[2:] for p, a, b in e.located)
    assert all(e.located for e in taught[2:])


@pytest.mark.parametrize("dictionary", ["", "白云山高"])
def test_the_teachers_probabilities_reach_the_students_own_tokens(reader, reader_run, dictionary):
    student = with_settings(reader_run, temperature=1, crop_rate=0, mined_passages=0)
    student.lexicon = replace(student.lexicon, tokenizer=Tokenizer("zh", dictionary))
    example = wenda.ReadingExample("白云山多高？", ["白云山高382米", " 它高382米。"], ["382米"])
    recipe = ReaderRecipe(student, [example], Teacher(reader_run, "dgcnn"))
    _, targets = next(recipe.batches(np.array([0]), 1, np.random.default_rng(0)))
    own = reader.model.predict_on_batch(reader.inputs(example.question, example.passages))
    for name in ("start", "end"):
        found = targets[f"taught_{name}"]
        np.testing.assert_allclose(found.sum(1), own[name].sum(1), atol=2e-3)
        np.testing.assert_allclose(found[1], own[name][1, : found.shape[1]], atol=1e-3)


def test_the_cache_spares_the_teacher_a_second_reading(reader_run, tmp_path, monkeypatch):
    monkeypatch.setenv("WENDA_CACHE", str(tmp_path))
    teacher = Teacher(reader_run, "dgcnn")
    first = teacher.outputs(READING[:5])
    copy = pickle.loads(pickle.dumps(teacher))
    assert all(map(np.array_equal, copy.outputs(READING[4::-1]), first[::-1]))
    assert "task" not in vars(copy)
    copy.outputs([replace(READING[0], question="别的问题？")])
    assert "task" in vars(copy)


@pytest.mark.parametrize("kind", ["dgcnn", "dampm"])
def test_a_student_learns_from_unlabelled_questions(kind, train_small, request, caplog):
    examples, name = (READING, "reader") if kind == "dgcnn" else (RANKING, "ranker")
    teacher, folder = request.getfixturevalue(name), request.getfixturevalue(f"{name}_run")
    few, dev, rest = examples[:2], examples[2:5], examples[5:]
    run = {"dev": dev, "learning_rates": (0.01,), "epochs": 1, "average_steps": 0}
    run |= {"batch_tokens": 128} if kind == "dgcnn" else {"batch_lists": 2}
    caplog.set_level(logging.INFO, "wenda")
    student, out = train_small(kind, few, teacher=folder, unlabelled=dev + rest, **run)

    def agreement(task):
        def outputs(model):
            prepared = model.prepare(rest)
            return model.read(prepared)["start"] if kind == "dgcnn" else model.scores(prepared)

        return np.corrcoef(outputs(task), outputs(teacher))[0, 1]

    assert agreement(student) > agreement(train_small(kind, few, **run)[0]) + 0.1
    with pytest.raises(wenda.InputError, match="started with other"):
        train_small(kind, few, out=out, resume=True, **run)


def test_held_out_questions_never_reach_the_student(train_small, reader_run, monkeypatch):
    seen = []

    def spy(task, teacher, examples):
        seen.extend(examples)
        raise KeyboardInterrupt

    monkeypatch.setattr(ReaderRecipe, "taught", spy)
    dev, test = READING[5:8], READING[8:10]
    respelt = [replace(example, question=f" {example.question}!") for example in dev + test]
    unlabelled = respelt + READING[10:12]
    with pytest.raises(KeyboardInterrupt):
        train_small(
            "dgcnn", READING[:5], dev=dev, test=test, teacher=reader_run, unlabelled=unlabelled
        )
    assert [e.question for e in seen] == [e.question for e in READING[:5] + READING[10:12]]
    assert [e.labelled for e in seen] == [True] * 5 + [False] * 2


def test_folds_are_scored_on_true_labels(train_small, ranker_run, monkeypatch):
    jobs = []

    def spy(job):
        jobs.append(job)
        raise KeyboardInterrupt

    monkeypatch.setattr("wenda.training.run.fit", spy)
    run = {"dev": RANKING[:3], "teacher": ranker_run, "unlabelled": RANKING[3:20], "folds": 2}
    with pytest.raises(KeyboardInterrupt):
        train_small("dampm", RANKING[3:13], **run)
    assert jobs[0].dev and set(jobs[0].dev) < set(RANKING[3:13])
    trained = {example.question for example in jobs[0].training}
    assert trained == {e.question for e in RANKING[3:20]} - {e.question for e in jobs[0].dev}


def test_a_teacher_that_does_not_fit_is_refused(train_small, ranker_run, reader_run):
    english = [
        wenda.ReadingExample(f"who is {n}?", ["it is Tom, I think"], ["Tom"]) for n in range(9)
    ]
    for message, data, run in [
        ("holds a dampm model", READING, {"teacher": ranker_run}),
        ("is for zh, but the data is en", english, {"teacher": reader_run}),
        ("needs a --teacher", READING, {"unlabelled": READING}),
        ("no such model file", READING, {"teacher": "absent.h5"}),
    ]:
        with pytest.raises(wenda.InputError, match=message):
            train_small("dgcnn", data, **run)
