"""The arguments of a training run: its data, and a flag for each field of the model's config."""

import argparse
import json
import re
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any, get_origin

from wenda.data.datasets import DATASETS, fetch_dataset
from wenda.data.errors import InputError
from wenda.models import DAMPMConfig, DGCNNConfig
from wenda.models.config import Config

from .common import add_read_options, read_options

CONFIGS: dict[str, type[Config]] = {"dgcnn": DGCNNConfig, "dampm": DAMPMConfig}
_PASSED_ON = (
    "dev",
    "test",
    "vectors",
    "preset",
    "init",
    "teacher",
    "unlabelled",
    "dictionary",
    "synonyms",
    "out",
)


def add_models(parser: argparse.ArgumentParser) -> list[argparse.ArgumentParser]:
    models = parser.add_subparsers(dest="model", required=True)
    parsers = []
    for name, config in CONFIGS.items():
        own = models.add_parser(name, allow_abbrev=False, usage="%(prog)s [options]")
        _add_run(own, config)
        _add_fields(own.add_argument_group("settings, with the default preset's values"), config)
        parsers.append(own)
    return parsers


def _add_run(parser: argparse.ArgumentParser, config: type[Config]) -> None:
    source = parser.add_mutually_exclusive_group()
    files: dict[str, Any] = {"nargs": "+", "action": "extend", "metavar": "FILE"}
    source.add_argument("--train", **files, help="default: the bundled sample")
    source.add_argument("--dataset", choices=DATASETS, help="download a public set")
    parser.add_argument("--dev", **files, help="chooses the epoch; default: held-out questions")
    parser.add_argument("--test", **files, help="scored once, at the end")
    parser.add_argument("--out", metavar="DIR", help="for model.h5, its config and its metrics")
    parser.add_argument("--vectors", metavar="FILE", help="default: word2vec on the training text")
    parser.add_argument("--preset", metavar="NAME", help=", ".join(config.presets))
    parser.add_argument("--config", metavar="FILE", help="settings as JSON or TOML")
    parser.add_argument("--init", metavar="MODEL", help="fine-tune this model")
    parser.add_argument("--teacher", metavar="MODEL", help="also learn from this model's scores")
    parser.add_argument("--unlabelled", **files, help="more questions, for the teacher to label")
    parser.add_argument("--dictionary", metavar="FILE", help="a jieba user dictionary")
    parser.add_argument("--synonyms", metavar="FILE", help="a Sogou synonym file, for the reader")
    parser.add_argument("--resume", action="store_true", help="go on from the last epoch in --out")
    parser.add_argument("--overwrite", action="store_true", help="replace the run in --out")
    parser.add_argument("--jobs", type=int, default=1, help="folds or settings trained at once")
    add_read_options(parser)


def _add_fields(group: Any, config: type[Config]) -> None:
    for name, field in config.model_fields.items():
        form: dict[str, Any] = {"type": parse_value, "metavar": "X"}
        default = field.default
        if field.annotation is bool:
            form = {"action": argparse.BooleanOptionalAction}
        elif get_origin(field.annotation) is tuple:
            form["nargs"], default = "*", " ".join(map(str, default)) or "empty"
        summary = f"{field.description} ({str(default).lower()})".replace("%", "%%")
        group.add_argument(
            f"--{name.replace('_', '-')}", default=argparse.SUPPRESS, help=summary, **form
        )


def parse_value(text: str) -> Any:
    """A number, or else the text. The config reads "none" and "true" by the field's type."""
    if re.fullmatch(r"[-+.\de]+", text):
        for number in (int, float):
            with suppress(ValueError):
                return number(text)
    return text


def training_arguments(arguments: argparse.Namespace) -> dict[str, Any]:
    """The keywords of `wenda.train`."""
    config, given = CONFIGS[arguments.model], vars(arguments)
    settings = _read_settings(Path(arguments.config)) if arguments.config else {}
    config.check_names(settings)
    settings |= {name: given[name] for name in config.model_fields if name in given}
    files = {"train": arguments.train} | {name: given[name] for name in _PASSED_ON}
    if arguments.dataset:
        splits = fetch_dataset(arguments.dataset)
        files |= {split: files[split] or source for split, source in splits.items()}
    run = {name: given[name] for name in ("model", "resume", "overwrite", "jobs")}
    return run | files | settings | {"options": read_options(arguments)}


def _read_settings(path: Path) -> dict[str, Any]:
    try:
        text = path.read_text(encoding="utf-8-sig")
        settings = tomllib.loads(text) if path.suffix == ".toml" else json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not UTF-8 JSON or TOML ({error})") from None
    if not isinstance(settings, dict):
        raise InputError(f"{path}: settings must be names with values")
    return settings
