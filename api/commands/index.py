import argparse
from pathlib import Path
from typing import Any

import wenda
from wenda.data.errors import InputError

from .common import add_read_options, read_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "source", nargs="+", help="folders, .txt and .md files, tables of texts, or FAQ sheets"
    )
    parser.add_argument("--out", required=True, help="a new folder, or an index to replace")
    parser.add_argument("--language", choices=("zh", "en"), help="default: that of the documents")
    parser.add_argument("--dictionary", help="a jieba user dictionary")
    parser.add_argument("--passage-size", type=int, metavar="CHARACTERS")
    add_read_options(parser)


def run(arguments: argparse.Namespace) -> None:
    from wenda.data.files import read_dictionary
    from wenda.retrieval.index import Index

    options = read_options(arguments)
    Index.build(
        arguments.source,
        arguments.out,
        options,
        language=arguments.language,
        dictionary=read_dictionary(arguments.dictionary, options.encoding),
        passage_size=arguments.passage_size,
    )


def add_index_options(parser: argparse.ArgumentParser) -> None:
    """For the commands that can ask an index."""
    group = parser.add_argument_group("asking documents")
    group.add_argument("--index", metavar="DIR", help="take the passages from `wenda index`'s DIR")
    group.add_argument("--ranker", metavar="MODEL", help="weighs the passages for a reader")
    group.add_argument("--retrieve", type=int, metavar="N", help="passages for each question")
    group.add_argument(
        "--min-match",
        type=float,
        help="no answer unless a passage has about this share of the question's words",
    )


def files_read(arguments: argparse.Namespace) -> list[str | None]:
    """What `predict` and `evaluate` must not write over."""
    from wenda.retrieval.folder import index_files

    stored = index_files(Path(arguments.index).expanduser()) if arguments.index else []
    return [arguments.file, arguments.model, arguments.ranker, *map(str, stored)]


def open_model(arguments: argparse.Namespace) -> Any:
    """The model, or with `--index` a `DocumentQA` around it."""
    given = {"passages": arguments.retrieve, "min_match": arguments.min_match}
    settings = {name: value for name, value in given.items() if value is not None}
    if arguments.index is None:
        if settings or arguments.ranker:
            raise InputError("--ranker, --retrieve and --min-match need --index")
        return wenda.load(arguments.model, arguments.context)
    from wenda.retrieval.document_qa import DocumentQA
    from wenda.retrieval.index import Index
    from wenda.tasks.loading import load_together

    index = Index(arguments.index)  # before the models, which are slow to load
    paths = [arguments.model, *filter(None, [arguments.ranker])]
    return DocumentQA(index, *load_together(paths, arguments.context), **settings)
