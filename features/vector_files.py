"""Reading word vectors in any of the usual formats, through gensim."""

import os
import pickle
import re
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..data.errors import InputError, log
from .vector_sources import vector_file

if TYPE_CHECKING:
    from gensim.models import KeyedVectors

_PICKLE_MARK = re.compile(rb"\x80[\x02-\x05]")
_FASTTEXT_MARK = (793712314).to_bytes(4, "little")
_BYTE_ORDER_MARK = "\ufeff".encode()
_SAMPLE_BYTES = 1 << 18
_LINES_AT_ONCE = 20_000
_NOT_UTF8 = "the words are not UTF-8 text; convert the file, as with `iconv -f gbk -t utf-8`"
_GENSIM_CONTENTS = re.compile(
    r"gensim\.models\.(keyedvectors|word2vec|doc2vec|fasttext) "
    r"(\w*(KeyedVectors|Vocab|Trainables)|Word2Vec|Doc2Vec|Doctag|FastText)"
    r"|gensim\.utils call_on_class_only"
    r"|numpy (dtype|ndarray|float32)"
    r"|numpy\._?core\.(multiarray|numeric) (_reconstruct|scalar|_frombuffer)"
    r"|numpy\.random(\._pickle)? __(randomstate|RandomState|bit_generator)_ctor"
    r"|numpy\.random\._mt19937 MT19937"
    r"|(builtins|__builtin__) (hash|int|long|list|set|frozenset|dict|bytes)"
    r"|collections (defaultdict|OrderedDict)|_codecs encode"
)


def read_vectors(source: str | os.PathLike[str]) -> "KeyedVectors":
    """A file, plain, compressed or in a zip, or the name of a set in gensim's downloader.

    The format follows from the content: word2vec binary or text, fastText, GloVe, or gensim's own.
    """
    name = os.fspath(source)
    log.info(f"reading word vectors from {name}")
    try:
        with vector_file(name) as path:
            vectors = _read(path)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    except Exception as error:  # gensim and pickle raise all kinds
        cause = " ".join(str(error).split())
        raise InputError(f"{name}: cannot be read as word vectors ({cause})") from None
    if not len(vectors):
        raise InputError(f"{name}: the file holds no vectors")
    # A few broken words are usual: the original word2vec cuts long ones off inside a character.
    if sum("\ufffd" in str(word) for word in vectors.index_to_key) > len(vectors) / 4:
        raise InputError(f"{name}: {_NOT_UTF8}")
    return vectors


def _read(path: Path) -> "KeyedVectors":
    from gensim import utils
    from gensim.models import KeyedVectors, fasttext

    with utils.open(str(path), "rb") as file:
        sample = file.read(_SAMPLE_BYTES)
    if _PICKLE_MARK.match(sample):
        return _read_gensim(path)
    if sample.startswith(_FASTTEXT_MARK):
        return fasttext.load_facebook_vectors(str(path))
    if sample.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise InputError(_NOT_UTF8.replace("gbk", "utf-16"))
    lines = [line for line in sample.removeprefix(_BYTE_ORDER_MARK).split(b"\n") if line.strip()]
    if not lines:
        raise InputError("the file is empty")
    if b"\r" in lines[0].strip():
        raise InputError("its lines end in a carriage return alone; save it with line feeds")
    fields = lines[0].split()
    if len(fields) == 2 and all(map(bytes.isdigit, fields)):
        count, width = map(int, fields)
        if _is_binary(lines[1:], width):
            return KeyedVectors.load_word2vec_format(
                str(path), binary=True, unicode_errors="replace"
            )
        return _read_text(path, width, count)
    width = min(_trailing_numbers(fields), len(fields) - 1)
    if width < 1:
        raise InputError("the first line is neither a word2vec header nor a word with its vector")
    return _read_text(path, width)


def _is_binary(lines: list[bytes], width: int) -> bool:
    """Raw floats soon give bytes that text lacks. Broken text must not pass for binary, since
    any bytes read as floats."""
    if any(_trailing_numbers(line.split()) >= width for line in lines[:2]):
        return False
    text = b"".join(lines).decode(errors="replace")[:-1]  # the sample may end inside a character
    return "\0" in text or "\ufffd" in text


def _trailing_numbers(fields: list[bytes]) -> int:
    for count, field in enumerate(reversed(fields)):
        try:
            float(field)
        except ValueError:
            return count
    return len(fields)


def _read_text(path: Path, width: int, promised: int | None = None) -> "KeyedVectors":
    """gensim's own text reader fails on GloVe 840B, some of whose words contain spaces."""
    from gensim import utils
    from gensim.models import KeyedVectors

    words: list[str] = []
    blocks = [np.empty((0, width), np.float32)]
    too_long = 0
    with utils.open(str(path), "rb") as file:
        unmarked = (line.removeprefix(_BYTE_ORDER_MARK) for line in file)
        lines = ((number, line) for number, line in enumerate(unmarked, 1) if line.strip())
        if promised is not None:
            next(lines)
        while block := list(islice(lines, _LINES_AT_ONCE)):
            rows = np.empty((len(block), width), np.float32)
            for row, (number, line) in zip(rows, block, strict=True):
                fields = line.split()
                # A word may be a space. Otherwise a number is missing, or the word is.
                complete = len(fields) + line[:1].isspace() > width
                try:
                    row[:] = list(map(float, fields[-width:])) if complete else []
                except ValueError:
                    raise InputError(f"line {number} is not a word and {width} numbers") from None
                too_long += _trailing_numbers(fields[1:-width]) > 0
                words.append(b" ".join(fields[:-width]).decode(errors="replace"))
            blocks.append(rows)
    if promised not in (None, len(words)):
        raise InputError(f"the header promises {promised:,} vectors, but {len(words):,} follow")
    if too_long >= len(words) / 2 > 0:  # a few are words such as "windows 7"
        raise InputError(f"the first line implies {width} numbers a word, but most lines have more")
    first_rows: dict[str, int] = {}
    for index, word in enumerate(words):
        first_rows.setdefault(word, index)
    vectors = KeyedVectors(width)
    matrix = np.concatenate(blocks)
    blocks.clear()
    vectors.vectors = matrix[list(first_rows.values())] if len(first_rows) < len(words) else matrix
    vectors.index_to_key = list(first_rows)  # `add_vectors` would copy gigabytes three times
    vectors.key_to_index = {word: index for index, word in enumerate(first_rows)}
    return vectors


class _GensimUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if not _GENSIM_CONTENTS.fullmatch(f"{module} {name}"):
            raise InputError(
                f"this pickle refers to {f'{module}.{name}'!r:.60} and so could run code; if you "
                "trust it, load it in gensim and write it with `save_word2vec_format`"
            )
        return super().find_class(module, name)


def _read_gensim(path: Path) -> "KeyedVectors":
    from gensim import utils
    from gensim.models import KeyedVectors

    # gensim would unpickle anything, so a guarded pass comes first. Large arrays lie in
    # files of their own, which only gensim's pass reads.
    with utils.open(str(path), "rb") as file:
        saved = _GensimUnpickler(file, encoding="latin1").load()
    if not isinstance(getattr(saved, "wv", saved), KeyedVectors):
        raise InputError(f"this is a pickled {type(saved).__name__}, not gensim's word vectors")
    del saved
    loaded = utils.SaveLoad.load(str(path))
    return getattr(loaded, "wv", loaded)
