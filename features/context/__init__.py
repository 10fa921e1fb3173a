"""Frozen contextual encoders: ELMo and transformers. Only opening one imports Keras."""

from .rows import ContextRows
from .store import ContextStore

__all__ = ["ContextRows", "ContextStore"]
