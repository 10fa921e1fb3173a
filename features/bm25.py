"""BM25 search through bm25s, on our own tokens."""

from collections.abc import Iterator, Sequence

import numpy as np

from .tokens import Tokenizer


class BM25:
    def __init__(self, texts: Sequence[str], tokenizer: Tokenizer) -> None:
        import bm25s

        self.tokenizer = tokenizer
        self.engine = bm25s.BM25()
        self.engine.index(tokenizer(texts).lists(), show_progress=False)

    def scores(self, queries: Sequence[str]) -> Iterator[np.ndarray]:
        """Every text's score, for each query."""
        for words in self.tokenizer(queries).lists():
            yield self.engine.get_scores_from_ids(self.engine.get_tokens_ids(words))

    def search(self, queries: Sequence[str], count: int) -> Iterator[np.ndarray]:
        """The indices of the best `count` texts, best first, for each query."""
        for scores in self.scores(queries):
            best = np.argpartition(-scores, min(count, len(scores)) - 1)[:count]
            yield best[np.lexsort((best, -scores[best]))]
