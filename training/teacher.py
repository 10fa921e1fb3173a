"""A trained model whose outputs, cached on disk, a new model learns from."""

import hashlib
import json
import os
import time
from collections.abc import Sequence
from contextlib import closing
from functools import cached_property
from typing import Any

import numpy as np

from ..data.errors import InputError, log
from ..features.context.disk_cache import DiskCache, key_of
from ..features.context.downloads import FLAG
from ..features.ragged import bounds_of, lengths_of, row_of_each
from ..tasks.loading import load, model_file
from ..tasks.reader import decode
from ..tasks.task import in_chunks

START, END, ANSWER = range(3)  # the columns of a reader's outputs
_REPORT_SECONDS = 30


class Teacher:
    def __init__(self, path: str | os.PathLike[str], kind: str) -> None:
        self.path, self.kind = model_file(path).absolute(), kind
        if self.task.kind != kind:
            raise InputError(f"--teacher holds a {self.task.kind} model, not a {kind} model")
        self.language = self.task.config.language
        with self.path.open("rb") as file:
            self.fingerprint = hashlib.file_digest(file, "sha256").hexdigest()
        self._reported, self._judged = time.monotonic(), 0

    @cached_property
    def task(self) -> Any:
        try:
            return load(self.path)
        except InputError as error:
            # On the command line, --context is the student's.
            advice = "context= to wenda.load, and save the teacher anew"
            raise InputError(f"teacher: {error}".replace(FLAG, advice)) from error.__cause__

    def unload(self) -> None:
        """Frees the model's memory, until an example comes that the cache lacks."""
        vars(self).pop("task", None)

    def __getstate__(self) -> dict[str, Any]:
        # Another process loads the model only if it meets an example that the cache lacks.
        return {name: value for name, value in vars(self).items() if name != "task"}

    def outputs(self, examples: Sequence[Any]) -> list[np.ndarray]:
        """For each example, a ranker's logits `(candidates, 1)`. From a reader, `(characters, 3)`
        over the passages end to end: the chance that the answer starts at each, that it ends
        there, and whether the best answer covers it."""
        ranks = self.kind == "dampm"
        outputs = []
        with closing(DiskCache(self.fingerprint, (1, 1 if ranks else 3), True, "teacher")) as cache:
            for chunk in in_chunks(examples):
                keys = [key_of([json.dumps([e.question, *e.texts])]) for e in chunk]
                found, fresh = cache.fetch(dict(zip(keys, chunk, strict=True)), self._run)
                mapped = cache.mapped()[:, 0] if found else np.empty(0)
                for key, example in zip(keys, chunk, strict=True):
                    size = len(example.texts) if ranks else sum(map(len, example.texts))
                    own = fresh[key] if key in fresh else mapped[found[key] : found[key] + size]
                    outputs.append(own.astype(np.float32))
        return outputs

    def _run(self, examples: list[Any]) -> list[np.ndarray]:
        prepared = self.task.prepare(examples)
        if self.kind == "dampm":
            flat, bounds = self.task.scores(prepared)[:, None], prepared.bounds
        else:
            flat, bounds = _by_character(self.task, prepared)
        self._judged += len(examples)
        if time.monotonic() - self._reported > _REPORT_SECONDS:
            self._reported = time.monotonic()
            log.info(f"the teacher has judged {self._judged:,} questions")
        # Rounded as the cache rounds, so that a run is the same with and without it.
        return np.split(flat.astype(np.float16), bounds[1:-1])


def token_characters(reading: Any) -> tuple[np.ndarray, np.ndarray]:
    """Each passage token's first and last character, with all passages laid end to end."""
    passages = bounds_of(lengths_of(text for e in reading.examples for text in e.passages))
    first = reading.places.columns["starts"] + passages[row_of_each(reading.places.lengths)]
    return first, first + reading.places.columns["sizes"] - 1


def _by_character(reader: Any, reading: Any) -> tuple[np.ndarray, np.ndarray]:
    """By character, since the student may cut the text into other tokens."""
    outputs = reader.read(reading)
    bounds = bounds_of([sum(map(len, example.passages)) for example in reading.examples])
    flat, (first, last) = np.zeros((bounds[-1], 3), np.float32), token_characters(reading)
    flat[first, START], flat[last, END] = outputs["start"], outputs["end"]
    results = decode(reading, outputs, reader.config)
    for before, example, answers in zip(bounds, reading.examples, results, strict=False):
        for span in (answer.evidence[0] for answer in answers):
            offset = before + sum(map(len, example.passages[: span.passage]))
            flat[offset + span.start : offset + span.end, ANSWER] = 1
    return flat, bounds
