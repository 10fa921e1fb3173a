"""Training the ranker: lists of candidates, redrawn each epoch."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import compress
from typing import TYPE_CHECKING, Any

import numpy as np

from ..data.errors import InputError, log
from ..data.records import RankingExample
from ..features.ragged import bounds_of, lengths_of, padded
from ..tasks.ranker import Ranker
from .augmentation import blank_words
from .mining import similar_candidates, with_negatives
from .recipe import Batch, Recipe
from .soft_labels import mixed_labels
from .teacher import Teacher

if TYPE_CHECKING:
    import keras

_BATCHES_SORTED_TOGETHER = 16
# This many subwords keep this many of BERT's blocks within a 6 GB card.
_BATCH_SUBWORDS, _BLOCKS = 4096, 6


class RankerRecipe(Recipe):
    def __init__(
        self, task: Ranker, examples: Sequence[RankingExample], teacher: Teacher | None = None
    ) -> None:
        self.config, self.teacher = task.config, teacher
        usable = np.array([_teaches_order(example) for example in examples])
        if not usable.any():
            raise InputError("no training question has both a better and a worse candidate")
        self.list_of = np.where(usable, np.cumsum(usable) - 1, -1)
        self.ranking = task.prepare(list(compress(examples, usable)))
        labels = np.concatenate([example.labels or () for example in self.ranking.examples])
        self.labels = (labels / labels.max()).astype(np.float32)
        lengths = self.ranking.texts.lengths[self.ranking.candidates]
        self.lengths = lengths.clip(max=self.config.max_training_tokens)
        self.subwords = self._subwords_of_pairs() if task.transformer else None
        blocks = task.transformer.sizes["blocks"] if task.transformer else 0
        self.most_subwords = _BATCH_SUBWORDS * _BLOCKS // max(_BLOCKS, blocks)
        log.info(
            f"training on {usable.sum():,} questions; {np.count_nonzero(~usable):,} have no better "
            f"and worse candidate, and {np.count_nonzero(lengths > self.lengths):,} candidates "
            f"are read up to token {self.config.max_training_tokens} only"
        )

    @staticmethod
    def adapt(
        task: Ranker, training: list[RankingExample], dev: list[RankingExample]
    ) -> tuple[list[RankingExample], list[RankingExample]]:
        for name, examples in (("training", training), ("dev", dev)):
            if not any(any(example.labels or ()) for example in examples):
                raise InputError(f"no {name} question has a correct candidate")
        tokenizer, count = task.lexicon.tokenizer, task.config.mined_negatives
        if _has_correct_pairs_only(dev):
            dev = with_negatives(dev + training, tokenizer, count)[: len(dev)]
        if _has_correct_pairs_only(training):
            log.info(f"the data has correct pairs only: mining {count} wrong ones each with BM25")
            training = with_negatives(training, tokenizer, count)
        return training, dev

    @staticmethod
    def taught(
        task: Ranker, teacher: Teacher, examples: list[RankingExample]
    ) -> list[RankingExample]:
        """Graded labels from the teacher's scores, mixed with any true ones."""
        config, count = task.config, task.config.teacher_mined
        best = max(max(example.labels or (0,)) for example in examples)
        mined = similar_candidates(examples, task.lexicon.tokenizer, count)
        longer = [
            RankingExample(example.question, (*example.candidates, *texts))
            for example, texts in zip(examples, mined, strict=True)
        ]
        return [
            replace(
                example,
                candidates=whole.candidates,
                labels=mixed_labels(example, logits, best, config),
            )
            for example, whole, logits in zip(
                examples, longer, teacher.outputs(longer), strict=True
            )
        ]

    @staticmethod
    def build(task: Ranker, vectors: np.ndarray) -> "keras.Model":
        from ..models import build_dampm

        return build_dampm(vectors, task.config, members=task.members, **task.encoding.sizes())

    @staticmethod
    def unanswerable(examples: Sequence[RankingExample]) -> list[RankingExample]:
        copies = []
        for example in examples:
            pairs = zip(example.candidates, example.labels or (), strict=True)
            if wrong := tuple(text for text, label in pairs if not label):
                copies.append(replace(example, candidates=wrong, labels=(0.0,) * len(wrong)))
        return copies

    def objective(self, fast: "keras.Model") -> tuple["keras.Model", Any]:
        from ..models import ListwiseKLLoss, PointwiseLoss
        from ..models.dampm import as_lists

        listwise, pointwise = ListwiseKLLoss(), PointwiseLoss()

        def both(labels: Any, scores: Any) -> Any:
            # The pointwise term anchors scores across questions, which a threshold needs.
            return listwise.call(labels, scores) + pointwise.call(labels, scores)

        losses = {"listwise": listwise, "pointwise": pointwise, "both": both}
        return as_lists(fast), losses[self.config.loss]

    def steps(self, questions: np.ndarray) -> int:
        return -(-int(np.count_nonzero(self.list_of[questions] >= 0)) // self.config.batch_lists)

    def batches(
        self, questions: np.ndarray, steps: int, rng: np.random.Generator
    ) -> Iterator[Batch]:
        lists = [self._draw(index, rng) for index in self.list_of[questions] if index >= 0]
        # Lists whose longest candidates are alike share a batch, which spares padding.
        longest = np.array([self.lengths[pairs].max() for pairs in lists])
        pool = np.arange(len(lists)) // (self.config.batch_lists * _BATCHES_SORTED_TOGETHER)
        groups = np.array_split(np.lexsort((longest, pool)), steps)
        for group in filter(len, (groups[index] for index in rng.permutation(steps))):
            chosen = self._within_memory([lists[index] for index in group])
            pairs, sizes = np.concatenate(chosen), lengths_of(chosen)
            inputs = self.ranking.batch(pairs, longest=self.config.max_training_tokens)
            if self.config.word_dropout:
                for name in ("question_ids", "candidate_ids"):
                    inputs[name] = blank_words(inputs[name], self.config.word_dropout, rng)
            inputs["slots"] = padded(np.arange(1, len(pairs) + 1, dtype=np.int32), sizes)
            yield inputs, padded(self.labels[pairs], sizes, fill=-1)

    def _subwords_of_pairs(self) -> np.ndarray:
        ranking, texts = self.ranking, self.ranking.texts
        before = bounds_of(np.count_nonzero(texts.columns["subwords"], axis=1))
        starts = texts.bounds[ranking.candidates]
        questions = np.diff(before[texts.bounds])[ranking.questions]
        return questions + before[starts + self.lengths] - before[starts]

    def _within_memory(self, lists: list[np.ndarray]) -> list[np.ndarray]:
        """Under a transformer, lists of long candidates lose their last ones, which are wrong."""
        while self.subwords is not None and max(map(len, lists)) > 2:
            if self.subwords[np.concatenate(lists)].sum() <= self.most_subwords:
                break
            longest = max(map(len, lists))
            lists = [pairs[: longest - 1] for pairs in lists]
        return lists

    def _draw(self, index: int, rng: np.random.Generator) -> np.ndarray:
        pairs = np.arange(*self.ranking.bounds[index : index + 2])
        # By text first, so that the draw does not depend on the order in the file.
        pairs = rng.permutation(pairs[np.argsort(self.ranking.candidates[pairs], kind="stable")])
        labels = self.labels[pairs]
        # A teacher gives even the wrong ones a little.
        better = labels > ((labels.min() + labels.max()) / 2 if self.teacher else labels.min())
        most = min(self.config.max_positives, self.config.list_size - 1)
        return np.concatenate([pairs[better][:most], pairs[~better]])[: self.config.list_size]


def _teaches_order(example: RankingExample) -> bool:
    return len(set(example.labels or ())) > 1


def _has_correct_pairs_only(examples: Sequence[RankingExample]) -> bool:
    return all(all(example.labels or ()) for example in examples)
