import argparse
from pathlib import Path

import wenda
from wenda.data.errors import log

from .common import add_model, check_apart


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model(parser)
    parser.add_argument("out", help="NAME.onnx, NAME.keras, or a folder for a SavedModel")
    parser.add_argument(
        "--int8", action="store_true", help="ONNX with 8-bit products: faster, slightly less exact"
    )


def run(arguments: argparse.Namespace) -> None:
    from wenda.tasks.export import check_destination, export

    out = Path(arguments.out).expanduser()
    check_apart([arguments.out], [arguments.model])
    check_destination(out, arguments.int8)
    export(wenda.load(arguments.model, arguments.context), out, arguments.int8)
    log.info(f"saved {out}")
