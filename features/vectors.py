"""Training word2vec, and choosing which word vectors a model keeps."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np

from ..data.errors import InputError, log
from .tokens import Tokenizer
from .vocabulary import RESERVED, Vocabulary

if TYPE_CHECKING:
    from gensim.models import KeyedVectors

_TEXTS_AT_ONCE = 2_000
_GENSIM_SENTENCE_LIMIT = 10_000  # it ignores any further tokens


class Sentences:
    """Token lists that gensim can pass over again and again, in flat memory."""

    def __init__(self, texts: Callable[[], Iterable[str]], tokenizer: Tokenizer) -> None:
        self.texts, self.tokenizer = texts, tokenizer

    def __iter__(self) -> Iterator[list[str]]:
        texts = iter(self.texts())
        while chunk := list(islice(texts, _TEXTS_AT_ONCE)):
            for words in self.tokenizer(chunk).lists():
                for start in range(0, len(words), _GENSIM_SENTENCE_LIMIT):
                    yield words[start : start + _GENSIM_SENTENCE_LIMIT]


def train_word2vec(
    sentences: Iterable[list[str]],
    width: int = 128,
    seed: int = 0,
    min_count: int = 1,
    workers: int = 1,
) -> "KeyedVectors":
    """The DGCNN post's settings. Only one worker gives the same vectors every time."""
    from gensim.models import Word2Vec

    model = Word2Vec(
        vector_size=width,
        sg=1,
        window=5,
        negative=8,
        min_count=min_count,
        seed=seed,
        workers=workers,
    )
    model.build_vocab(sentences)
    if not len(model.wv):
        raise InputError(f"no word occurs {min_count} times or more in the text for word2vec")
    model.train(sentences, total_examples=model.corpus_count, epochs=8)
    # A small corpus leaves all vectors pointing nearly the same way.
    model.wv.vectors -= model.wv.vectors.mean(axis=0)
    return model.wv


def select_vectors(
    source: "KeyedVectors", tokenizer: Tokenizer, word_counts: Mapping[str, int], size: int
) -> tuple[Vocabulary, np.ndarray]:
    """The vectors of the training words and of the first `size` words that can be tokens.

    Of several spellings that fold to one word, the first, most frequent one is kept.
    """
    tokens = tokenizer([str(key) for key in source.index_to_key])
    whole = np.flatnonzero(tokens.lengths == 1)
    rows: dict[str, int] = {}
    for row, token in zip(whole.tolist(), tokens.bounds[whole].tolist(), strict=True):
        word = tokens.words[token]
        if len(rows) < size or word in word_counts:
            rows.setdefault(word, row)
    covered = sum(count for word, count in word_counts.items() if word in rows)
    share = covered / max(sum(word_counts.values()), 1)
    log.info(f"{len(rows):,} word vectors cover {share:.1%} of the training tokens")
    if share < 0.05:
        raise InputError(
            f"the word vectors cover only {share:.1%} of the training tokens; "
            "are they for another language?"
        )
    matrix = np.zeros((len(rows) + RESERVED, source.vector_size), np.float32)
    matrix[RESERVED:] = source.vectors[list(rows.values())]
    if not np.isfinite(matrix).all():
        raise InputError("the word vectors hold values that are not finite")
    # Files differ a hundredfold in scale; one factor for all rows lets one learning rate fit.
    spread = matrix[RESERVED : RESERVED + 10_000].std()
    return Vocabulary(rows), matrix * (0.4 / spread if spread else 1)
