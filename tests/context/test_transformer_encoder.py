import json
import pickle
import random
import shutil
import sys

import numpy as np
import pytest
from encoder_stand_ins import POSITIONS, WIDTH, bert_in_numpy, encode, write_bert
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from safetensors.numpy import load_file, save_file

from wenda import InputError, load
from wenda.features.context import ContextStore
from wenda.features.context.subwords import Subwords
from wenda.features.context.windows import read_whole
from wenda.features.tokens import Tokenizer


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_bert(tmp_path_factory.mktemp("bert"))


@pytest.fixture(scope="module")
def store(folder):
    return ContextStore.open(folder)


@pytest.fixture
def copy(folder, tmp_path):
    return shutil.copytree(folder, tmp_path / "copy")


@pytest.mark.parametrize(
    ("language", "text", "words"),
    [
        ("en", "The cat sitting.", [["The"], ["cat"], ["sit", "##ting"], ["."]]),
        ("en", "-LRB- the CAT -rrb-", [["("], ["the"], ["cat"], [")"]]),
        ("en", "cat ☃\ud800", [["cat"], ["[UNK]"], ["?"]]),
        ("en", "[SEP]", [["["], ["s", "##e", "##p"], ["]"]]),
        ("zh", "白云山高", [["白", "云", "山"], ["高"]]),
    ],
)
def test_a_token_gets_the_mean_of_its_subwords(store, folder, language, text, words):
    states = bert_in_numpy(folder, [piece for word in words for piece in word])
    parts = np.split(states, np.cumsum([len(word) for word in words])[:-1])
    [vectors] = encode(store, [text], language)
    assert store.shape == (3, WIDTH)
    assert_allclose(vectors, [part.mean(0) for part in parts], atol=5e-3)


def test_other_texts_change_nothing(store):
    texts = ["cat sat " * count for count in (30, 0, 1, 7, 2, 1)] + ["the cat", " \u200b"]
    for text, together in zip(texts, encode(store, texts), strict=True):
        assert_allclose(together, encode(store, [text])[0], atol=2e-3)
    assert encode(store, []) == []


def test_a_long_text_is_read_to_its_end(store, folder):
    words = np.random.default_rng(0).choice(["the", "cat", "sat"], 100).tolist()
    [vectors] = encode(store, [" ".join(words)])
    room = POSITIONS - 2
    assert len(vectors) == 100
    assert_allclose(vectors[:10], bert_in_numpy(folder, words[:room])[:10], atol=5e-3)
    assert_allclose(vectors[-3:], bert_in_numpy(folder, words[-room:])[-3:], atol=5e-3)


@given(st.lists(st.integers(1, 200), max_size=5), st.integers(3, 70))
def test_windows_give_each_item_once_and_with_its_neighbours(lengths, limit):
    def network(windows, length):
        assert max(map(len, windows)) + 2 <= length <= limit
        cells = [[(item, own[0], own[-1]) for item in own] for own in windows]
        return np.array([own + [(0, 0, 0)] * (length - len(own)) for own in cells])

    outputs = read_whole(network, [list(range(length)) for length in lengths], limit, 2)
    margin = (limit - 2) // 8
    for length, output in zip(lengths, outputs, strict=True):
        items, firsts, lasts = output.T
        assert items.tolist() == list(range(length))
        assert (firsts <= np.maximum(items - margin, 0)).all()
        assert (lasts >= np.minimum(items + margin, length - 1)).all()


@given(st.lists(st.text(max_size=12), max_size=3))
def test_any_text_gets_a_vector_a_token(store, texts):
    vectors = encode(store, texts)
    assert [len(own) for own in vectors] == Tokenizer("en")(texts).lengths.tolist()
    assert all(np.isfinite(own).all() for own in vectors)


