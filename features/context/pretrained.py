"""A transformer's published weights, arranged for the layers that fine-tune them."""

from pathlib import Path
from typing import Any

import numpy as np

from ...data.errors import InputError
from .downloads import FLAG
from .hf_folder import load_backbone, weight_files
from .pairs import PairTokenizer
from .sources import blaming, find, source_name
from .subwords import Subwords
from .transformer import Transformer

Weights = dict[str, list[np.ndarray]]  # by the name of the layer
_ELMO = "ELMo cannot read two texts together; give it as --context"


def read_pretrained(source: str, blocks: int | None) -> tuple[PairTokenizer, Weights]:
    """The lowest `blocks` of a transformer, or all, with a cross-encoder's scoring head."""
    if source == "elmo" or source.startswith(("http://", "https://")):
        raise InputError(_ELMO)
    try:
        copy = find(source_name(source))
    except InputError as error:
        raise InputError(str(error).replace(FLAG, "--transformer")) from error.__cause__
    with blaming(source):
        if copy.kind is not Transformer:
            raise InputError(_ELMO)
        backbone = load_backbone(copy.folder)
        kept = backbone.transformer_layers[:blocks]
        sizes = {
            "subwords": backbone.vocabulary_size,
            "positions": backbone.max_sequence_length,
            "width": backbone.hidden_dim,
            "blocks": len(kept),
            "heads": backbone.num_heads,
            "inner_width": backbone.intermediate_dim,
        }
        own = [*_tables(backbone), *backbone.embeddings_layer_norm.get_weights()]
        weights = {"transformer": own + [x for block in kept for x in _flat_heads(block)]}
        if len(kept) == backbone.num_layers:
            weights |= _scoring_head(backbone, copy.folder)
        return PairTokenizer(Subwords.read(copy.folder), sizes), weights


def _flat_heads(block: Any) -> list[np.ndarray]:
    """keras-hub gives the attention heads an axis of their own."""
    arrays = block.get_weights()
    width = len(arrays[-1])
    attention = [x.reshape(width, -1) if x.size > width else x.ravel() for x in arrays[:8]]
    return attention + arrays[8:]


def _tables(backbone: Any) -> list[np.ndarray]:
    """Segments, positions and subwords. Only BERT has segments; the others start from zeros."""
    if hasattr(backbone, "segment_embedding"):
        holder, (segments,) = backbone, backbone.segment_embedding.get_weights()
    else:
        holder, segments = backbone.embeddings, np.zeros((2, backbone.hidden_dim), np.float32)
    return [
        segments,
        *holder.position_embedding.get_weights(),
        *holder.token_embedding.get_weights(),
    ]


def _scoring_head(backbone: Any, folder: Path) -> Weights:
    from safetensors import safe_open

    head: dict[str, np.ndarray] = {}
    for path in weight_files(folder):
        with safe_open(path, "numpy") as file:
            names = {"classifier.weight", "classifier.bias"}.intersection(file.keys())
            head |= {name: file.get_tensor(name).astype(np.float32) for name in names}
    if len(head) < 2 or len(head["classifier.bias"]) > 1 or not hasattr(backbone, "pooled_dense"):
        return {}
    kernel, bias = backbone.pooled_dense.get_weights()
    # Our pooler also sees the last subword, which the published one does not.
    return {
        "transformer_pooler": [np.concatenate([kernel, np.zeros_like(kernel)]), bias],
        "transformer_logit": [head["classifier.weight"].T, head["classifier.bias"]],
    }
