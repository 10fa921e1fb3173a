import json

import numpy as np
import pytest
from encoder_stand_ins import encode, write_elmo
from numpy.testing import assert_allclose

import wenda
from wenda.features.context import ContextStore
from wenda.features.context.elmo import Elmo

WITHOUT_SETUPTOOLS = """
import sys

class Absent:
    def find_spec(self, name, *rest):
        if name in ("pkg_resources", "setuptools"):
            raise ModuleNotFoundError(name)

sys.meta_path.insert(0, Absent())
from wenda.features.context import ContextStore

assert not {"keras", "tensorflow"} & set(sys.modules)
print(ContextStore.open(sys.argv[1]).shape, "pkg_resources" in sys.modules)
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_elmo(tmp_path_factory.mktemp("elmo"))


def test_the_three_layers_come_in_order_and_see_no_padding(folder):
    store = ContextStore.open(folder)
    vectors, empty, long = encode(store, ["The cat saw the cat", "", "so long " * 700])
    words = vectors[:, 0, :4].astype(np.float32)
    sums = np.hstack([words.cumsum(0), words[::-1].cumsum(0)[::-1]])
    assert_allclose(
        vectors, np.stack([np.hstack([words, words]), sums, np.tanh(sums)], 1), atol=0.01
    )
    assert (words[1] == words[4]).all()
    assert (words[0] != words[3]).any()  # case is kept
    assert (store.shape, empty.shape, long.shape) == ((3, 8), (0, 3, 8), (1400, 3, 8))


def test_another_kind_of_module_is_refused(tmp_path):
    with pytest.raises(wenda.InputError, match="not ELMo"):
        ContextStore.open(write_elmo(tmp_path, signature="default"))


def test_it_opens_without_setuptools_and_imports_keras_only_then(folder, python):
    done = python("-c", WITHOUT_SETUPTOOLS, folder)
    assert done.stdout.strip() == "(3, 8) False", done.stderr


@pytest.mark.real_data
def test_a_true_hub_module_gives_allennlps_values(real_data):
    folder = real_data / "elmo" / "tiny_hub_module"
    expected = json.loads((real_data / "elmo" / "expected.json").read_text())
    outputs = Elmo(folder)([case["tokens"] for case in expected])
    for case, vectors in zip(expected, outputs, strict=True):
        assert_allclose(vectors[:, 2], case["lstm_outputs2"], atol=1e-5)
    assert ContextStore.open(folder).shape == (3, 32)
