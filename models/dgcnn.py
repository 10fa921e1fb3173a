"""DGCNN: gated dilated convolutions that mark where an answer starts and ends."""

from collections.abc import Mapping

import keras
import numpy as np
from keras.layers import Activation, Add, Concatenate, Dense, Dropout, LayerNormalization

from ..features.matching import FEATURE_COUNT
from ..features.traits import CUE_COUNT, TRAIT_COUNT
from ..layers import (
    AdditiveAttentionPool,
    GatedDilatedConv1D,
    LayerMix,
    PassageInputBlock,
    PositionProbability,
    Take,
    TokenMask,
    TraitEmbedding,
)
from ..layers.common import Tensor
from .dgcnn_config import TRIM_CHOICES, DGCNNConfig
from .encoders import Encoders
from .wiring import Wiring


def build_dgcnn(
    vectors: np.ndarray,
    config: DGCNNConfig | None = None,
    *,
    traits: int = 1,
    context_shape: tuple[int, int] | None = None,
    transformer_sizes: Mapping[str, int] | None = None,
    members: int = 1,
) -> keras.Model:
    """The reader's network, with one row per question and passage.

    Args:
        vectors: Frozen word vectors `(words, width)`. Id 0 is padding, id 1 an unknown word.
        config: By default the `paper` preset, whose inputs are `question_ids`, `passage_ids`
            and `features` `(batch, time, 8)`.
        traits: The number of trait ids, when `config.traits` is on.
        context_shape: `(layers, width)` of a contextual encoder. It adds the inputs
            `question_context` and `passage_context`, `(batch, time, layers, width)`.
        transformer_sizes: The arguments of a `PairTransformer`. It adds the inputs `subwords`,
            `question_places` and `passage_places`.
        members: The size of the ensemble.

    The outputs `start` and `end` are probabilities `(batch, time)`.
    """
    config = config or DGCNNConfig.preset("paper")
    encoders = Encoders(context_shape, transformer_sizes)
    return _DGCNN(Wiring(), config, encoders, traits, packed=False).build(vectors, members)


def pack_dgcnn(model: keras.Model, config: DGCNNConfig, members: int) -> keras.Model:
    """The same layers and outputs over texts laid end to end: no padding, each question once."""
    return _DGCNN(Wiring(model), config, Encoders.of(model), 0, packed=True).build(None, members)


class _DGCNN:
    def __init__(
        self, wiring: Wiring, config: DGCNNConfig, encoders: Encoders, traits: int, packed: bool
    ) -> None:
        self.layer, self.config, self.traits, self.packed = wiring, config, traits, packed
        self.input, self.encoders = wiring.input, encoders

    def build(self, vectors: np.ndarray | None, members: int) -> keras.Model:
        self.vectors, self.masks = {}, {}
        look_up = self.layer.word_vectors(vectors) if self.config.word_vectors else None
        for side in ("question", "passage"):
            if look_up:
                self.vectors[side] = look_up(self.input(f"{side}_ids", None))
            rows = self.input(f"{side}_layout" if self.packed else f"{side}_ids", None)
            self.masks[side] = self.layer(f"{side}_mask", TokenMask)(rows)
        outputs = self.layer.ensemble(members, self.member)
        return keras.Model(self.layer.inputs, outputs, name="dgcnn")

    def member(self) -> dict[str, Tensor]:
        config, layer = self.config, self.layer
        if self.encoders.transformer_sizes:
            self.transformed = self.encoders.read_pairs(layer, config, self.packed)
        states = self.blocks("question", self.embed("question"), config.question_dilations)
        question = self.pool("question", states)

        parts = [
            self.embed("passage"),
            self.input("features", None, FEATURE_COUNT, dtype="float32"),
        ]
        if config.links:
            parts.append(layer("linked", Take)([states, self.input("links", None)]))
        joined = [layer("passage_tokens", Concatenate)(parts), question]
        if self.packed:
            joined += [self.input("owners", None), self.input("positions", None)]
        hidden = layer(
            "passage_input",
            PassageInputBlock,
            config.width,
            config.position_width,
            config.window,
            gate_noise=config.gate_noise,
        )(joined)
        hidden = self.blocks("passage", hidden, config.dilations)

        gate = []
        if config.global_gate:
            gate.append(layer("global", Dense, 1, "sigmoid")(self.pool("passage", hidden)))
        return self.head("start", hidden, gate) | self.head("end", hidden, gate)

    def embed(self, side: str) -> Tensor:
        config, layer = self.config, self.layer
        parts = [self.vectors[side]] if config.word_vectors else []
        if self.encoders.context_shape:
            mixed = layer("context_mix", LayerMix)(self.encoders.context(layer, side))
            parts.append(layer("normalise", LayerNormalization)(mixed))
        if self.encoders.transformer_sizes:
            parts.append(self.transformed(side))
        tokens = layer.join(f"{side}_sources", parts)
        if config.traits:
            cues = self.input(f"{side}_cues", None, CUE_COUNT, dtype="float32")
            traits = self.input(f"{side}_traits", None, TRAIT_COUNT)
            tokens = layer(f"{side}_with_cues", Concatenate)([tokens, cues])
            tokens = layer(f"{side}_embedded", Add)(
                [
                    layer("projection", Dense, config.width)(tokens),
                    layer("traits", TraitEmbedding, self.traits, config.width)(traits),
                ]
            )
        return (
            layer(f"{side}_dropout", Dropout, config.dropout)(tokens) if config.dropout else tokens
        )

    def blocks(self, side: str, hidden: Tensor, dilations: tuple[int, ...]) -> Tensor:
        borders = {"mask": self.masks[side]}
        if self.packed:
            borders = {"segments": self.input(f"{side}_segments", None)}
        for number, dilation in enumerate(dilations, 1):
            hidden = self.layer(
                f"{side}_block{number}",
                GatedDilatedConv1D,
                self.config.width,
                dilation_rate=dilation,
                gate_noise=self.config.gate_noise,
            )(hidden, **borders)
        return hidden

    def pool(self, side: str, hidden: Tensor) -> Tensor:
        pool = self.layer(f"{side}_pool", AdditiveAttentionPool, activation=self.config.activation)
        packing = {"segments": self.input(f"{side}_segments", None)} if self.packed else {}
        return pool(hidden, mask=self.masks[side], **packing)

    def head(self, name: str, hidden: Tensor, gate: list[Tensor]) -> dict[str, Tensor]:
        config, layer = self.config, self.layer
        hidden = layer(f"{name}_hidden", Dense, config.width, config.activation)(hidden)
        # Few tokens are marked; starting near that share spares focal loss its first epochs.
        rare = keras.initializers.Constant(-3.0)
        logits = layer(f"{name}_logit", Dense, 1, bias_initializer=rare)(hidden)
        activation = "sigmoid" if config.loss == "focal" else "softmax"
        outputs = {
            name: layer(name, PositionProbability, activation)(
                [self.rows("passage", logits), self.masks["passage"], *gate]
            )
        }
        if config.trim:
            trims = self.rows("passage", layer(f"{name}_trim_logits", Dense, TRIM_CHOICES)(hidden))
            outputs[f"{name}_trim"] = layer(f"{name}_trim", Activation, "softmax")(trims)
        return outputs

    def rows(self, side: str, tokens: Tensor) -> Tensor:
        """One padded row per text."""
        return Take()([tokens, self.input(f"{side}_layout", None)]) if self.packed else tokens
