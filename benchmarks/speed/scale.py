"""The usual size and ten times that, with the default presets: time should grow linearly."""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from .bench import Bench, Result, memory, run

COLUMNS = ["Work", "Size", "Time", "Peak memory", "Ten times the size", "Time", "Peak memory"]
TRAINING_STEPS = 100


def at_two_sizes(
    bench: Bench, work: str, unit: str, large: int, measure: Callable[[Bench, int], Result]
) -> Iterator[list[str]]:
    row, small = [work], max(10, round(large * bench.share / 10))
    for size in (small, 10 * small):
        result = measure(bench, size)
        rate = (
            f", then {result['step_seconds'] * 1000:.0f} ms a step"
            if "step_seconds" in result
            else ""
        )
        row += [f"{size:,} {unit}", f"{result['seconds']:.2f} s{rate}", memory(result)]
    yield row


def questions_file(bench: Bench, count: int, passages: int) -> Path:
    path, source = bench.work / f"questions-{count}x{passages}.jsonl", bench.file("dgcnn", "train")
    bench.job("write_questions", source=source, count=count, passages=passages, out=path)
    return path


def training(bench: Bench, passages: int) -> Result:
    return bench.job(
        "begin_training",
        train=questions_file(bench, passages // 10, 10),
        dev=bench.file("dgcnn", "dev"),
        vectors=bench.file("dgcnn", "vectors"),
        out=bench.work / "large",
        steps=TRAINING_STEPS,
    )


def predicting(bench: Bench, count: int) -> Result:
    files = bench.model("dgcnn", "default", "ONNX"), questions_file(bench, count, 1)
    out = bench.work / "predictions.jsonl"
    return run(sys.executable, "-m", "wenda", "predict", *files, "--out", out, reports=False)


def one_call(bench: Bench, size: int, kind: str) -> Result:
    model = bench.model(kind, "default", "ONNX")
    return bench.job("one_large_call", model=model, source=bench.file(kind, "test"), size=size)


ROWS = {
    "scale-training": partial(
        at_two_sizes,
        work=f"Reader training, up to the first step (stopped after {TRAINING_STEPS})",
        unit="passages",
        large=400_000,
        measure=training,
    ),
    "scale-predict": partial(
        at_two_sizes,
        work="`wenda predict` on ONNX, one passage a question",
        unit="questions",
        large=100_000,
        measure=predicting,
    ),
    "scale-passage": partial(
        at_two_sizes,
        work="Reading one passage on ONNX",
        unit="characters",
        large=100_000,
        measure=partial(one_call, kind="dgcnn"),
    ),
    "scale-candidates": partial(
        at_two_sizes,
        work="Ranking one list on ONNX",
        unit="candidates",
        large=5_000,
        measure=partial(one_call, kind="dampm"),
    ),
}
