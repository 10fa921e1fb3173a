"""From what the user names as word vectors to a file on disk."""

import re
import shutil
import sys
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from ..data.cache import cache_folder
from ..data.errors import InputError
from ..data.files import listed

_ZIP = re.compile(r"(.+\.zip)(?::(.+))?", re.IGNORECASE)
_NOT_VECTORS = re.compile(r"/$|(^|/)(\.|__MACOSX/|readme|licen[cs]e|meta\.json)", re.IGNORECASE)


@contextmanager
def vector_file(source: str) -> Iterator[Path]:
    """`source` is `file`, `file.zip`, `file.zip:member` or a name in gensim's downloader."""
    zipped = _ZIP.fullmatch(source)
    path = Path(zipped[1] if zipped else source).expanduser()
    if not path.is_file():
        yield _download(source)
    elif not zipped:
        yield path
    else:
        # gensim reads only files. The temp folder is often too small for these.
        cache_folder().mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=cache_folder()) as folder:
            yield _unpack(path, zipped[2], Path(folder))


def _unpack(path: Path, wanted: str | None, folder: Path) -> Path:
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not _NOT_VECTORS.search(name)]
        matches = [name for name in names if wanted in (None, name, PurePosixPath(name).name)]
        if not names:
            raise InputError("the zip holds no vector file")
        if len(matches) != 1:
            raise InputError(f"name one file of the zip as {path}:NAME; it holds {listed(names)}")
        unpacked = folder / f"vectors{PurePosixPath(matches[0]).suffix}"
        with archive.open(matches[0]) as member, unpacked.open("wb") as file:
            shutil.copyfileobj(member, file)
    return unpacked


def _download(name: str) -> Path:
    if not re.fullmatch(r"\w+(-\w+)+", name):
        raise InputError("no such vector file")
    from gensim import downloader

    try:
        # Its list also has corpora of many gigabytes, which are no vectors.
        names = list(downloader.info()["models"])
        if name in names:
            with redirect_stdout(sys.stderr):  # its progress bar
                return Path(downloader.load(name, return_path=True))
    except Exception as error:  # a wrong checksum is a bare `Exception`
        raise InputError(f"no such vector file, and gensim cannot download it ({error})") from None
    raise InputError(f"no such vector file, nor one of gensim's downloads: {listed(names, 20)}")
