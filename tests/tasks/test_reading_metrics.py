import pytest
from hypothesis import given
from hypothesis import strategies as st

from wenda.tasks.reading_metrics import answer_key, score_answer


@pytest.mark.parametrize(
    ("language", "prediction", "answers", "accuracy", "f1"),
    [
        ("zh", "３８２ 米。", ["382米"], 1, 1),
        ("zh", "《ｉPhone》", ["IPHONE"], 1, 1),
        ("zh", "羊城", ["广州", "羊城"], 1, 1),
        ("zh", "河南省", ["河南"], 0, 0.8),
        ("zh", "河南省", ["豫", "河南", "河北省会"], 0, 0.8),
        ("zh", "南河", ["河南"], 0, 1),
        ("zh", "哈哈哈", ["哈"], 0, 0.5),
        ("zh", "杜甫 李白", ["李白、杜甫"], 1, 1),
        ("zh", "杜甫 李白", ["李杜", "李白、杜甫"], 0, 1),  # parts count for the main answer only
        ("zh", "北京", ["广州"], 0, 0),
        ("zh", "。", ["广州"], 0, 0),
        ("en", "The  U.S.", ["us"], 1, 1),
        ("en", "Bram Stoker", ["Stoker", "Abraham Bram Stoker"], 0, 0.8),
        ("en", "Stoker, Bram", ["Bram Stoker"], 0, 1),
        ("en", "theatre", ["atre"], 0, 0),
        ("en", "very very old", ["very"], 0, 0.5),
        ("en", "an", ["cat"], 0, 0),
    ],
)
def test_by_hand(language, prediction, answers, accuracy, f1):
    wanted = {"accuracy": accuracy, "f1": f1, "score": (accuracy + f1) / 2}
    assert score_answer(prediction, answers, language) == pytest.approx(wanted)


@pytest.mark.parametrize("language", ["zh", "en"])
@pytest.mark.parametrize(
    ("prediction", "answers", "wanted"),
    [(None, [], 1), (None, ["x"], 0), ("x", [], 0), ("", [], 0)],
)
def test_declining_is_right_only_where_there_is_no_answer(language, prediction, answers, wanted):
    assert set(score_answer(prediction, answers, language).values()) == {wanted}


def plain_f1(found, wanted):
    common = sum(min(found.count(unit), wanted.count(unit)) for unit in set(found))
    if not common:
        return 0
    precision, recall = common / len(found), common / len(wanted)
    return 2 * precision * recall / (precision + recall)


units = st.lists(st.sampled_from("河南省x1"), min_size=1, max_size=5)


@pytest.mark.parametrize(("language", "joint"), [("zh", ""), ("en", " ")])
@given(units, st.lists(units, min_size=1, max_size=3))
def test_agrees_with_a_plain_statement(language, joint, prediction, answers):
    found = score_answer(joint.join(prediction), list(map(joint.join, answers)), language)
    assert found["accuracy"] == (prediction in answers)
    assert found["f1"] == pytest.approx(max(plain_f1(prediction, answer) for answer in answers))


def test_answer_key_keeps_symbols():
    assert answer_key("“Ｃ＋＋”\u200b，\tStraße ½") == "c++strasse1⁄2"
