import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

import wenda
from wenda.training.device import set_backend_defaults

set_backend_defaults()
if "PYTEST_XDIST_WORKER" in os.environ:  # the workers have the other cores
    for name in ("TF_NUM_INTRAOP_THREADS", "TF_NUM_INTEROP_THREADS", "OMP_NUM_THREADS"):
        os.environ.setdefault(name, "1")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

SMALL = {
    "dgcnn": {"width": 16, "position_width": 8, "vector_width": 12, "dilations": (1, 2)},
    "dampm": {"projection_width": 12, "units": 6, "perspectives": 3, "vector_width": 12},
}
SAMPLES = {"dgcnn": wenda.sample_path("reading"), "dampm": wenda.sample_path("ranking")}


def pytest_runtest_setup(item):
    if item.get_closest_marker("real_data") and not os.environ.get("WENDA_DATA"):
        pytest.skip("WENDA_DATA does not name a folder of public data sets")
    if item.get_closest_marker("network") and os.environ.get("WENDA_NETWORK") != "1":
        pytest.skip("WENDA_NETWORK is not 1")


@pytest.fixture(scope="session")
def real_data():
    return Path(os.environ["WENDA_DATA"])


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WENDA_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def train_small(tmp_path_factory):
    """Train a very small model, on its sample by default. Returns the model and its folder."""

    def train(kind, data=None, out=None, **settings):
        out = out or tmp_path_factory.mktemp(kind)
        shape = {} if "init" in settings else SMALL[kind]
        settings = shape | {"epochs": 2, "verbose": False} | settings
        return wenda.train(kind, SAMPLES[kind] if data is None else data, out=out, **settings), out

    return train


@pytest.fixture(scope="session")
def reader_run(train_small):
    return train_small("dgcnn", epochs=12, learning_rates=(0.01,), threshold=0)[1]


@pytest.fixture(scope="session")
def ranker_run(train_small):
    return train_small("dampm", learning_rates=(0.01,))[1]


@pytest.fixture(scope="session")
def reader(reader_run):
    """Shared by all tests: load your own copy to change it."""
    return wenda.load(reader_run / "model.h5")


@pytest.fixture(scope="session")
def ranker(ranker_run):
    """Shared by all tests: load your own copy to change it."""
    return wenda.load(ranker_run / "model.h5")


@pytest.fixture(scope="session")
def python():
    """Run a new Python process."""

    def run(*arguments, cwd=None, **environment):
        return subprocess.run(
            [sys.executable, *map(str, arguments)],
            capture_output=True,
            encoding="utf-8",
            cwd=cwd,
            env=os.environ | environment,
            timeout=600,
        )

    return run
