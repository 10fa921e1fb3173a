"""The transformer that reads question and text together, in both models."""

import json
import os
import re
import shutil
import subprocess
import sys

import keras
import numpy as np
import onnx
import pytest
from encoder_stand_ins import PIECES, POSITIONS, WIDTH, bert_in_numpy, write_bert, write_elmo
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from safetensors.numpy import load_file, save_file

import wenda
from wenda.features.context.pairs import _pack
from wenda.features.context.pretrained import read_pretrained
from wenda.features.ragged import Rows
from wenda.features.tokens import Tokenizer
from wenda.layers import PairTransformer, WordEnds
from wenda.training.ranker_recipe import RankerRecipe

EXAMPLES = {
    "dgcnn": wenda.read_examples(wenda.sample_path("reading"), "reading")[:12],
    "dampm": wenda.read_examples(wenda.sample_path("ranking"), "ranking")[:12],
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A cross-encoder: it has a head that gives one score."""
    folder = write_bert(tmp_path_factory.mktemp("bert"))
    head = {"classifier.weight": np.full((1, WIDTH), 0.5, "f"), "classifier.bias": np.ones(1, "f")}
    save_file(load_file(folder / "model.safetensors") | head, folder / "model.safetensors")
    return folder


@pytest.fixture(scope="module")
def pretrained(folder):
    return read_pretrained(str(folder), None)


def rows(tokenizer, texts, language="en"):
    tokens = Tokenizer(language)(texts)
    return Rows({"subwords": tokenizer.cut(texts, tokens)}, tokens.bounds)


def spelt(ids):
    return [PIECES[index] for index in ids if index]


def test_a_pair_is_framed_and_each_word_points_at_its_subwords(pretrained):
    tokenizer = pretrained[0]
    pairs = tokenizer.join(rows(tokenizer, ["cat?"]), rows(tokenizer, ["sitting -LRB-"]), False)
    ids, segments, positions = pairs.subwords[0].T
    assert spelt(ids) == ["[CLS]", "cat", "?", "[SEP]", "sit", "##ting", "(", "[SEP]"]
    assert (segments.tolist(), positions.tolist()) == ([0] * 4 + [1] * 4, list(range(8)))
    assert pairs.questions.tolist() == [[2, 2], [3, 3]]
    assert pairs.texts.tolist() == [[5, 6], [7, 7]]
    assert pairs.frames.tolist() == [[[1, 8]]]


def test_a_latin_word_in_chinese_is_cut_whole(pretrained):
    tokenizer = pretrained[0]
    texts = rows(tokenizer, ["山CATs a", "t"], "zh")
    assert list(map(spelt, texts.columns["subwords"])) == [
        *(["山"], ["cat"], [], [], ["##s"], ["a"]),
        ["t"],
    ]
    places = tokenizer.join(rows(tokenizer, ["高", "高"], "zh"), texts, False).texts
    assert places[:5, 0].tolist() == [4, 5, 5, 5, 6]


TEXTS = st.lists(st.sampled_from(["the", "sitting", "abcdefghijkl", "?", "山"]), max_size=30)


@given(st.lists(st.tuples(TEXTS.filter(len), TEXTS), min_size=1, max_size=6))
def test_packing_changes_no_pair_and_keeps_within_the_limit(pretrained, pairs):
    tokenizer = pretrained[0]
    sides = [rows(tokenizer, list(map(" ".join, side))) for side in zip(*pairs, strict=True)]
    plain, packed = (tokenizer.join(*sides, packed) for packed in (False, True))
    assert plain.subwords.shape[1] <= POSITIONS
    assert np.count_nonzero(plain.subwords[..., 0]) == np.count_nonzero(packed.subwords[..., 0])
    for pair, (first, last, row) in enumerate(packed.frames[:, 0]):
        own = plain.subwords[pair, : plain.frames[pair, 0, 1]]
        assert np.array_equal(packed.subwords[row, first - 1 : last], own)
        tokens = slice(*sides[1].bounds[pair : pair + 2])
        moved = np.where(plain.texts[tokens] > 0, plain.texts[tokens] + first - 1, 0)
        assert np.array_equal(packed.texts[tokens, :2], moved)


@pytest.mark.parametrize(("shortest", "longest"), [(40, 44), (15, 90), (50, 250)])
def test_packed_rows_are_well_filled(shortest, longest):
    sizes = np.random.default_rng(0).integers(shortest, longest, 41)
    rows, starts = _pack(sizes)
    assert sizes.sum() > 0.85 * (rows.max() + 1) * (starts + sizes).max()


def test_pairs_in_one_row_each_get_berts_own_states(folder, pretrained):
    tokenizer, weights = pretrained
    layer = PairTransformer(**tokenizer.sizes)
    layer.build(None)
    layer.set_weights(weights["transformer"])
    texts = ["the cat sat the cat sat the cat", "sat", "the", "cat sat"]
    pairs = tokenizer.join(rows(tokenizer, ["cat?"] * 4), rows(tokenizer, texts), True)
    assert len(pairs.subwords) < len(texts)
    found = np.array(WordEnds()([layer(pairs.subwords), pairs.texts[None]]))[0]
    wanted = [
        bert_in_numpy(folder, ["cat", "?", "[SEP]", *text.split()], second_from=4)[3:, -1]
        for text in texts
    ]
    assert_allclose(found, np.tile(np.concatenate(wanted), 2), atol=1e-4)


def test_only_a_whole_cross_encoder_brings_its_head(folder, pretrained):
    assert pretrained[1]["transformer_logit"][0].tolist() == [[0.5]] * WIDTH
    tokenizer, weights = read_pretrained(str(folder), 2)
    assert (tokenizer.sizes["blocks"], list(weights)) == (2, ["transformer"])


@pytest.mark.parametrize("scores", [1, 2])
def test_xlm_roberta_brings_a_head_that_gives_one_score(tmp_path, scores):
    config = write_bert(tmp_path) / "config.json"
    config.write_text(config.read_text().replace('"bert"', '"xlm-roberta"'))
    shapes = {"dense": (WIDTH, WIDTH), "out_proj": (scores, WIDTH)}
    rng, head = np.random.default_rng(0), {}
    for name, shape in shapes.items():
        head[f"classifier.{name}.weight"] = rng.random(shape, "f")
        head[f"classifier.{name}.bias"] = rng.random(shape[0], "f")
    save_file(load_file(tmp_path / "model.safetensors") | head, tmp_path / "model.safetensors")
    weights = read_pretrained(str(tmp_path), None)[1]
    assert ("transformer_logit" in weights) == (scores == 1)
    if scores == 1:
        assert np.array_equal(
            weights["transformer_pooler"][0][:WIDTH].T, head["classifier.dense.weight"]
        )
        assert np.array_equal(weights["transformer_logit"][0].T, head["classifier.out_proj.weight"])


def test_bfloat16_products_change_the_states_only_a_little(pretrained):
    tokenizer, weights = pretrained
    layer = PairTransformer(**tokenizer.sizes)
    layer.build(None)
    layer.set_weights(weights["transformer"])
    pairs = tokenizer.join(rows(tokenizer, ["cat?"]), rows(tokenizer, ["the cat sat"]), True)
    exact = np.array(layer(pairs.subwords))
    for block in layer.blocks:
        block.multiply_in_bfloat16()
    assert 1e-5 < abs(np.array(layer(pairs.subwords)) - exact).max() < 0.05


def test_training_in_bfloat16_saves_and_returns_float32(train_small, folder, tmp_path, monkeypatch):
    def policies(model):
        blocks = model.get_layer("transformer").blocks
        return {block.widen.dtype_policy.name for block in blocks}

    class Look(keras.callbacks.Callback):
        def on_epoch_end(self, epoch, logs=None):
            seen.extend(map(policies, [self.model, wenda.load(tmp_path).model]))

    monkeypatch.setattr("wenda.training.fitting.bfloat16_is_faster", lambda: True)
    seen, settings = [], {"transformer": str(folder), "transformer_layers": 1, "epochs": 1}
    trained, _ = train_small(
        "dgcnn", EXAMPLES["dgcnn"], out=tmp_path, callbacks=[Look()], **settings
    )
    assert [*seen, policies(trained.model)] == [{"mixed_bfloat16"}, {"float32"}, {"float32"}]


@pytest.fixture(scope="module", params=EXAMPLES)
def run(request, train_small, folder, tmp_path_factory):
    """A model whose transformer's files are gone."""
    copy = shutil.copytree(folder, tmp_path_factory.mktemp("copy") / "bert")
    settings = {"transformer": str(copy), "transformer_layers": 1, "transformer_rate": 0.01}
    trained = train_small(request.param, EXAMPLES[request.param], preset="accurate", **settings)
    shutil.rmtree(copy)
    return trained


@pytest.mark.parametrize(
    ("flags", "wanted"),
    [(["--preset", "accurate"], "unset"), (["--init"], "unset"), ([], "0")],
    ids=["preset", "init", "light"],
)
def test_only_a_transformer_keeps_onednn_on(run, flags, wanted, tmp_path):
    """The run stops at its missing data, by when the choice is made."""
    script = (
        "import os, sys; from wenda.cli import main; main(sys.argv[1:]); "
        "print(os.environ.get('TF_ENABLE_ONEDNN_OPTS', 'unset'))"
    )
    flags = [*flags, run[1]] if flags == ["--init"] else flags
    command = [
        "train",
        run[0].kind,
        "--train",
        tmp_path / "none",
        "--out",
        tmp_path / "run",
        *flags,
    ]
    plain = {name: x for name, x in os.environ.items() if name != "TF_ENABLE_ONEDNN_OPTS"}
    done = subprocess.run(
        [sys.executable, "-c", script, *command], env=plain, capture_output=True, text=True
    )
    assert done.stdout.strip() == wanted, done.stderr


def outputs(task, examples):
    prepared = task.prepare(examples)
    return task.read(prepared)["start"] if task.kind == "dgcnn" else task.scores(prepared)


def assert_plain_graph_agrees(task, model):
    example = type(EXAMPLES[task.kind][0])("白云山多高?", ["the cat sat", "白云山高382米", "a"])
    plain = model.predict(task.inputs(example.question, example.texts), batch_size=2, verbose=0)
    found = plain["score"] if task.kind == "dampm" else plain["start"][plain["start"] > 0]
    assert_allclose(found, outputs(task, [example]), atol=1e-5)


def test_the_tuned_transformer_is_stored_in_the_file(run, pretrained):
    trained, out = run
    loaded, examples = wenda.load(out), EXAMPLES[trained.kind]
    assert np.array_equal(outputs(loaded, examples), outputs(trained, examples))
    assert_plain_graph_agrees(loaded, keras.models.load_model(out / "model.h5"))
    tuned = loaded.model.get_layer("transformer").get_weights()
    _, positions, subwords, *_ = map(np.array_equal, tuned, pretrained[1]["transformer"])
    assert subwords and not positions


def test_texts_of_any_length_work(run):
    task = run[0]
    record = type(EXAMPLES[task.kind][0])
    odd = [record("山 " * 200, ["", "a", "the cat 山" * 500, "🙂\ud800"])]
    assert np.isfinite(outputs(task, odd)).all()


def test_the_rankers_batches_are_bounded_by_subwords(run, monkeypatch):
    if run[0].kind != "dampm":
        pytest.skip("the reader's are bounded by batch_tokens")
    texts = [f"the cat {letter}" for letter in "abcdefghij"]
    example = wenda.RankingExample("cat?", texts, [0] * 9 + [1])
    monkeypatch.setattr("wenda.training.ranker_recipe._BATCH_SUBWORDS", 45)
    batches = RankerRecipe(run[0], [example] * 2).batches(np.arange(2), 1, np.random.default_rng(0))
    assert next(batches)[1].tolist() == [[1, 0, 0, 0]] * 2
    monkeypatch.setitem(run[0].transformer.sizes, "blocks", 8)
    assert RankerRecipe(run[0], [example]).most_subwords == 33


def test_it_exports_to_onnx(run, tmp_path):
    task, examples = run[0], EXAMPLES[run[0].kind]
    wenda.export(task, tmp_path / "model.onnx")
    exported = wenda.load(tmp_path / "model.onnx")
    assert_allclose(outputs(exported, examples), outputs(task, examples), atol=1e-4)


def test_int8_reaches_the_transformers_kernels(run, tmp_path):
    task, examples = run[0], EXAMPLES[run[0].kind]
    wenda.export(task, tmp_path / "model.onnx", int8=True)
    stored = [tensor.name for tensor in onnx.load(tmp_path / "model.onnx").graph.initializer]
    assert sum(bool(re.fullmatch(r"transformer_kernel\d_quantized", x)) for x in stored) == 6
    found = outputs(wenda.load(tmp_path / "model.onnx"), examples)
    assert np.corrcoef(found, outputs(task, examples))[0, 1] > 0.95


def test_it_exports_as_a_saved_model(run, tmp_path):
    task, example = run[0], EXAMPLES[run[0].kind][0]
    wenda.export(task, tmp_path / "saved")
    inputs = task.inputs(example.question, example.texts)
    found = keras.layers.TFSMLayer(tmp_path / "saved")(inputs)
    for name, wanted in task.model.predict_on_batch(inputs).items():
        assert_allclose(found[name], wanted, atol=1e-5)


def test_init_goes_on_from_the_stored_transformer_and_rate_0_freezes_it(run, train_small):
    task, out = run
    examples = EXAMPLES[task.kind]
    tuned, folder = train_small(task.kind, examples, init=out, epochs=1, transformer_rate=0)
    before, after = (t.model.get_layer("transformer") for t in (task, wenda.load(folder)))
    assert all(map(np.array_equal, before.get_weights(), after.get_weights()))
    assert not np.allclose(outputs(tuned, examples), outputs(task, examples))
    with pytest.raises(wenda.InputError, match="shape"):
        train_small(task.kind, examples, init=out, transformer_layers=2)


def test_a_resumed_run_equals_an_unbroken_one(train_small, folder, tmp_path):
    class Stop(keras.callbacks.Callback):
        def on_epoch_end(self, epoch, logs=None):
            raise KeyboardInterrupt

    def losses(**run):
        settings = {"preset": "accurate", "transformer": str(folder), "transformer_layers": 1}
        _, out = train_small("dgcnn", EXAMPLES["dgcnn"], batch_tokens=256, **settings | run)
        return [e["loss"] for e in json.loads((out / "metrics.json").read_bytes())["history"][0]]

    with pytest.raises(KeyboardInterrupt):
        losses(out=tmp_path, callbacks=[Stop()])
    assert losses(out=tmp_path, resume=True) == pytest.approx(losses(), rel=1e-5)


def test_the_reader_takes_a_frozen_context(train_small, tmp_path):
    elmo = str(write_elmo(tmp_path / "elmo"))
    trained, out = train_small("dgcnn", EXAMPLES["dgcnn"], context=elmo, word_vectors=False)
    assert trained.model.get_layer("context_mix").logits.numpy().any()
    assert_plain_graph_agrees(wenda.load(out), trained.model)
    with pytest.raises(wenda.InputError, match="give it as --context"):
        train_small("dgcnn", EXAMPLES["dgcnn"], transformer=elmo)
