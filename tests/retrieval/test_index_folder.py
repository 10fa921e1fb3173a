import json
import math

import numpy as np
import pytest

from wenda import Index, InputError
from wenda.features.bm25 import BM25, Postings
from wenda.features.tokens import Tokenizer
from wenda.retrieval.folder import MANIFEST


@pytest.fixture
def docs(tmp_path):
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs" / "a.txt").write_text("The ferry leaves at noon.")
    (tmp_path / "docs" / "b.txt").write_text("Refunds are paid in cash.")
    return tmp_path / "docs"


def found(index, question):
    return [match.passage.text for match in index.search(question)]


def index_of(folder, texts):
    (folder / "texts.json").write_text(json.dumps(texts))
    return Index.build(folder / "texts.json", folder / "index")


def test_bm25_follows_its_formula():
    search = BM25(["red red fox", "red", "blue hen"], Tokenizer("en"))
    rarity = math.log(1 + 1.5 / 2.5)
    expected = [rarity * 2 / (2 + 1.5 * (0.25 + 0.75 * 1.5)), rarity / (1 + 1.5 * 0.625), 0]
    np.testing.assert_allclose(next(search.scores(["red owl"])), expected, rtol=1e-6)
    assert next(search.search(["hen"], 9)).tolist() == [2, 0, 1]


def test_a_passage_with_all_the_words_scores_one(tmp_path):
    index = index_of(tmp_path, ["red fox", "blue hen", "grey owl"])
    assert index.search("Which red foxes?")[0].score == pytest.approx(1)
    assert index.search("red kite")[0].score == pytest.approx(0.5)


def test_minor_words_only_break_ties(tmp_path):
    texts = ["When to pay?", "Where to pay?", "Who are you?"]
    index = index_of(tmp_path, texts)
    assert found(index, "where can I pay") == [texts[1], texts[0]]
    assert found(index, "Where is the moon?") == found(index, "?!") == []
    assert found(index, "who are you") == [texts[2]]


def test_chinese_matches_parts_of_words_and_whole_latin_words(tmp_path):
    texts = ["可以申请退款", "支持ＧＰＵ加速", "建于1921年", "请按PUG键再输入2119"]
    index = index_of(tmp_path, texts)
    assert index.language == "zh"
    for question, text in zip(["退钱", "gpu", "1921"], texts, strict=False):
        assert found(index, question) == [text]


def test_it_opens_memory_mapped_and_without_the_sources(docs, tmp_path):
    Index.build(docs, tmp_path / "index")
    docs.rename(tmp_path / "elsewhere")
    index = Index((tmp_path / "index").rename(tmp_path / "moved"))
    assert found(index, "refund") == ["Refunds are paid in cash."]
    assert isinstance(index._postings._engine.scores["data"], np.memmap)
    assert isinstance(index._lines, np.memmap)


def test_rebuilding_inside_the_source_indexes_no_output_and_keeps_other_files(docs):
    old = Index.build(docs, docs / "index")
    (docs / "index" / "notes.txt").write_text("mine")
    (docs / "b.txt").unlink()
    new = Index.build(docs, docs / "index")
    assert [passage.text for passage in new] == ["The ferry leaves at noon.", "mine"]
    assert (new.skipped, len(list(new.folder.iterdir()))) == ({}, 3)
    assert found(old, "cash")  # one that is open goes on working
    with pytest.raises(InputError, match="is an index"):
        Index.build(docs / "index", docs / "second")


def test_an_unrelated_folder_or_file_is_never_replaced(docs):
    for out, message in ((docs, "holds other files"), (docs / "a.txt", "is a file")):
        with pytest.raises(InputError, match=message):
            Index.build(docs, out)
    assert sorted(path.name for path in docs.iterdir()) == ["a.txt", "b.txt"]


def test_a_failed_build_leaves_the_previous_index(docs, tmp_path, monkeypatch):
    out = Index.build(docs, tmp_path / "index").folder
    before, save = sorted(out.rglob("*")), Postings.save

    def fill_the_disk(postings, folder):
        save(postings, folder)
        raise OSError("No space left on device")

    monkeypatch.setattr(Postings, "save", fill_the_disk)
    with pytest.raises(OSError, match="No space"):
        Index.build(docs / "a.txt", out)
    assert sorted(out.rglob("*")) == before
    assert len(Index(out)) == 2


def test_damage_and_other_formats_are_explained_and_can_be_rebuilt(docs, tmp_path):
    out = tmp_path / "index"
    with pytest.raises(InputError, match="no index is there"):
        Index(out)
    for name in [MANIFEST, *(path.name for path in Index.build(docs, out).folder.glob("*/*"))]:
        [path] = out.rglob(name)
        path.write_bytes(path.read_bytes()[:-3])
        with pytest.raises(InputError, match="damaged"):
            Index(out)
        for data in out.glob("*/*") if name == MANIFEST else ():
            data.unlink()
        Index.build(docs, out)
    (out / MANIFEST).write_text(json.dumps({"format": 99}))
    with pytest.raises(InputError, match="format 99"):
        Index(out)


def test_searching_starts_no_framework(docs, tmp_path, python):
    Index.build(docs, tmp_path / "index")
    code = (
        "import sys, wenda; assert wenda.Index('index').search('ferry'); wenda.DocumentQA;"
        "print({'jax', 'jax.lax', 'keras', 'tensorflow', 'pandas'} & set(sys.modules))"
    )
    assert python("-c", code, cwd=tmp_path).stdout == "set()\n"
