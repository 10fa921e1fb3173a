"""Our side of each measurement. One process runs one function, and prints its result as JSON."""

import json
import resource
import runpy
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

import wenda
from wenda.data.atomic import write_lines
from wenda.features.lexicon import Lexicon
from wenda.features.matching import match_features
from wenda.features.ragged import lengths_of
from wenda.features.tokens import Tokenizer

from .bench import RUNTIMES, Result, peak_bytes

_TEXTS_A_CALL = 20
_TRAINING_SHARE = {"dgcnn": 1, "dampm": 1 / 3}  # of the questions: an epoch of several seconds


def _seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def _read(kind: str, path: str, share: float = 1) -> list[Any]:
    examples = wenda.read_examples(path, "reading" if kind == "dgcnn" else "ranking")
    return examples[:: round(1 / share)]


def _ask_many(task: Any, questions: Sequence[str], texts: Sequence[Sequence[str]]) -> None:
    (task.answer_many if task.kind == "dgcnn" else task.rank_many)(questions, texts)


def matrix_product(reading: str) -> Result:
    """`reading` only keeps one run from standing for another."""
    size = 2048
    matrix = np.random.default_rng(0).random((2, size, size), np.float32)
    return {"rate": 2 * size**3 / min(_seconds(lambda: matrix[0] @ matrix[1]) for _ in range(60))}


def train(
    kind: str, preset: str, share: float, train: str, dev: str, vectors: str, out: str
) -> Result:
    """Time the epochs after the first, and leave the model in every format."""
    examples = _read(kind, train, share * _TRAINING_SHARE[kind])
    epochs = 4 if kind == "dgcnn" else 3
    settings: dict[str, Any] = {"context": None} if kind == "dampm" else {}
    task = wenda.train(
        kind, examples, dev=_read(kind, dev)[:30], vectors=vectors, out=out, overwrite=True,
        preset=preset, epochs=epochs, threshold=0, verbose=False, **settings,
    )  # fmt: skip
    peak = peak_bytes(resource.getrusage(resource.RUSAGE_SELF))
    wenda.export(task, Path(out, RUNTIMES["ONNX"]))
    if preset == "paper":
        wenda.export(task, Path(out, RUNTIMES["ONNX int8"]), int8=True)

    if kind == "dgcnn":
        lengths = task.prepare(examples).passages.lengths
        texts, counted = len(lengths), int(lengths.sum())
    else:
        texts = counted = sum(_drawn(example.labels, task.config) for example in examples)
    (history,) = json.loads(Path(out, "metrics.json").read_bytes())["history"]
    seconds = median(epoch["seconds"] for epoch in history[1:])
    return {"epoch_seconds": seconds, "texts": texts, "counted": counted, "peak": peak}


def _drawn(labels: Sequence[float], config: Any) -> int:
    """How many of a question's candidates an epoch trains on."""
    right, wrong = len(labels) - labels.count(0), labels.count(0)
    return min(min(right, config.max_positives) + wrong, config.list_size) if right * wrong else 0


def infer(model: str, warm_up: str, test: str, singly: bool, repeats: int, share: float) -> Result:
    """From raw text to results: all questions in one call, then one question a call."""
    task = wenda.load(model)
    others, examples = _read(task.kind, warm_up)[:10], _read(task.kind, test, share)
    questions, lists = [e.question for e in examples], [e.texts for e in examples]
    texts = list(chain(*lists))
    starts = range(0, min(len(texts), 100 * _TEXTS_A_CALL) - _TEXTS_A_CALL + 1, _TEXTS_A_CALL)

    def one_by_one() -> None:
        for question, start in zip(questions, starts, strict=False):
            _ask_many(task, [question], [texts[start : start + _TEXTS_A_CALL]])

    def timed(work: Callable[[], None]) -> float:
        # A new lexicon has cached nothing about the test file's words.
        task.lexicon = Lexicon.from_json(task.lexicon.to_json(), task.config.language)
        _ask_many(task, [e.question for e in others], [e.texts for e in others])
        return _seconds(work)

    seconds = median(timed(partial(_ask_many, task, questions, lists)) for _ in range(repeats))
    result = {"seconds": seconds, "rate": len(texts) / seconds}
    if singly:
        seconds = median(timed(one_by_one) for _ in range(repeats))
        result["single_rate"] = min(len(starts), len(questions)) * _TEXTS_A_CALL / seconds
    return result


def features(source: str, share: float) -> Result:
    statement = Path(__file__).parents[2] / "tests" / "features" / "plain_features.py"
    plain_features = runpy.run_path(str(statement))["plain_features"]
    examples, tokenizer = _read("dgcnn", source, share), Tokenizer("zh")
    counts = lengths_of(example.passages for example in examples)
    texts = [*(e.question for e in examples), *chain(*(e.passages for e in examples))]
    ours = median(_seconds(partial(match_features, tokenizer(texts), counts)) for _ in range(5))
    words = [tokenizer([e.question, *e.passages]).lists() for e in examples]
    plain = sum(_seconds(partial(plain_features, lists[0], lists[1:])) for lists in words)
    return {"rate": counts.sum() / ours, "plain_rate": counts.sum() / plain}


def write_pairs(kind: str, source: str, every: int, out: str) -> Result:
    pairs = [(e.question, text) for e in _read(kind, source) for text in e.texts]
    # Drawn, not stepped through: a step could meet the same place in every list.
    chosen = np.random.default_rng(0).permutation(len(pairs))[::every]
    write_lines(out, [json.dumps([pairs[index] for index in chosen])])
    return {}


def write_questions(source: str, count: int, passages: int, out: str) -> Result:
    """Any number of questions from few. A serial number keeps every text distinct."""
    examples = _read("dgcnn", source)

    def record(serial: int) -> str:
        own, *rest = (examples[(serial + 97 * step) % len(examples)] for step in range(passages))
        texts = [f"{example.passages[0]}{serial}" for example in (own, *rest)]
        fields = {"question": f"{own.question}{serial}", "passages": texts, "answers": own.answers}
        return json.dumps(fields, ensure_ascii=False)

    write_lines(out, map(record, range(count)))
    return {}


def begin_training(train: str, dev: str, vectors: str, out: str, steps: int) -> Result:
    """All that grows with the data happens before the first step; a whole epoch is minutes more."""
    began = time.perf_counter()
    import keras

    class Stopwatch(keras.callbacks.Callback):
        def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
            ends.append(time.perf_counter())
            self.model.stop_training = len(ends) >= steps

    ends: list[float] = []
    wenda.train(
        "dgcnn", train, dev=dev, vectors=vectors, out=out, overwrite=True,
        epochs=1, threshold=0, verbose=False, callbacks=[Stopwatch()],
    )  # fmt: skip
    return {
        "seconds": ends[0] - began,
        "step_seconds": (ends[-1] - ends[0]) / max(len(ends) - 1, 1),
    }


def one_large_call(model: str, source: str, size: int) -> Result:
    """A passage of `size` characters, or `size` candidates."""
    task = wenda.load(model)
    first, *examples = _read(task.kind, source)
    texts = list(dict.fromkeys(chain(*(example.texts for example in examples))))
    texts = ["".join(texts)[:size]] if task.kind == "dgcnn" else texts[:size]
    _ask_many(task, [first.question], [first.texts])
    return {"seconds": _seconds(partial(_ask_many, task, [examples[0].question], [texts]))}


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](**json.loads(sys.argv[2]))))
