import argparse
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from wenda.data.atomic import write_lines

from .common import (
    add_choices,
    add_model,
    add_read_options,
    check_apart,
    choices,
    json_line,
    load_model,
    read_options,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model(parser)
    parser.add_argument("file", help="questions with their passages or candidates")
    parser.add_argument("--out", help="a JSON Lines file; by default, standard output")
    add_choices(parser)
    add_read_options(parser)


def run(arguments: argparse.Namespace) -> None:
    check_apart([arguments.out], [arguments.file, arguments.model])
    options = read_options(arguments)
    task = load_model(arguments.model, arguments.context)
    lines = map(
        json_line, _records(task, task.predict(arguments.file, options, **choices(arguments)))
    )
    if arguments.out:
        write_lines(arguments.out, lines)
    else:
        for line in lines:
            print(line)


def _records(task: Any, predictions: Iterator[tuple[Any, list[Any]]]) -> Iterator[dict[str, Any]]:
    for example, results in predictions:
        record = {"id": example.id, "question": example.question}
        if task.kind == "dgcnn":
            best = results[0].text if results else None
            yield record | {"answer": best, "answers": list(map(asdict, results))}
        else:
            yield record | {"ranking": list(map(vars, results))}
