"""Train and score the default reader on an article-wise split of one SQuAD file."""

import argparse
from collections.abc import Sequence

import wenda
from wenda.data.splits import assign_parts

Examples = list[wenda.ReadingExample]


def split(examples: Sequence[wenda.ReadingExample]) -> tuple[Examples, Examples, Examples]:
    """Training, dev and test questions, about 8:1:1, from different articles."""
    parts = assign_parts(examples, [8, 1, 1], seed=0)
    train, dev, test = (
        [example for example, part in zip(examples, parts, strict=True) if part == wanted]
        for wanted in range(3)
    )
    return train, dev, test


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", help="SQuAD 1.1's dev file")
    parser.add_argument("vectors", help="English word vectors")
    parser.add_argument("--out", default="runs/squad")
    arguments = parser.parse_args()
    train, dev, test = split(wenda.read_examples(arguments.file, "reading"))
    reader = wenda.train(
        "dgcnn", train, dev=dev, vectors=arguments.vectors, out=arguments.out, epochs=5, resume=True
    )
    print(reader.evaluate(test))


if __name__ == "__main__":
    main()
