import argparse
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from wenda.data.records import check_question
from wenda.training.console import printable

from .common import add_choices, add_model, choices, json_line, load_model


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model(parser)
    parser.add_argument("-q", "--question", required=True)
    parser.add_argument(
        "-p", "--passage", action="append", required=True, help="a passage or candidate; repeat it"
    )
    add_choices(parser)
    parser.add_argument("--json", action="store_true", help="print the whole result as JSON")


def run(arguments: argparse.Namespace) -> None:
    check_question(arguments.question)
    task = load_model(arguments.model, arguments.context)
    ask = task.answer if task.kind == "dgcnn" else task.rank
    results = ask(arguments.question, arguments.passage, **choices(arguments))
    if arguments.json:
        print(json_line(list(map(asdict, results))))
    else:
        print_results(results)


def print_results(results: Sequence[Any]) -> None:
    """Answers or hits, best first."""
    if not results:
        print("(no answer)")
    for result in results:
        note = "" if getattr(result, "accepted", True) else "  (below the threshold)"
        print(f"{result.score:7.3f}  {printable(result.text)}{note}")
