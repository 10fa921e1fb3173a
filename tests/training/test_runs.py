import json

import h5py
import keras
import numpy as np
import pytest
from gensim.models import KeyedVectors

import wenda
from wenda.training.calibration import choose_threshold, decoding_scores
from wenda.training.feeding import _as_dataset
from wenda.training.optimiser import FusedAdam
from wenda.training.run_folder import RunFolder

READING = wenda.read_examples(wenda.sample_path("reading"), "reading")
RANKING = wenda.read_examples(wenda.sample_path("ranking"), "ranking")


def history(folder):
    return json.loads((folder / "metrics.json").read_bytes())["history"]


def test_a_run_leaves_its_files_and_keeps_the_best_epoch(reader_run):
    metrics = json.loads((reader_run / "metrics.json").read_bytes())
    assert metrics["dev"]["score"] == pytest.approx(max(e["dev"] for e in metrics["history"][0]))
    assert metrics["dev"]["questions"] == 15
    assert json.loads((reader_run / "config.json").read_bytes())["language"] == "zh"
    assert (reader_run / "learning_curve.png").read_bytes().startswith(b"\x89PNG")


def test_a_finished_run_is_neither_replaced_nor_resumed_as_another(train_small, reader_run):
    before = (reader_run / "model.h5").read_bytes()
    with pytest.raises(wenda.InputError, match="finished run"):
        train_small("dgcnn", out=reader_run)
    with pytest.raises(wenda.InputError, match=r"started with other .*data or vectors"):
        train_small("dgcnn", READING[:50], out=reader_run, resume=True)
    assert (reader_run / "model.h5").read_bytes() == before


def test_a_folder_takes_one_run_at_a_time(train_small, tmp_path):
    with RunFolder(tmp_path, resume=False, overwrite=False) as first:
        late = RunFolder(tmp_path, resume=False, overwrite=False)
        first.begin({}, "")
        with pytest.raises(wenda.InputError, match="another run is training"):
            train_small("dgcnn", READING[:20], out=tmp_path, overwrite=True)
        first.model.write_bytes(b"the first run's")
    with late, pytest.raises(wenda.InputError, match="holds an unfinished run"):
        late.begin({}, "")


def test_the_fused_adam_takes_keras_own_steps():
    import tensorflow as tf

    ends = []
    for kind in (keras.optimizers.Adam, FusedAdam):
        table, optimiser = keras.Variable(np.arange(6, dtype="float32").reshape(3, 2)), kind(0.1)
        for rows in ([0, 2, 2], [1], [0]):
            with tf.GradientTape() as tape:
                loss = tf.reduce_sum(tf.gather(table, rows) ** 2)
            gradient = tape.gradient(loss, table.value)
            # Given slices, Keras's own would square a repeated row's parts before adding them.
            dense = gradient if kind is FusedAdam else tf.convert_to_tensor(gradient)
            optimiser.apply([dense], [table])
        ends.append(table.numpy())
    np.testing.assert_allclose(*ends, atol=1e-5)


def test_the_second_stage_follows_the_first_and_a_zero_score_still_saves(train_small):
    hopeless = [wenda.ReadingExample("多高？", ["很高"], ["甲"])]
    _, out = train_small("dgcnn", READING[:20], dev=hopeless, preset="paper", patience=1, epochs=9)
    assert [(e["learning_rate"], e["dev"]) for e in history(out)[0]] == [
        (1e-3, 0),
        (1e-3, 0),
        (1e-4, 0),
    ]
    assert wenda.load(out).answer("多高？", ["很高"])


def test_a_nan_stops_the_run_and_keeps_the_last_good_model(train_small, tmp_path):
    class Spoil(keras.callbacks.Callback):
        def on_epoch_end(self, epoch, logs):
            assert 0 <= logs["val_score"] <= 1
            weight = self.model.trainable_weights[-1]
            weight.assign(weight * np.nan)

    with pytest.raises(wenda.InputError, match="NaN in epoch 2; the best model so far is kept"):
        train_small("dgcnn", out=tmp_path, callbacks=[Spoil()])
    assert all(np.isfinite(w).all() for w in wenda.load(tmp_path).model.get_weights())


def test_english_reading_and_a_word_that_only_the_vector_file_knows(train_small):
    examples = [
        wenda.ReadingExample(e.question, e.candidates, e.candidates[e.labels.index(1)].split()[:1])
        for e in RANKING[:30]
    ]
    words = ["the", "of", "is", "in", "was", "a", ".", "Zebu", "quagga"]
    vectors = KeyedVectors(6)
    vectors.add_vectors(words, np.random.default_rng(0).normal(size=(9, 6)))
    _, out = train_small("dgcnn", examples, vectors=vectors, vocabulary_size=8, epochs=1)
    reader = wenda.load(out)
    assert reader.config.language == "en"
    zebu, quagga = reader.inputs("what?", ["zebu quagga"])["passage_ids"][0]
    stored = reader.model.get_layer("word_vectors").get_weights()[0]
    assert np.corrcoef(stored[zebu], vectors["Zebu"])[0, 1] == pytest.approx(1)
    assert not stored[quagga].any()


