"""The .keras file, the SavedModel folder, and the command that writes them."""

import json
import zipfile
from pathlib import Path
from unittest.mock import Mock

import keras
import numpy as np
import pytest

import wenda
from wenda.cli import main
from wenda.tasks.export import check_destination

QUESTION, TEXTS = "白云山有多高？ how high", ["白云山海拔382米。", "it is high , very high"]

WITHOUT_WENDA = """
import sys
sys.modules["wenda"] = None
import keras, numpy as np
for folder in sys.argv[1:]:
    inputs, wanted = dict(np.load(folder + "-in.npz")), np.load(folder + "-out.npz")
    found = keras.layers.TFSMLayer(folder)(inputs)
    assert set(found) == set(wanted)
    for name in wanted:
        np.testing.assert_allclose(found[name], wanted[name], atol=1e-4)
"""


def plain_outputs(model, task):
    return model.predict_on_batch(task.inputs(QUESTION, TEXTS))


@pytest.fixture
def quick_saved_model(monkeypatch):
    """Leaves out TensorFlow's own slow part, for tests of what happens to the folder."""

    def write_out(folder, verbose):
        Path(folder, "variables").mkdir(parents=True)
        Path(folder, "variables", "variables.index").touch()
        Path(folder, "saved_model.pb").touch()

    monkeypatch.setattr("keras.export.ExportArchive", lambda: Mock(write_out=write_out))


@pytest.mark.parametrize("name", ["reader", "ranker"])
def test_a_keras_file_opens_in_keras_and_in_wenda(name, request, tmp_path):
    task, path = request.getfixturevalue(name), tmp_path / "model.keras"
    wenda.export(task, path)
    twin, wanted = wenda.load(path), plain_outputs(task.model, task)
    assert twin.header() == task.header()
    for model in (keras.models.load_model(path), twin.model):
        np.testing.assert_equal(plain_outputs(model, task), wanted)


@pytest.mark.parametrize("suffix", [".h5", ".keras"])
def test_a_compiled_model_is_saved_without_its_optimiser(reader_run, tmp_path, suffix):
    reader = wenda.load(reader_run)
    reader.model.compile("adam", lambda wanted, found: found)
    reader.save(tmp_path / f"model{suffix}")
    assert not keras.models.load_model(tmp_path / f"model{suffix}").compiled


def test_keras_files_that_are_not_ours(reader, tmp_path):
    path = tmp_path / "model.keras"
    reader.model.save(path)
    with pytest.raises(wenda.InputError, match="Keras's own save"):
        wenda.load(path)
    path.write_bytes(path.read_bytes()[:1000])
    with pytest.raises(wenda.InputError, match="cut short"):
        wenda.load(path)
    zipfile.ZipFile(path, "w").close()
    with pytest.raises(wenda.InputError, match="not a wenda model"):
        wenda.load(path)


def test_saved_models_run_without_wenda_or_a_gpu(reader, ranker, python, tmp_path, monkeypatch):
    for task in (reader, ranker):
        folder = tmp_path / task.kind
        with monkeypatch.context() as patch:  # as if the exporting machine had a GPU
            patch.setattr("tensorflow.config.list_logical_devices", lambda *kind: ["a GPU"])
            wenda.export(task, folder)
        assert b"CudnnRNN" not in (folder / "saved_model.pb").read_bytes()
        check_destination(folder, int8=False)  # it could be replaced
        np.savez(f"{folder}-in", **task.inputs(QUESTION, TEXTS))
        np.savez(f"{folder}-out", **plain_outputs(task.model, task))
        header = json.loads((folder / "assets.extra" / "wenda.json").read_bytes())
        assert header["lexicon"]["words"] == task.lexicon.words.words
        with pytest.raises(wenda.InputError, match="TFSMLayer"):
            wenda.load(folder)
    done = python("-c", WITHOUT_WENDA, tmp_path / "dgcnn", tmp_path / "dampm")
    assert done.returncode == 0, done.stderr


def test_only_an_empty_folder_or_our_export_is_replaced(reader, tmp_path, quick_saved_model):
    folder = tmp_path / "model-1.2"
    folder.mkdir()
    wenda.export(reader, folder)
    (folder / "saved_model.pb").write_text("earlier")
    wenda.export(reader, folder)
    assert (folder / "saved_model.pb").read_text() == ""
    assert list(tmp_path.iterdir()) == [folder]

    notes = folder / "variables" / "notes.txt"
    notes.write_text("mine")
    for occupied in (folder, tmp_path):
        with pytest.raises(wenda.InputError, match="holds other files"):
            wenda.export(reader, occupied)
    assert notes.read_text() == "mine"

    notes.unlink()
    (folder / "assets.extra" / "wenda.json").unlink()  # now it is anyone's SavedModel
    with pytest.raises(wenda.InputError, match="holds other files"):
        wenda.export(reader, folder)


def test_a_failed_export_leaves_the_earlier_one(reader, tmp_path, quick_saved_model, monkeypatch):
    wenda.export(reader, tmp_path / "model")
    before = sorted(tmp_path.rglob("*"))

    def fail(header):
        raise OSError("disk full")

    monkeypatch.setattr("wenda.tasks.export.saved_model.header_to_text", fail)
    with pytest.raises(OSError, match="disk full"):
        wenda.export(reader, tmp_path / "model")
    assert sorted(tmp_path.rglob("*")) == before


def test_the_command(reader, reader_run, tmp_path, capsys):
    assert main(["export", str(reader_run), str(tmp_path / "new" / "a.keras")]) == 0
    assert capsys.readouterr().out == ""
    assert wenda.load(tmp_path / "new" / "a.keras").header() == reader.header()


@pytest.mark.parametrize(
    ("arguments", "phrase"),
    [
        (["a.tflite"], "unknown format"),
        (["a.keras", "--int8"], "ONNX only"),
        (["folder.onnx"], "a folder is in the way"),
        (["file"], "a file is in the way"),
    ],
)
def test_mistakes_show_before_the_model_loads(tmp_path, monkeypatch, capsys, arguments, phrase):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "folder.onnx").mkdir()
    (tmp_path / "file").touch()
    assert main(["export", "missing.h5", *arguments]) == 2
    assert phrase in capsys.readouterr().err
