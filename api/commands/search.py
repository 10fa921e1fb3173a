import argparse
import json
from typing import Any

from wenda.data.errors import InputError

from .common import metrics_line, name_and_value
from .settings import add_models, parse_value, training_arguments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    for own in add_models(parser):
        own.add_argument(
            "--grid",
            action="append",
            required=True,
            type=name_and_value,
            metavar="FIELD=A,B",
            help="values to try; repeat it for more fields. Lists are JSON: dilations=[1],[1,2]",
        )


def run(arguments: argparse.Namespace) -> None:
    from wenda.training.search import search

    keywords = training_arguments(arguments)
    if keywords["train"] is None or keywords["out"] is None:
        raise InputError("a search needs --train or --dataset, and --out")
    if arguments.test:
        raise InputError("a search chooses on dev data; score the winner with `wenda evaluate`")
    del keywords["test"]
    grid = {name.replace("-", "_"): _values(text) for name, text in arguments.grid}
    for trial in search(grid=grid, **keywords):
        print(metrics_line({"dev": trial.dev, "folder": trial.folder}), json.dumps(trial.settings))


def _values(text: str) -> list[Any]:
    try:
        return json.loads(f"[{text}]")
    except ValueError:
        return list(map(parse_value, text.split(",")))