def test_tokenizer_json_is_read_without_its_padding_and_truncation(tmp_path):
    import tokenizers

    pieces = ["<s>", "</s>", "<unk>", "▁", "▁cat", "s", ","]
    tokenizer = tokenizers.Tokenizer(tokenizers.models.Unigram([(p, -1.0) for p in pieces], 2))
    tokenizer.padding, tokenizer.truncation = tokenizers.Padding(length=9), tokenizers.Truncation(2)
    saved = json.loads(tokenizer.to_str())
    saved["pre_tokenizer"] = {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always"}
    (tmp_path / "tokenizer.json").write_text(json.dumps(saved))
    subwords = Subwords.read(tmp_path)
    assert (subwords.first, subwords.last) == (0, 1)
    assert subwords.cut([" catss", ",", " ,"]) == {" catss": [4, 5, 5], ",": [6], " ,": [3, 6]}


def test_loading_late_leaves_a_seeded_run_as_it_was(store):
    state = random.getstate()
    [late] = encode(pickle.loads(pickle.dumps(store)), ["the cat"])
    assert random.getstate() == state
    assert np.array_equal(late, encode(store, ["the cat"])[0])


def test_a_moved_copy_with_other_line_ends_is_the_same_encoder(store, copy):
    for name in ("config.json", "vocab.txt"):
        (copy / name).write_bytes((copy / name).read_bytes().replace(b"\n", b"\r\n"))
    (copy / "README.md").write_text("notes")
    moved = ContextStore.reopen("/gone", json.loads(json.dumps(store.describe())), copy)
    assert (moved.source, moved.describe()) == (str(copy), store.describe())
    assert np.array_equal(encode(moved, ["The cat"]), encode(store, ["The cat"]))


@pytest.mark.parametrize(
    "change",
    [
        lambda folder: write_bert(folder, seed=1),
        lambda folder: (folder / "tokenizer_config.json").write_text('{"do_lower_case": true}'),
    ],
)
def test_another_encoder_of_the_same_shape_is_refused(store, copy, change):
    change(copy)
    with pytest.raises(InputError, match="not the encoder that the model was trained with"):
        ContextStore.reopen(str(copy), store.describe(), None)


def test_weights_may_lie_in_shards(store, copy):
    weights = load_file(copy / "model.safetensors")
    (copy / "model.safetensors").unlink()
    places = {name: f"model-{index % 2}.safetensors" for index, name in enumerate(weights)}
    for shard in set(places.values()):
        save_file({name: weights[name] for name in places if places[name] == shard}, copy / shard)
    (copy / "model.safetensors.index.json").write_text(json.dumps({"weight_map": places}))
    assert np.array_equal(encode(ContextStore.open(copy), ["cat"]), encode(store, ["cat"]))


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"model_type": "gpt2"}, "not a supported transformer"),
        ({"registered_name": "Anything", "module": "elsewhere"}, "not a supported transformer"),
        ({"hidden_act": "relu"}, "hidden_act is 'relu'"),
        ({"hidden_size": 4}, "cannot be loaded"),
    ],
)
def test_a_config_that_would_run_wrongly_is_refused(copy, fields, message):
    config = copy / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | fields))
    with pytest.raises(InputError, match=message):
        ContextStore.open(copy)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("model.safetensors", None, "save the weights as safetensors"),
        ("model.safetensors", "cut short", "cannot be loaded"),
        ("vocab.txt", None, "tokenizer is missing"),
        ("config.json", "{", "cannot be loaded"),
        ("config.json", None, "holds no encoder"),
    ],
)
def test_a_broken_folder_gets_one_line(copy, name, content, message):
    (copy / name).write_text(content) if content else (copy / name).unlink()
    with pytest.raises(InputError, match=message) as error:
        ContextStore.open(copy)
    assert str(copy) in str(error.value) and "\n" not in str(error.value)


def test_the_missing_extra_is_named(folder, monkeypatch):
    monkeypatch.setitem(sys.modules, "keras_hub", None)
    with pytest.raises(InputError, match=r"wenda\[transformers\]"):
        ContextStore.open(folder)


def test_a_ranker_brings_its_encoder_back_and_finds_a_moved_one(train_small, copy, tmp_path):
    trained, out = train_small("dampm", context=str(copy), word_vectors=False, epochs=1)
    asked = ("the cat?", ["a cat sat", "", "sitting " * 30])
    scores = [hit.score for hit in trained.rank(*asked)]
    assert len(set(scores)) == 3
    assert [hit.score for hit in load(out).rank(*asked)] == pytest.approx(scores, abs=1e-4)
    moved = copy.rename(tmp_path / "moved")
    with pytest.raises(InputError, match="no such folder"):
        load(out)
    assert load(out, context=moved).config.context == str(moved)


@pytest.mark.network
def test_minilm_tells_the_senses_of_a_word_apart():
    store = ContextStore.open("hf://sentence-transformers/all-MiniLM-L6-v2")
    texts = ["The bank of the river flooded.", "The bank of a stream.", "The bank raised its fees."]
    banks = np.array([vectors[1, -1] for vectors in encode(store, texts)], np.float32)
    banks /= np.linalg.norm(banks, axis=1, keepdims=True)
    assert store.shape == (3, 384)
    assert banks[0] @ banks[1] > banks[0] @ banks[2] + 0.05
    assert ContextStore.reopen(store.source, store.describe(), None).describe() == store.describe()
