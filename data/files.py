"""Opening a file that is plain, gzipped or in a zip, within limits on its size."""

import gzip
import io
import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, Any

from .errors import InputError

MAX_HELD_SIZE = 2**30  # of what cannot be streamed: a line, a JSON document or a table
MAX_EXPANSION = 300  # real text shrinks by a factor of 3 to 40
EXPANSION_ALLOWANCE = 2**22

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
TABLE_SUFFIXES = (".csv", ".tsv")
CORPUS_SUFFIXES = (".txt", ".md")
_DATA_SUFFIXES = (*JSON_SUFFIXES, *TABLE_SUFFIXES, *CORPUS_SUFFIXES, ".xlsx", ".xml")
_NOT_DATA = re.compile(r"(^|/)(\.[^/]|~\$|__MACOSX/|(readme|licen[cs]e)[^/]*$)", re.IGNORECASE)
_PART = re.compile(r"(.+?\.(?:zip|xls[xm])):(.+)", re.IGNORECASE)
_UNDECODED = re.compile("[\0\udc80-\udcff]")
_DAMAGED = (EOFError, gzip.BadGzipFile, zipfile.BadZipFile, zlib.error, lzma.LZMAError)


@dataclass(frozen=True)
class DataFile:
    """A file on disk, or `member` of a zip. `sheet` names a workbook's sheet."""

    path: Path
    member: str = ""
    sheet: str = ""

    @classmethod
    def find(cls, source: str | os.PathLike[str]) -> "DataFile":
        """Resolve `file`, `file.zip`, `file.zip:member` or `book.xlsx:sheet`."""
        path, part = os.fspath(source), ""
        if split := _PART.fullmatch(path):
            path, part = split.groups()
        file = cls(Path(os.path.expanduser(path)))  # noqa: PTH111 (Path's refuses "~$book.xlsx")
        if file.path.suffix.lower() != ".zip":
            return cls(file.path, sheet=part)
        part, _, sheet = part.partition(":")
        with file._explained(), zipfile.ZipFile(file.path) as archive:
            return cls(file.path, file._chosen_member(archive.namelist(), part), sheet)

    def __str__(self) -> str:
        return ":".join(filter(None, (str(self.path), self.member, self.sheet)))

    @property
    def suffix(self) -> str:
        return _suffix(self.member or self.path.name)

    def lines(self, encoding: str) -> Iterator[str]:
        """Stream the lines, with "\\n" for every kind of line end and no byte-order mark."""
        advice = (
            f"this is not {encoding} text; save it as UTF-8, or name its encoding with "
            "--encoding, such as gbk or utf-16"
        )
        with self._opened() as binary:
            # Escaping bad bytes, rather than raising, lets the message name their line.
            text = io.TextIOWrapper(binary, encoding, errors="surrogateescape")
            try:
                for number, line in enumerate(iter(lambda: text.readline(MAX_HELD_SIZE), ""), 1):
                    if found := _UNDECODED.search(line):
                        nul = "there is a NUL character, so " if found[0] == "\0" else ""
                        raise InputError(f"{self}, line {number}: {nul}{advice}")
                    self.check_held(len(line))
                    yield line.removeprefix("\ufeff")
            except UnicodeError:
                raise InputError(f"{self}: {advice}") from None

    def joined(self, lines: Iterable[str]) -> str:
        text = io.StringIO()
        for line in lines:
            text.write(line)
            self.check_held(text.tell())
        return text.getvalue()

    def read_bytes(self) -> bytes:
        with self._opened() as binary:
            content = binary.read(MAX_HELD_SIZE)
        if not content:
            raise InputError(f"{self}: the file is empty")
        self.check_held(len(content))
        return content

    def check_held(self, size: int) -> None:
        if size >= MAX_HELD_SIZE:
            raise InputError(
                f"{self}: a table, a JSON document or a line must be under "
                f"{MAX_HELD_SIZE:,} characters; split the file, or use JSON Lines"
            )

    def check_unpacked(self, size: int, packed_size: int) -> None:
        if size > max(EXPANSION_ALLOWANCE, MAX_EXPANSION * packed_size):
            raise InputError(
                f"{self}: it unpacks to over {MAX_EXPANSION} times its size, which is the limit; "
                "unpack it yourself if it is real data"
            )

    def _chosen_member(self, names: list[str], wanted: str) -> str:
        if wanted in names:
            return wanted
        data = [n for n in names if _suffix(n) in _DATA_SUFFIXES and not _NOT_DATA.search(n)]
        matches = [name for name in data if wanted in ("", PurePosixPath(name).name)]
        if len(matches) == 1:
            return matches[0]
        if not data:
            raise InputError(f"{self}: the zip holds no {', '.join(_DATA_SUFFIXES)} file")
        cause = "holds several data files" if matches else f"has no {wanted!r}"
        raise InputError(f"{self}: the zip {cause}; write {self}:NAME with one of {listed(data)}")

    @contextmanager
    def _opened(self) -> Iterator[IO[bytes]]:
        with self._explained(), ExitStack() as stack:
            packed = stack.enter_context(self.path.open("rb"))
            stream: Any = packed
            if self.member:
                try:
                    stream = stack.enter_context(zipfile.ZipFile(stream).open(self.member))
                except RuntimeError:
                    raise InputError(
                        f"{self}: it has a password or an unusual compression; unpack it first"
                    ) from None
            gzipped = (self.member or self.path.name).lower().endswith(".gz")
            if gzipped:
                stream = stack.enter_context(gzip.open(stream))
            yield (
                packed if stream is packed else io.BufferedReader(_Unpacking(stream, packed, self))
            )

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except _DAMAGED as error:
            raise InputError(f"{self}: the archive is damaged or cut short ({error})") from None
        except OSError as error:
            raise InputError(f"{self}: {error.strerror or error}") from None


class _Unpacking(io.RawIOBase):
    """Counts unpacked bytes as they come, since an archive's own figure can be false."""

    def __init__(self, stream: io.BufferedIOBase, packed: IO[bytes], file: DataFile) -> None:
        self._stream, self._packed, self._file, self._size = stream, packed, file, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = self._stream.readinto(memoryview(buffer)[: 2**20])
        self._size += count
        self._file.check_unpacked(self._size, self._packed.tell())
        return count


def _suffix(name: str) -> str:
    return PurePosixPath(name.lower().removesuffix(".gz")).suffix


def listed(names: Iterable[object], most: int = 12) -> str:
    """Names from a file, made fit for a one-line message."""
    shown = [repr(str(name)[:60]) for name in names]
    return ", ".join(shown[:most]) + (", …" if len(shown) > most else "")


def read_dictionary(path: str | os.PathLike[str] | None, encoding: str) -> str:
    """The text of a jieba user dictionary; empty without one."""
    return "" if path is None else "".join(DataFile.find(path).lines(encoding))
