"""Reading `model.onnx`: the header in its metadata, its word vectors, and the rest.

This walks the protobuf fields itself. Importing `onnx`, or letting onnxruntime parse and copy the
word vectors, would each take longer than all else in a command's start.
"""

import mmap
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from ...data.errors import InputError
from ..model_file import Header, header_from_text

HEADER_KEY = "wenda"
TABLE = "word_vectors"

# Field numbers from onnx.proto.
_GRAPH, _METADATA, _INITIALIZER = 7, 14, 5
_KEY, _VALUE = 1, 2
_DIMENSION, _NAME, _RAW_DATA, _EXTERNAL_DATA = 1, 8, 9, 13
_WAYS_TO_A_TENSOR = {
    "model": {_GRAPH: "graph", 25: "function"},
    "function": {7: "node", 11: "attribute"},
    "graph": {1: "node", _INITIALIZER: "tensor", 15: "sparse"},
    "node": {5: "attribute"},
    "attribute": {5: "tensor", 10: "tensor", 6: "graph", 11: "graph", 22: "sparse", 23: "sparse"},
    "sparse": {1: "tensor", 2: "tensor"},
}


@dataclass(frozen=True)
class OnnxFile:
    header: Header
    model: bytes  # without `constants`, which are inputs of its graph
    constants: dict[str, np.ndarray]


class _Field(NamedTuple):
    number: int
    whole: slice
    content: slice


def read_onnx(path: Path) -> OnnxFile:
    with path.open("rb") as file:
        try:
            with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
                external = _has_external_data(data, slice(0, len(data)), "model")
                header, model, constants = _take_apart(data, file)
        except (IndexError, KeyError, ValueError, RecursionError):
            raise InputError(f"{path}: not an ONNX model, or cut short") from None
    if external:
        raise InputError(f"{path}: points at data in other files, which wenda does not follow")
    if header is None:
        raise InputError(
            f"{path}: has no wenda vocabulary and settings; write it with `wenda export`"
        )
    return OnnxFile(header_from_text(header, path), model, constants)


def _take_apart(
    data: mmap.mmap, file: BinaryIO
) -> tuple[bytes | None, bytes, dict[str, np.ndarray]]:
    header, kept, constants = None, [], {}
    for field in _fields(data, slice(0, len(data))):
        if field.number == _METADATA and _text(data, field, _KEY) == HEADER_KEY.encode():
            header = _text(data, field, _VALUE)
        elif field.number == _GRAPH:
            parts = []
            for part in _fields(data, field.content):
                if part.number == _INITIALIZER and _text(data, part, _NAME) == TABLE.encode():
                    constants[TABLE] = _read_matrix(data, part, file)
                else:
                    parts.append(data[part.whole])
            kept += [_to_varint(_GRAPH << 3 | 2), _to_varint(sum(map(len, parts))), *parts]
        else:
            kept.append(data[field.whole])
    return header, b"".join(kept), constants


def _has_external_data(data: mmap.mmap, message: slice, kind: str) -> bool:
    if kind == "tensor":
        return any(field.number == _EXTERNAL_DATA for field in _fields(data, message))
    ways = _WAYS_TO_A_TENSOR[kind]
    return any(
        _has_external_data(data, field.content, ways[field.number])
        for field in _fields(data, message)
        if field.number in ways
    )


def _read_matrix(data: mmap.mmap, tensor: _Field, file: BinaryIO) -> np.ndarray:
    """A copy: a view would crash the process when someone overwrites the file."""
    shape = [_from_varint(data, part.start)[0] for part in _contents(data, tensor, _DIMENSION)]
    for raw in _contents(data, tensor, _RAW_DATA):
        file.seek(raw.start)
        return np.fromfile(file, "<f4", (raw.stop - raw.start) // 4).reshape(shape)
    return np.empty(0, np.float32)


def _contents(data: mmap.mmap, message: _Field, number: int) -> list[slice]:
    return [field.content for field in _fields(data, message.content) if field.number == number]


def _text(data: mmap.mmap, message: _Field, number: int) -> bytes:
    return b"".join(data[part] for part in _contents(data, message, number)[-1:])


def _fields(data: mmap.mmap, message: slice) -> Iterator[_Field]:
    at = message.start
    while at < message.stop:
        tag, start = _from_varint(data, at)
        number, wire_type = divmod(tag, 8)
        if wire_type == 0:
            stop = _from_varint(data, start)[1]
        elif wire_type == 2:
            size, start = _from_varint(data, start)
            stop = start + size
        else:
            stop = start + {1: 8, 5: 4}[wire_type]
        if stop > message.stop or not number:
            raise ValueError("not a protobuf field")
        yield _Field(number, slice(at, stop), slice(start, stop))
        at = stop


def _from_varint(data: mmap.mmap, at: int) -> tuple[int, int]:
    """The number at `at`, and where it ends."""
    value = 0
    for index in range(10):
        value |= (data[at + index] & 0x7F) << 7 * index
        if data[at + index] < 0x80:
            return value, at + index + 1
    raise ValueError("not a protobuf number")


def _to_varint(value: int) -> bytes:
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + _to_varint(value >> 7)
