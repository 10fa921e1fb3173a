"""What the index compares: our own tokens, made fit for search."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ..features.bm25 import import_bm25s
from ..features.ragged import row_of_each
from ..features.tokens import Language, Tokenizer, Tokens

# bm25s's Chinese list would take content words too, such as 安全 and 最高.
_CHINESE_MINOR_WORDS = (
    "的 地 得 了 着 过 是 在 有 为 和 与 及 或 被 把 于 对 从 由 以 之 其 这 那 个 都 也 还 就 "
    "我 你 您 他 她 它 我们 你们 他们 吗 呢 吧 啊 呀 请 请问 能 会 要 可以 叫 "
    "谁 啥 何 几 哪 什么 多少 多久 如何 怎么 怎样 怎么样 怎么办 为什么 为何 何时 时候 是否 "
    "哪个 哪些 哪里 哪儿 哪位 哪年 哪一年 几个"
)


class Terms:
    """Words without punctuation: in English their stems, and in Chinese their characters too."""

    def __init__(self, language: Language, dictionary: str = "") -> None:
        self.tokenizer = Tokenizer(language, dictionary)

    def of_texts(self, texts: Sequence[str]) -> list[list[str]]:
        return [self._terms(words) for words in self._words(texts)]

    def of_question(self, question: str) -> tuple[list[str], list[str]]:
        """The terms of its subject, and those of words such as "what" and "the"."""
        [words] = self._words([question])
        subject = [word for word in words if word not in self._minor_words]
        minor = [word for word in words if word in self._minor_words]
        if not subject:  # "Who are you?"
            subject, minor = minor, []
        return self._terms(subject), self._terms(minor)

    @cached_property
    def _minor_words(self) -> frozenset[str]:
        if self.tokenizer.language == "zh":
            return frozenset(_CHINESE_MINOR_WORDS.split())
        return frozenset(import_bm25s().stopwords.STOPWORDS_EN_PLUS)

    def _words(self, texts: Sequence[str]) -> list[list[str]]:
        tokens = self.tokenizer(texts)
        lists = _with_runs_joined(tokens) if self.tokenizer.language == "zh" else tokens.lists()
        return [[word for word in words if word[0].isalnum()] for words in lists]

    def _terms(self, words: list[str]) -> list[str]:
        if self.tokenizer.language == "en":
            from Stemmer import Stemmer

            return Stemmer("english", 0).stemWords(words)  # one must not be shared by threads
        # Characters match where jieba cuts the question and the text differently.
        return words + [c for word in words if len(word) > 1 and word[0] >= "\u4e00" for c in word]


def _with_runs_joined(tokens: Tokens) -> list[list[str]]:
    """Chinese tokens spell out Latin words and numbers, which mean something only when whole."""
    first = tokens.characters[tokens.character_bounds[:-1]]
    digit = (first >= ord("0")) & (first <= ord("9"))
    letter = (first >= ord("a")) & (first <= ord("z"))
    kind = (digit + 2 * letter) * (tokens.sizes == 1)
    goes_on = (kind[1:] > 0) & (np.diff(kind) == 0) & (np.diff(tokens.starts) == 1)
    goes_on &= np.diff(row_of_each(tokens.lengths)) == 0
    words = list(tokens.words)
    for index in np.flatnonzero(goes_on)[::-1].tolist():
        words[index], words[index + 1] = words[index] + words[index + 1], ""
    return [list(filter(None, words[tokens.row(row)])) for row in range(len(tokens.lengths))]
