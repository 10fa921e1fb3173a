import keras
import numpy as np
import pytest

from wenda.tasks.shapes import FewShapes


@pytest.fixture
def pad(monkeypatch):
    monkeypatch.setattr(keras.backend, "backend", lambda: "jax")
    return FewShapes()


def test_padding_keeps_the_values_and_fills_the_rest(pad):
    ids, labels = pad((np.ones((3, 5, 7), int), np.ones(3)), (0, -1))
    assert (ids.shape, ids.sum(), ids[:3, :5].all()) == ((4, 8, 7), 105, True)
    assert labels.tolist() == [1, 1, 1, -1]


def test_near_shapes_become_one_and_a_long_text_does_not_swell_later_batches(pad):
    sizes = [(16, 30), (30, 16), (16, 30), (1, 50_000), (20, 20), (1, 2)]
    found = [pad(np.zeros(size)).shape for size in sizes]
    assert found == [(16, 32), (32, 32), (32, 32), (1, 65_536), (32, 32), (1, 2)]
