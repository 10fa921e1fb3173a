"""Arguments and output that several commands share."""

import argparse
import json
import os
from collections.abc import Mapping, Sequence
from typing import Any

from wenda.data.errors import InputError
from wenda.data.options import ROLES, ReadOptions
from wenda.training.console import printable


def add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", help="a model file, or the folder of a run")
    parser.add_argument("--context", help="where the model's frozen encoder is now")


def add_choices(parser: argparse.ArgumentParser, top_k: bool = True) -> None:
    parser.add_argument("--threshold", type=float, help="in place of the model's own")
    if top_k:
        parser.add_argument("--top-k", type=int, help="default: one answer, or all candidates")


def choices(arguments: argparse.Namespace) -> dict[str, Any]:
    given = {name: getattr(arguments, name, None) for name in ("top_k", "threshold")}
    return {name: value for name, value in given.items() if value is not None}


def add_read_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--encoding", default="utf-8", help="of text files, such as gbk")
    parser.add_argument(
        "--column",
        action="append",
        default=[],
        type=name_and_value,
        metavar="ROLE=NAME",
        help=f"your name for a column or key; the roles are {', '.join(ROLES)}",
    )


def read_options(arguments: argparse.Namespace) -> ReadOptions:
    return ReadOptions(arguments.encoding, dict(arguments.column))


def name_and_value(text: str) -> tuple[str, str]:
    name, _, value = text.partition("=")
    if not (name and value):
        raise argparse.ArgumentTypeError(f"{text!r} is not two parts joined by =")
    return name, value


def check_apart(outputs: Sequence[str | None], inputs: Sequence[str | None]) -> None:
    """Refuse to write over a file that the same command reads."""
    read = {os.path.realpath(path) for path in inputs if path}
    for path in filter(None, outputs):
        if os.path.realpath(path) in read:
            raise InputError(f"{path} is also an input; write to another file")


def json_line(value: Any) -> str:
    # JSON itself leaves some terminal controls and line separators unescaped.
    return printable(json.dumps(value, ensure_ascii=False), lambda text: json.dumps(text)[1:-1])


def metrics_line(metrics: Mapping[str, Any]) -> str:
    def shown(value: Any) -> str:
        if isinstance(value, list):
            return " to ".join(map(shown, value))
        return f"{value:.4f}" if isinstance(value, float) else str(value)

    return "  ".join(f"{name} {shown(value)}" for name, value in metrics.items())
