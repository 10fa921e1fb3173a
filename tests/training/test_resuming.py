import signal
import subprocess
import sys
import time

import keras
import numpy as np
import pytest

import wenda

READING = wenda.read_examples(wenda.sample_path("reading"), "reading")[:60]


def assert_same_weights(first, second):
    for ours, theirs in zip(first.model.get_weights(), second.model.get_weights(), strict=True):
        np.testing.assert_array_equal(ours, theirs)


def last_state(folder, member):
    with np.load(folder / "checkpoints" / f"member{member}.npz") as file:
        return [file[name] for name in file.files if name != "facts"]


class Interrupt(keras.callbacks.Callback):
    """Ctrl-C in the middle of the run's nth epoch, counted over all folds."""

    def __init__(self, epochs):
        self.left = epochs

    def on_epoch_begin(self, epoch, logs):
        self.left -= 1

    def on_train_batch_end(self, batch, logs):
        if not self.left:
            raise KeyboardInterrupt


@pytest.mark.parametrize(
    ("kind", "data", "settings", "at"),
    [
        ("dgcnn", READING, {"folds": 2, "epochs": 3, "patience": 9}, 5),
        ("dampm", None, {"epochs": 4, "patience": 1, "learning_rates": (0.02, 1e-3, 1e-4)}, 4),
    ],
)
def test_a_resumed_run_ends_like_an_unbroken_one(train_small, tmp_path, kind, data, settings, at):
    unbroken, out = train_small(kind, data, **settings)
    with pytest.raises(KeyboardInterrupt):
        train_small(kind, data, tmp_path, callbacks=[Interrupt(at)], **settings)
    assert wenda.load(tmp_path).kind == kind
    with pytest.raises(wenda.InputError, match="unfinished run; pass --resume"):
        train_small(kind, data, tmp_path, **settings)
    resumed, _ = train_small(kind, data, tmp_path, resume=True, **settings)
    assert_same_weights(resumed, unbroken)
    member = settings.get("folds", 1)
    for ours, theirs in zip(last_state(tmp_path, member), last_state(out, member), strict=True):
        np.testing.assert_array_equal(ours, theirs)


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
def test_a_killed_run_loads_and_resumes(tmp_path):
    settings = {"preset": "paper", "width": 8, "patience": 999, "holdout": 0.2, "out": tmp_path}
    flags = [f"--{name}={value}" for name, value in settings.items()]
    command = [sys.executable, "-m", "wenda", "train", "dgcnn", "--epochs=999", *flags]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert any(line.startswith("epoch 2") for line in process.stderr)
        time.sleep(0.1)
        process.send_signal(signal.SIGKILL)
    assert wenda.load(tmp_path).answer("多高？", ["高382米"])
    epochs = []
    note = keras.callbacks.LambdaCallback(on_epoch_begin=lambda epoch, logs: epochs.append(epoch))
    wenda.train(
        "dgcnn", wenda.sample_path("reading"), resume=True, epochs=20, callbacks=[note], **settings
    )
    assert epochs[0] >= 2 and epochs[-1] == 19
    assert not list(tmp_path.rglob(".partial-*"))
