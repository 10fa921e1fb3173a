import argparse
import json
from pathlib import Path
from typing import Any

from wenda.data.errors import InputError, log
from wenda.data.samples import sample_path
from wenda.training.console import printable

from .ask import print_results
from .common import metrics_line
from .settings import add_models, training_arguments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_models(parser)


def run(arguments: argparse.Namespace) -> None:
    from wenda.tasks.loading import TASKS
    from wenda.training.run import train

    keywords = training_arguments(arguments)
    kind = TASKS[arguments.model].data_kind
    on_sample = keywords["train"] is None
    if on_sample:
        log.info("no --train: training on the bundled sample")
        # A tenth of so few questions would choose the epoch by luck.
        keywords = {"holdout": 0.25, "patience": 10} | keywords | {"train": sample_path(kind)}
        keywords["out"] = keywords["out"] or _unused_folder(arguments)
    elif keywords["out"] is None:
        raise InputError("name a folder for the model with --out")
    task = train(**keywords)
    metrics = json.loads(Path(keywords["out"], "metrics.json").expanduser().read_bytes())
    for split in ("dev", "test"):
        if split in metrics:
            print(f"{split}: {metrics_line(metrics[split])}")
    if on_sample:
        _demonstrate(task, sample_path(kind, demo=True))


def _unused_folder(arguments: argparse.Namespace) -> Path:
    """`runs/<model>`, numbered if need be: trying the sample never replaces a model."""
    folder, number = Path("runs", arguments.model), 1
    while (folder / "model.h5").exists() and not (arguments.resume or arguments.overwrite):
        number += 1
        folder = folder.with_name(f"{arguments.model}-{number}")
    return folder


def _demonstrate(task: Any, path: Path) -> None:
    for example, results in task.predict(path):
        print(f"\nA question that it did not train on: {printable(example.question)}")
        print_results(results)
