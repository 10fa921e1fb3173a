"""DAMPM: clipped attention and multi-perspective matching that score a candidate sentence."""

import keras
import numpy as np
from keras.layers import (
    LSTM,
    Bidirectional,
    Concatenate,
    Dense,
    Dropout,
    LayerNormalization,
    Multiply,
    Reshape,
)

from ..features.overlap import OVERLAP_COUNT
from ..layers import DynamicClipAttention, LayerMix, MultiPerspectiveMatch, Take, TokenMask
from ..layers.common import Tensor
from .dampm_config import DAMPMConfig
from .wiring import Wiring

SIDES = ("question", "candidate")


def build_dampm(
    vectors: np.ndarray,
    config: DAMPMConfig | None = None,
    *,
    context_shape: tuple[int, int] | None = None,
    members: int = 1,
) -> keras.Model:
    """The ranker's network, with one row per question and candidate.

    Args:
        vectors: Frozen word vectors `(words, width)`. Id 0 is padding, id 1 an unknown word.
        config: By default the `paper` preset, whose inputs are `question_ids` and
            `candidate_ids`, padded on the right.
        context_shape: `(layers, width)` of a contextual encoder. It adds the inputs
            `question_context` and `candidate_context`, `(batch, time, layers, width)`.
        members: The size of the ensemble.

    The output `score` is a logit, `(batch,)`.
    """
    config = config or DAMPMConfig.preset("paper")
    return _DAMPM(Wiring(), config, context_shape, shared=False).build(vectors, members)


def share_dampm(model: keras.Model, config: DAMPMConfig, members: int) -> keras.Model:
    """The same layers with each question given once; `owners` numbers each candidate's from 1."""
    context = model.input.get("question_context")
    shape = None if context is None else context.shape[2:]
    return _DAMPM(Wiring(model), config, shape, shared=True).build(None, members)


def as_lists(model: keras.Model) -> keras.Model:
    """Scores arranged `(questions, slots)` for a listwise loss; `slots` numbers pairs from 1."""
    slots = keras.Input((None,), dtype="int32", name="slots")
    scores = Take(axis=0)([model.output["score"], slots])
    return keras.Model({**model.input, "slots": slots}, scores)


class _DAMPM:
    def __init__(
        self, wiring: Wiring, config: DAMPMConfig, context: tuple[int, int] | None, shared: bool
    ) -> None:
        self.layer, self.config, self.context, self.shared = wiring, config, context, shared
        self.input = wiring.input

    def build(self, vectors: np.ndarray | None, members: int) -> keras.Model:
        ids = [self.input(f"{side}_ids", None) for side in SIDES]
        self.masks = [
            self.layer(f"{side}_mask", TokenMask)(self.per_pair(side, x))
            for side, x in zip(SIDES, ids, strict=True)
        ]
        if self.config.word_vectors:
            self.vectors = dict(zip(SIDES, map(self.layer.word_vectors(vectors), ids), strict=True))
        outputs = self.layer.ensemble(members, self.member)
        return keras.Model(self.layer.inputs, outputs, name="dampm")

    def member(self) -> dict[str, Tensor]:
        config, layer = self.config, self.layer
        words = [self.per_pair(side, self.embed(side)) for side in SIDES]
        aligned = layer(
            "attention", DynamicClipAttention, config.clip, config.k_question, config.k_answer
        )(words, mask=self.masks)
        states = list(map(self.encode, SIDES, words, aligned, self.masks))
        matches = layer("match", MultiPerspectiveMatch, config.perspectives, config.strategies)(
            states, mask=self.masks
        )
        summary = layer("summary", Concatenate)(
            list(map(self.aggregate, SIDES, matches, self.masks))
        )
        hidden = layer("hidden", Dense, config.units, "tanh")(self.drop("summary", summary))
        return {"score": layer("score", Reshape, ())(layer("logit", Dense, 1)(hidden))}

    def embed(self, side: str) -> Tensor:
        layer, width = self.layer, self.config.projection_width
        parts = [self.vectors[side]] if self.config.word_vectors else []
        if self.context:
            context = self.input(f"{side}_context", None, *self.context, dtype="float32")
            parts.append(layer("context_mix", LayerMix)(context))
        joined = self.join(f"{side}_sources", parts)
        joined = self.drop(f"{side}_words", layer("normalise", LayerNormalization)(joined))
        return layer(f"{side}_projected", Multiply)(
            [
                layer("gate", Dense, width, "sigmoid")(joined),
                layer("value", Dense, width, "tanh")(joined),
            ]
        )

    def encode(self, side: str, words: Tensor, aligned: Tensor, mask: Tensor) -> Tensor:
        compared = self.layer(f"{side}_compared", Multiply)([words, aligned])
        joined = self.join(f"{side}_encoder_input", [words, compared, *self.overlap(side)])
        return self.bilstm("encoder", return_sequences=True)(joined, mask=mask)

    def aggregate(self, side: str, matches: Tensor, mask: Tensor) -> Tensor:
        parts = [self.drop(f"{side}_matches", matches), *self.overlap(side)]
        joined = self.join(f"{side}_aggregator_input", parts)
        return self.bilstm("aggregator", return_sequences=False)(joined, mask=mask)

    def bilstm(self, name: str, return_sequences: bool) -> keras.layers.Layer:
        lstm = LSTM(self.config.units, return_sequences=return_sequences, name="lstm")
        return self.layer(name, Bidirectional, lstm)

    def overlap(self, side: str) -> list[Tensor]:
        if not self.config.overlap:
            return []
        return [self.input(f"{side}_overlap", None, OVERLAP_COUNT, dtype="float32")]

    def join(self, name: str, parts: list[Tensor]) -> Tensor:
        return self.layer(name, Concatenate)(parts) if len(parts) > 1 else parts[0]

    def drop(self, name: str, tensor: Tensor) -> Tensor:
        return self.layer(f"{name}_dropout", Dropout, self.config.dropout)(tensor)

    def per_pair(self, side: str, tensor: Tensor) -> Tensor:
        if self.shared and side == "question":
            return Take(axis=0, dtype=tensor.dtype)([tensor, self.input("owners")])
        return tensor
