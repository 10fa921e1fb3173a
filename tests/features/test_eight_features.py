import random
from itertools import chain, islice

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from plain_features import plain_features

import wenda
from wenda.features.matching import feature_columns, match_features
from wenda.features.tokens import Tokenizer

QUESTION, PASSAGE = "白云山的海拔是多少？", "白云山坐落在广州，主峰海拔382米"
PIECES = ["合演", "演", "演员", "海拔", "海", "的", "是", "a", "B", "ab", "3", "？", " ", "😀"]
texts = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)
examples = st.tuples(texts.filter(str.strip), st.lists(texts, min_size=1, max_size=4))


def compute(batch, language="zh"):
    questions, passages = zip(*batch, strict=True)
    tokens = Tokenizer(language)([*questions, *chain(*passages)])
    return tokens.lists(), *match_features(tokens, np.array([len(p) for p in passages]))


def check_against_plain(batch, language="zh"):
    words, features, _ = compute(batch, language)
    passages, wanted = iter(words[len(batch) :]), []
    for question, (_, own) in zip(words, batch, strict=False):
        wanted += chain(*plain_features(question, list(islice(passages, len(own)))))
    assert features.dtype == np.float32
    np.testing.assert_allclose(features, np.reshape(wanted, (-1, 8)), atol=1e-6)


def test_the_posts_windows():
    words, features, _ = compute([(QUESTION, [PASSAGE])])
    assert [" ".join(text) for text in words] == [
        "白云山 的 海拔 是 多少 ?",
        "白云山 坐落 在 广州 , 主峰 海拔 3 8 2 米",
    ]
    jaccard = [0.13, 0.11, 0.10, 0.09, 0.09, 0.09, 0.09, 0.09, 0.09, 0.10, 0]
    edit = [0.83, 0.83, 0.83, 0.83, 1, 1, 1, 0.83, 1, 1, 1]
    for found in (features, np.array(plain_features(words[0], words[1:])[0])):
        assert found[:, 0].tolist() == [1, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0]
        assert found[0, 2] == 1 / 8
        assert found[:, 2] == pytest.approx(jaccard, abs=0.0051)
        assert found[:, 3] == pytest.approx(edit, abs=0.0051)


def test_a_word_in_four_of_nine_other_passages():
    _, features, _ = compute([(QUESTION, ["广州"] * 4 + ["广州，广州"] + ["北京"] * 5)])
    assert features[0, 1] == pytest.approx(0.4)


def test_half_of_a_words_characters():
    words, features, _ = compute([("谁 演", ["合演"])])
    assert words == [["谁", "演"], ["合演"]]
    assert features[0, [0, 4]].tolist() == [0, 0.5]


@pytest.mark.parametrize("language", ["zh", "en"])
@given(batch=st.lists(examples, min_size=1, max_size=4))
def test_any_batch_agrees_with_the_plain_statement(language, batch):
    check_against_plain(batch, language)


@pytest.mark.parametrize("length", [1, 2, 8, 9, 16, 17, 32, 33, 63, 64, 65, 128, 129, 300])
def test_questions_around_each_integer_width(length):
    draw = random.Random(length)
    question, noise = ("".join(draw.choices("abcde12", k=k)) for k in (length, length + 20))
    edited = "".join(draw.choice([c, c, c, c, "", c + "z"]) for c in question)
    check_against_plain([(question, [noise, question, f"xy{edited}x", "a", ""]), ("ab", [noise])])


def test_a_passage_longer_than_a_block_of_windows():
    draw = random.Random(0)
    check_against_plain([("abcab", ["q" + "".join(draw.choices("abcd", k=33_000)) + "q", "cab"])])


@pytest.mark.parametrize("passages", [[""], ["", " \u200b"], ["", PASSAGE, "", PASSAGE, ""]])
def test_empty_passages(passages):
    check_against_plain([(QUESTION, passages)])


def test_the_bundled_sample():
    sample = wenda.read_examples(wenda.sample_path("reading"), "reading")
    check_against_plain([(example.question, example.passages) for example in sample[:40]])


def test_links_point_at_the_first_equal_question_word_or_one_with_a_shared_character():
    words, _, links = compute([("是 演员 是 a", ["合演 是 海拔 a"]), ("海", ["海拔 是"])])
    assert words[2:] == [["合演", "是", "海拔", "a"], ["海拔", "是"]]
    assert links.tolist() == [2, 1, 0, 4, 1, 0]
    assert compute([("the cat", ["cart cat"])], "en")[2].tolist() == [0, 2]


@pytest.mark.parametrize(
    ("groups", "columns"),
    [
        ([], []),
        (["characters"], []),
        (["exact", "soft"], [0, 2, 3]),
        (["shared", "characters"], [1, 5]),
    ],
)
def test_feature_columns(groups, columns):
    assert np.flatnonzero(feature_columns(groups)).tolist() == columns
