"""How a model cuts text."""

from typing import Any

from ..data.records import checked_texts
from ..features.vocabulary import UNKNOWN
from ..tasks.markup import AMBER, BLUE, aside, escape, line, tint
from ..tasks.task import Task
from .picture import Picture, note

_MOST_TOKENS = 200


def show_tokens(task: Task[Any, Any], *texts: str) -> Picture:
    """Each text's tokens as a reader or ranker sees them, with the unknown ones set apart."""
    tokens = task.lexicon.tokenizer(checked_texts(texts, "texts"))
    ids = task.lexicon.words.token_ids(tokens)
    lines = [note("Amber tokens are not in the model's vocabulary.")]
    for index, words in enumerate(tokens.lists()):
        chips = [
            f'<span style="padding:2px 4px;{tint(AMBER if word_id == UNKNOWN else BLUE, 0.25)}">'
            f"{escape(word)}</span>"
            for word, word_id in zip(words[:_MOST_TOKENS], ids[tokens.row(index)], strict=False)
        ]
        if len(words) > _MOST_TOKENS:
            chips.append(aside(f"and {len(words) - _MOST_TOKENS:,} more"))
        lines.append(line(f'<span style="line-height:2">{" ".join(chips)}</span>'))
    return Picture("Tokens", "".join(lines))
