import json
import os

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wenda import Index, InputError, ReadOptions
from wenda.cli import main
from wenda.features.sentences import prose_spans


def write(path, text, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(encoding))
    return path


def passages(source, **settings):
    return list(Index.build(source, source.parent / "index", **settings))


def sentences(text):
    return [text[start:end] for start, end in prose_spans(text, 0, 200)]


@given(st.text("ab .?;\n\t。山1", max_size=120), st.integers(0, 30), st.integers(1, 30))
def test_spans_keep_every_visible_character_once(text, size, longest):
    pieces = [text[start:end] for start, end in prose_spans(text, size, longest)]
    assert "".join("".join(pieces).split()) == "".join(text.split())
    assert all(0 < len(piece) <= longest and piece == piece.strip() for piece in pieces)


def test_wrapped_lines_and_abbreviations_end_no_sentence():
    wrapped = "Dr. Lee founded the library in the spring of\n1921; it lent maps."
    lines = ["The reading room has these things to offer you:", "- desks", "1. Lamps too"]
    assert sentences("\n".join([wrapped, *lines])) == [wrapped, *lines]
    assert sentences("门票免费。周一闭馆！\n地址") == ["门票免费。", "周一闭馆！", "地址"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "gb18030", "utf-16"])
def test_offsets_point_into_the_decoded_text(tmp_path, encoding):
    path = write(tmp_path / "a.txt", "  图书馆😀建于1921年。\r\n\r\n馆长是林海。" * 9, encoding)
    options = ReadOptions(encoding.removesuffix("-sig"))
    found, text = passages(path, options=options, passage_size=20), path.read_text(encoding)
    assert len(found) > 8
    assert all(text[p.start : p.end] == p.text and p.source == str(path) for p in found)


def test_headings_title_their_sections(tmp_path):
    text = "Intro.\n# Shop\nHello.\n## Refunds\nTen days.\n```\n# code\n```\n## Hours\n# End\nBye."
    found = passages(write(tmp_path / "guide.md", text))
    assert [(p.title, p.text) for p in found] == [
        ("guide", "Intro."),
        ("guide / Shop", "Hello."),
        ("guide / Shop / Refunds", "Ten days.\n```\n# code\n```"),
        ("guide / Shop / Hours", "Hours"),
        ("guide / End", "Bye."),
    ]
    assert all(text[p.start : p.end] == p.text for p in found)


def test_every_file_left_out_is_named(tmp_path, caplog):
    docs = tmp_path / "docs"
    good = write(docs / "deep" / "good.txt", "The ferry leaves at noon.")
    write(docs / "old.txt", "渡轮中午出发。", "gbk")
    names = ["empty.md", "scan.pdf", ".hidden.txt", "prices.csv"]
    for name, text in zip(names, ["", "x", "x", "a1,b1\n1,2"], strict=True):
        write(docs / name, text)
    (docs / "loop").symlink_to(docs)
    (docs / "gone.txt").symlink_to(docs / "nowhere")
    os.mkfifo(docs / "pipe.txt")
    index = Index.build([docs, good], tmp_path / "index")
    assert [passage.source for passage in index] == [str(good)]
    left_out = [str(docs / name) for name in (*names, "old.txt", "loop", "gone.txt", "pipe.txt")]
    assert sorted(index.skipped) == sorted(left_out)
    assert all(f"left out {path}: " in caplog.text for path in left_out)
    assert "--encoding" in index.skipped[str(docs / "old.txt")]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.pdf", "x", "not a kind of file"),
        ("a.csv", "size,colour\n1,red", "--column text=NAME"),
        ("a.csv", "text\n", "no texts"),
        ("a.jsonl", "", "empty"),
        ("a.jsonl", '{"text": "a"}\n3', "line 2: a record must be"),
        ("a.jsonl", '{"text": ["a"]}', "must be text"),
    ],
)
def test_a_named_file_must_be_readable(tmp_path, name, text, message):
    with pytest.raises(InputError, match=message):
        passages(write(tmp_path / name, text))
    assert not (tmp_path / "index").exists()


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".jsonl"])
def test_an_faq_is_found_by_its_stored_question(tmp_path, suffix, caplog):
    path = tmp_path / f"faq{suffix}"
    frame = pd.DataFrame(
        {
            "问题": ["怎么退货？", "几点营业？", "有发票吗？"],
            "答案": ["寄回。七天内。", "九点。", ""],
        }
    ).assign(备注="x")
    if suffix == ".jsonl":
        frame.to_json(path, orient="records", lines=True)
    else:
        (frame.to_csv if suffix == ".csv" else frame.to_excel)(path, index=False)
    [(entry, _)] = Index.build(path, tmp_path / "index", passage_size=3).search("我想退货")
    assert (entry.title, entry.text, entry.is_entry) == ("怎么退货？", "寄回。七天内。", True)
    assert "columns not indexed: '备注'" in caplog.text
    assert "rows without a text left out: 1" in caplog.text


def test_records_keep_their_place_title_and_offsets(tmp_path):
    record = {"id": "f7", "title": "Ferry", "body": "  It is red. It is slow \ud83d."}
    path = write(tmp_path / "a.jsonl", f'"A bare string."\n{json.dumps(record)}')
    bare, *cut = passages(path, options=ReadOptions(columns={"text": "body"}), passage_size=15)
    assert (bare.text, bare.record) == ("A bare string.", "line 1")
    assert [(p.record, p.title) for p in cut] == [("line 2, id f7", "Ferry")] * 2
    assert all(record["body"][p.start : p.end] == p.text for p in cut)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "question,passage,answer\nWho zigs?,Ann does.,Ann\nWho zags?,Ann does.,Ann"),
        ("a.tsv", "question\tanswer\tlabel\nWho zigs?\tAnn does.\t1"),
        ("a.jsonl", '{"question": "Who zigs?", "passages": ["Ann does."], "answers": ["Ann"]}'),
    ],
)
def test_a_data_sets_questions_are_not_indexed(tmp_path, name, text):
    assert [(p.title, p.text) for p in passages(write(tmp_path / name, text))] == [
        ("", "Ann does.")
    ]


def test_the_command_takes_an_encoding_and_a_dictionary(tmp_path):
    source = write(tmp_path / "a.txt", "我们用C++开发。\n\n等级是C。", "gbk")
    words = write(tmp_path / "words.dict", "C++\n", "gbk")
    out = tmp_path / "index"
    flags = ["--encoding", "gbk", "--dictionary", words, "--passage-size", 5]
    assert main([str(word) for word in ("index", source, "--out", out, *flags)]) == 0
    assert [match.passage.text for match in Index(out).search("c++")] == ["我们用C++开发。"]
