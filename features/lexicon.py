"""All that a model knows about text outside its weights."""

from dataclasses import dataclass
from typing import Any

from .tokens import Language, Tokenizer
from .traits import Traits
from .vocabulary import Vocabulary


@dataclass(frozen=True)
class Lexicon:
    tokenizer: Tokenizer
    words: Vocabulary
    traits: Traits

    def to_json(self) -> dict[str, Any]:
        return {
            "dictionary": self.tokenizer.dictionary,
            "words": self.words.words,
            "traits": self.traits.names.words,
        }

    @classmethod
    def from_json(cls, stored: dict[str, Any], language: Language) -> "Lexicon":
        return cls(
            Tokenizer(language, stored["dictionary"]),
            Vocabulary(stored["words"]),
            Traits(language, Vocabulary(stored["traits"])),
        )
