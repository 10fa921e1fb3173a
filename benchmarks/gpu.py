"""One preset's speed and peak memory on a GPU, under the JAX backend. Prints a table's row."""

import argparse
import json
import tempfile
import time
from pathlib import Path
from typing import Any

from runs import RANKING_SETS

import wenda

FILES = {
    "dgcnn": ("webqa/train.json", "webqa/dev.json", "webqa/ir_200.json.gz"),
    "dampm": RANKING_SETS["WikiQA"],
}


def measure(data: Path, model: str, preset: str, **keywords: Any) -> str:
    train, dev, test = (data / file for file in FILES[model])
    with tempfile.TemporaryDirectory() as out:
        task = wenda.train(
            model, train, dev=dev, out=out, preset=preset, epochs=2, threshold=0, **keywords
        )
        (history,) = json.loads(Path(out, "metrics.json").read_bytes())["history"]
    examples = list(task.examples(test))
    list(task.predict(examples))  # compiles each shape
    began = time.perf_counter()
    list(task.predict(examples))
    rate = sum(len(example.texts) for example in examples) / (time.perf_counter() - began)

    import jax

    peak = jax.devices("gpu")[0].memory_stats()["peak_bytes_in_use"] / 1e9
    first, second = (f"{epoch['seconds']:.1f} s" for epoch in history)
    return f"| {model}, `{preset}` | {first} | {second} | {rate:,.0f} | {peak:.1f} GB |"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the data folder of docs/results.md")
    parser.add_argument("model", choices=FILES)
    parser.add_argument("preset")
    parser.add_argument("--vectors")
    print(measure(**vars(parser.parse_args())))
