"""Running each measurement in a process of its own, which gives it a peak memory and cold caches.

This process stays small, because a child's peak memory starts at its parent's.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Result = dict[str, Any]

FILES = {
    "dgcnn": {
        "train": "webqa/train.json",
        "dev": "webqa/dev.json",
        "test": "webqa/ir_200.json.gz",
        "vectors": "zh.bin",
    },
    "dampm": {
        "train": "wikiqa/WikiQA-train.tsv.gz",
        "dev": "wikiqa/WikiQA-dev.tsv",
        "test": "wikiqa/WikiQA-test.tsv",
        "vectors": "en.bin",
    },
}
RUNTIMES = {"Keras": "model.h5", "ONNX": "model.onnx", "ONNX int8": "int8.onnx"}


@dataclass
class Bench:
    data: Path
    vectors: Path
    work: Path
    peers: str | None
    repeats: int
    share: float
    others: list[tuple[str, str]]  # more models to time: their kind and file
    _done: dict[str, Result] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.work.mkdir(parents=True, exist_ok=True)

    def file(self, kind: str, role: str) -> Path:
        return (self.vectors if role == "vectors" else self.data) / FILES[kind][role]

    def job(self, name: str, **keywords: Any) -> Result:
        """What a function in jobs.py returns. Rows that ask for the same job share one run."""
        given = json.dumps(keywords, default=str)
        if name + given not in self._done:
            self._done[name + given] = run(sys.executable, "-m", f"{__package__}.jobs", name, given)
        return self._done[name + given]

    def peer(self, name: str, kind: str, every: int) -> Result | None:
        """A peer's rate on every n-th pair of the test file: they are too slow for all of it."""
        if self.peers is None:
            return None
        pairs = self.work / f"{name}.json"
        step = round(every / self.share)
        self.job("write_pairs", kind=kind, source=self.file(kind, "test"), every=step, out=pairs)
        if name not in self._done:
            script = Path(__file__).with_name("peers.py")
            self._done[name] = run(self.peers, script, name, pairs, self.repeats)
        return self._done[name]

    def training(self, kind: str, preset: str) -> Result:
        files = {role: self.file(kind, role) for role in ("train", "dev", "vectors")}
        out = self.work / f"{kind}-{preset}"
        return self.job("train", kind=kind, preset=preset, share=self.share, out=out, **files)

    def model(self, kind: str, preset: str, runtime: str) -> Path:
        path = self.work / f"{kind}-{preset}" / RUNTIMES[runtime]
        if not path.exists():
            self.training(kind, preset)
        return path

    def inference(self, kind: str, preset: str, runtime: str) -> Result:
        return self.job(
            "infer",
            model=self.model(kind, preset, runtime),
            warm_up=self.file(kind, "dev"),
            test=self.file(kind, "test"),
            singly=preset == "paper" and runtime != "ONNX int8",
            repeats=self.repeats,
            share=self.share,
        )


def run(*command: object, reports: bool = True) -> Result:
    """A command's seconds and peak memory, under whatever it reports as its last line of JSON."""
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as errors:
        began = time.perf_counter()
        child = subprocess.Popen(list(map(str, command)), stdout=out, stderr=errors)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - began
        child.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        errors.seek(0)
        if child.returncode:
            sys.exit(f"{child.args!r} failed:\n{errors.read().decode(errors='replace')[-3000:]}")
        reported = json.loads(out.read().splitlines()[-1]) if reports else {}
    return {"seconds": seconds, "peak": peak_bytes(usage)} | reported


def peak_bytes(usage: Any) -> int:
    return usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def memory(result: Result) -> str:
    return f"{result['peak'] / 1e9:.2f} GB"
