"""Finding wrong but plausible texts with BM25, for data that has only right ones."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from ..data.records import Example, RankingExample, ReadingExample
from ..data.splits import question_key
from ..features.bm25 import BM25
from ..features.folding import fold
from ..features.sentences import chunk_spans
from ..features.tokens import Tokenizer

_QUESTIONS_PER_CORPUS = 20_000  # searching among neighbours only keeps the time linear
_SPARE_RESULTS = 20
_CHUNK_CHARACTERS = {"zh": 150, "en": 500}
_PIECES = {"zh": re.compile(r".{1,4}"), "en": re.compile(r"\S+(?: \S+)?")}


def _similar_texts(
    examples: Sequence[Example],
    texts_of: Callable[[Example], list[str]],
    tokenizer: Tokenizer,
    count: int,
) -> Iterator[list[str]]:
    """For each example, the texts that best match its question, less that question's own."""
    blocks = -(-len(examples) // _QUESTIONS_PER_CORPUS)
    for block in np.array_split(np.arange(len(examples)), blocks):
        members = [examples[index] for index in block]
        own: dict[str, set[str]] = {}
        for example in members:
            own.setdefault(question_key(example), set()).update(texts_of(example))
        corpus = sorted(set().union(*own.values()))
        found = BM25(corpus, tokenizer).search(
            [e.question for e in members], count + _SPARE_RESULTS
        )
        for example, best in zip(members, found, strict=True):
            excluded = own[question_key(example)]
            yield [corpus[index] for index in best if corpus[index] not in excluded]


def similar_candidates(
    examples: Sequence[RankingExample], tokenizer: Tokenizer, count: int
) -> list[list[str]]:
    """For each question, the `count` candidates of other questions that match it best."""
    if not count:
        return [[] for _ in examples]
    similar = _similar_texts(examples, lambda example: list(example.texts), tokenizer, count)
    return [texts[:count] for texts in similar]


def with_negatives(
    examples: Sequence[RankingExample], tokenizer: Tokenizer, count: int
) -> list[RankingExample]:
    """Add `count` wrong candidates, other questions' answers, to each question."""
    return [
        replace(
            example,
            candidates=(*example.candidates, *texts),
            labels=(*(example.labels or ()), *[0.0] * len(texts)),
        )
        for example, texts in zip(
            examples, similar_candidates(examples, tokenizer, count), strict=True
        )
    ]


def with_retrieved_passages(
    examples: Sequence[ReadingExample], tokenizer: Tokenizer, most: int, seed: int
) -> Iterator[tuple[ReadingExample, int]]:
    """Give each one-passage question a list like a search engine's; also say how many of the
    first passages to train on.

    Those are its own and the best answerless match. In a small corpus no further passage
    repeats the answer, so a model would learn that the answer is the word that no other passage
    has. The rest of the list therefore only feeds the cross-passage features, and echoes the
    question, the answer and, less often, any other words, as real results do.
    """
    size, pieces = _CHUNK_CHARACTERS[tokenizer.language], _PIECES[tokenizer.language]

    def chunks(example: Example) -> list[str]:
        return [text[a:b] for text in example.texts for a, b in chunk_spans(text, size)] or [""]

    rng = np.random.default_rng(seed)
    for example, similar in zip(
        examples, _similar_texts(examples, chunks, tokenizer, most), strict=True
    ):
        answers = [fold(answer) for answer in example.answers or ()]
        wrong = [text for text in similar if not any(map(fold(text).__contains__, answers))]
        if len(example.passages) > 1 or not wrong:
            yield example, len(example.passages)
            continue
        negative, *others = wrong[: rng.integers(min(3, most), most + 1)]
        words = pieces.findall(f"{example.passages[0]} {negative}")
        echoes = [example.question, *answers[:1], *words]
        rates = [
            rng.uniform(0.3, 0.9),
            *rng.uniform(0, 0.7, len(answers[:1])),
            *rng.beta(0.5, 4, len(words)),
        ]
        echoed = rng.random((len(others), len(echoes))) < rates
        others = [
            " ".join([text, *compress(echoes, row)])
            for text, row in zip(others, echoed, strict=True)
        ]
        yield replace(example, passages=(*example.passages, negative, *others)), 2
