"""An answer in its passages and a ranking as a table, at a bounded size."""

from collections.abc import Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from ..data.records import RankingExample, ReadingExample
from .decoding import Answer
from .marks import find_answers
from .markup import AMBER, BLUE, GREEN, aside, cell, escape, line, table, text_cell, tint

if TYPE_CHECKING:
    from .ranker import Hit

_MOST_ROWS = 10
_MOST_CORRECT = 3  # passages or candidates that are shown beyond those rows for being right
_MOST_ANSWERS = 5
_AROUND = 80  # characters on each side of a span


def answers_html(example: ReadingExample, answers: Sequence[Answer]) -> str:
    """Votes are highlighted, and the example's accepted answers are underlined."""
    parts = [_question(example.question)]
    if example.answers is not None:
        accepted = [_underlined(escape(text, _AROUND)) for text in example.answers[:_MOST_ANSWERS]]
        parts.append(line(f"{aside('Expected:')} {' / '.join(accepted) or 'no answer'}"))
    for rank, answer in enumerate(answers[:_MOST_ANSWERS]):
        text, count = _marked(escape(answer.text, _AROUND), rank), len(answer.evidence)
        tally = aside(f"{count} vote{'s' * (count > 1)}, pooled to {answer.score:.3f}")
        parts.append(line(f"{aside('Then:' if rank else 'Answer:')} {text} {tally}"))
    if not answers:
        parts.append(line(f"{aside('Answer:')} none"))

    votes = {v.passage: (rank, v) for rank, answer in enumerate(answers) for v in answer.evidence}
    correct: dict[int, list[range]] = {}
    for span in find_answers(example.passages, example.answers or ()):
        correct.setdefault(span.passage, []).append(range(span.start, span.end))
    order = list(dict.fromkeys([*votes, *correct, *range(len(example.passages))]))
    rows = []
    for index in dict.fromkeys(order[:_MOST_ROWS] + list(correct)[:_MOST_CORRECT]):
        rank, vote = votes.get(index, (0, None))
        voted = range(vote.start, vote.end) if vote else range(0)
        excerpt = _excerpt(example.passages[index], voted, rank, correct.get(index, []))
        rows.append([cell(index), cell(f"{vote.score:.3f}" if vote else ""), text_cell(excerpt)])
    parts.append(table(["index", "vote"], rows, "passage"))
    return "".join(parts) + _left_out(len(order) - len(rows), "passages")


def hits_html(example: RankingExample, hits: Sequence["Hit"]) -> str:
    labels = example.labels
    right = [place for place, hit in enumerate(hits) if labels and labels[hit.index]]
    rows = []
    for place in sorted({*range(len(hits))[:_MOST_ROWS], *right[:_MOST_CORRECT]}):
        hit = hits[place]
        score = cell(f"{hit.score:.2f}", tint(BLUE, 0.3) if hit.accepted else "")
        row = [cell(place + 1), cell(hit.index), score, cell("yes" if hit.accepted else "no")]
        if labels:
            label = labels[hit.index]
            row.append(cell(f"{label:g}", tint(GREEN, 0.4) if label else ""))
        rows.append([*row, text_cell(escape(hit.text))])
    heads = ["rank", "index", "score", "accepted", *["label"] * bool(labels)]
    shown = _question(example.question) + table(heads, rows, "candidate")
    return shown + _left_out(len(hits) - len(rows), "candidates")


def _excerpt(text: str, voted: range, rank: int, correct: Sequence[range]) -> str:
    """The text around the vote and around the first correct span, or else its beginning."""
    anchors = [span for span in (voted, *correct[:1]) if span] or [range(_AROUND)]
    stretches = [
        range(max(span.start - _AROUND, 0), min(span[:_AROUND].stop + _AROUND, len(text)))
        for span in anchors
    ]
    underlined = {at for span in correct for at in span}

    def look(entry: tuple[int, int]) -> tuple[int, bool, bool]:
        count, at = entry
        return at - count, at in voted, at in underlined  # the first changes at a gap

    parts, end = [], 0
    for (_, in_vote, is_right), run in groupby(enumerate(sorted(set().union(*stretches))), look):
        places = [at for _, at in run]
        piece = escape(text[places[0] : places[-1] + 1])
        piece = _underlined(piece) if is_right else piece
        parts += ["…" * (places[0] > end), _marked(piece, rank) if in_vote else piece]
        end = places[-1] + 1
    return "".join(parts) + "…" * (end < len(text))


def _marked(content: str, rank: int) -> str:
    colour = tint(BLUE, 0.25) if rank else tint(AMBER, 0.45)
    return f'<mark style="color:inherit;{colour}">{content}</mark>'


def _underlined(content: str) -> str:
    style = f"text-decoration:none;border-bottom:2px solid rgb({GREEN})"
    return f'<u style="{style}">{content}</u>'


def _question(question: str) -> str:
    return line(f"<b>{escape(question)}</b>")


def _left_out(count: int, what: str) -> str:
    return line(aside(f"Not shown: {count:,} of the {what}.")) if count else ""
