"""DAMPM: clipped attention and multi-perspective matching that score a candidate sentence."""

from collections.abc import Mapping

import keras
import numpy as np
from keras.layers import (
    LSTM,
    Add,
    Bidirectional,
    Concatenate,
    Dense,
    Dropout,
    LayerNormalization,
    Multiply,
    Reshape,
)

from ..features.overlap import OVERLAP_COUNT
from ..layers import (
    DynamicClipAttention,
    LayerMix,
    MultiPerspectiveMatch,
    PositiveMaxPool,
    Take,
    TokenMask,
)
from ..layers.common import Tensor
from .dampm_config import DAMPMConfig
from .encoders import TRANSFORMER, Encoders
from .stacked_lstm import StackedBiLSTM
from .wiring import Wiring

SIDES = ("question", "candidate")


def build_dampm(
    vectors: np.ndarray,
    config: DAMPMConfig | None = None,
    *,
    context_shape: tuple[int, int] | None = None,
    transformer_sizes: Mapping[str, int] | None = None,
    members: int = 1,
) -> keras.Model:
    """The ranker's network, with one row per question and candidate.

    Args:
        vectors: Frozen word vectors `(words, width)`. Id 0 is padding, id 1 an unknown word.
        config: By default the `paper` preset, whose inputs are `question_ids` and
            `candidate_ids`, padded on the right.
        context_shape: `(layers, width)` of a contextual encoder. It adds the inputs
            `question_context` and `candidate_context`, `(batch, time, layers, width)`.
        transformer_sizes: The arguments of a `PairTransformer`. It adds the inputs `subwords`,
            `question_places`, `candidate_places` and `pair_places`.
        members: The size of the ensemble.

    The output `score` is a logit, `(batch,)`.
    """
    config = config or DAMPMConfig.preset("paper")
    encoders = Encoders(context_shape, transformer_sizes)
    return _DAMPM(Wiring(), config, encoders, internal=False).build(vectors, members)


def share_dampm(
    model: keras.Model, config: DAMPMConfig, members: int, packed: bool = False
) -> keras.Model:
    """The same layers with each question given once; `owners` numbers each candidate's from 1.

    A transformer needs the question beside each candidate, and gets several pairs a row instead.
    `packed` also skips the padding, in a graph for TensorFlow on a CPU alone.
    """
    builder = _PackedDAMPM if packed else _DAMPM
    return builder(Wiring(model), config, Encoders.of(model), internal=True).build(None, members)


def as_lists(model: keras.Model) -> keras.Model:
    """Scores arranged `(questions, slots)` for a listwise loss; `slots` numbers pairs from 1."""
    slots = keras.Input((None,), dtype="int32", name="slots")
    scores = Take(axis=0)([model.output["score"], slots])
    return keras.Model({**model.input, "slots": slots}, scores)


class _DAMPM:
    def __init__(
        self, wiring: Wiring, config: DAMPMConfig, encoders: Encoders, internal: bool
    ) -> None:
        self.layer, self.config, self.encoders, self.internal = wiring, config, encoders, internal
        self.shared = internal and not encoders.transformer_sizes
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
        if self.encoders.transformer_sizes:
            self.transformed = self.encoders.read_pairs(layer, config, self.internal)
        words = [self.per_pair(side, self.rows(side, self.embed(side))) for side in SIDES]
        aligned = layer(
            "attention", DynamicClipAttention, config.clip, config.k_question, config.k_answer
        )(words, mask=self.masks)
        states = self.bilstm("encoder", list(map(self.compare, SIDES, words, aligned)), True)
        matches = layer("match", MultiPerspectiveMatch, config.perspectives, config.strategies)(
            states, mask=self.masks
        )
        described = list(map(self.describe, SIDES, matches))
        finals = self.bilstm("aggregator", described, config.pooling == "max")
        if config.pooling == "max":
            # The matches are cosines only; the encoder's states also say what kind of text it is.
            finals, own = (
                list(map(layer("maximum", PositiveMaxPool), x)) for x in (finals, states)
            )
            finals += [*own, layer("pooled_product", Multiply)(own)]
        summary = self.drop("summary", layer("summary", Concatenate)(finals))
        hidden = layer("hidden", Dense, config.units, "tanh")(summary)
        logit = layer("logit", Dense, 1)(hidden)
        if sizes := self.encoders.transformer_sizes:
            # The transformer's own head, so that a cross-encoder starts from what it knows.
            pooler = layer(f"{TRANSFORMER}_pooler", Dense, sizes["width"], "tanh")
            own = layer(f"{TRANSFORMER}_logit", Dense, 1)(pooler(self.transformed("pair")))
            logit = layer("both_logits", Add)([logit, layer("pair_logit", Reshape, (1,))(own)])
        return {"score": layer("score", Reshape, ())(logit)}

    def embed(self, side: str) -> Tensor:
        layer, width = self.layer, self.config.projection_width
        parts = [self.vectors[side]] if self.config.word_vectors else []
        if self.encoders.context_shape:
            context = self.encoders.context(layer, side)
            parts.append(layer("context_mix", LayerMix)(self.tokens(side, context)))
        if self.encoders.transformer_sizes:
            parts.append(self.tokens(side, self.transformed(side)))
        joined = self.layer.join(f"{side}_sources", parts)
        joined = self.drop(f"{side}_words", layer("normalise", LayerNormalization)(joined))
        gate, value = layer("gate", Dense, width, "sigmoid"), layer("value", Dense, width, "tanh")
        return layer(f"{side}_projected", Multiply)([gate(joined), value(joined)])

    def compare(self, side: str, words: Tensor, aligned: Tensor) -> Tensor:
        compared = self.layer(f"{side}_compared", Multiply)([words, aligned])
        return self.layer.join(f"{side}_encoder_input", [words, compared, *self.overlap(side)])

    def describe(self, side: str, matches: Tensor) -> Tensor:
        parts = [self.drop(f"{side}_matches", matches), *self.overlap(side)]
        return self.layer.join(f"{side}_aggregator_input", parts)

    def bilstm(self, name: str, sides: list[Tensor], return_sequences: bool) -> list[Tensor]:
        lstm = LSTM(self.config.units, return_sequences=return_sequences, name="lstm")
        both_ways = self.layer(name, Bidirectional, lstm)
        if self.internal and keras.backend.backend() != "tensorflow":
            return StackedBiLSTM(both_ways)(sides, mask=self.masks)
        return [both_ways(x, mask=mask) for x, mask in zip(sides, self.masks, strict=True)]

    def overlap(self, side: str) -> list[Tensor]:
        if not self.config.overlap:
            return []
        return [self.input(f"{side}_overlap", None, OVERLAP_COUNT, dtype="float32")]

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
