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


def share_dampm(
    model: keras.Model, config: DAMPMConfig, members: int, packed: bool = False
) -> keras.Model:
    """The same layers with each question given once; `owners` numbers each candidate's from 1.

    `packed` also skips the padding, in a graph for TensorFlow on a CPU alone.
    """
    context = model.input.get("question_context")
    shape = None if context is None else context.shape[2:]
    builder = _PackedDAMPM if packed else _DAMPM
    return builder(Wiring(model), config, shape, shared=True).build(None, members)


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
        self.ids = {side: self.input(f"{side}_ids", None) for side in SIDES}
        self.masks = [
            self.layer(f"{side}_mask", TokenMask)(self.per_pair(side, self.ids[side]))
            for side in SIDES
        ]
        if self.config.word_vectors:
            look_up = self.layer.word_vectors(vectors)
            self.vectors = {side: look_up(self.tokens(side, self.ids[side])) for side in SIDES}
        outputs = self.layer.ensemble(members, self.member)
        return keras.Model(self.layer.inputs, outputs, name="dampm")

    def member(self) -> dict[str, Tensor]:
        config, layer = self.config, self.layer
        words = [self.per_pair(side, self.rows(side, self.embed(side))) for side in SIDES]
        aligned = layer(
            "attention", DynamicClipAttention, config.clip, config.k_question, config.k_answer
        )(words, mask=self.masks)
        states = self.bilstm("encoder", list(map(self.compare, SIDES, words, aligned)), True)
        matches = layer("match", MultiPerspectiveMatch, config.perspectives, config.strategies)(
            states, mask=self.masks
        )
        finals = self.bilstm("aggregator", list(map(self.describe, SIDES, matches)), False)
        summary = self.drop("summary", layer("summary", Concatenate)(finals))
        hidden = layer("hidden", Dense, config.units, "tanh")(summary)
        return {"score": layer("score", Reshape, ())(layer("logit", Dense, 1)(hidden))}

    def embed(self, side: str) -> Tensor:
        layer, width = self.layer, self.config.projection_width
        parts = [self.vectors[side]] if self.config.word_vectors else []
        if self.context:
            context = self.input(f"{side}_context", None, *self.context, dtype="float32")
            parts.append(layer("context_mix", LayerMix)(self.tokens(side, context)))
        joined = self.join(f"{side}_sources", parts)
        joined = self.drop(f"{side}_words", layer("normalise", LayerNormalization)(joined))
        gate, value = layer("gate", Dense, width, "sigmoid"), layer("value", Dense, width, "tanh")
        return layer(f"{side}_projected", Multiply)([gate(joined), value(joined)])

    def compare(self, side: str, words: Tensor, aligned: Tensor) -> Tensor:
        compared = self.layer(f"{side}_compared", Multiply)([words, aligned])
        return self.join(f"{side}_encoder_input", [words, compared, *self.overlap(side)])

    def describe(self, side: str, matches: Tensor) -> Tensor:
        parts = [self.drop(f"{side}_matches", matches), *self.overlap(side)]
        return self.join(f"{side}_aggregator_input", parts)

    def bilstm(self, name: str, sides: list[Tensor], return_sequences: bool) -> list[Tensor]:
        lstm = LSTM(self.config.units, return_sequences=return_sequences, name="lstm")
        both_ways = self.layer(name, Bidirectional, lstm)
        return [both_ways(x, mask=mask) for x, mask in zip(sides, self.masks, strict=True)]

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

    def tokens(self, side: str, rows: Tensor) -> Tensor:
        """The layout in which tokens are embedded."""
        return rows

    def rows(self, side: str, tokens: Tensor) -> Tensor:
        """One padded row per text again."""
        return tokens


class _PackedDAMPM(_DAMPM):
    def bilstm(self, name: str, sides: list[Tensor], return_sequences: bool) -> list[Tensor]:
        from .packed_layers import PackedBiLSTM

        return PackedBiLSTM(self.layer(name, Bidirectional))(sides, mask=self.masks)

    def tokens(self, side: str, rows: Tensor) -> Tensor:
        from .packed_layers import Pack

        return Pack(dtype=rows.dtype)([rows, TokenMask()(self.ids[side])])

    def rows(self, side: str, tokens: Tensor) -> Tensor:
        from .packed_layers import Unpack

        return Unpack()([tokens, TokenMask()(self.ids[side])])
