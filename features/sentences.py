"""Splitting text at sentence boundaries."""

import re
from collections.abc import Iterator

_END = re.compile(r"[。！？；!?;]+[”’」』）)\"']*\s*|(?<![A-Z])\.[”’)\"']*\s+(?=[^a-z\d])|\n\s*")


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
