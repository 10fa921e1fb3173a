import pytest

from wenda.data.errors import InputError
from wenda.data.reading import read_examples
from wenda.data.records import RankingExample

EXPECTED = [RankingExample("Who ?", ("A & <B>", "No"), (1, 0), "1.10")]
XML = (
    "<QApairs id='1.10'>\n<question>\nWho\t?\nWP\t.\n</question>\n"
    "<positive>\nA\t&\t<B>\nNN\tCC\tNN\nA\t\n1\t\n</positive>\n"
    "<negative>\nNo\nDT\n</negative>\n</QApairs>\n"
    "<QApairs id='2'>\n<question>\nWhy\n</question>\n</QApairs>\n"
)


def test_pseudo_xml(tmp_path, caplog):
    path = tmp_path / "DEV.xml"
    path.write_text(XML)
    assert read_examples(path, "ranking") == EXPECTED
    assert "questions without candidates left out: 1 (first at line 17)" in caplog.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (XML[:-12], "line 17: this <QApairs> is never closed"),
        (XML.replace("</QApairs>\n", "", 1), "line 1: this <QApairs> is never closed"),
        (XML.replace("No\nDT\n", ""), "line 13: <negative> is empty"),
        (XML.replace("<negative>\n", "<negative>"), "line 12: each tag must be on a line"),
        ("<html></html>", "line 1: the only XML"),
    ],
)
def test_broken_xml(tmp_path, text, message):
    path = tmp_path / "DEV.xml"
    path.write_text(text)
    with pytest.raises(InputError, match=message):
        read_examples(path, "ranking")


def test_a_folder_of_parallel_files(tmp_path):
    with pytest.raises(InputError, match="a folder without"):
        read_examples(tmp_path, "ranking")
    (tmp_path / "a.toks").write_text("Who ?\nWho ?\n")
    (tmp_path / "b.toks").write_text("A & <B>\nNo\n")
    (tmp_path / "id.txt").write_text("1.10\n1.10\n\n")
    (tmp_path / "sim.txt").write_text("1\n0")
    assert read_examples(tmp_path, "ranking") == EXPECTED
    (tmp_path / "sim.txt").write_text("1\n0\n0\n")
    with pytest.raises(InputError, match=r"sim\.txt: it has 3 lines, but a\.toks has 2"):
        read_examples(tmp_path, "ranking")
