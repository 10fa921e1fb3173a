"""Questions to an index: BM25 finds passages, the ranker weighs them, the reader votes."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from math import exp, inf, log
from typing import Any, NamedTuple

from ..data.errors import InputError
from ..data.options import DEFAULT_OPTIONS, ReadOptions
from ..data.reading import Source
from ..data.records import RankingExample, ReadingExample
from ..tasks.decoding import vote
from ..tasks.ranker import Hit, Ranker
from ..tasks.reader import Reader
from ..tasks.statistics import Measures
from ..tasks.task import Task
from .findings import Finding, findings
from .index import Index, Match, PathName
from .judging import Trace, judge
from .passages import Passage
from .questions import Question, read_questions

_QUESTIONS_AT_ONCE = 128
_MATCH_POWER = 8


class _Weighed(NamedTuple):
    passage: Passage
    log_weight: float  # 0 for the question's best passage


@dataclass(frozen=True)
class Settings:
    """How the stages are joined."""

    passages: int = 10  # taken from the index for each question
    min_match: float = 0.3  # what the best of them must score, or there is no answer
    min_support: float = 3e-5  # what an answer's score times that match ** 8 must reach
    focus: float = 4.0  # a passage weighs (its BM25 score / the best one's) ** focus
    ranker_share: float = 0.3  # the factor on the ranker's logits when it weighs for the reader
    ranked_passages: int = 5  # kept for the reader after the ranker

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            lowest = 1 if name.endswith("passages") else 0
            if not lowest <= value < inf:
                raise InputError(f"{name} must be {lowest} or more, not {value}")


class DocumentQA:
    """An index with a reader, a ranker, or a reader as `model` and a `ranker` before it.

    `settings` are the fields of `Settings`. One instance serves several threads.
    """

    def __init__(
        self,
        index: Index | PathName,
        model: Reader | Ranker,
        ranker: Ranker | None = None,
        **settings: Any,
    ) -> None:
        self.index = index if isinstance(index, Index) else Index(index)
        self.model, self.ranker, self.settings = model, ranker, Settings(**settings)
        if not isinstance(model, Reader | Ranker):
            raise InputError(
                f"the model must come from wenda.load, not be a {type(model).__name__}"
            )
        if ranker is not None and not (isinstance(model, Reader) and isinstance(ranker, Ranker)):
            raise InputError("to use two models, give a reader as the model and a ranker beside it")
        for task in filter(None, (model, ranker)):
            if (language := task.lexicon.tokenizer.language) != self.index.language:
                raise InputError(
                    f"{self.index.folder}: the index's language is {self.index.language}, but the "
                    f"{type(task).__name__.lower()}'s is {language}; use another model, or build "
                    f"the index with --language {language}"
                )

    def ask(
        self, question: str, top_k: int | None = None, threshold: float | None = None
    ) -> list[Finding]:
        """The best findings, by default one answer or three sentences. An empty list means that
        the documents do not answer. `threshold` replaces the model's own, and `min_support`."""
        [trace] = self.trace([Question(question)], threshold)
        return findings(trace, top_k)

    def predict(
        self,
        data: Source,
        options: ReadOptions = DEFAULT_OPTIONS,
        top_k: int | None = None,
        threshold: float | None = None,
    ) -> Iterator[tuple[Question, list[Finding]]]:
        """`ask` for each question of a file, DataFrame or list."""
        traces = self.trace(read_questions(data, options, labelled=False), threshold)
        return ((trace.question, findings(trace, top_k)) for trace in traces)

    def evaluate(
        self, data: Source, options: ReadOptions = DEFAULT_OPTIONS, threshold: float | None = None
    ) -> dict[str, Any]:
        """The model's metrics, and the recall of each stage before it."""
        questions = list(read_questions(data, options, labelled=True))
        return self.judge_all(self.trace(questions, threshold)).summary()

    def judge_all(self, traces: Iterable[Trace]) -> Measures:
        main = "score" if isinstance(self.model, Reader) else "mrr"
        return Measures([judge(trace, self.model, bool(self.ranker)) for trace in traces], main)

    def trace(
        self, questions: Iterable[Question], threshold: float | None = None
    ) -> Iterator[Trace]:
        """What each stage made of each question."""
        remaining = iter(questions)
        while batch := list(islice(remaining, _QUESTIONS_AT_ONCE)):
            matches = [self.retrieve(question.question) for question in batch]
            found = list(map(self._weigh, matches))
            lowest = [self._lowest(own) if threshold is None else threshold for own in matches]
            if isinstance(self.model, Reader):
                yield from self._read(self.model, batch, found, lowest)
            else:
                yield from self._rank(self.model, batch, found, lowest)

    def _lowest(self, matches: list[Match]) -> float:
        """A reader finds some answer in most passages, so a weak match needs a surer one."""
        stored = self.model.config.threshold
        lowest = -inf if stored is None else stored
        if matches and isinstance(self.model, Reader):
            return max(lowest, self.settings.min_support / min(matches[0].score, 1) ** _MATCH_POWER)
        return lowest

    def retrieve(self, question: str) -> list[Match]:
        """The first stage alone: no passages unless the best one reaches `min_match`."""
        matches = self.index.search(question, self.settings.passages)
        return matches if matches and matches[0].score >= self.settings.min_match else []

    def _weigh(self, matches: list[Match]) -> list[_Weighed]:
        focus = self.settings.focus
        return [_Weighed(p, focus * log(score / matches[0].score)) for p, score in matches]

    def _read(
        self,
        reader: Reader,
        batch: list[Question],
        found: list[list[_Weighed]],
        lowest: list[float],
    ) -> Iterator[Trace]:
        chosen = self._choose(self.ranker, batch, found) if self.ranker else found
        texts = [[passage.text for passage, _ in own] for own in chosen]
        answers = _run(reader, ReadingExample, batch, texts)
        for question, retrieved, own, given, unweighted, bar in zip(
            batch, found, chosen, texts, answers, lowest, strict=True
        ):
            votes = [
                replace(cast, score=cast.score * exp(own[cast.passage].log_weight))
                for answer in unweighted
                for cast in answer.evidence
            ]
            kept = [a for a in vote(votes, given, reader.config.voting) if a.score >= bar]
            yield Trace(question, _passages(retrieved), _passages(own), kept)

    def _choose(
        self, ranker: Ranker, batch: list[Question], found: list[list[_Weighed]]
    ) -> list[list[_Weighed]]:
        """The passages that weigh most once each one's best sentence counts too."""
        chosen = []
        for own, sentences in zip(found, _sentence_scores(ranker, batch, found), strict=True):
            weights = [
                weight + self.settings.ranker_share * max(score for _, score in scored)
                for (_, weight), scored in zip(own, sentences, strict=True)
            ]
            order = sorted(range(len(own)), key=weights.__getitem__, reverse=True)
            kept = order[: self.settings.ranked_passages]
            chosen.append([_Weighed(own[i].passage, weights[i] - weights[order[0]]) for i in kept])
        return chosen

    def _rank(
        self,
        ranker: Ranker,
        batch: list[Question],
        found: list[list[_Weighed]],
        lowest: list[float],
    ) -> Iterator[Trace]:
        scored = _sentence_scores(ranker, batch, found)
        for question, own, sentences, bar in zip(batch, found, scored, lowest, strict=True):
            ranked = [
                (sentence, score + weight)
                for (_, weight), of_passage in zip(own, sentences, strict=True)
                for sentence, score in of_passage
            ]
            distinct: dict[str, tuple[Passage, float]] = {}
            for sentence, score in sorted(ranked, key=lambda entry: -entry[1]):
                distinct.setdefault(sentence.text, (sentence, score))
            hits = [
                Hit(index, sentence.text, score, score >= bar)
                for index, (sentence, score) in enumerate(distinct.values())
            ]
            yield Trace(question, _passages(own), [entry[0] for entry in distinct.values()], hits)


