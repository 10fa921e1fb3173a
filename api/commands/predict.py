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
    read_options,
)
from .index import add_index_options, files_read, open_model


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model(parser)
    parser.add_argument("file", help="questions with their passages or candidates, unless --index")
    parser.add_argument("--out", help="a JSON Lines file; by default, standard output")
    add_choices(parser)
    add_read_options(parser)
    add_index_options(parser)


def run(arguments: argparse.Namespace) -> None:
    check_apart([arguments.out], files_read(arguments))
    options = read_options(arguments)
    task = open_model(arguments)
    predictions = task.predict(arguments.file, options, **choices(arguments))
    has_answers = arguments.index is not None or task.kind == "dgcnn"
    lines = map(json_line, _records(predictions, has_answers))
    if arguments.out:
        write_lines(arguments.out, lines)
    else:
        for line in lines:
            print(line)


def _records(
    predictions: Iterator[tuple[Any, list[Any]]], has_answers: bool
) -> Iterator[dict[str, Any]]:
    for example, results in predictions:
        record = {"id": example.id, "question": example.question}
        if has_answers:
            best = results[0].text if results else None
            yield record | {"answer": best, "answers": list(map(asdict, results))}
        else:
            yield record | {"ranking": list(map(vars, results))}
