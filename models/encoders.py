"""The contextual encoders' part of either model's graph."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Self

import keras

from ..layers import PairTransformer, WordEnds
from ..layers.common import Tensor
from .config import Config
from .wiring import Wiring

TRANSFORMER = "transformer"  # in the name of each layer that may be pretrained


@dataclass(frozen=True)
class Encoders:
    context_shape: tuple[int, int] | None
    transformer_sizes: Mapping[str, int] | None

    @classmethod
    def of(cls, model: keras.Model) -> Self:
        context = model.input.get("question_context")
        sizes = (layer.sizes for layer in model.layers if isinstance(layer, PairTransformer))
        return cls(None if context is None else context.shape[2:], next(sizes, None))

    def context(self, wiring: Wiring, side: str) -> Tensor:
        return wiring.input(f"{side}_context", None, *self.context_shape or (), dtype="float32")

    def read_pairs(self, wiring: Wiring, config: Config, packed: bool) -> Callable[[str], Tensor]:
        """Runs the transformer. The result gives the states at the input `<name>_places`."""
        states = wiring(
            TRANSFORMER,
            PairTransformer,
            **self.transformer_sizes or {},
            dropout=config.dropout,
            trainable=config.transformer_rate > 0,
        )(wiring.input("subwords", None, 3))
        return lambda name: wiring(f"{name}_ends", WordEnds)(
            [states, wiring.input(f"{name}_places", None, 3 if packed else 2)]
        )
