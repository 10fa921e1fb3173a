"""Reading files and folders as documents. Whatever is left out is named."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path, PurePosixPath

from ..data.columns import HEADERLESS, Table, missing_column, table_of_records
from ..data.errors import InputError, log
from ..data.files import CORPUS_SUFFIXES, DataFile, listed
from ..data.forms import record_examples
from ..data.options import ReadOptions, Request
from ..data.values import as_text
from .folder import is_index, is_part_of_index
from .passages import LONGEST_ENTRY, Passage, markdown_sections
from .rows import ROW_SUFFIXES, Records, is_data_set, open_rows, roles_of

SUFFIXES = (*CORPUS_SUFFIXES, *ROW_SUFFIXES)
_TITLE_NAMES = ("title", "heading", "标题", "標題")
_OTHER_KIND = "not a kind of file that is read"
_MOST_NAMED = 20


def read_documents(
    sources: Iterable[str | os.PathLike[str]], options: ReadOptions
) -> tuple[list[Passage], dict[str, str]]:
    """Every whole document, and the reason for each file that was left out.

    A file that is named must be readable. One that is only found in a folder need not be.
    """
    documents: list[Passage] = []
    skipped: dict[str, str] = {}
    seen: set[tuple[str, str, str]] = set()

    def read(file: DataFile) -> None:
        identity = os.path.realpath(file.path), file.member, file.sheet
        if identity not in seen:
            seen.add(identity)
            documents.extend(_documents(file, options))

    for source in sources:
        folder = Path(source).expanduser()
        if not folder.is_dir():
            read(DataFile.find(source))
            continue
        if is_index(folder):
            raise InputError(f"{folder} is an index; name the documents themselves")
        for path in _files(folder, skipped):
            try:
                read(DataFile(path))
            except InputError as error:
                skipped[str(path)] = str(error).removeprefix(str(path)).lstrip(":, ")
    _report(skipped)
    return documents, skipped


def _files(folder: Path, skipped: dict[str, str]) -> Iterator[Path]:
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        skipped[str(folder)] = error.strerror or str(error)
        return
    for entry in entries:
        if is_part_of_index(entry.name):
            continue
        path = folder / entry.name
        if entry.name.startswith((".", "~$")):
            skipped[str(path)] = "hidden"
        elif entry.is_dir(follow_symlinks=False):
            yield from _files(path, skipped)
        elif os.path.isdir(path):  # noqa: PTH112 (never raises)
            skipped[str(path)] = "a link to a folder; name it as a source to index it"
        elif DataFile(path).suffix not in SUFFIXES:
            skipped[str(path)] = _OTHER_KIND
        elif os.path.isfile(path):  # noqa: PTH113
            yield path
        else:
            skipped[str(path)] = "a broken link, or not a regular file"


def _report(skipped: Mapping[str, str]) -> None:
    # Failures come first, so that a crowd of pictures cannot hide them.
    failed = {path: why for path, why in skipped.items() if why not in (_OTHER_KIND, "hidden")}
    passed_over = [path for path in skipped if path not in failed]
    for path in [*failed, *passed_over[:_MOST_NAMED]]:
        log.warning(f"left out {path}: {skipped[path]}")
    if more := len(passed_over[_MOST_NAMED:]):
        log.warning(f"left out {more:,} more such files, which the index's manifest lists")


def _documents(file: DataFile, options: ReadOptions) -> list[Passage]:
    if file.suffix in CORPUS_SUFFIXES:
        name = PurePosixPath((file.member or file.path.name).removesuffix(".gz")).stem
        text = file.joined(file.lines(options.encoding))
        if not text.strip():
            raise InputError(f"{file}: the file is empty")
        whole = Passage(text, str(file), title=name)
        return list(markdown_sections(whole)) if file.suffix == ".md" else [whole]
    if file.suffix not in ROW_SUFFIXES:
        if not file.path.exists():
            raise InputError(f"{file}: no such file or folder")
        raise InputError(f"{file}: {_OTHER_KIND}; those are {', '.join(SUFFIXES)}")
    request = Request(str(file), None, options)
    rows, first = open_rows(file, request)
    if isinstance(rows, Table):
        found = _table_documents(rows, request)
    elif is_data_set(first):
        found = _data_set_documents(rows, request)
    else:
        found = _table_documents(_records_as_table(rows, request), request)
    documents: dict[tuple[str, str], Passage] = {}
    for document in found:
        if documents.setdefault((document.title, document.text), document) is not document:
            request.count("repeated texts indexed once", document.record)
    request.report()
    if not documents:
        raise InputError(f"{file}: there are no texts in it")
    return list(documents.values())


def _data_set_documents(records: Records, request: Request) -> Iterator[Passage]:
    previous: tuple[str, ...] = ()
    for place, example in record_examples(records, request):
        if example.texts != previous:  # SQuAD asks several questions about each paragraph
            for number, text in enumerate(example.texts, 1):
                record = place if len(example.texts) == 1 else f"{place}, text {number}"
                yield Passage(text, request.name, record, title=example.group)
        previous = example.texts


def _records_as_table(records: Records, request: Request) -> Table:
    key = request.options.columns.get("text", "text")
    rows = []
    for place, record in records:
        if not isinstance(record, str | Mapping):
            raise request.error(place, "a record must be a string or an object")
        rows.append((place, {key: record} if isinstance(record, str) else record))
    return table_of_records(rows, request)


def _table_documents(table: Table, request: Request) -> Iterator[Passage]:
    header = table.header or HEADERLESS
    with request.at("header"):
        columns = _columns(header, request.options.columns if table.header else {})
    if unused := [name for at, name in enumerate(header) if name and at not in columns.values()]:
        log.warning(f"{request.name}: columns not indexed: {listed(unused)}")
    for place, cells in table.rows:
        with request.at(place):
            values = {role: as_text(cells[at], role) for role, at in columns.items()}
        text, question = values["text"], values.get("question", "")
        if not text:
            if any(cell is not None and str(cell).strip() for cell in cells):
                request.count("rows without a text left out", place)
            continue
        yield Passage(
            text,
            request.name,
            f"{place}, id {values['id']}" if values.get("id") else place,
            start=max(str(cells[columns["text"]]).find(text), 0),
            title=question or values.get("title", ""),
            is_entry=bool(question) and len(text) <= LONGEST_ENTRY,
        )


def _columns(header: Sequence[object], named: Mapping[str, str]) -> dict[str, int]:
    """Where the text is, and the id and the stored question or title if there are any."""
    roles = roles_of(header, named)
    choices = [role for role in ("text", "answer") if role in roles]
    if not choices:
        raise InputError(missing_column("text", header, named))
    chosen = next((role for role in choices if role in named), choices[0])
    columns = {"text": roles[chosen]} | ({"id": roles["id"]} if "id" in roles else {})
    titles = [at for at, name in enumerate(header) if str(name).strip().lower() in _TITLE_NAMES]
    # Beside labels or short answers, a question is one to be asked, and must not find itself.
    is_faq = "question" in named or (len(choices) == 1 and "label" not in roles)
    if "question" in roles and is_faq:
        return columns | {"question": roles["question"]}
    return columns | ({"title": titles[0]} if titles else {})
