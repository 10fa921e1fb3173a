"""Pictures of what a trained model does, and a page of its errors."""

from .errors import show_errors, write_error_page
from .picture import Picture
from .ranker_pictures import show_attention, show_matching
from .reader_pictures import (
    show_features,
    show_gates,
    show_pooling,
    show_receptive_field,
    show_scores,
)
from .tokens import show_tokens

__all__ = [
    "Picture",
    "show_attention",
    "show_errors",
    "show_features",
    "show_gates",
    "show_matching",
    "show_pooling",
    "show_receptive_field",
    "show_scores",
    "show_tokens",
    "write_error_page",
]
