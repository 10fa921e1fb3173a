import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import pytest

import wenda
from wenda.features.context import ContextRows
from wenda.models import DAMPMConfig, DGCNNConfig, build_dampm, build_dgcnn

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")

LONG = "珠穆朗玛峰位于中国和尼泊尔的边界，海拔8848米。" * 40
READING = [
    wenda.ReadingExample("珠穆朗玛峰有多高？", [LONG, "", "高", "unknown wordz 🙂"]),
    *wenda.read_examples(wenda.sample_path("reading"), "reading")[:30],
]
RANKING = [
    wenda.RankingExample("who?", ["", "zzzz qqqq", "the river is long . " * 60, "a"]),
    *wenda.read_examples(wenda.sample_path("ranking"), "ranking")[:30],
]


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    def export(task, **choices):
        path = tmp_path_factory.mktemp("onnx") / "model.onnx"
        wenda.export(task, path, **choices)
        assert list(path.parent.iterdir()) == [path]
        return path

    return export


@pytest.fixture(scope="module")
def reader_file(reader, exported):
    return exported(reader)


@pytest.fixture(scope="module")
def ranker_file(ranker, exported):
    return exported(ranker)


def outputs(task, examples):
    prepared = task.prepare(examples)
    return task.read(prepared) if task.kind == "dgcnn" else {"score": task.scores(prepared)}


def assert_same_outputs(task, twin, examples, tolerance=1e-4):
    for chosen in (examples, examples[1:2]):
        wanted, found = outputs(task, chosen), outputs(twin, chosen)
        assert wanted.keys() == found.keys()
        for name in wanted:
            assert np.ptp(wanted[name]) > 1e-3
            np.testing.assert_allclose(found[name], wanted[name], atol=tolerance, rtol=0)


def operators(path):
    return Counter(node.op_type for node in onnx.load(path).graph.node)


def random_vectors(task):
    return np.random.default_rng(0).normal(size=(len(task.lexicon.words), 6)).astype("float32")


def test_the_reader_matches_keras(reader, reader_file):
    twin = wenda.load(reader_file)
    assert isinstance(twin, wenda.Reader)
    assert twin.header() == reader.header()
    assert_same_outputs(reader, twin, READING)
    assert twin.evaluate(READING[1:]) == reader.evaluate(READING[1:])


def test_the_ranker_matches_keras_with_native_lstms(ranker, ranker_file):
    twin = wenda.load(ranker_file)
    assert isinstance(twin, wenda.Ranker)
    assert_same_outputs(ranker, twin, RANKING)
    found = operators(ranker_file)
    assert (found["LSTM"], found["Loop"]) == (4, 0)
    onnx.checker.check_model(ranker_file)


def test_an_ensemble_of_paper_readers(reader, exported):
    config = DGCNNConfig.preset("paper", language="zh", width=8, position_width=4, dilations=(2,))
    task = wenda.Reader(config, reader.lexicon, members=2)
    task.attach(build_dgcnn(random_vectors(task), config, members=2))
    path = exported(task)
    assert_same_outputs(task, wenda.load(path), READING)
    tables = [t for t in onnx.load(path).graph.initializer if len(task.lexicon.words) in t.dims]
    assert len(tables) == 1


class HashedContext:
    """Stands for an encoder: vectors that depend on the word alone."""

    source, shape = "elmo", (3, 4)

    def describe(self):
        return {}

    def encode(self, texts, tokens, keep=False):
        def vector(word):
            return np.random.default_rng(list(word.encode())).normal(size=self.shape)

        rows = [np.reshape(list(map(vector, words)), (-1, *self.shape)) for words in tokens.lists()]
        return ContextRows([row.astype(np.float16) for row in rows])


@pytest.mark.parametrize(
    ("preset", "settings", "members"),
    [
        ("wikiqa-k-max", {"strategies": ("full",)}, 2),
        ("trecqa-k-threshold", {"word_vectors": False, "strategies": ("max_attentive",)}, 1),
    ],
)
def test_paper_rankers_with_a_context(ranker, exported, monkeypatch, preset, settings, members):
    small = {"language": "en", "projection_width": 6, "units": 4, "perspectives": 2}
    config = DAMPMConfig.preset(preset, **small | settings)
    task = wenda.Ranker(config, ranker.lexicon, members)
    task.context = context = HashedContext()
    task.attach(
        build_dampm(random_vectors(task), config, context_shape=context.shape, members=members)
    )
    monkeypatch.setattr("wenda.features.context.ContextStore.reopen", lambda *given: context)
    assert_same_outputs(task, wenda.load(exported(task)), RANKING)


