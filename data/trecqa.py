"""TrecQA's two forms: a folder of parallel files, and the original pseudo-XML."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from .columns import Table
from .errors import InputError
from .files import DataFile
from .options import Request

FOLDER_FILES = {"question": "a.toks", "text": "b.toks", "label": "sim.txt", "id": "id.txt"}
_OPENING = re.compile(r"""<QApairs(?:\s+id\s*=\s*['"]([^'"]*)['"])?\s*>""")
_LABELS = {"<positive>": "1", "<negative>": "0"}


def folder_table(folder: Path, request: Request) -> Table:
    files = {role: folder / name for role, name in FOLDER_FILES.items() if (folder / name).exists()}
    if not {"question", "text"} <= files.keys():
        raise InputError(
            f"{folder}: this is a folder without TrecQA's a.toks and b.toks; name a data file"
        )
    columns = []
    for file in map(DataFile, files.values()):
        columns.append(file.joined(file.lines(request.options.encoding)).rstrip().split("\n"))
        if len(columns[-1]) != len(columns[0]):
            raise InputError(
                f"{file}: it has {len(columns[-1]):,} lines, but a.toks has {len(columns[0]):,}"
            )
    rows = enumerate(zip(*columns, strict=True), 1)
    return Table(list(files), [(f"line {number}", cells) for number, cells in rows])


def xml_records(lines: Iterable[str], request: Request) -> Iterator[tuple[str, object]]:
    """No XML parser takes this form: it has no root, and leaves & and < unescaped.

    The line after a tag holds the tokens. The lines after that are annotations.
    """
    place = tag = identifier = question = ""
    candidates: list[str] = []
    labels: list[str] = []
    for number, line in enumerate(map(str.strip, lines), 1):
        if opening := _OPENING.fullmatch(line):
            if place:
                break
            place, identifier, question, candidates, labels = (
                f"line {number}", opening[1], "", [], []
            )  # fmt: skip
        elif not line or line.startswith("<?xml"):
            continue
        elif not place:
            raise request.error(f"line {number}", "the only XML that is read is TrecQA's <QApairs>")
        elif tag:
            if line.startswith("</"):
                raise request.error(f"line {number}", f"{tag} is empty")
            if tag in _LABELS:
                candidates.append(" ".join(line.split()))
                labels.append(_LABELS[tag])
            else:
                question = " ".join(line.split())
            tag = ""
        elif line in ("<question>", *_LABELS):
            tag = line
        elif line.startswith(("<question>", *_LABELS)):
            raise request.error(f"line {number}", "each tag must be on a line of its own")
        elif line == "</QApairs>":
            if candidates:
                record = {"id": identifier, "question": question}
                yield place, {**record, "candidates": candidates, "labels": labels}
            else:
                request.count("questions without candidates left out", place)
            place = ""
    if place:
        raise request.error(place, "this <QApairs> is never closed")
