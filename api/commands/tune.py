import argparse
from pathlib import Path

import wenda

from .common import add_model, add_read_options, check_apart, metrics_line, read_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model(parser)
    parser.add_argument("file", help="labelled dev data")
    parser.add_argument("--out", help="where the tuned model goes; by default, in place")
    add_read_options(parser)


def run(arguments: argparse.Namespace) -> None:
    from wenda.training.calibration import tune

    check_apart([arguments.out], [arguments.file])
    options = read_options(arguments)
    task = wenda.load(arguments.model, arguments.context)
    examples = list(task.examples(arguments.file, options, labelled=True))
    before = task.evaluate(examples)
    settings = tune(task, examples)
    path = Path(arguments.out or arguments.model).expanduser()
    task.save(path / "model.h5" if path.is_dir() else path)
    print(metrics_line(settings))
    print("before:", metrics_line(before))
    print("after: ", metrics_line(task.evaluate(examples)))
