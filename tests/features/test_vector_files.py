import bz2
import gzip
import hashlib
import io
import json
import lzma
import os
import pickle
import zipfile
from pathlib import Path
from urllib.error import URLError

import numpy as np
import pytest
from gensim import downloader
from gensim.models import FastText, KeyedVectors, Word2Vec
from gensim.models.fasttext import save_facebook_model

from wenda.data.cache import cache_folder
from wenda.data.errors import InputError
from wenda.features.vector_files import read_vectors

WORDS = ["1990", "海拔", "nan", '"', "\u3000", "café"]
MATRIX = np.random.default_rng(0).normal(size=(6, 4)).astype("float32")
ENTRIES = list(zip(WORDS, MATRIX, strict=True))
GLOVE = "".join(f"{word} {' '.join(map(str, row))}\n" for word, row in ENTRIES)
TEXT = "6 4\n" + GLOVE
BINARY = b"6 4\n" + b"".join(f"{word} ".encode() + row.tobytes() + b"\n" for word, row in ENTRIES)
FORMS = {
    "word2vec_text": TEXT.encode(),
    "word2vec_binary": BINARY,
    "glove": GLOVE.encode(),
    "fasttext_vec": TEXT.replace("\n", " \n").encode(),
    "windows": TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
    "windows_glove": GLOVE.replace("\n", "\r\n").encode("utf-8-sig"),
    "blank_lines": ("\n" + TEXT.replace("\n", "\n\n")).encode(),
    "tabs": TEXT.replace(" ", "\t").rstrip().encode(),
}


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


PACKERS = {
    ".txt": bytes,
    ".bin": bytes,
    ".gz": gzip.compress,
    ".bz2": bz2.compress,
    ".xz": lzma.compress,
    ".zip": lambda content: zipped({"set/": "", "set/README.txt": "Hello", "set/v.vec": content}),
}


@pytest.fixture(autouse=True)
def downloads(tmp_path, monkeypatch):
    """Stands in for gensim's server in every test, with content by file name. Empty: offline."""
    served = {}

    def open_url(url):
        if (name := url.rpartition("/")[2]) not in served:
            raise URLError("offline")
        return io.BytesIO(served[name])

    def retrieve(url, path, reporthook=None):
        size = Path(path).write_bytes(open_url(url).read())
        if reporthook:
            reporthook(1, size, size)

    monkeypatch.setattr(downloader, "BASE_DIR", str(tmp_path / "gensim-data"))
    monkeypatch.setattr(downloader, "urlopen", open_url)
    monkeypatch.setattr(downloader.urllib, "urlretrieve", retrieve)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    return served


@pytest.fixture
def read(tmp_path):
    def write_and_read(content, name="vectors.txt", member=""):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_vectors(f"{tmp_path / name}{member}")

    return write_and_read


def assert_holds(vectors, words=WORDS, matrix=MATRIX):
    assert vectors.index_to_key == words
    np.testing.assert_array_equal(vectors.vectors, matrix)
    np.testing.assert_array_equal(vectors[words], matrix)


@pytest.mark.parametrize("suffix", PACKERS)
@pytest.mark.parametrize("form", FORMS)
def test_the_content_decides_the_format(read, form, suffix):
    assert_holds(read(PACKERS[suffix](FORMS[form]), f"vectors{suffix}"))


@pytest.mark.parametrize("binary", [False, True])
def test_word2vec_as_gensim_writes_it(tmp_path, binary):
    vectors = KeyedVectors(4)
    vectors.add_vectors(WORDS, MATRIX)
    vectors.save_word2vec_format(str(tmp_path / "vectors"), binary=binary)
    assert_holds(read_vectors(tmp_path / "vectors"))


@pytest.mark.parametrize("kind", [Word2Vec, FastText])
@pytest.mark.parametrize("name", ["vectors.kv", "vectors.model.gz"])
@pytest.mark.parametrize("options", [{}, {"sep_limit": 1}, {"pickle_protocol": 2}])
def test_gensims_own_files(tmp_path, kind, name, options):
    small = {"bucket": 20} if kind is FastText else {}
    model = kind([WORDS], vector_size=4, min_count=1, workers=1, epochs=1, **small)
    (model.wv if name.endswith(".kv") else model).save(str(tmp_path / name), **options)
    assert_holds(read_vectors(tmp_path / name), model.wv.index_to_key, model.wv.vectors)


def test_fasttexts_own_binary(tmp_path):
    model = FastText([WORDS], vector_size=4, min_count=1, workers=1, epochs=1, bucket=20)
    save_facebook_model(model, str(tmp_path / "vectors.bin"))
    assert_holds(read_vectors(tmp_path / "vectors.bin"), model.wv.index_to_key, model.wv.vectors)


@pytest.mark.parametrize("header", ["", "5 2\n"])
def test_words_that_are_or_contain_spaces(read, header):
    vectors = read(header + "\xa0 1 2\n. . . 3 4\nat me@example.com 5 6\nwindows 7 7 8\n  9 0\n")
    words = ["\xa0", ". . .", "at me@example.com", "windows 7", ""]
    assert_holds(vectors, words, [[1, 2], [3, 4], [5, 6], [7, 8], [9, 0]])


