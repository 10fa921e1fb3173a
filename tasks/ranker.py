"""The ranker: a question and candidate sentences in, a ranking out."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from ..data.records import RankingExample
from ..models.dampm_config import DAMPMConfig
from .network import Arrays
from .ranker_inputs import Ranking, prepare_ranking
from .ranking_metrics import score_ranking
from .results import Results
from .task import Task, check_top_k

if TYPE_CHECKING:
    import keras

_BATCH_TOKENS = 3072  # padding included


@dataclass(frozen=True)
class Hit:
    """`candidates[index]` with its score, a logit that depends on this pair alone.

    `accepted` says that the score reaches the threshold.
    """

    index: int
    text: str
    score: float
    accepted: bool


class Ranker(Task[RankingExample, DAMPMConfig]):
    """DAMPM. Get one from `wenda.load` or `wenda.train`."""

    kind = "dampm"
    data_kind = "ranking"
    config_type = DAMPMConfig
    main_metric = "map"

    def rank(
        self,
        question: str,
        candidates: Sequence[str],
        top_k: int | None = None,
        threshold: float | None = None,
    ) -> list[Hit]:
        """The candidates, best first. When the first is not `accepted`, none is good enough.

        `threshold` defaults to the one stored in the model.
        """
        return self.rank_many([question], [candidates], top_k, threshold)[0]

    def rank_many(
        self,
        questions: Iterable[str],
        candidates: Iterable[Sequence[str]],
        top_k: int | None = None,
        threshold: float | None = None,
    ) -> list[list[Hit]]:
        """`rank` for each question and its own list of candidates."""
        return self._run_many(
            RankingExample, questions, candidates, top_k=top_k, threshold=threshold
        )

    def inputs(self, question: str, texts: Sequence[str]) -> Arrays:
        ranking = self.prepare([RankingExample(question, texts)])  # type: ignore[arg-type]
        return ranking.batch(np.arange(len(ranking.candidates)), internal=False)

    def prepare(self, examples: Sequence[RankingExample]) -> Ranking:
        return prepare_ranking(
            examples, self.lexicon, self.config, self.encoding, self.caches_context
        )

    def results(self, prepared: Ranking, **choices: Any) -> list[list[Hit]]:
        hits = self._hits(prepared, self.scores(prepared), **choices)
        return list(map(Results, hits, prepared.examples))

    def scores(self, ranking: Ranking) -> np.ndarray:
        """Each pair's score. A repeated pair is run once, so it ties exactly."""
        keys = ranking.questions * len(ranking.texts) + ranking.candidates
        _, distinct, repeats = np.unique(keys, return_index=True, return_inverse=True)
        lengths = ranking.texts.lengths.clip(1)
        scores = np.empty(len(distinct))
        for batch in _batches(
            lengths[ranking.questions[distinct]], lengths[ranking.candidates[distinct]]
        ):
            scores[batch] = self.network(ranking.batch(distinct[batch]))["score"][: len(batch)]
        return scores[repeats]

    def _hits(
        self,
        ranking: Ranking,
        scores: np.ndarray,
        top_k: int | None = None,
        threshold: float | None = None,
    ) -> list[list[Hit]]:
        check_top_k(top_k)
        lowest = self.config.threshold if threshold is None else threshold
        results = []
        for example, own in zip(
            ranking.examples, np.split(scores, ranking.bounds[1:-1]), strict=True
        ):
            hits = [
                Hit(index, text, score, lowest is None or score >= lowest)
                for index, (text, score) in enumerate(
                    zip(example.candidates, own.tolist(), strict=True)
                )
            ]
            results.append(sorted(hits, key=lambda hit: (-hit.score, hit.text))[:top_k])
        return results

    def judge(self, example: RankingExample, result: list[Hit]) -> dict[str, float]:
        labels = example.labels or ()
        metrics = score_ranking(
            [hit.score for hit in result], [labels[hit.index] for hit in result]
        )
        if result[0].accepted:
            return metrics | {"declined": 0.0}
        return metrics | {"declined": 1.0, "declined_rightly": float(not any(labels))}

    def speed_up(self, model: "keras.Model", portable: bool = False) -> "keras.Model":
        from ..models.dampm import share_dampm

        packed = not portable and model.compute_dtype == "float32" and _is_tensorflow_on_cpu()
        return share_dampm(model, self.config, self.members, packed)


def _is_tensorflow_on_cpu() -> bool:
    import keras

    if keras.backend.backend() != "tensorflow":
        return False
    import tensorflow as tf

    return not tf.config.get_visible_devices("GPU")


def _batches(question_lengths: np.ndarray, candidate_lengths: np.ndarray) -> Iterator[np.ndarray]:
    """Pairs of like lengths together, up to a number of padded tokens."""
    order = np.lexsort((question_lengths, candidate_lengths))
    while len(order):
        near = order[: _BATCH_TOKENS // 2]
        width = np.maximum.accumulate(question_lengths[near]) + candidate_lengths[near]
        size = max(1, np.count_nonzero(width * np.arange(1, len(near) + 1) <= _BATCH_TOKENS))
        yield order[:size]
        order = order[size:]
