"""The unlabelled questions that a teacher labels for a light model."""

from pathlib import Path

from chinese_data import HELD_OUT, LONGEST_ANSWER, SOURCES
from runs import RANKING_SETS

import wenda
from wenda.data.splits import question_key
from wenda.features.sentences import sentence_spans
from wenda.tasks.reading_metrics import answer_key


def english(data: Path, name: str) -> list[wenda.RankingExample]:
    """The other ranking set's training file, and SQuAD's questions with their sentences."""
    examples = [
        wenda.RankingExample(e.question, tuple(text[a:b] for a, b in sentence_spans(text)))
        for e in wenda.read_examples(data / "english/squad_dev-v1.1.json.zip", "reading")
        for text in e.passages
    ]
    (other,) = (files[0] for key, files in RANKING_SETS.items() if key != name)
    examples += wenda.read_examples(data / other, "ranking")
    held_out = {
        question_key(example)
        for file in RANKING_SETS[name][1:]
        for example in wenda.read_examples(data / file, "ranking")
    }
    return [example for example in examples if question_key(example) not in held_out]


def chinese(data: Path) -> list[wenda.ReadingExample]:
    """The questions whose answers are too long for `chinese_data.py`, DBQA's and RGB's."""
    examples = [
        example
        for name in SOURCES
        for example in wenda.read_examples(data / name, "reading")
        if example.answers and len(example.answers[0]) > LONGEST_ANSWER
    ]
    examples += wenda.read_examples(data / "chinese/rgb_zh.jsonl", "reading")
    for listed in wenda.read_examples(data / "chinese/dbqa_dev.tsv", "ranking"):
        pairs = zip(listed.candidates, listed.labels or (), strict=True)
        examples += [wenda.ReadingExample(listed.question, (x,)) for x, label in pairs if label]
    held_out = [e for name in HELD_OUT for e in wenda.read_examples(data / name, "reading")]
    taken = {key for e in held_out for key in (question_key(e), *map(answer_key, e.passages))}
    return [
        e for e in examples if taken.isdisjoint([question_key(e), *map(answer_key, e.passages)])
    ]
