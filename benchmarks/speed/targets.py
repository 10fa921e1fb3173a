"""The main table: each speed beside what it is compared with, and the ratio aimed at."""

import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median

from .bench import RUNTIMES, Bench, Result, memory, run

COLUMNS = ["Work", "Ours", "Peak memory", "Beside", "Ratio", "Target"]
Rows = Iterator[list[str]]

NAMES = {"dgcnn": "Reader", "dampm": "Ranker"}
UNITS = {"dgcnn": "passages/s", "dampm": "pairs/s"}
PEERS = {"dgcnn": ("bert", 40), "dampm": ("cross_encoder", 4)}  # each gets every n-th pair
# Forward and backward passes, for each real passage token and for each pair.
TRAINING_FLOP = {"dgcnn": 3 * 1.0e6, "dampm": 3 * 63e6}


def training(bench: Bench, kind: str, work: str, target: str) -> Rows:
    # The best of a reading before and one after, since a shared machine's rate wavers.
    before = bench.job("matrix_product", reading=f"before {kind}")["rate"]
    ours = bench.training(kind, "paper")
    limit = max(before, bench.job("matrix_product", reading=f"after {kind}")["rate"])
    done = TRAINING_FLOP[kind] * ours["counted"] / ours["epoch_seconds"]
    yield [
        work,
        f"{ours['texts'] / ours['epoch_seconds']:,.0f} {UNITS[kind]}, {done / 1e9:.0f} GFLOP/s",
        memory(ours),
        f"float32 matrix product: {limit / 1e9:.0f} GFLOP/s",
        f"{done / limit:.0%}",
        target,
    ]


def _beside(ours: Result, theirs: Result | None, kind: str) -> list[str]:
    if not theirs:
        return ["no --peers", ""]
    return [
        f"{theirs['name']}: {theirs['rate']:,.1f} {UNITS[kind]}, {memory(theirs)}",
        f"{ours['rate'] / theirs['rate']:.1f}×",
    ]


def inference(bench: Bench, kind: str, work: str, target: str) -> Rows:
    peer, every = PEERS[kind]
    theirs = bench.peer(peer, kind, every)
    results = {runtime: bench.inference(kind, "paper", runtime) for runtime in RUNTIMES}
    for runtime, ours in results.items():
        rate = f"{ours['rate']:,.0f} {UNITS[kind]}"
        yield [f"{work}, {runtime}", rate, memory(ours), *_beside(ours, theirs, kind), target]
    ratio = results["Keras"]["rate"] / results["ONNX"]["rate"]
    yield [f"{NAMES[kind]} on Keras", "", "", "on ONNX", f"{ratio:.2f}×", "0.5×"]


def features(bench: Bench) -> Rows:
    found = bench.job("features", source=bench.file("dgcnn", "test"), share=bench.share)
    yield [
        "The eight features, from tokens",
        f"{found['rate']:,.0f} passages/s",
        memory(found),
        f"plain Python: {found['plain_rate']:,.0f} passages/s",
        f"{found['rate'] / found['plain_rate']:.1f}×",
        "8×",
    ]


def one_question(bench: Bench) -> Rows:
    for kind, name in NAMES.items():
        for runtime in ("Keras", "ONNX"):
            ours = bench.inference(kind, "paper", runtime)
            yield [
                f"{name}, one question a call with 20 texts, {runtime}",
                f"{ours['single_rate']:,.0f} {UNITS[kind]}",
                memory(ours),
                f"batched: {ours['rate']:,.0f} {UNITS[kind]}",
                f"{ours['single_rate'] / ours['rate']:.2f}×",
                "0.5×",
            ]


def start_up(bench: Bench) -> Rows:
    def typical(*arguments: object) -> Result:
        runs = [run(sys.executable, *arguments, reports=False) for _ in range(2 + bench.repeats)]
        return runs[-1] | {"seconds": median(result["seconds"] for result in runs)}

    asked = {
        "dgcnn": ["-q", "白云山的海拔是多少？", "-p", "白云山坐落在广州，主峰海拔382米"],
        "dampm": ["-q", "who wrote Dracula?", "-p", "Bram Stoker wrote it.", "-p", "It is long."],
    }
    theirs = typical("-c", "import tensorflow")
    for kind, name in NAMES.items():
        model = bench.model(kind, "default", "ONNX")
        ours = typical("-m", "wenda", "ask", model, *asked[kind])
        yield [
            f"`wenda ask`, {name.lower()} of {model.stat().st_size / 1e6:.0f} MB on ONNX",
            f"{ours['seconds']:.2f} s",
            memory(ours),
            f"`import tensorflow`: {theirs['seconds']:.2f} s",
            f"{theirs['seconds'] / ours['seconds']:.1f}× faster",
            "3×",
        ]


def default_presets(bench: Bench) -> Rows:
    def row(work: str, results: list[Result], key: str) -> list[str]:
        ours, paper = (result[key] for result in results)
        beside = f"`paper`: {paper:.1f} s", f"{ours / paper:.2f}× the time", "at most 1.5×"
        return [work, f"{ours:.1f} s", memory(results[0]), *beside]

    presets = ("default", "paper")
    for kind, name in NAMES.items():
        epochs = [bench.training(kind, preset) for preset in presets]
        yield row(f"{name}, `default`, an epoch", epochs, "epoch_seconds")
        for runtime in ("Keras", "ONNX"):
            passes = [bench.inference(kind, preset, runtime) for preset in presets]
            yield row(f"{name}, `default`, the test file, {runtime}", passes, "seconds")


def other_models(bench: Bench) -> Rows:
    """Models trained elsewhere, on as much of the test file as the peer gets."""
    for kind, model in bench.others:
        peer, every = PEERS[kind]
        theirs, files = bench.peer(peer, kind, every), {"warm_up": "dev", "test": "test"}
        paths = {name: bench.file(kind, role) for name, role in files.items()}
        share = bench.share / every
        ours = bench.job("infer", model=model, singly=False, repeats=1, share=share, **paths)
        work = f"{NAMES[kind]}, `{'/'.join(Path(model).parts[-2:])}`"
        yield [
            work,
            f"{ours['rate']:,.0f} {UNITS[kind]}",
            memory(ours),
            *_beside(ours, theirs, kind),
            "",
        ]


ROWS = {
    "reader-training": partial(
        training, kind="dgcnn", work="Reader, `paper`, training on WebQA", target="55%"
    ),
    "reader": partial(
        inference,
        kind="dgcnn",
        work="Reader, `paper`, answering `ir_200`",
        target="120×",
    ),
    "features": features,
    "ranker-training": partial(
        training,
        kind="dampm",
        work="Ranker, `paper` without ELMo, training on WikiQA",
        target="35%",
    ),
    "ranker": partial(
        inference,
        kind="dampm",
        work="Ranker, `paper` without ELMo, ranking WikiQA test",
        target="8×",
    ),
    "one-question": one_question,
    "start-up": start_up,
    "defaults": default_presets,
    "others": other_models,
}
