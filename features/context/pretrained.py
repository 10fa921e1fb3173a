"""A transformer's published weights, arranged for the layers that fine-tune them."""

from pathlib import Path
from typing import Any

import numpy as np

from ...data.errors import InputError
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
    copy = find(source_name(source), flag="--transformer")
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

    stored: dict[str, np.ndarray] = {}
    for path in weight_files(folder):
        with safe_open(path, "numpy") as file:
            names = [name for name in file.keys() if name.startswith("classifier.")]  # noqa: SIM118
            stored |= {name: file.get_tensor(name).astype(np.float32) for name in names}

    def dense(name: str) -> list[np.ndarray]:
        return [stored[f"{name}.weight"].T, stored[f"{name}.bias"]]

    if "classifier.out_proj.bias" in stored:  # XLM-RoBERTa keeps its pooler in the head
        (kernel, bias), logit = dense("classifier.dense"), dense("classifier.out_proj")
    elif "classifier.bias" in stored and hasattr(backbone, "pooled_dense"):
        (kernel, bias), logit = backbone.pooled_dense.get_weights(), dense("classifier")
    else:
        return {}
    if len(logit[1]) > 1:  # it names classes, and gives no score
        return {}
    # Our pooler also sees the last subword, which the published one does not.
    pooler = [np.concatenate([kernel, np.zeros_like(kernel)]), bias]
    return {"transformer_pooler": pooler, "transformer_logit": logit}
