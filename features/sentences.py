"""Splitting text at sentence boundaries."""

import re
from collections.abc import Iterator

_END = re.compile(r"[。！？；!?;]+[”’」』）)\"']*\s*|(?<![A-Z])\.[”’)\"']*\s+(?=[^a-z\d])|\n\s*")

_FALSE_END = re.compile(
    r"\b(?:Mrs?|Ms|Dr|Prof|St|Mt|Jr|Sr|Gen|Fig|vs|cf|e\.g|i\.e)\.|(?m:^[ \t]*\d+\.)"
    r"|[!?](?=[A-Za-z\[=])|(?<=[ -~]);"
)
# A line that is full, and that no heading, list item or table row follows.
_WRAPPED = re.compile(
    r"^(?![ \t]*\|)(.{40,}|(?=.*[\u4e00-\u9fff]).{20,})\n"
    r"(?=[ \t]*[^\s#|`])(?![ \t]*(?:[-*+•]\s|\d+[.)、]))",
    re.MULTILINE,
)


def sentence_spans(text: str) -> Iterator[tuple[int, int]]:
    """Consecutive spans that cover `text`."""
    start = 0
    for boundary in _END.finditer(text):
        yield start, boundary.end()
        start = boundary.end()
    if start < len(text):
        yield start, len(text)


def chunk_spans(text: str, size: int) -> Iterator[tuple[int, int]]:
    """Runs of whole sentences, of at most `size` characters unless one sentence is longer."""
    start = end = 0
    for _, sentence_end in sentence_spans(text):
        if sentence_end - start > size and end > start:
            yield start, end
            start = end
        end = sentence_end
    if end > start:
        yield start, end


def prose_spans(text: str, size: int, longest: int) -> Iterator[tuple[int, int]]:
    """`chunk_spans` for documents as people write them, with wrapped lines and abbreviations.

    A `size` of 0 gives single sentences. A span has no outer spaces, and a sentence of over
    `longest` characters is cut, at a space where there is one.
    """
    masked = _WRAPPED.sub(r"\1 ", _FALSE_END.sub(lambda found: f"{found[0][:-1]}_", text))
    piece = re.compile(rf"\S.{{0,{longest - 1}}}(?!\S)(?<=\S)|\S{{1,{longest}}}", re.DOTALL)
    for start, end in chunk_spans(masked, size):
        yield from (found.span() for found in piece.finditer(text, start, end))
