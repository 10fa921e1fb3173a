import errno
import os
import pickle
import sqlite3
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from encoder_stand_ins import encode, write_elmo

from wenda.features.context import ContextStore, disk_cache
from wenda.features.context import store as store_module
from wenda.features.context.elmo import Elmo
from wenda.features.context.rows import looked_up
from wenda.features.tokens import Tokenizer

TEXTS = ["a secret question", "", "Two words", "two words", "a secret question", "x " * 40]
WRITER = """
import os, sys
import numpy as np
from wenda.features.context.disk_cache import DiskCache

first = int(sys.argv[1])
if "die" in sys.argv:
    os.fsync = lambda _: os._exit(9)
cache = DiskCache("shared", (1, 2), True)
for n in range(first, first + 60):
    assert cache.add({b"%d" % n: np.full((1 + n % 3, 1, 2), n, np.float16)})
"""


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return ContextStore.open(write_elmo(tmp_path_factory.mktemp("elmo")))


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("WENDA_CACHE", str(tmp_path / "cache #1?"))
    return tmp_path / "cache #1?"


@pytest.fixture
def expected(store):
    return encode(store, TEXTS)


@pytest.fixture
def seen(store, expected, monkeypatch):
    """The texts that reach the encoder."""
    texts, run = [], Elmo.__call__
    monkeypatch.setattr(Elmo, "__call__", lambda self, new: texts.extend(new) or run(self, new))
    return texts


def same(ours, theirs):
    return all(np.array_equal(a, b) for a, b in zip(ours, theirs, strict=True))


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_each_distinct_text_is_encoded_once_and_comes_back_the_same(store, expected, seen):
    assert same(encode(store, TEXTS[:3], keep=True), expected[:3])
    assert same(encode(store, TEXTS), expected)
    assert len(seen) == 4
    assert same(encode(store, TEXTS, keep=True), expected)
    seen.clear()
    assert same(encode(pickle.loads(pickle.dumps(store)), TEXTS[::-1]), expected[::-1])
    assert not seen


def test_ranking_writes_nothing_and_training_writes_no_text(store, cache):
    encode(store, TEXTS)
    assert not cache.exists()
    encode(store, TEXTS, keep=True)
    before = contents(cache)
    encode(store, [*TEXTS, "something new"])
    assert contents(cache) == before
    assert not any(b"secret" in content for content in before.values())


def test_the_key_holds_the_encoder_and_the_tokens(store, tmp_path):
    [whole] = encode(store, ["白云山"], "zh", keep=True)
    [single] = encode(store, ["白云山"], "en", keep=True)
    [other] = encode(ContextStore.open(write_elmo(tmp_path / "other", seed=1)), ["白云山"], "zh")
    assert (len(whole), len(single)) == (1, 3)
    assert not np.array_equal(whole, other)


def test_references_find_their_vectors_in_any_order(store, expected):
    references = store.encode(TEXTS, Tokenizer("en")(TEXTS), keep=True).references()
    flat = np.concatenate(expected)
    for order in (np.arange(len(flat)), np.random.default_rng(0).permutation(len(flat)), []):
        found = looked_up(references[order], store.shape)
        assert found.dtype == np.float32 and np.array_equal(found, flat[order])


def test_kept_vectors_do_not_pile_up_in_memory(store, monkeypatch):
    monkeypatch.setattr(store_module, "_CHUNK_TOKENS", 1000)
    texts = [f"{index} " + "word " * 200 for index in range(500)]
    tokens = Tokenizer("en")(texts)
    tracemalloc.start()
    rows = store.encode(texts, tokens, keep=True)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < sum(vectors.nbytes for vectors in rows.texts) / 4


def test_threads_share_a_store(store, expected):
    def work(index):
        return encode(store, [*TEXTS, f"own {index}"], keep=index % 2 == 0)[:-1]

    with ThreadPoolExecutor(6) as pool:
        assert all(same(result, expected) for result in pool.map(work, range(24)))


def test_processes_share_the_cache_and_a_killed_one_does_no_harm(python):
    assert python("-c", WRITER, 500, "die").returncode == 9
    with ThreadPoolExecutor() as pool:
        done = list(pool.map(lambda first: python("-c", WRITER, first), (0, 20, 40)))
    assert [run.stderr for run in done] == [""] * 3
    cache = disk_cache.DiskCache("shared", (1, 2), False)
    starts, mapped = cache.find([b"%d" % n for n in [*range(100), 500]]), cache.mapped()
    cache.close()
    assert len(starts) == 100
    for n in range(100):
        assert (mapped[starts[b"%d" % n] :][: 1 + n % 3] == n).all()


@pytest.mark.parametrize(
    "damage",
    [
        lambda folder: os.truncate(folder / "vectors.f16", 150),
        lambda folder: (folder / "vectors.f16").unlink(),
        lambda folder: (folder / "index.sqlite").unlink(),
        lambda folder: (folder / "index.sqlite").write_text("no database " * 100),
    ],
)
def test_a_damaged_cache_gives_no_wrong_vector(store, cache, expected, damage):
    encode(store, TEXTS, keep=True)
    damage(next(cache.glob("context/*")))
    assert same(encode(store, TEXTS), expected)
    encode(store, ["fills the gap " * 30], keep=True)
    assert same(encode(store, TEXTS, keep=True), expected)


def test_a_full_disk_warns_once_and_the_work_goes_on(store, expected, monkeypatch, caplog):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    encode(store, TEXTS[:1], keep=True)
    monkeypatch.setattr(store_module, "_CHUNK_TOKENS", 2)
    monkeypatch.setattr(os, "fsync", full)
    assert same(encode(store, TEXTS, keep=True), expected)
    assert caplog.text.count("No space left") == 1


def test_a_cache_that_cannot_be_made_stops_nothing(store, cache, expected, caplog):
    cache.write_text("a file is in the way")
    assert same(encode(store, TEXTS), expected)
    assert not caplog.text
    assert same(encode(store, TEXTS, keep=True), expected)
    assert "WENDA_CACHE" in caplog.text


def test_a_read_only_cache_is_still_read(store, expected, seen, monkeypatch):
    def read_only(path, mode="r", *rest):
        if mode != "rb":
            raise PermissionError(errno.EROFS, "Read-only file system")
        return opened(path, mode, *rest)

    encode(store, TEXTS[:-1], keep=True)
    seen.clear()
    opened = Path.open
    monkeypatch.setattr(Path, "open", read_only)
    assert same(encode(store, TEXTS, keep=True), expected)
    assert len(seen) == 1


def test_no_query_scans_the_index(store, cache, monkeypatch):
    def traced(*arguments, **options):
        index = connect(*arguments, **options)
        index.set_trace_callback(queries.append)
        return index

    queries, connect = [], sqlite3.connect
    monkeypatch.setattr(sqlite3, "connect", traced)
    encode(store, TEXTS, keep=True)
    index = connect(next(cache.rglob("index.sqlite")))
    steps = [row[3] for query in queries for row in index.execute(f"EXPLAIN QUERY PLAN {query}")]
    index.close()
    assert steps and not any("SCAN" in step for step in steps)
