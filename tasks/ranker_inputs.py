"""Questions and candidates as the ranker's arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from ..data.records import RankingExample
from ..features.lexicon import Lexicon
from ..features.overlap import overlap, overlap_keys
from ..features.ragged import Rows, bounds_of, lengths_of, ranges, row_of_each
from ..models.dampm_config import DAMPMConfig
from .encoded import Encoding
from .network import Arrays


@dataclass(frozen=True)
class Ranking:
    """Examples as arrays. Each distinct text is one row of `texts`."""

    examples: Sequence[RankingExample]
    texts: Rows
    encoding: Encoding
    questions: np.ndarray  # for each pair, its question's row
    candidates: np.ndarray  # for each pair, its candidate's row
    bounds: np.ndarray  # example i has the pairs bounds[i] to bounds[i + 1]

    def batch(self, pairs: np.ndarray, internal: bool = True, longest: int | None = None) -> Arrays:
        """Inputs of `share_dampm`, or of the plain model, with at most `longest` tokens a text."""
        asked, owners = self.questions[pairs], np.arange(len(pairs))
        inputs = {}
        if internal and not self.encoding.transformer:
            asked, owners = np.unique(asked, return_inverse=True)
            inputs["owners"] = owners.astype(np.int32) + 1
        sides = {}
        for side, rows in (("question", asked), ("candidate", self.candidates[pairs])):
            lengths = self.texts.lengths[rows].clip(max=longest)
            tokens = ranges(self.texts.bounds[rows], lengths)
            sides[side] = self.texts.gather(tokens, lengths).named(side)
        (questions, candidates), others = self.encoding.resolve(sides, packed=internal)
        inputs |= questions.padded() | candidates.padded() | others
        if "overlap" in self.texts.columns:
            inputs["question_overlap"], inputs["candidate_overlap"] = overlap(
                inputs["question_overlap"][owners], inputs["candidate_overlap"]
            )
        return inputs


def prepare_ranking(
    examples: Sequence[RankingExample],
    lexicon: Lexicon,
    config: DAMPMConfig,
    encoding: Encoding,
    keep_context: bool,
) -> Ranking:
    questions = [example.question for example in examples]
    lists = [example.candidates for example in examples]
    # Sorted, so that nothing downstream can tell where a candidate stood in its list.
    texts = sorted({*questions, *chain(*lists)})
    row_of = dict(zip(texts, range(len(texts)), strict=True)).__getitem__
    tokens = lexicon.tokenizer(texts)
    columns = {"ids": lexicon.words.token_ids(tokens)} | encoding.columns(
        texts, tokens, keep_context
    )
    if config.overlap:
        columns["overlap"] = overlap_keys(tokens, columns["ids"], lexicon.tokenizer.language)
    counts = lengths_of(lists)
    return Ranking(
        examples,
        Rows(columns, tokens.bounds),
        encoding,
        np.fromiter(map(row_of, questions), np.int64)[row_of_each(counts)],
        np.fromiter(map(row_of, chain(*lists)), np.int64),
        bounds_of(counts),
    )
