"""Every other command and public call, at a small size and at ten times that."""

import json
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from .bench import Bench, Result, memory, run
from .scale import COLUMNS, at_two_sizes, questions_file

__all__ = ["COLUMNS", "ROWS"]

MINILM = "hf://sentence-transformers/all-MiniLM-L6-v2"


def _timed(name: str, **keywords: Any) -> Result:
    return run(sys.executable, "-m", __spec__.name, name, json.dumps(keywords, default=str))


def _command(*words: object) -> Result:
    return run(sys.executable, "-m", "wenda", *words, reports=False)


def _on_questions(bench: Bench, count: int, call: str) -> Result:
    return _timed(call, path=questions_file(bench, count, 1))


def _word2vec(bench: Bench, count: int) -> Result:
    out = bench.work / "word2vec.bin"
    return _command("word2vec", questions_file(bench, count, 1), "--out", out, "--overwrite")


def _evaluate(bench: Bench, count: int) -> Result:
    model = bench.model("dgcnn", "default", "ONNX")
    return _command("evaluate", model, questions_file(bench, count, 1))


def _encode(bench: Bench, count: int) -> Result:
    return _timed("encode", path=bench.file("dampm", "train"), count=count)


def once(bench: Bench) -> Iterator[list[str]]:
    """What has one size."""
    model, vectors = bench.model("dampm", "default", "Keras"), bench.file("dampm", "vectors")
    size, exported = f"{model.stat().st_size / 1e6:.0f} MB", bench.work / "exported.onnx"
    asked = "-q", "who wrote Dracula?", "-p", "Bram Stoker wrote it."
    for work, amount, result in (
        ("`wenda --help`", "", _command("--help")),
        ("`wenda train dgcnn --help`", "", _command("train", "dgcnn", "--help")),
        (
            "Reading word vectors",
            f"{vectors.stat().st_size / 1e6:.0f} MB",
            _timed("vectors", path=vectors),
        ),
        ("`wenda.load` of a ranker's `.h5`, Keras imported", size, _timed("load", path=model)),
        ("Its `save`", size, _timed("save", path=model, out=bench.work / "saved.h5")),
        ("`wenda ask` on it", size, _command("ask", model, *asked)),
        ("`wenda export` of it to ONNX", size, _command("export", model, exported)),
    ):
        yield [work, amount, f"{result['seconds']:.2f} s", memory(result), "", "", ""]


def _sized(work: str, unit: str, large: int, measure: Any) -> Any:
    return partial(at_two_sizes, work=work, unit=unit, large=large, measure=measure)


ROWS = {
    "calls-once": once,
    "calls-read": _sized(
        "`read_examples`", "questions", 100_000, partial(_on_questions, call="read")
    ),
    "calls-mine": _sized(
        "Mining passages", "questions", 100_000, partial(_on_questions, call="mine")
    ),
    "calls-word2vec": _sized("`wenda word2vec`", "questions", 10_000, _word2vec),
    "calls-evaluate": _sized("`wenda evaluate` on ONNX", "questions", 10_000, _evaluate),
    "calls-encode": _sized("Frozen MiniLM", "sentences", 2_000, _encode),
}


def _prepared(name: str, path: str, out: str = "", count: int = 0) -> Callable[[], object]:
    """The call to time. All that it needs is made beforehand."""
    import wenda
    from wenda.features.context import ContextStore
    from wenda.features.tokens import Tokenizer
    from wenda.features.vector_files import read_vectors
    from wenda.training.device import set_backend_defaults
    from wenda.training.mining import with_retrieved_passages

    set_backend_defaults()
    if name == "vectors":
        return partial(read_vectors, path)
    if name == "read":
        return partial(wenda.read_examples, path, "reading")
    if name == "mine":
        examples = wenda.read_examples(path, "reading")
        return lambda: sum(1 for _ in with_retrieved_passages(examples, Tokenizer("zh"), 8, 0))
    if name == "encode":
        lists = [example.texts for example in wenda.read_examples(path, "ranking")]
        # A suffix keeps the texts out of any cache.
        texts, store = [f"{x} zz" for own in lists for x in own][:count], ContextStore.open(MINILM)
        return lambda: store.encode(texts, Tokenizer("en")(texts))
    import keras  # noqa: F401

    return (
        partial(wenda.load, path) if name == "load" else partial(wenda.load(path).save, Path(out))
    )


if __name__ == "__main__":
    call = _prepared(sys.argv[1], **json.loads(sys.argv[2]))
    began = time.perf_counter()
    call()
    print(json.dumps({"seconds": time.perf_counter() - began}))
