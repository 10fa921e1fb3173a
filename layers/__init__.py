"""Keras layers. Importing this package lets `keras.models.load_model` open a saved model."""

import keras

from .additive_attention_pool import AdditiveAttentionPool
from .dynamic_clip_attention import DynamicClipAttention
from .gated_dilated_conv1d import GatedDilatedConv1D
from .layer_mix import LayerMix
from .multi_perspective_match import MultiPerspectiveMatch
from .pair_transformer import PairTransformer
from .passage_input_block import PassageInputBlock
from .position_probability import PositionProbability
from .positive_max_pool import PositiveMaxPool
from .take import Take
from .token_mask import TokenMask
from .trait_embedding import TraitEmbedding
from .word_ends import WordEnds

__all__ = [
    "AdditiveAttentionPool",
    "DynamicClipAttention",
    "GatedDilatedConv1D",
    "LayerMix",
    "MultiPerspectiveMatch",
    "PairTransformer",
    "PassageInputBlock",
    "PositionProbability",
    "PositiveMaxPool",
    "Take",
    "TokenMask",
    "TraitEmbedding",
    "WordEnds",
]

# Keras writes the mask of `Embedding(mask_zero=True)` into an .h5 as an operation that it cannot
# read back, which would break any such model built on these layers.
_mask_operation = keras.ops.not_equal(keras.KerasTensor((1,)), 0)._keras_history.operation
keras.saving.get_custom_objects().setdefault("NotEqual", type(_mask_operation))
