import re
from pathlib import Path

import numpy as np
import tensorflow as tf

import wenda

PAGE = Path(__file__).parents[2] / "docs" / "saving.md"


def test_the_examples_run(reader, ranker, tmp_path, monkeypatch, request):
    tf.config.run_functions_eagerly(True)  # tracing takes far longer than the one step
    request.addfinalizer(lambda: tf.config.run_functions_eagerly(False))
    monkeypatch.chdir(tmp_path)
    for task in (reader, ranker):
        task.save(f"runs/{task.kind}/model.h5")
    *blocks, saved_model = re.findall(r"```python\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL)
    assert "TFSMLayer" in saved_model  # slow, and tested in test_keras_exports.py
    names = {}
    exec("\n".join(blocks), names)

    def start(task):
        return task.model(task.inputs(names["question"], names["passages"]))["start"]

    tuned = wenda.load("tuned_reader.h5")
    np.testing.assert_array_equal(start(tuned), start(names["reader"]))
    assert not np.array_equal(start(tuned), start(reader))

    # The page's repair of a file that Keras's own save wrote.
    names["reader"].model.save("bare.h5")
    repaired = wenda.load("runs/dgcnn")
    repaired.model.load_weights("bare.h5")
    np.testing.assert_array_equal(start(repaired), start(tuned))
