"""Splitting examples so that related questions stay on one side."""

from collections.abc import Callable, Hashable, Sequence

import numpy as np

from .errors import InputError
from .records import Example, ReadingExample


def question_key(example: Example) -> str:
    return "".join(filter(str.isalnum, example.question.casefold())) or example.question


def _only_passage(example: Example) -> str:
    is_single = isinstance(example, ReadingExample) and len(example.passages) == 1
    return example.texts[0] if is_single else ""


_TIES: tuple[Callable[[Example], Hashable], ...] = (question_key, _only_passage, lambda e: e.group)


def assign_parts(examples: Sequence[Example], shares: Sequence[float], seed: int) -> np.ndarray:
    """Each example's part, at random, in about the given shares; no part is empty.

    Examples with one question, passage or article go together. Where that leaves too few
    families, such as in a file of one article, the looser ties are given up.
    """
    for ties in range(len(_TIES), 0, -1):
        family = _families(examples, _TIES[:ties])
        sizes = np.bincount(family)
        if len(sizes) >= 2 * len(shares) and sizes.max() <= len(examples) / len(shares):
            break
    if len(sizes) < len(shares):
        raise InputError(
            f"{len(sizes)} distinct question(s) cannot be split {len(shares)} ways; "
            "give more data, or dev data with --dev"
        )
    wanted = np.array(shares) / sum(shares) * len(examples)
    filled, part_of = np.zeros(len(shares)), np.empty(len(sizes), np.int64)
    for chosen in np.random.default_rng(seed).permutation(len(sizes)):
        part_of[chosen] = part = (filled / wanted).argmin()
        filled[part] += sizes[chosen]
    return part_of[family]


def _families(
    examples: Sequence[Example], ties: Sequence[Callable[[Example], Hashable]]
) -> np.ndarray:
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    first: dict[Hashable, int] = {}
    edges = [
        (index, first.setdefault((tie, key), index))
        for index, example in enumerate(examples)
        for tie in ties
        if (key := tie(example))
    ]
    graph = coo_array((np.ones(len(edges)), np.transpose(edges)), shape=(len(examples),) * 2)
    return connected_components(graph, directed=False)[1]
