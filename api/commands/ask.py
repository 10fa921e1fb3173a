import argparse
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from wenda.data.errors import InputError, log
from wenda.data.records import check_question
from wenda.training.console import printable

from .common import add_choices, add_model, choices, json_line
from .index import add_index_options, open_model


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model(parser)
    parser.add_argument("-q", "--question", required=True)
    parser.add_argument(
        "-p", "--passage", action="append", help="a passage or candidate; repeat it"
    )
    add_choices(parser)
    parser.add_argument("--json", action="store_true", help="print the whole result as JSON")
    add_index_options(parser)


def run(arguments: argparse.Namespace) -> None:
    check_question(arguments.question)
    if (arguments.passage is None) == (arguments.index is None):
        raise InputError("give either passages with -p TEXT, or documents with --index DIR")
    task = open_model(arguments)
    if arguments.passage is None:
        results = task.ask(arguments.question, **choices(arguments))
        if not results and task.retrieve(arguments.question):
            log.info("some passages match, but no result reaches the threshold (see --threshold)")
        elif not results:
            log.info("no passage has enough of the question's words (see --min-match)")
    else:
        ask = task.answer if task.kind == "dgcnn" else task.rank
        results = ask(arguments.question, arguments.passage, **choices(arguments))
    if arguments.json:
        print(json_line(list(map(asdict, results))))
    elif arguments.passage is None and results:
        _print_findings(results)
    else:
        print_results(results)


def _print_findings(findings: Sequence[Any]) -> None:
    for finding in findings:
        print_results([finding])
        cited = finding.evidence[0]
        place = ", ".join(filter(None, (cited.source, cited.record)))
        print(f"{'':9}{printable(place)}, characters {cited.start} to {cited.end}")
        context = cited.title if cited.passage == finding.text else cited.passage
        if context:
            print(f"{'':9}{printable(' '.join(context.split()))}")


def print_results(results: Sequence[Any]) -> None:
    """Answers or hits, best first."""
    if not results:
        print("(no answer)")
    for result in results:
        note = "" if getattr(result, "accepted", True) else "  (below the threshold)"
        print(f"{result.score:7.3f}  {printable(result.text)}{note}")
