import tempfile

import jieba
import pytest
from jieba import finalseg

from wenda.features.tokens import Tokenizer


def cut(dictionary, text, language="zh"):
    return " ".join(Tokenizer(language, dictionary)([text]).words)


def test_chinese_words_are_added_and_removed_in_private(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    shared = dict(jieba.dt.FREQ), jieba.dt.initialized, set(finalseg.Force_Split_Words)
    dictionary = "\ufeff杭研\r\n\n云海峰\t500\tNR\n白云山 0 ns\n坐落 0\n坐落 900\nT恤\n"
    text = "云海峰穿Ｔ恤到杭研，白云山坐落在广州"
    assert cut(dictionary, text) == "云海峰 穿 t恤 到 杭研 , 白云 山 坐落 在 广州"
    assert cut("", text) == "云海 峰 穿 t 恤 到 杭 研 , 白云山 坐落 在 广州"
    assert (jieba.dt.FREQ, jieba.dt.initialized, finalseg.Force_Split_Words) == shared
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("dictionary", "text", "wanted"),
    [
        ("T恤", "T恤、t恤和Ｔ恤", "t恤 、 t恤 和 t恤"),
        ("Ｔ恤　５　n", "红色T恤", "红色 t恤"),
        ("卡拉OK 3", "唱卡拉ok吧", "唱 卡拉ok 吧"),
        ("马克·吐温 nr", "作家马克·吐温说", "作家 马克·吐温 说"),
        ("C\nC++\n^_^\n]x\n-1\n\\a", "学C++和C^_^", "学 c++ 和 c ^_^"),
        ("iPhone\niPhone手机", "iPhone手机和iPhone6", "iphone手机 和 iphone 6"),
        ("app\nB超\n3号", "happy apps web超级 13号", "h a p p y a p p s w e b 超级 1 3 号"),
        ("维生素C", "维生素CD", "维生素 c d"),
        ("A股\n股B", "A股B", "a股 b"),
        ("T恤\nT恤 0", "T恤", "t 恤"),
        ("\n \n", "白云山", "白云山"),
    ],
)
def test_words_with_other_characters_stay_whole(dictionary, text, wanted):
    assert cut(dictionary, text) == wanted


def test_english_text_uses_the_dictionary_too():
    assert cut("C++\nAT&T", "AT&T likes C++.", "en") == "at&t likes c++ ."


def test_entries_with_spaces_are_reported(caplog):
    assert cut("San José 5\nT恤", "San José T恤", "en") == "san josé t恤"
    assert "ignoring 1 dictionary entries such as 'san josé'" in caplog.text
