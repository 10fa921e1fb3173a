"""The `wenda` command."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from wenda.data.errors import InputError
from wenda.training.console import printable, reporting
from wenda.training.device import set_backend_defaults

COMMANDS = {
    "train": "train a reader (dgcnn) or a ranker (dampm)",
    "index": "build a search index over documents or an FAQ sheet",
    "ask": "answer one question, or rank its candidates",
    "predict": "answer or rank every question in a file",
    "evaluate": "score a model on labelled data",
    "tune": "choose decoding and the threshold on dev data",
    "search": "train over a grid of settings and compare them on dev data",
    "word2vec": "train word vectors on a corpus",
    "export": "write a model as ONNX, .keras or a SavedModel",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see {self.prog} --help)")


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status."""
    argv = list(sys.argv[1:] if argv is None else argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    if argv[:1] not in (["train"], ["search"]):  # there, the defaults depend on the settings
        set_backend_defaults()
    try:
        arguments = _parser(argv[0] if argv else "").parse_args(argv or ["--help"])
        with reporting():
            arguments.run(arguments)
        sys.stdout.flush()
    except BrokenPipeError:  # as after `| head`; without this, Python's exit fails to flush
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (InputError, OSError) as error:
        print(f"wenda: {printable(str(error))}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        advice = "; --resume goes on from the last epoch" if argv[0] == "train" else ""
        print(f"wenda: interrupted{advice}", file=sys.stderr)
        return 130
    return 0


def _parser(chosen: str) -> argparse.ArgumentParser:
    parser = _Parser(prog="wenda", description="Question answering with DGCNN and DAMPM.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        own = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if name == chosen:  # importing one command only keeps the start quick
            module = import_module(f"wenda.commands.{name}")
            module.add_arguments(own)
            own.set_defaults(run=module.run)
    return parser
