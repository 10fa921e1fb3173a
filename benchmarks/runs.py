"""What the result scripts share: runs that resume, and tables of means over seeds."""

import argparse
import json
import statistics
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import wenda
from wenda.data.atomic import write_text
from wenda.data.splits import question_key
from wenda.features.vector_files import read_vectors

DOCS = Path(__file__).parents[1] / "docs"
RANKING_SETS = {
    "WikiQA": ("wikiqa/WikiQA-train.tsv.gz", "wikiqa/WikiQA-dev.tsv", "wikiqa/WikiQA-test.tsv"),
    "TrecQA": ("trecqa/train-all.tsv.gz", "trecqa/clean-dev", "trecqa/clean-test"),
}
MINILM = "hf://sentence-transformers/all-MiniLM-L6-v2"

_vectors = cache(read_vectors)


def parser(description: str | None) -> argparse.ArgumentParser:
    shared = argparse.ArgumentParser(description=description)
    shared.add_argument("data", type=Path, help="the data folder of docs/results.md")
    shared.add_argument("vectors", help="a word vector file")
    shared.add_argument("--out", type=Path, default=Path("runs/benchmarks"), help="for the models")
    shared.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    shared.add_argument(
        "--only", default="", help="train the runs with this in their name, and stop"
    )
    return shared


def trained(
    folder: Path, model: str, train: Any, vectors: str | None, **keywords: Any
) -> dict[str, Any]:
    """The run's metrics. It trains only as far as it has not yet."""
    if not (folder / "metrics.json").exists():
        print(f"training {folder}", flush=True)
        loaded = _vectors(vectors) if vectors else None
        wenda.train(model, train, out=folder, vectors=loaded, resume=True, **keywords)
    return json.loads((folder / "metrics.json").read_bytes())


def int8_export(folder: Path) -> Path:
    """The run's model in the form that judges fastest as a teacher."""
    path = folder / "int8.onnx"
    if not path.exists():
        wenda.export(wenda.load(folder), path, int8=True)
    return path


def unseen(examples: Iterable[Any], tests: Iterable[Any]) -> list[Any]:
    taken = set(map(question_key, tests))
    return [example for example in examples if question_key(example) not in taken]


def remembered(path: Path, measure: Callable[[], Any]) -> Any:
    if not path.exists():
        write_text(path, json.dumps(measure()))
    return json.loads(path.read_bytes())


def scored_on_test(folder: Path, test: Path, record: str = "test.json") -> dict[str, Any]:
    return remembered(folder / record, lambda: wenda.load(folder).evaluate(test))


def slug(name: str) -> str:
    return "-".join("".join(c if c.isalnum() else " " for c in name.lower()).split())


def spread(values: Iterable[float], sign: str = "") -> str:
    """The mean and, for several values, the standard deviation."""
    values = list(values)
    deviation = f" ± {statistics.stdev(values):.3f}" if len(values) > 1 else ""
    return f"{statistics.mean(values):{sign}.3f}{deviation}".replace("0.", ".")


def write_table(page: str, name: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Replace what stands between `<!-- name -->` and `<!-- end -->` in a page of the docs."""
    lines = [f"| {' | '.join(cells)} |" for cells in (header, ["---"] * len(header), *rows)]
    print(*lines, "", sep="\n")
    before, mark, rest = (DOCS / page).read_text(encoding="utf-8").partition(f"<!-- {name} -->\n")
    after = rest[rest.index("<!-- end -->") :]
    write_text(DOCS / page, before + mark + "\n".join(lines) + "\n" + after)
