"""DAMPM's steps on one question and one candidate."""

from typing import Literal

import numpy as np

from ..data.errors import InputError
from ..tasks.ranker import Ranker
from .picture import Picture, heat_map, note
from .probe import Probe, check_kind, only_row

_SIDES = ("question", "candidate")
_MOST_TOKENS = 60  # shown of each text; the model still reads all of it


def _probe(
    ranker: Ranker, question: str, candidate: str, member: int
) -> tuple[Probe, list[list[str]], str]:
    """The probe, both texts' shown tokens, and a note if there are more."""
    check_kind(ranker, Ranker)
    inputs = ranker.inputs(question, [candidate])
    texts = ranker.lexicon.tokenizer([question, candidate]).lists()
    if not all(texts):
        raise InputError("the question or the candidate has no words to show")
    is_cut = max(map(len, texts)) > _MOST_TOKENS
    cut = note(f"Only the first {_MOST_TOKENS} tokens of a text are shown.") if is_cut else ""
    return Probe(ranker, inputs, member), [words[:_MOST_TOKENS] for words in texts], cut


def show_attention(
    ranker: Ranker,
    question: str,
    candidate: str,
    over: Literal["candidate", "question"] = "candidate",
    k_max: int | None = None,
    k_threshold: float | Literal["1/length"] | None = None,
    member: int = 0,
) -> Picture:
    """Attention over one text's words: unclipped, after k-max, and after k-threshold.

    The model's own rule defaults to the model's k, and another to 3 or `"1/length"`.
    """
    if over not in _SIDES:
        raise InputError(f"over must be 'candidate' or 'question', not {over!r}")
    probe, texts, body = _probe(ranker, question, candidate, member)
    from ..layers import DynamicClipAttention

    config, attended = ranker.config, _SIDES.index(over)
    own = config.clip, (config.k_question, config.k_answer)[attended]
    limits = {"none": None, "k_max": 3, "k_threshold": "1/length"} | dict([own])
    limits |= {r: k for r, k in (("k_max", k_max), ("k_threshold", k_threshold)) if k is not None}
    rows, columns = texts[1 - attended], texts[attended]
    words = probe.inputs_of("attention")[:2]
    for rule, k in limits.items():
        clipping = config.replace(clip=rule, k_question=k or 0, k_answer=k or 0)  # checks k
        layer = DynamicClipAttention(rule, clipping.k_question, clipping.k_answer)
        *_, over_candidate, over_question = layer(words, return_attention_scores=True)
        weights = only_row((over_question, over_candidate)[attended])
        name = "Before clipping" if rule == "none" else f"After {rule.replace('_', '-')}, k = {k}"
        body += note(name + " (as in this model)" * ((rule, k) == own))
        body += heat_map(columns, rows, weights[:_MOST_TOKENS, :_MOST_TOKENS])
    return Picture(f"Attention over the {over}; each row sums to 1", body)


def show_matching(ranker: Ranker, question: str, candidate: str, member: int = 0) -> Picture:
    """Each token's cosine with the other text by strategy and direction, as a mean over the
    perspectives."""
    probe, texts, body = _probe(ranker, question, candidate, member)
    names = [
        f"{strategy.replace('_', '-')}, {direction}"
        for strategy in ranker.config.strategies
        for direction in ("forward", "backward")
    ]
    for side, words, matches in zip(_SIDES, texts, probe.outputs_of("match"), strict=True):
        means = np.mean(matches.reshape(len(matches), len(names), -1), axis=-1)
        body += note(f"The {side}'s words against the other text")
        body += heat_map(words, names, means[:_MOST_TOKENS].T)
    return Picture("Matching: mean cosine over the perspectives", body)
