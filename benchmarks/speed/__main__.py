"""Time wenda and its peers side by side, and print a Markdown table.

Run it in the repository's root, on an idle Linux or macOS machine:

    python -m benchmarks.speed --data DIR --vectors DIR --peers PYTHON --work DIR

The data folder holds webqa/{train.json,dev.json,ir_200.json.gz} and
wikiqa/WikiQA-{train.tsv.gz,dev.tsv,test.tsv}. The vector folder holds zh.bin and en.bin, 300 wide.
"""

import argparse
import os
import platform
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

from . import calls, scale, targets
from .bench import Bench

TABLES = (targets, scale, calls)


def main() -> None:
    parser = argparse.ArgumentParser(
        "python -m benchmarks.speed",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--vectors", type=Path, required=True)
    parser.add_argument("--peers", help="a Python that has benchmarks/requirements-peers.txt")
    parser.add_argument("--work", type=Path, help="keeps the trained models for later runs")
    parser.add_argument("--out", type=Path, help="a file for the table, beside standard output")
    parser.add_argument(
        "--rows",
        nargs="+",
        default=list(targets.ROWS),
        choices=[*(name for table in TABLES for name in table.ROWS), "scale", "calls"],
        metavar="ROW",
        help=f"by default {' '.join(targets.ROWS)}; 'scale' and 'calls' are two more tables",
    )
    parser.add_argument(
        "--model",
        nargs=2,
        action="append",
        default=[],
        metavar=("KIND", "FILE"),
        help="another dgcnn or dampm to time",
    )
    parser.add_argument("--repeats", type=int, default=1, help="passes; their median counts")
    parser.add_argument("--share", type=float, default=1, help="of each size, for a quick trial")
    arguments = parser.parse_args()

    lines = [
        _machine(),
        *([f"A trial at {arguments.share:g} of each size."] * (arguments.share < 1)),
    ]
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(
            arguments.data,
            arguments.vectors,
            arguments.work or Path(scratch),
            arguments.peers,
            arguments.repeats,
            arguments.share,
            arguments.model,
        )
        for table in TABLES:
            measures = [
                measure
                for name, measure in table.ROWS.items()
                if name in arguments.rows
                or (table is not targets and name.partition("-")[0] in arguments.rows)
            ]
            if measures:
                lines += ["", _line(table.COLUMNS), _line(["---"] * len(table.COLUMNS))]
            for row in (row for measure in measures for row in measure(bench)):
                lines.append(_line(row))
                print(lines[-1], file=sys.stderr)
    print("\n".join(lines))
    if arguments.out:
        arguments.out.write_text("\n".join(lines) + "\n", encoding="utf-8")


def _line(cells: list[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _machine() -> str:
    described = Path("/proc/cpuinfo")
    lines = described.read_text().splitlines() if described.exists() else []
    names = [line.partition(": ")[2] for line in lines if line.startswith("model name")]
    parts = [
        f"{(names or [platform.machine()])[0]}, {os.cpu_count()} cores",
        f"Python {platform.python_version()}",
        *(f"{name} {version(name)}" for name in ("tensorflow", "keras", "onnxruntime")),
        *(f"{name}={x}" for name, x in sorted(os.environ.items()) if name.endswith("_THREADS")),
    ]
    return "; ".join(parts) + "."


if __name__ == "__main__":
    main()
