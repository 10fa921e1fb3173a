import json
import shutil
from pathlib import Path

import h5py
import keras
import numpy as np
import pytest

import wenda

KEPT = Path(__file__).parents[1] / "kept_models"

STRANGER = """
import json, keras, models, data, wenda, wenda.layers
found = []
for name, (question, texts) in json.load(open("asked.json", encoding="utf-8")).items():
    task = wenda.load(name)
    results = (task.answer if task.kind == "dgcnn" else task.rank)(question, texts)
    plain = keras.models.load_model(name).predict(task.inputs(question, texts), verbose=0)
    found.append([results[0].text, results[0].score, {k: v.tolist() for k, v in plain.items()}])
print(json.dumps([models.OURS, data.OURS, found]))
"""


def first_example(task):
    return next(task.examples(wenda.sample_path(task.data_kind)))


def test_a_copied_file_alone_gives_the_same_results(
    reader, ranker, reader_run, ranker_run, tmp_path, python
):
    for name in ("models.py", "data.py"):
        (tmp_path / name).write_text("OURS = False")
    tasks = {"reader.h5": reader, "ranker.h5": ranker}
    for name, run in zip(tasks, (reader_run, ranker_run), strict=True):
        shutil.copy(run / "model.h5", tmp_path / name)
    asked = {name: (first_example(t).question, first_example(t).texts) for name, t in tasks.items()}
    (tmp_path / "asked.json").write_text(json.dumps(asked))
    done = python("-c", STRANGER, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    *ours, found = json.loads(done.stdout)
    assert ours == [False, False]
    for (name, task), (text, score, outputs) in zip(tasks.items(), found, strict=True):
        ((_, results),) = task.predict([first_example(task)])
        assert (text, score) == (results[0].text, pytest.approx(results[0].score, abs=1e-5))
        for output, values in task.model(task.inputs(*asked[name])).items():
            np.testing.assert_allclose(outputs[output], values, atol=1e-5)


@pytest.mark.parametrize("path", sorted(KEPT.glob("*.h5")), ids=lambda path: path.name)
def test_files_of_every_format_version_still_give_their_results(path):
    expected = json.loads(path.with_suffix(".json").read_bytes())
    ((_, results),) = wenda.load(path).predict([expected["example"]], top_k=3)
    assert [result.text for result in results] == expected["texts"]
    assert [result.score for result in results] == pytest.approx(expected["scores"], abs=1e-4)


def test_a_model_fine_tuned_with_plain_fit_is_kept_by_save(reader_run, tmp_path):
    reader = wenda.load(reader_run)
    example = first_example(reader)
    before = reader.answer(example.question, example.passages)
    reader.model.compile("adam", {"start": "binary_crossentropy", "end": "binary_crossentropy"})
    targets = reader.targets(example.passages, example.answers)
    inputs = reader.inputs(example.question, example.passages)
    reader.model.fit(inputs, {name: targets[name] for name in ("start", "end")}, verbose=0)
    after = reader.answer(example.question, example.passages)
    reader.save(tmp_path / "tuned.h5")
    assert wenda.load(tmp_path / "tuned.h5").answer(example.question, example.passages) == after
    assert after != before


def test_files_that_are_not_ours_are_explained(reader, reader_run, tmp_path):
    whole = (reader_run / "model.h5").read_bytes()
    (tmp_path / "cut.h5").write_bytes(whole[: len(whole) // 2])
    (tmp_path / "text.h5").write_text("hello")
    h5py.File(tmp_path / "other.h5", "w").close()
    reader.model.save(tmp_path / "bare.h5")
    (tmp_path / "newer.h5").write_bytes(whole)
    with h5py.File(tmp_path / "newer.h5", "a") as file:
        del file["wenda/header"]
        file["wenda/header"] = np.frombuffer(b'{"format_version": 99}', np.uint8)
    causes = {
        "cut": "cut short",
        "text": "not an HDF5",
        "other": "not a wenda model",
        "bare": r"reader\.save",
        "newer": "upgrade wenda",
        "missing": "no such",
    }
    for name, cause in causes.items():
        with pytest.raises(wenda.InputError, match=f"{name}.h5: .*{cause}"):
            wenda.load(tmp_path / f"{name}.h5")


def test_python_code_in_a_model_file_is_refused(reader_run, tmp_path):
    path = tmp_path / "lambda.h5"
    keras.Sequential([keras.Input((1,)), keras.layers.Lambda(lambda x: x + 1)]).save(path)
    with h5py.File(reader_run / "model.h5") as ours, h5py.File(path, "a") as theirs:
        ours.copy("wenda", theirs)
    with pytest.raises(wenda.InputError, match=r"unsafe.*Lambda"):
        wenda.load(path)


@pytest.mark.parametrize("failure", [OSError, RuntimeError])  # h5py raises both
def test_a_failed_save_leaves_the_earlier_file(reader, tmp_path, monkeypatch, failure):
    def fill_the_disk(model, path):
        Path(path).write_bytes(b"half")
        raise failure("No space left on device")

    reader.save(tmp_path / "model.h5")
    before = (tmp_path / "model.h5").read_bytes()
    monkeypatch.setattr(keras.saving, "save_model", fill_the_disk)
    with pytest.raises(OSError, match="No space"):
        reader.save(tmp_path / "model.h5")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]
