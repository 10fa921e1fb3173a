"""An index's folder: a manifest, and the subfolder of data that it names.

A new build fills a new subfolder and then replaces the manifest, so a crash at any moment leaves
the previous index whole.
"""

import json
import os
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from ..data.atomic import write_text
from ..data.errors import InputError

FORMAT = 1
MANIFEST = "wenda-index.json"
_DATA_NAME = re.compile("wenda-data-[0-9a-f]{8}")


def is_index(folder: Path) -> bool:
    return (folder / MANIFEST).is_file()


def is_part_of_index(name: str) -> bool:
    return name == MANIFEST or bool(_DATA_NAME.fullmatch(name))


def index_files(folder: Path) -> list[Path]:
    return [folder / MANIFEST, *folder.glob("wenda-data-*/*")]


def check_free(folder: Path) -> None:
    """Refuse a place that holds anything but an index, or what a killed build left of one."""
    if not folder.exists() or is_index(folder):
        return
    if not folder.is_dir():
        raise InputError(f"{folder} is a file; name a folder for the index")
    if not all(is_part_of_index(entry.name) for entry in folder.iterdir()):
        raise InputError(f"{folder} holds other files; name a new or empty folder for the index")


@contextmanager
def replacing_data(folder: Path, manifest: dict[str, Any]) -> Iterator[Path]:
    """Yield a folder to fill, which becomes the index's data once the block succeeds."""
    check_free(folder)
    previous = None
    with suppress(OSError, ValueError, KeyError, TypeError):
        previous = _data_folder(folder, _stored(folder))
    data = folder / f"wenda-data-{uuid.uuid4().hex[:8]}"
    data.mkdir(parents=True)
    try:
        yield data
        sizes = {}
        for path in sorted(data.iterdir()):
            sizes[path.name] = path.stat().st_size
            with path.open("rb+") as written:
                os.fsync(written.fileno())
        whole = {"format": FORMAT, "data": data.name, "sizes": sizes} | manifest
        write_text(folder / MANIFEST, json.dumps(whole, indent=1))
    except BaseException:
        shutil.rmtree(data, ignore_errors=True)
        raise
    if previous:
        shutil.rmtree(previous, ignore_errors=True)


@contextmanager
def opening(folder: Path) -> Iterator[tuple[dict[str, Any], Path]]:
    """Yield the manifest and the folder of data, and explain any damage that the block meets."""
    if not is_index(folder):
        raise InputError(
            f"{folder}: no index is there; build one with wenda index SOURCE --out DIR"
        )
    with explaining_damage(folder):
        manifest = _stored(folder)
        if manifest["format"] != FORMAT:
            raise InputError(
                f"{folder}: the index has format {manifest['format']!r:.20}, and this version of "
                f"wenda reads {FORMAT}; build it again"
            )
        data = _data_folder(folder, manifest)
        for name, size in manifest["sizes"].items():
            if (data / name).stat().st_size != size:
                raise ValueError(f"{name} has the wrong size")
        yield manifest, data


@contextmanager
def explaining_damage(folder: Path) -> Iterator[None]:
    try:
        yield
    except (InputError, PermissionError):
        raise
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(f"{folder}: the index is damaged ({error}); build it again") from error


def _stored(folder: Path) -> Any:
    return json.loads((folder / MANIFEST).read_bytes())


def _data_folder(folder: Path, manifest: dict[str, Any]) -> Path:
    if not _DATA_NAME.fullmatch(manifest["data"]):
        raise ValueError("its manifest names no folder of data")
    return folder / manifest["data"]
