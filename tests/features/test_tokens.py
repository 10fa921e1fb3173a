import pickle
import random
import re
from itertools import pairwise

import jieba
import pytest
from hypothesis import given
from hypothesis import strategies as st

import wenda
from wenda.features.folding import fold, text_of
from wenda.features.tokens import Tokenizer, detect_language
from wenda.features.vocabulary import UNKNOWN, Vocabulary, rarity

AWKWARD = [
    *("白云山", "海拔", "的", "ＡＢ", "１２", "，", "Ab", "3.5", "'s", "-LRB-", "_", "T恤", "C++"),
    *("😀", "👨‍👩‍👧", "❤️", "𠮷", "ﬁ", "½", "㍿", "…", "İ", "ß", "¨", "e\u0301", "ｶﾞ", "\uf900"),
    *(" ", "\u3000", "\r\n", "\0", "\u200b", "\ufeff", "\x85", "\u2028", "\ud83d", "\ude00"),
]
texts = st.lists(st.sampled_from(AWKWARD) | st.characters(), max_size=12).map("".join)
TOKENIZERS = [Tokenizer(language, words) for language in ("zh", "en") for words in ("", "T恤\nC++")]


def cut(language, text):
    return " ".join(Tokenizer(language)([text]).words)


@pytest.mark.parametrize("tokenizer", TOKENIZERS)
@given(batch=st.lists(texts, max_size=4))
def test_tokens_lie_at_their_offsets_and_cover_all_but_spaces(tokenizer, batch):
    tokens = tokenizer(batch)
    assert len(tokens.lengths) == len(batch)
    assert text_of(tokens.characters) == "".join(tokens.words)
    for index, text in enumerate(batch):
        row = tokens.row(index)
        spans = list(zip(tokens.starts[row], (tokens.starts + tokens.sizes)[row], strict=True))
        assert [fold(text[start:end]) for start, end in spans] == tokens.words[row]
        assert all(tokens.words[row])
        assert all(end <= start for (_, end), (start, _) in pairwise(spans))
        assert "".join(tokens.words[row]) == fold(text).replace(" ", "")
        assert tokenizer([text]).words == tokens.words[row]


def test_folding_keeps_the_length_of_every_character_and_is_final():
    everything = "".join(map(chr, range(0x110000)))
    folded = fold(everything)
    assert len(folded) == len(everything)
    assert fold(folded) == folded


def test_folding_by_hand():
    assert fold("ＡＢc１２，\u3000\t\u200bİ\uf900") == "abc12,   i\u8c48"
    assert fold("ﬁ½㍿…ß😀。") == "ﬁ½㍿…ß😀。"


@pytest.mark.parametrize(
    ("language", "text", "wanted"),
    [
        ("zh", "海拔３８２米，GDP 3.5%", "海拔 3 8 2 米 , g d p 3 . 5 %"),
        ("zh", "他来到了网易杭研大厦", "他 来到 了 网易 杭 研 大厦"),
        ("zh", "海 拔😀T恤", "海 拔 😀 t 恤"),
        ("en", "Who's Ｍr. O'Neil?", "who 's mr . o ' neil ?"),
        ("en", "-LRB- 1,234.5 km -RRB- in 1990.", "-lrb- 1,234.5 km -rrb- in 1990 ."),
        ("en", "Cafe\u0301s in 北京_x", "cafe\u0301s in 北 京 _ x"),
    ],
)
def test_tokens_by_hand(language, text, wanted):
    assert cut(language, text) == wanted


def test_capitals_and_distinct_words():
    tokens = Tokenizer("en")(["The cat", "", "the CAT sat"])
    assert tokens.lists() == [["the", "cat"], [], ["the", "cat", "sat"]]
    assert tokens.capitals.tolist() == [True, False, False, True, False]
    assert tokens.distinct[0] == ["the", "cat", "sat"]
    assert tokens.distinct[1].tolist() == [0, 1, 0, 1, 2]


@pytest.fixture(scope="module")
def stock_jieba(tmp_path_factory):
    stock = jieba.Tokenizer()
    stock.tmp_dir = str(tmp_path_factory.mktemp("jieba"))
    stock.initialize()
    return stock


def check_against_jieba(stock, batch):
    def plain(text):
        pieces = re.findall("[\u4e00-\u9fd5]+|[^ ]", fold(text))
        return [word for piece in pieces for word in stock.cut(piece, HMM=False)]

    found = Tokenizer("zh")(batch).lists()
    assert [text for text, words in zip(batch, found, strict=True) if words != plain(text)] == []


def test_words_are_jiebas_without_new_word_discovery(stock_jieba):
    sample = wenda.read_examples(wenda.sample_path("reading"), "reading")
    draw, entries = random.Random(0), [word for word, count in stock_jieba.FREQ.items() if count]
    jumbles = ["".join(draw.choices(entries, k=10)) for _ in range(500)]
    check_against_jieba(stock_jieba, jumbles + [t for e in sample for t in (e.question, *e.texts)])


@pytest.mark.real_data
def test_words_are_jiebas_on_webqa(stock_jieba, real_data):
    examples = wenda.read_examples(real_data / "webqa/train.json", "reading")
    check_against_jieba(stock_jieba, [t for e in examples for t in (e.question, *e.texts)])


def test_a_used_tokenizer_can_be_pickled():
    tokenizer = Tokenizer("zh", "T恤")
    wanted = tokenizer(["红色T恤"]).words
    assert pickle.loads(pickle.dumps(tokenizer))(["红色T恤"]).words == wanted


@pytest.mark.parametrize(
    ("batch", "language"),
    [(["iPhone是谁发明的"], "zh"), (["What does 北京 mean in English?"], "en"), ([], "en")],
)
def test_detect_language(batch, language):
    assert detect_language(batch) == language


def test_vocabulary_and_rarity():
    vocabulary = Vocabulary(["the", "cat"])
    assert (len(vocabulary), "cat" in vocabulary, "dog" in vocabulary) == (4, True, False)
    ids = vocabulary.token_ids(Tokenizer("en")(["The dog", "cat the"]))
    assert ids.tolist() == [2, UNKNOWN, 3, 2]
    assert rarity(ids) == pytest.approx([0, 1, 1 / 17, 0])
    assert rarity(ids + 10**6).tolist() == [1, 1, 1, 1]
    assert vocabulary.ids([]).tolist() == []
