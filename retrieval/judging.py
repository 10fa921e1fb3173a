"""Scoring each stage, so that a user sees which one loses the answer."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ..data.records import RankingExample, ReadingExample
from ..tasks.marks import find_answers
from ..tasks.ranker import Hit, Ranker
from ..tasks.reader import Reader
from ..tasks.reading_metrics import answer_key
from .passages import Passage
from .questions import Question

_MISSED = dict.fromkeys(("map", "mrr", "p_at_1", "ndcg"), 0.0)


@dataclass(frozen=True)
class Trace:
    """`results` are the last model's answers or hits, and index the passages or sentences that
    it was `given`."""

    question: Question
    retrieved: list[Passage]
    given: list[Passage]
    results: list[Any]

    def prediction(self, model: Reader | Ranker) -> tuple[Any, list[Any]]:
        """An example and its result, as if the user had given the model those texts."""
        asked, texts = self.question, tuple(passage.text for passage in self.given) or ("",)
        if isinstance(model, Reader):
            return ReadingExample(asked.question, texts, asked.answers, asked.id), self.results
        labels = tuple(float(holds_answer(text, asked.answers or ())) for text in texts)
        hits = self.results or [Hit(0, "", 0.0, accepted=False)]
        return RankingExample(asked.question, texts, labels, asked.id), hits


def holds_answer(text: str, answers: Sequence[str]) -> bool:
    """Whether `text` contains an answer, or is most of one that the index has cut in pieces."""
    key = answer_key(text)
    return bool(find_answers([text], answers)) or any(
        key in whole and 2 * len(key) > len(whole) for whole in map(answer_key, answers)
    )


def judge(trace: Trace, model: Reader | Ranker, ranked: bool) -> dict[str, float]:
    """The model's metrics after the recall of BM25 and, if `ranked`, of the ranker."""
    answers = trace.question.answers or ()
    metrics = model.judge(*trace.prediction(model))
    if "declined_rightly" in metrics:  # the model knows only whether its own texts answered
        metrics["declined_rightly"] = float(not answers)
    if not answers:
        return metrics
    stages = {"recall": trace.retrieved} | ({"ranked_recall": trace.given} if ranked else {})
    recalls = {
        name: float(any(holds_answer(passage.text, answers) for passage in passages))
        for name, passages in stages.items()
    }
    return recalls | (_MISSED if isinstance(model, Ranker) else {}) | metrics
