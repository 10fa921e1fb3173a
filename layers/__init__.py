"""Keras layers. Importing this package lets `keras.models.load_model` open a saved model."""

from .additive_attention_pool import AdditiveAttentionPool
from .dynamic_clip_attention import DynamicClipAttention
from .gated_dilated_conv1d import GatedDilatedConv1D
from .layer_mix import LayerMix
from .multi_perspective_match import MultiPerspectiveMatch
from .passage_input_block import PassageInputBlock
from .position_probability import PositionProbability
from .take import Take
from .token_mask import TokenMask
from .trait_embedding import TraitEmbedding

__all__ = [
    "AdditiveAttentionPool",
    "DynamicClipAttention",
    "GatedDilatedConv1D",
    "LayerMix",
    "MultiPerspectiveMatch",
    "PassageInputBlock",
    "PositionProbability",
    "Take",
    "TokenMask",
    "TraitEmbedding",
]
