"""Write a model as ONNX, as a .keras file or as a TensorFlow SavedModel."""

import argparse
import os
import sys
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a .h5 or .keras file, or a run's folder")
    parser.add_argument(
        "out", metavar="OUT", type=Path, help="NAME.onnx, NAME.keras, or a folder for a SavedModel"
    )
    parser.add_argument(
        "--int8", action="store_true", help="ONNX with 8-bit products: faster, slightly less exact"
    )
    parser.add_argument("--context", metavar="SOURCE", help="where the ranker's encoder is now")


def run(arguments: argparse.Namespace) -> None:
    from wenda.tasks.export import check_destination, export
    from wenda.tasks.loading import load

    check_destination(arguments.out.expanduser(), arguments.int8)
    # With a GPU in sight, Keras traces an LSTM op that no CPU can run.
    os.environ["CUDA_VISIBLE_DEVICES"] = "-1"
    os.environ["KERAS_BACKEND"] = "tensorflow"
    export(load(arguments.model, arguments.context), arguments.out, arguments.int8)
    print(f"saved {arguments.out}", file=sys.stderr)
