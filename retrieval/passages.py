"""Stretches of the user's documents, and cutting a document into them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from ..features.sentences import prose_spans
from ..features.tokens import Language

PASSAGE_CHARACTERS: dict[Language, int] = {"zh": 120, "en": 600}
LONGEST_ENTRY = 2_000
_LONGEST_SENTENCE = 1_000
_HEADING_OR_CODE = re.compile(
    r"^(?P<fence>```|~~~)(?s:.*?)(?:^(?P=fence)|\Z)|^(?P<level>#{1,6})[ \t]+(?P<heading>\S.*)",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Passage:
    """Characters `start` to `end` of the file `source`, or of its `record` if it has records.

    `title` is searched together with `text`. With `is_entry` it is an FAQ's stored question, and
    `text` is the whole of its answer.
    """

    text: str
    source: str
    record: str = ""
    start: int = 0
    title: str = ""
    is_entry: bool = False

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    def part(self, start: int, end: int) -> "Passage":
        return replace(self, text=self.text[start:end], start=self.start + start)

    def cut(self, size: int) -> list["Passage"]:
        """Runs of sentences of up to `size` characters; 0 gives each sentence. An FAQ's answer
        stays whole."""
        if self.is_entry:
            return [self]
        spans = prose_spans(self.text, size, max(size, _LONGEST_SENTENCE))
        return [self.part(*span) for span in spans]


def markdown_sections(document: Passage) -> Iterator[Passage]:
    """The text under each heading, with the headings above it added to its title."""
    headings = [found for found in _HEADING_OR_CODE.finditer(document.text) if found["level"]]
    starts = [found.start() for found in headings] + [len(document.text)]
    yield document.part(0, starts[0])
    above: dict[int, str] = {}
    for found, end in zip(headings, starts[1:], strict=True):
        level = len(found["level"])
        above = {depth: heading for depth, heading in above.items() if depth < level}
        above[level] = found["heading"].rstrip("# \t")[:_LONGEST_SENTENCE]
        section = document.part(found.end(), end)
        if not section.text.strip():
            section = document.part(*found.span("heading"))
        yield replace(section, title=" / ".join([document.title, *above.values()]))
