import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wenda.features import traits
from wenda.features.overlap import overlap, overlap_keys
from wenda.features.ragged import Rows
from wenda.features.tokens import Tokenizer
from wenda.features.traits import Traits, cues
from wenda.features.vocabulary import UNKNOWN, Vocabulary

WORDS = Vocabulary(["the", "writer"])
RARITY = {"the": 0, "writer": 1 / 17}
sentences = st.lists(st.sampled_from(["the", "writer", "writes", "wrote", "1897", "?"]), max_size=6)


def overlaps(firsts, seconds, language):
    tokens = Tokenizer(language)([*firsts, *seconds])
    keys = Rows({"keys": overlap_keys(tokens, WORDS.token_ids(tokens), language)}, tokens.bounds)
    return overlap(*(side.padded()["keys"] for side in keys.split(len(firsts))))


@given(st.lists(st.tuples(sentences, sentences), min_size=1, max_size=3))
def test_overlap_agrees_with_a_plain_statement(pairs):
    found = overlaps(*([" ".join(pair[side]) for pair in pairs] for side in (0, 1)), "en")
    for side in (0, 1):
        for features, pair in zip(found[side], pairs, strict=True):
            own, other = pair[side], pair[1 - side]
            stems = {word[:4] for word in other}
            for row, word in zip(features, own, strict=False):
                wanted = [word in other, word[:4] in stems, RARITY.get(word, 1), word == "1897"]
                assert row == pytest.approx(np.array(wanted, float))
            assert not features[len(own) :].any()


def test_a_chinese_stem_is_the_first_character():
    _, answer = overlaps(["演员 海拔"], ["演出 合演 海拔"], "zh")
    assert answer[0, :, :2].tolist() == [[0, 1], [0, 0], [1, 1]]


def trait_names(learned, text):
    ids = learned.ids(Tokenizer(learned.language)([text]))
    return [[None if i == UNKNOWN else learned.names.words[i - 2] for i in row] for row in ids]


def test_traits_are_edges_kind_and_length_where_training_had_enough_of_them():
    english = Traits.learn("en", {"walking": 3, "talking": 2, "1897": 5, "?": 5})
    assert trait_names(english, "Walking 1897 ?") == [
        [None, ">ing", ":letters", "#7"],
        ["<189", ">897", ":digit", "#4"],
        ["<?", ">?", ":mark", "#1"],
    ]
    chinese = Traits.learn("zh", {"广州": 5})
    assert trait_names(chinese, "广州 杭州 a") == [
        ["<广", ">州", ":ns", "#2"],
        [None, ">州", ":ns", "#2"],
        [None] * 4,
    ]
    assert trait_names(chinese, "") == []


def test_traits_do_not_depend_on_their_cache(monkeypatch):
    monkeypatch.setattr(traits, "_CACHED_WORDS", 3)
    counts = {"walking": 5, "cat": 5}
    used = Traits.learn("en", counts)
    for text in ("cat walking", "a cat", "walking cats a", "cat"):
        assert trait_names(used, text) == trait_names(Traits.learn("en", counts), text)


def test_cues_by_hand():
    tokens = Tokenizer("en")(["The writer, the", "", " " * 20 + "the", ""])
    wanted = [[1, 0, 0, 0.5], [0, 1, 1 / 17, 0], [0, 0, 1, 0], [0, 1, 0, 0.5], [0, 0, 0, 0]]
    assert cues(tokens, WORDS.token_ids(tokens)) == pytest.approx(np.array(wanted))