def test_init_keeps_what_was_learned_and_adds_words(train_small, reader, reader_run, tmp_path):
    (tmp_path / "words.txt").write_text("\ufeff问答星球 100 n\r\n", encoding="utf-8")
    new = [
        wenda.ReadingExample(f"第{n}个在哪？", ["它在问答星球。"], ["问答星球"]) for n in range(9)
    ]
    _, out = train_small(
        "dgcnn",
        new + READING[:20],
        dev=READING[20:25],
        init=reader_run,
        dictionary=tmp_path / "words.txt",
        epochs=1,
        learning_rates=(1e-9,),
    )
    (tmp_path / "words.txt").unlink()
    tuned = wenda.load(out)
    assert "问答星球" in tuned.lexicon.words and "问答星球" not in reader.lexicon.words
    assert tuned.inputs("哪？", ["问答星球"])["passage_ids"].shape == (1, 1)
    for before, after in zip(*(t.model.trainable_weights for t in (reader, tuned)), strict=True):
        np.testing.assert_allclose(after.numpy(), before.numpy(), atol=1e-5)


def test_init_refuses_another_kind_or_shape(train_small, reader_run):
    with pytest.raises(wenda.InputError, match="holds a dgcnn model"):
        train_small("dampm", init=reader_run)
    with pytest.raises(wenda.InputError, match="shape"):
        train_small("dgcnn", READING[:20], init=reader_run, width=24)


def test_chinese_ranking_folds_make_one_averaged_model(train_small):
    examples = [
        wenda.RankingExample(e.question, e.passages, [e.answers[0] in p for p in e.passages])
        for e in READING[:40]
        if e.answers
    ]
    _, out = train_small("dampm", examples, folds=2, epochs=1, loss="pointwise")
    ranker = wenda.load(out)
    assert ranker.config.language == "zh" and len(history(out)) == 2
    members = [ranker.model.get_layer(f"member{n}_score").output for n in (1, 2)]
    question, texts = examples[0].question, examples[0].candidates
    first, second = keras.Model(ranker.model.input, members)(ranker.inputs(question, texts))
    hits = sorted(ranker.rank(question, texts), key=lambda hit: hit.index)
    np.testing.assert_allclose([hit.score for hit in hits], (first + second) / 2, atol=1e-5)
    assert not np.allclose(first, second)
    with h5py.File(out / "model.h5") as file:
        assert [name for name in file["model_weights"] if "vectors" in name] == ["word_vectors"]


def test_tuning_tries_every_rule_and_is_stored(reader_run, tmp_path):
    reader = wenda.load(reader_run)
    table = decoding_scores(reader, READING)
    assert len({(way["span_score"], way["voting"]) for way, _ in table}) == 6
    settings = wenda.tune(reader, READING)
    reader.save(tmp_path / "tuned.h5")
    stored = wenda.load(tmp_path / "tuned.h5")
    assert stored.config == stored.config.replace(**settings)
    assert stored.evaluate(READING, threshold=0)["score"] == pytest.approx(table[0][1])


def test_the_threshold_pays_on_unanswerable_questions(reader):
    borrowed = [
        wenda.ReadingExample(e.question, other.passages[:1], [])
        for e, other in zip(READING, READING[50:], strict=False)
    ]
    mixed = READING + borrowed
    threshold = choose_threshold(reader, mixed)
    assert reader.evaluate(mixed, threshold=threshold)["score"] > reader.evaluate(mixed)["score"]
    assert choose_threshold(reader, READING) > 0  # from copies that lack the answer


def test_search_checks_the_grid_first_and_ranks_by_dev(tmp_path):
    small = {"preset": "paper", "width": 8, "epochs": 1, "verbose": False, "out": tmp_path}
    with pytest.raises(wenda.InputError, match="dropout=2"):
        wenda.search("dgcnn", READING, grid={"dropout": [0, 2]}, **small)
    assert not any(tmp_path.iterdir())
    trials = wenda.search("dgcnn", READING, grid={"dilations": [[], [1]]}, **small)
    assert trials[0].dev >= trials[1].dev
    for trial in trials:
        assert wenda.load(trial.folder).config.dilations == tuple(trial.settings["dilations"])


def test_the_rankers_threshold_has_the_best_f1(ranker):
    hopeless = [
        wenda.RankingExample(e.question, e.candidates, [0] * len(e.labels)) for e in RANKING
    ]
    dev = RANKING[::3] + hopeless[1::3] + hopeless[2::3]
    firsts = [(hits[0].score, e.labels[hits[0].index]) for e, hits in ranker.predict(dev)]

    def f1(threshold):
        accepted = [label for score, label in firsts if score >= threshold]
        return 2 * sum(accepted) / (len(accepted) + len(RANKING[::3]))

    chosen = choose_threshold(ranker, dev)
    assert f1(-np.inf if chosen is None else chosen) == max(f1(score) for score, _ in firsts)


@pytest.mark.skipif(keras.backend.backend() != "tensorflow", reason="tf.data feeds TensorFlow only")
def test_batches_are_made_only_on_demand():
    """A thread that worked ahead could deadlock the end of a run."""
    made = []

    def batches():
        while True:
            made.append(1)
            yield np.zeros((2, 1), "float32"), np.zeros((2, 1), "float32")

    inputs = keras.Input((1,))
    model = keras.Model(inputs, keras.layers.Dense(1)(inputs))
    model.compile("sgd", "mse")
    model.fit(_as_dataset(batches(), model), steps_per_epoch=3, epochs=2, shuffle=False, verbose=0)
    assert len(made) == 6
