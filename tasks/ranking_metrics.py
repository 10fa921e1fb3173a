"""MAP, MRR, P@1 and nDCG as trec_eval defines them, but with neutral ties."""

from collections.abc import Sequence
from itertools import groupby
from math import log2
from operator import itemgetter


def score_ranking(scores: Sequence[float], labels: Sequence[float]) -> dict[str, float]:
    """One question's metrics, averaged over every order of its tied candidates.

    A label above 0 is correct, and is the gain in nDCG. Empty when no candidate is correct.
    """
    correct = sum(label > 0 for label in labels)
    if not correct:
        return {}
    precision = reciprocal = first = gain = 0.0
    above = found = 0
    for _, group in groupby(sorted(zip(scores, labels, strict=True), reverse=True), itemgetter(0)):
        tied = [label for _, label in group]
        size, hits, mean_gain = len(tied), sum(label > 0 for label in tied), sum(tied) / len(tied)
        none_yet = float(not found)
        for place in range(size if hits else 0):
            rank = above + place + 1
            hits_before = found + place * (hits - 1) / max(size - 1, 1)
            precision += hits / size * (hits_before + 1) / rank
            hit_here = none_yet * hits / (size - place)
            reciprocal += hit_here / rank
            none_yet -= hit_here
            gain += mean_gain / log2(rank + 1)
        if not above:
            first = hits / size
        above, found = above + size, found + hits
    ideal = sum(label / log2(rank) for rank, label in enumerate(sorted(labels, reverse=True), 2))
    return {"map": precision / correct, "mrr": reciprocal, "p_at_1": first, "ndcg": gain / ideal}
