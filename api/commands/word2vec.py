import argparse
import os
from collections.abc import Iterator
from itertools import islice

from wenda.data.atomic import replacing
from wenda.data.errors import InputError, log

from .common import add_read_options, check_apart, read_options

_TEXTS_THAT_TELL_THE_LANGUAGE = 2_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("corpus", nargs="+", help="text files with one text a line, or data files")
    parser.add_argument("--out", required=True, help="a word2vec binary file, for --vectors")
    parser.add_argument("--width", type=int, default=128)
    parser.add_argument("--min-count", type=int, default=2, help="rarer words get no vector")
    parser.add_argument("--language", choices=("zh", "en"), help="default: that of the corpus")
    parser.add_argument("--dictionary", help="a jieba user dictionary")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--workers", type=int, default=os.cpu_count(), help="only 1 repeats a result exactly"
    )
    parser.add_argument("--overwrite", action="store_true", help="replace an existing --out")
    add_read_options(parser)


def run(arguments: argparse.Namespace) -> None:
    from wenda.data.files import read_dictionary
    from wenda.data.reading import iter_texts
    from wenda.features.tokens import Tokenizer, detect_language
    from wenda.features.vectors import Sentences, train_word2vec

    check_apart([arguments.out], arguments.corpus)
    if os.path.exists(arguments.out) and not arguments.overwrite:  # noqa: PTH110 (never raises)
        raise InputError(f"{arguments.out} exists; pass --overwrite to replace it")
    if min(arguments.width, arguments.min_count, arguments.workers, arguments.seed + 1) < 1:
        raise InputError("--width, --min-count and --workers start from 1, and --seed from 0")
    options = read_options(arguments)

    def texts() -> Iterator[str]:
        for path in arguments.corpus:
            yield from iter_texts(path, options)

    language = arguments.language or detect_language(islice(texts(), _TEXTS_THAT_TELL_THE_LANGUAGE))
    sentences = Sentences(
        texts, Tokenizer(language, read_dictionary(arguments.dictionary, options.encoding))
    )
    log.info("training word2vec: one pass to count the words, then 8")
    vectors = train_word2vec(
        sentences, arguments.width, arguments.seed, arguments.min_count, arguments.workers
    )
    with replacing(arguments.out) as partial:
        vectors.save_word2vec_format(str(partial), binary=True)
    log.info(f"saved {len(vectors):,} vectors to {arguments.out}")
