"""Contextual encoders: ELMo and transformers. Only opening one imports Keras."""

from .pairs import PairTokenizer
from .rows import ContextRows
from .store import ContextStore

__all__ = ["ContextRows", "ContextStore", "PairTokenizer"]
