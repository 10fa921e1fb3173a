import pytest

from wenda.data.errors import InputError
from wenda.data.records import ReadingExample
from wenda.data.synonyms import with_synonyms


def test_synonyms_join_the_question_with_their_id_and_answer(tmp_path, caplog):
    path = tmp_path / "synonyms"
    path.write_text(
        "\ufeff1\t北京\t北平| 北京|燕京\r\n\n2\t上海\t沪\n3\t南京\t\n9\t西安\t长安\n", "utf-8"
    )
    answers = {"1": ("北京",), "2": ("天津",), "3": ("南京",), "4": None}
    examples = [ReadingExample("q", ("p",), found, key) for key, found in answers.items()]
    assert [example.answers for example in with_synonyms(examples, path)] == [
        ("北京", "北平", "燕京"),
        ("天津",),
        ("南京",),
        None,
    ]
    assert "match no question: 2 (first at line 3)" in caplog.text


@pytest.mark.parametrize(("text", "message"), [("\n", "is empty"), ("1 a b\n", "line 1: expected")])
def test_a_broken_synonym_file(tmp_path, text, message):
    path = tmp_path / "synonyms"
    path.write_text(text)
    with pytest.raises(InputError, match=message):
        with_synonyms([], path)
