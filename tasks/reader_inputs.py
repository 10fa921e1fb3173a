"""Questions and passages as the reader's arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from ..data.errors import InputError
from ..data.records import ReadingExample
from ..features.folding import is_latin
from ..features.lexicon import Lexicon
from ..features.matching import feature_columns, match_features
from ..features.ragged import Rows, bounds_of, lengths_of, padded, ranges, row_of_each
from ..features.tokens import Language, Tokens
from ..features.traits import cues
from ..models.dgcnn_config import DGCNNConfig
from .encoded import Encoding
from .network import Arrays


@dataclass(frozen=True)
class Reading:
    """Examples as arrays. The columns of `questions` and `passages` are named as model inputs."""

    examples: Sequence[ReadingExample]
    questions: Rows
    passages: Rows
    places: Rows  # of passage tokens: `starts`, `sizes`, and `widths` as the span limit counts
    owners: np.ndarray  # each passage's question


def prepare_reading(
    examples: Sequence[ReadingExample],
    lexicon: Lexicon,
    config: DGCNNConfig,
    encoding: Encoding,
    keep_context: bool,
) -> Reading:
    passage_lists = [example.passages for example in examples]
    counts = lengths_of(passage_lists)
    texts = [*(e.question for e in examples), *chain(*passage_lists)]
    tokens = lexicon.tokenizer(texts)
    if not tokens.lengths[: len(examples)].all():
        raise InputError("a question has only invisible characters")
    columns = {"ids": lexicon.words.token_ids(tokens)} | encoding.columns(
        texts, tokens, keep_context
    )
    if config.traits:
        columns |= {"traits": lexicon.traits.ids(tokens), "cues": cues(tokens, columns["ids"])}
    questions, passages = Rows(columns, tokens.bounds).split(len(examples))
    features, links = match_features(tokens, counts)
    features[:, ~feature_columns(config.features)] = 0
    compared = {"features": features} | ({"links": links} if config.links else {})
    widths = token_widths(tokens, lexicon.tokenizer.language)
    places = {"starts": tokens.starts, "sizes": tokens.sizes, "widths": widths}
    return Reading(
        examples,
        questions.named("question"),
        Rows(passages.named("passage").columns | compared, passages.bounds),
        Rows(places, tokens.bounds).split(len(examples))[1],
        row_of_each(counts),
    )


def token_widths(tokens: Tokens, language: Language) -> np.ndarray:
    """A Chinese character counts 1 and a Latin letter or digit ½; in English a token counts 1."""
    if language == "en":
        return np.ones(len(tokens.sizes))
    widths = np.where(is_latin(tokens.characters), 0.5, 1)
    return np.add.reduceat(widths, tokens.character_bounds[:-1])


@dataclass(frozen=True)
class Windows:
    """Overlapping stretches that cover each passage. Positions count within the passage."""

    passages: np.ndarray
    starts: np.ndarray
    lengths: np.ndarray
    # Each token is answered for by one window, the one that has most text on both sides of it.
    kept_starts: np.ndarray
    kept_ends: np.ndarray


def cut_windows(lengths: np.ndarray, config: DGCNNConfig) -> Windows:
    overlap = int(config.window * config.window_overlap)
    counts = np.maximum(-((overlap - lengths) // (config.window - overlap)), lengths > 0)
    passages, index = row_of_each(counts), ranges(0, counts)
    count, advancing = counts[passages], lengths[passages] - overlap
    starts, next_starts = advancing * index // count, advancing * (index + 1) // count
    ends = next_starts + overlap
    return Windows(
        passages,
        starts,
        ends - starts,
        np.where(index == 0, 0, starts + overlap // 2),
        np.where(index == count - 1, ends, next_starts + overlap // 2),
    )


def plain_inputs(questions: Rows, passages: Rows, encoding: Encoding) -> Arrays:
    """A batch for `build_dgcnn`, which has a question for each passage."""
    sides = {"question": questions, "passage": passages}
    (questions, passages), others = encoding.resolve(sides, packed=False)
    others.pop("pair_places", None)  # for the ranker's head
    return questions.padded() | passages.padded() | others


def packed_inputs(
    questions: Rows, passages: Rows, owners: np.ndarray, encoding: Encoding
) -> Arrays:
    """A batch for `pack_dgcnn`. `owners` gives each passage's row in `questions`."""
    asked, owners = (
        (owners, np.arange(len(owners)))  # a transformer reads the question anew with each passage
        if encoding.transformer
        else np.unique(owners, return_inverse=True)
    )
    sides = {"question": questions.select(asked), "passage": passages}
    (questions, passages), layouts = encoding.resolve(sides, packed=True)
    flat = questions.columns | passages.columns
    for side, rows in (("question", questions), ("passage", passages)):
        flat[f"{side}_segments"] = row_of_each(rows.lengths) + 1
        layouts[f"{side}_layout"] = padded(np.arange(1, rows.bounds[-1] + 1), rows.lengths)
    flat["owners"] = np.repeat(owners, passages.lengths)
    flat["positions"] = ranges(0, passages.lengths)
    if "links" in flat:
        before = bounds_of(questions.lengths)[flat["owners"]]
        flat["links"] = np.where(flat["links"] > 0, flat["links"] + before, 0)
    arrays = {name: x[None] for name, x in flat.items()} | layouts
    return {name: x.astype(np.int32) if x.dtype == np.int64 else x for name, x in arrays.items()}
