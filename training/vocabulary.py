"""A new model's lexicon and word vectors, or an existing model's with new words added."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from ..data.errors import log
from ..data.records import Example
from ..features.lexicon import Lexicon
from ..features.tokens import Tokenizer
from ..features.traits import Traits
from ..features.vector_files import read_vectors
from ..features.vectors import Sentences, select_vectors, train_word2vec
from ..features.vocabulary import RESERVED, Vocabulary
from ..models.config import Config

if TYPE_CHECKING:
    from gensim.models import KeyedVectors

VectorSource: TypeAlias = "str | os.PathLike[str] | KeyedVectors | None"


def learn_lexicon(
    examples: Sequence[Example],
    tokenizer: Tokenizer,
    source: VectorSource,
    config: Config,
    every_word: bool,
) -> tuple[Lexicon, np.ndarray]:
    texts = list(dict.fromkeys(chain.from_iterable((e.question, *e.texts) for e in examples)))
    sentences = Sentences(lambda: texts, tokenizer)
    counts = Counter(chain.from_iterable(sentences))
    traits = Traits.learn(tokenizer.language, counts)
    if source is None and not config.word_vectors:
        # The words' ranks still tell how rare they are.
        words = Vocabulary(word for word, count in counts.most_common() if count > 1)
        return Lexicon(tokenizer, words, traits), np.zeros((len(words), 1), np.float32)
    if source is None:
        log.info(f"training word2vec on {counts.total():,} tokens of the training text")
        # Words seen once stay unknown, so that the model learns to handle unknown words.
        min_count = 1 if every_word or len(counts) <= 100 else 2
        vectors = train_word2vec(sentences, config.vector_width, config.seed, min_count)
    else:
        vectors = read_vectors(source) if isinstance(source, str | os.PathLike) else source
    words, matrix = select_vectors(vectors, tokenizer, counts, config.vocabulary_size)
    return Lexicon(tokenizer, words, traits), matrix


def extend_lexicon(
    old: Lexicon, old_vectors: np.ndarray, new: Lexicon, new_vectors: np.ndarray
) -> tuple[Lexicon, np.ndarray]:
    """Append the words that only `new` has. Their vectors are carried into the old space by the
    linear map that best fits the words that both have."""
    in_old, rows = old.words.ids(new.words.words), new_vectors[RESERVED:]
    shared = in_old >= RESERVED
    source, target = rows[shared].astype(float), old_vectors[in_old[shared]]
    ridge = np.eye(rows.shape[1])
    mapping = np.linalg.solve(source.T @ source + ridge, source.T @ target)
    added = [word for word, known in zip(new.words.words, shared, strict=True) if not known]
    log.info(f"adding {len(added):,} new words")
    return (
        replace(old, words=Vocabulary(old.words.words + added), tokenizer=new.tokenizer),
        np.concatenate([old_vectors, rows[~shared] @ mapping], dtype=np.float32),
    )