def test_the_first_of_a_repeated_word_is_kept(read):
    assert_holds(read("a 1 2\nb 3 4\na 5 6\nc 7 8\n"), ["a", "b", "c"], [[1, 2], [3, 4], [7, 8]])


@pytest.mark.parametrize("form", ["glove", "word2vec_binary"])
def test_one_word_cut_off_inside_a_character_does_no_harm(read, form):
    vectors = read(FORMS[form].replace(b"1990", "山".encode()[:2]))
    assert_holds(vectors, ["\ufffd", *WORDS[1:]])


def test_a_zip_of_several_files_needs_a_name(read):
    content = zipped({"set/50d.txt": "a 1 2\n", "set/300d.txt": GLOVE})
    for member in ("", ":100d.txt"):
        with pytest.raises(InputError, match=r"v\.zip:NAME; it holds 'set/50d.txt', 'set/300d"):
            read(content, "v.zip", member)
    for member in (":300d.txt", ":set/300d.txt"):
        assert_holds(read(content, "v.zip", member))
    assert not list(cache_folder().glob("tmp*"))


BROKEN = [
    ("", "is empty"),
    ("0 4\n", "holds no vectors"),
    ("These are not vectors.\n", "neither a word2vec header nor"),
    ("a 0,1 0,2\n", "neither a word2vec header nor"),
    ("a 1 2\n\nb 3\n", "line 3 is not a word and 2 numbers"),
    ("a 1 2\n1990 3\n", "line 2 is not a word and 2 numbers"),
    ("a 1 2\nb 3 x\n", "line 2 is not a word and 2 numbers"),
    ("2 2\n山 0,1234 0,2345\n海 0,3456 0,4567\n", "line 2 is not a word and 2 numbers"),
    ("2 3\na 0.1234 0.2345\nb 0.3456 0.4567\n", "line 2 is not a word and 3 numbers"),
    ("2 2\na 1 2 3\nb 4 5 6\n", "implies 2 numbers a word, but most lines have more"),
    ("7 4\n" + GLOVE, "promises 7 vectors, but 6 follow"),
    (GLOVE.replace("\n", "\r"), "carriage return alone"),
    (BINARY[:-9], "unexpected end of input"),
    ("海拔 1 2\n高山 3 4\n".encode("gbk"), "not UTF-8.*iconv -f gbk"),
    (TEXT.encode("utf-16"), "not UTF-8.*iconv -f utf-16"),
    (pickle.dumps({"a": [1.0, 2.0]}), "a pickled dict, not gensim's"),
]


@pytest.mark.parametrize(("content", "cause"), BROKEN, ids=[cause for _, cause in BROKEN])
def test_a_broken_file_gets_one_line_with_its_name_and_the_cause(read, content, cause):
    with pytest.raises(InputError, match=rf"\A.*vectors\.txt: .*{cause}.*\Z"):
        read(content)


@pytest.mark.parametrize("suffix", [".gz", ".zip"])
def test_a_truncated_archive(read, suffix):
    with pytest.raises(InputError, match=rf"vectors\{suffix}: cannot be read"):
        read(PACKERS[suffix](TEXT.encode())[:-30], f"vectors{suffix}")


def test_a_pickle_cannot_call_other_code(read, tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    with pytest.raises(InputError, match=r"mkdir.*could run code"):
        read(pickle.dumps(MakesFolder()))
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize("name", ["glove.txt", "my-vectors.bin", "some/glove-50", "v.zip:a", "."])
def test_a_missing_file_is_not_looked_up_online(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=r": no such vector file$"):
        read_vectors(name)
    assert not (tmp_path / "gensim-data").exists()


@pytest.fixture
def catalogue(downloads):
    content = gzip.compress(TEXT.encode())
    entry = {"file_name": "toy-4.gz", "parts": 1, "checksum": hashlib.md5(content).hexdigest()}
    listing = {"models": {"toy-4": entry}, "corpora": {"huge-corpus": entry}}
    downloads.update({"list.json": json.dumps(listing).encode(), "toy-4.gz": content})
    downloads["__init__.py"] = b"raise RuntimeError('the downloaded loader must not run')"
    return downloads


def test_a_download_is_quiet_on_standard_output_and_then_works_offline(catalogue, capsys):
    assert_holds(read_vectors("toy-4"))
    assert capsys.readouterr().out == ""
    catalogue.clear()
    assert_holds(read_vectors("toy-4"))


@pytest.mark.parametrize("name", ["toy-5", "huge-corpus"])
def test_a_wrong_name_gets_the_list_of_right_ones(catalogue, name):
    with pytest.raises(InputError, match=f"{name}: .*gensim's downloads: 'toy-4'$"):
        read_vectors(name)


def test_a_damaged_download(catalogue):
    catalogue["toy-4.gz"] += b"x"
    with pytest.raises(InputError, match=r"toy-4: .*cannot download it \(Checksum"):
        read_vectors("toy-4")


def test_a_name_while_offline():
    with pytest.raises(InputError, match=r"toy-4: .*cannot download it .*Internet"):
        read_vectors("toy-4")
