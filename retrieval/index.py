"""A BM25 index of passages, kept on disk and memory-mapped."""

import json
import os
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import NamedTuple, Self, get_args

import numpy as np

from ..data.errors import InputError, log
from ..data.options import DEFAULT_OPTIONS, ReadOptions
from ..data.records import check_question
from ..features.bm25 import Postings, highest
from ..features.ragged import bounds_of
from ..features.tokens import Language, detect_language
from ..tasks.task import check_top_k
from .folder import check_free, explaining_damage, opening, replacing_data
from .passages import PASSAGE_CHARACTERS, Passage
from .sources import SUFFIXES, read_documents
from .terms import Terms

PathName = str | os.PathLike[str]

_MINOR_WEIGHT = 0.2  # enough for "when" and "where" to tell two FAQ entries apart
_TEXTS_AT_ONCE = 2_000


class Match(NamedTuple):
    """`score` is BM25, scaled so that a passage of average length that has each of the question's
    words once gets about 1."""

    passage: Passage
    score: float


class Index:
    """The index in `folder`. One instance serves several threads.

    `skipped` gives the reason for each file that was left out of it.
    """

    def __init__(self, folder: PathName) -> None:
        self.folder = Path(folder).expanduser()
        with opening(self.folder) as (manifest, data):
            self.language: Language = manifest["language"]
            self.skipped: dict[str, str] = manifest["skipped"]
            self._terms = Terms(self.language, manifest["dictionary"])
            self._postings = Postings.open(data)
            self._lines = np.memmap(data / "passages.jsonl", np.uint8, mode="r")
            self._bounds = np.load(data / "bounds.npy", mmap_mode="r", allow_pickle=False)

    @classmethod
    def build(
        cls,
        sources: PathName | Iterable[PathName],
        out: PathName,
        options: ReadOptions = DEFAULT_OPTIONS,
        *,
        language: Language | None = None,
        dictionary: str = "",
        passage_size: int | None = None,
    ) -> Self:
        """Index files and folders. `out` must be new, empty or an index, which is replaced.

        `dictionary` is the text of a jieba user dictionary. `passage_size` is in characters.
        """
        out = Path(out).expanduser()
        check_free(out)
        if language not in (None, *get_args(Language)):
            raise InputError(f"the language must be zh or en, not {language!r}")
        if passage_size is not None and not 1 <= passage_size <= 100_000:
            raise InputError(f"the passage size must be from 1 to 100,000, not {passage_size}")
        documents, skipped = read_documents(
            [sources] if isinstance(sources, str | os.PathLike) else sources, options
        )
        spread = documents[:: 1 + len(documents) // _TEXTS_AT_ONCE]
        language = language or detect_language(document.text[:2_000] for document in spread)
        size = passage_size or PASSAGE_CHARACTERS[language]
        passages = [passage for document in documents for passage in document.cut(size)]
        if not passages:
            raise InputError(f"there is no text to index; the files read are {', '.join(SUFFIXES)}")
        postings = _postings(passages, Terms(language, dictionary))
        manifest = {"language": language, "dictionary": dictionary, "skipped": skipped}
        with replacing_data(out, manifest) as data:
            postings.save(data)
            with (data / "passages.jsonl").open("wb") as file:
                sizes = [file.write(_line(passage)) for passage in passages]
            np.save(data / "bounds.npy", bounds_of(sizes))
        files = len({document.source for document in documents})
        log.info(
            f"{out}: passages {len(passages):,}, files {files:,}, "
            f"files left out {len(skipped):,}, language {language}"
        )
        return cls(out)

    def __len__(self) -> int:
        return len(self._bounds) - 1

    def __getitem__(self, number: int) -> Passage:
        number = range(len(self))[number]
        with explaining_damage(self.folder):
            start, end = self._bounds[number : number + 2]
            return Passage(**json.loads(self._lines[start:end].tobytes()))

    def search(self, question: str, top_k: int = 10) -> list[Match]:
        """The best passages, among those that share a word of its subject with the question."""
        check_question(question)
        check_top_k(top_k)
        subject, minor = self._terms.of_question(question)
        with explaining_damage(self.folder):
            scores = self._postings.scores(subject)
            sharing = np.flatnonzero(scores > 0)
            if not len(sharing):
                return []
            scores = scores[sharing] + _MINOR_WEIGHT * self._postings.scores(minor)[sharing]
            scale = self._postings.full_score(subject)
        best: list[int] = highest(scores, top_k).tolist()
        return [Match(self[sharing[i]], float(scores[i]) / scale) for i in best]


def _postings(passages: list[Passage], terms: Terms) -> Postings:
    blocks = (passages[at : at + _TEXTS_AT_ONCE] for at in range(0, len(passages), _TEXTS_AT_ONCE))
    return Postings.build(
        chain.from_iterable(
            terms.of_texts([f"{passage.title}\n{passage.text}" for passage in block])
            for block in blocks
        )
    )


def _line(passage: Passage) -> bytes:
    # Half a character, from JSON or a file's name, is kept as the escape that JSON has for it.
    return f"{json.dumps(vars(passage), ensure_ascii=False)}\n".encode(errors="backslashreplace")
