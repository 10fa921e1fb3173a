"""Cutting words into a transformer's subwords."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ...data.errors import InputError
from ..folding import fold
from ..tokens import Tokens

_BRACKETS = {"-lrb-": "(", "-rrb-": ")", "-lsb-": "[", "-rsb-": "]", "-lcb-": "{", "-rcb-": "}"}


class Subwords:
    """Cuts word by word, so that no subword lies across two of our tokens."""

    def __init__(self, definition: str) -> None:
        """`definition` is the text of a `tokenizer.json`."""
        from tokenizers import Tokenizer

        self.definition = definition
        tokenizer = Tokenizer.from_str(definition)
        tokenizer.padding = tokenizer.truncation = None
        self._tokenizer = tokenizer.compile()
        self.first, self.last = self._special("[CLS]", "<s>"), self._special("[SEP]", "</s>")
        self._unknown = self._special("[UNK]", "<unk>")
        self._gap = self._tokenizer.token_to_id("▁")

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return Subwords, (self.definition,)

    @classmethod
    def read(cls, folder: Path) -> "Subwords":
        path, *settings = cls.files(folder)
        if path.suffix == ".json":
            return cls(path.read_text(encoding="utf-8"))
        return cls(_bert(path, *settings).to_str())

    @staticmethod
    def files(folder: Path) -> list[Path]:
        if (folder / "tokenizer.json").is_file():
            return [folder / "tokenizer.json"]
        if (folder / "vocab.txt").is_file():
            return [folder / "vocab.txt", *folder.glob("tokenizer_config.json")]
        raise InputError("its tokenizer is missing; add tokenizer.json or vocab.txt")

    def cut(self, words: Iterable[str]) -> dict[str, list[int]]:
        """At least one id for each distinct word."""
        return {word: self.ids(word) for word in set(words)}

    def size(self, subword: int) -> int:
        """How many characters of a Latin word it stands for."""
        return len((self._tokenizer.id_to_token(subword) or "").lstrip("#▁"))

    def _special(self, *spellings: str) -> int:
        for index in map(self._tokenizer.token_to_id, spellings):
            if index is not None:
                return index
        raise InputError(f"its vocabulary lacks {' or '.join(spellings)}; choose another model")

    def ids(self, word: str) -> list[int]:
        # Chinese BERT keeps case, yet its vocabulary has no capitals: "NBA" is known as "nba".
        for spelling in (str, fold):
            ids = self._tokenizer.encode(
                spelling(word), add_special_tokens=False, encode_special_tokens=True
            ).ids
            if self._unknown not in ids:
                break
        if ids[:1] == [self._gap] and not word.startswith(" "):
            ids = ids[1:]  # SentencePiece takes each word for the start of a text
        return ids or [self._unknown]


def written_words(text: str, tokens: Tokens, row: int) -> list[str]:
    """A text's tokens as they were written, each with a space in front if it follows a gap."""
    text = text.encode("utf-8", "replace").decode()  # a lone surrogate becomes one "?"
    own = tokens.row(row)
    words, end = [], len(text)
    for start, size in zip(tokens.starts[own].tolist(), tokens.sizes[own].tolist(), strict=True):
        word = text[start : start + size]
        # TrecQA spells brackets the Treebank way, which no encoder was trained on.
        words.append((" " if start > end else "") + _BRACKETS.get(word.lower(), word))
        end = start + size
    return words


def _bert(vocabulary: Path, settings: Path | None = None) -> Any:
    from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

    chosen = json.loads(settings.read_bytes()) if settings else {}
    lines = vocabulary.read_text(encoding="utf-8").removesuffix("\n").split("\n")
    ids = {piece: index for index, piece in enumerate(lines)}
    tokenizer = Tokenizer(models.WordPiece(ids))
    tokenizer.normalizer = normalizers.BertNormalizer(
        strip_accents=chosen.get("strip_accents"), lowercase=chosen.get("do_lower_case", True)
    )
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    return tokenizer
