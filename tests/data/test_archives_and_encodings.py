import gzip
import zipfile

import pytest

from wenda.data import files
from wenda.data.errors import InputError
from wenda.data.reading import ReadOptions, iter_texts, read_examples
from wenda.data.records import RankingExample

TEXT = "question,text,label\n谁写的？,鲁迅,1\n"
EXPECTED = [RankingExample("谁写的？", ("鲁迅",), (1,), "1")]


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def test_gzip(tmp_path):
    path = tmp_path / "DATA.CSV.GZ"
    path.write_bytes(gzip.compress(TEXT.encode()))
    assert read_examples(path, "ranking") == EXPECTED
    for damaged in (path.read_bytes()[:-12], TEXT.encode()):
        path.write_bytes(damaged)
        with pytest.raises(InputError, match="damaged or cut short"):
            read_examples(path, "ranking")


def test_the_only_data_file_in_a_zip_needs_no_name(tmp_path):
    clutter = {"README.md": "x", "__MACOSX/set/._a.csv": "x", "set/logo.png": "x"}
    path = zipped(tmp_path / "a.zip", {**clutter, "set/a.csv.gz": gzip.compress(TEXT.encode())})
    assert read_examples(path, "ranking") == EXPECTED
    assert list(iter_texts(zipped(path, {"corpus.txt": "one\r\ntwo"}))) == ["one", "two"]


def test_one_of_several_must_be_named(tmp_path):
    path = zipped(tmp_path / "a.zip", {"set/train.csv": TEXT, "set/dev.csv": ""})
    assert read_examples(f"{path}:train.csv", "ranking") == EXPECTED
    assert read_examples(f"{path}:set/train.csv", "ranking") == EXPECTED
    with pytest.raises(InputError, match=r"a\.zip:NAME with one of 'set/train.csv', 'set/dev.csv'"):
        read_examples(path, "ranking")
    with pytest.raises(InputError, match=r"has no 'test\.csv'"):
        read_examples(f"{path}:test.csv", "ranking")


@pytest.mark.parametrize(("encoding", "line"), [("gbk", 2), ("utf-16", 1), ("utf-16-le", 1)])
def test_another_encoding_needs_the_option(tmp_path, encoding, line):
    path = tmp_path / "data.csv"
    path.write_text(TEXT, encoding)
    assert read_examples(path, "ranking", ReadOptions(encoding)) == EXPECTED
    with pytest.raises(InputError, match=f"line {line}: .*not utf-8 .* --encoding"):
        read_examples(path, "ranking")


@pytest.mark.parametrize("encoding", ["klingon", "base64"])
def test_an_unknown_encoding(encoding):
    with pytest.raises(InputError, match="is unknown"):
        ReadOptions(encoding)


@pytest.mark.parametrize(
    ("name", "message"),
    [("a.json", "No such file"), ("a.zip", "No such file"), ("a.xls", "xls is not read")],
)
def test_files_that_cannot_be_opened(tmp_path, name, message):
    with pytest.raises(InputError, match=f"{name}: .*{message}"):
        read_examples(tmp_path / name, "ranking")


def test_an_archive_that_unpacks_too_far(tmp_path):
    packed = tmp_path / "a.json.gz"
    packed.write_bytes(gzip.compress(b" " * 2**23))
    for path in (packed, zipped(tmp_path / "a.zip", {"a.json": " " * 2**23})):
        with pytest.raises(InputError, match="over 300 times its size"):
            read_examples(path, "ranking")


def test_only_json_lines_may_pass_the_size_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_HELD_SIZE", 100)
    path, record = tmp_path / "data", '{"question": "q", "candidates": ["a"]}'
    path.write_text(f"{record}\n" * 9)
    assert len(read_examples(path, "ranking")) == 9
    for text in (record * 9, "[\n" + f"{record},\n" * 9, "q,a,1\n" * 99):
        path.write_text(text)
        with pytest.raises(InputError, match="must be under 100 characters"):
            read_examples(path, "ranking")