def test_int8_stays_close_for_the_reader(reader, exported):
    path = exported(reader, int8=True)
    assert operators(path)["MatMulInteger"]
    twin = wenda.load(path)
    errors = np.abs(outputs(twin, READING)["start"] - outputs(reader, READING)["start"])
    assert errors.mean() < 0.005


def test_int8_stays_close_for_the_ranker(ranker, exported):
    path = exported(ranker, int8=True)
    assert operators(path)["DynamicQuantizeLSTM"] == 4
    wanted, found = (outputs(task, RANKING)["score"] for task in (ranker, wenda.load(path)))
    assert np.abs(found - wanted).mean() < 0.1 * wanted.std()


def test_asking_starts_no_tensorflow(python, reader, reader_file):
    question, passages = READING[1].question, READING[1].passages
    program = (
        "import sys, wenda.cli; wenda.cli.main(sys.argv[1:]);"
        "sys.exit(' '.join({'tensorflow', 'keras', 'h5py', 'pandas'} & set(sys.modules)) or 0)"
    )
    given = [part for passage in passages for part in ("-p", passage)]
    done = python("-c", program, "ask", reader_file, "--json", "-q", question, *given)
    assert (done.returncode, done.stderr) == (0, "")
    assert json.loads(done.stdout)[0]["text"] == reader.answer(question, passages)[0].text


def test_threads_share_one_model(ranker_file):
    ranker = wenda.load(ranker_file)

    def rank(example):
        return ranker.rank(example.question, example.candidates)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(rank, RANKING)) == list(map(rank, RANKING))


def test_keras_only_calls_explain_themselves(reader_file, tmp_path):
    reader = wenda.load(reader_file)
    for call in (
        lambda: reader.model,
        lambda: reader.save(tmp_path / "a.h5"),
        lambda: wenda.export(reader, tmp_path / "a.onnx"),
    ):
        with pytest.raises(wenda.InputError, match=r"load the \.h5 file"):
            call()
    assert not list(tmp_path.iterdir())


def assert_refused(path, phrase, capfd):
    with pytest.raises(wenda.InputError, match=phrase) as caught:
        wenda.load(path)
    assert str(caught.value).startswith(str(path))
    assert "\n" not in str(caught.value)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("share", [0, 0.01, 0.5, 0.999])
def test_a_file_cut_short(reader_file, tmp_path, capfd, share):
    content = reader_file.read_bytes()
    (tmp_path / "cut.onnx").write_bytes(content[: int(share * len(content))])
    assert_refused(tmp_path / "cut.onnx", "not an ONNX model, or cut short", capfd)


@pytest.mark.parametrize(
    ("metadata", "phrase"),
    [
        ({}, "without wenda's vocabulary"),
        ({"wenda": "{"}, "damaged"),
        ({"wenda": '{"format_version": 99}'}, "upgrade wenda"),
    ],
)
def test_a_foreign_or_damaged_header(reader_file, tmp_path, capfd, metadata, phrase):
    model = onnx.load(reader_file)
    onnx.helper.set_model_props(model, metadata)
    onnx.save(model, tmp_path / "other.onnx")
    assert_refused(tmp_path / "other.onnx", phrase, capfd)


@pytest.mark.parametrize("location", ["weights", "../weights", "{folder}/weights"])
def test_external_data_is_not_followed(reader_file, tmp_path, monkeypatch, capfd, location):
    monkeypatch.chdir(tmp_path)
    model = onnx.load(reader_file)
    table = model.graph.initializer[-1]
    (tmp_path / "weights").write_bytes(table.raw_data)
    onnx.external_data_helper.set_external_data(table, location.format(folder=tmp_path))
    table.ClearField("raw_data")
    (tmp_path / "split.onnx").write_bytes(model.SerializeToString())
    assert_refused(tmp_path / "split.onnx", "data in other files", capfd)


def test_a_missing_extra_is_named(reader, reader_file, tmp_path, monkeypatch):
    monkeypatch.setattr("wenda.tasks.export.onnx_network.find_spec", lambda name: None)
    for call in (
        lambda: wenda.load(reader_file),
        lambda: wenda.export(reader, tmp_path / "a.onnx"),
    ):
        with pytest.raises(wenda.InputError, match=r"wenda\[onnx\]"):
            call()