def _sentence_scores(
    ranker: Ranker, batch: list[Question], found: list[list[_Weighed]]
) -> Iterator[list[list[tuple[Passage, float]]]]:
    """For each question and each of its passages, the sentences with the ranker's scores. An FAQ
    entry gets the better of its answer's score and its stored question's."""

    def texts(sentence: Passage) -> tuple[str, ...]:
        return (sentence.text, sentence.title) if sentence.is_entry else (sentence.text,)

    sentences = [[passage.cut(0) for passage, _ in own] for own in found]
    candidates = [[text for cut in own for s in cut for text in texts(s)] for own in sentences]
    for own, hits in zip(sentences, _run(ranker, RankingExample, batch, candidates), strict=True):
        score_of = {hit.text: hit.score for hit in hits}
        yield [[(s, max(score_of[text] for text in texts(s))) for s in cut] for cut in own]


def _run(
    task: Task[Any, Any], record: Any, batch: list[Question], texts: list[list[str]]
) -> list[list[Any]]:
    """All of the model's results for each question; none for a question without texts."""
    examples = [record(q.question, own) for q, own in zip(batch, texts, strict=True) if own]
    results = task.results(task.prepare(examples), top_k=None, threshold=-inf) if examples else []
    remaining = iter(results)
    return [next(remaining) if own else [] for own in texts]


def _passages(weighed: Sequence[_Weighed]) -> list[Passage]:
    return [passage for passage, _ in weighed]
