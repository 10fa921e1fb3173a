"""What a model's contextual encoders add to its inputs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..features.context import ContextStore, PairTokenizer
from ..features.context.rows import looked_up
from ..features.ragged import Rows
from ..features.tokens import Tokens
from .network import Arrays


@dataclass(frozen=True)
class Encoding:
    context: ContextStore | None = None
    transformer: PairTokenizer | None = None

    def columns(self, texts: Sequence[str], tokens: Tokens, keep_context: bool) -> Arrays:
        """Small columns with an entry for each token, which `resolve` turns into inputs."""
        columns = {}
        if self.context:
            columns["context"] = self.context.encode(texts, tokens, keep_context).references()
        if self.transformer:
            columns["subwords"] = self.transformer.cut(texts, tokens)
        return columns

    def resolve(self, sides: Mapping[str, Rows], packed: bool) -> tuple[list[Rows], Arrays]:
        """A batch's questions and texts, whose columns are named `<side>_<column>`, as the model
        takes them; and its inputs that belong to no token. A transformer pairs their rows."""
        columns, others = {side: dict(rows.columns) for side, rows in sides.items()}, {}
        if self.context:
            for side, own in columns.items():
                own[f"{side}_context"] = looked_up(own[f"{side}_context"], self.context.shape)
        if self.transformer:
            questions, texts = (
                Rows({side: columns[side].pop(f"{side}_subwords")}, rows.bounds)
                for side, rows in sides.items()
            )
            pairs = self.transformer.join(questions, texts, packed)
            for side, places in zip(sides, (pairs.questions, pairs.texts), strict=True):
                columns[side][f"{side}_places"] = places
            others = {"subwords": pairs.subwords, "pair_places": pairs.frames}
        return [Rows(columns[side], rows.bounds) for side, rows in sides.items()], others

    def sizes(self) -> dict[str, Any]:
        """The keywords of `build_dgcnn` and `build_dampm`."""
        return {
            "context_shape": self.context and self.context.shape,
            "transformer_sizes": self.transformer and self.transformer.sizes,
        }
