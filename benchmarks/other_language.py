"""Preset `accurate` in each model's second language: the ranker on DBQA, the reader on SQuAD."""

import random
from pathlib import Path
from typing import Any

from runs import parser, trained
from squad_split import split

import wenda
from wenda.data.splits import assign_parts

SQUAD_QUESTIONS = (1000, 200)  # of the training and the dev part


def dbqa(data: Path) -> list[list[Any]]:
    """Training, dev and test questions, 3:1:2."""
    examples = wenda.read_examples(data / "chinese/dbqa_dev.tsv", "ranking")
    parts = assign_parts(examples, [3, 1, 2], seed=0)
    return [[e for e, part in zip(examples, parts, strict=True) if part == n] for n in range(3)]


def squad(data: Path) -> list[list[Any]]:
    *used, test = split(wenda.read_examples(data / "english/squad_dev-v1.1.json.zip", "reading"))
    return [*map(random.Random(0).sample, used, SQUAD_QUESTIONS), test]


def main() -> None:
    arguments = parser(__doc__).parse_args()
    accurate = {"preset": "accurate", "epochs": 1}
    runs: dict[str, tuple[Any, ...]] = {
        "default-dbqa": ("dampm", dbqa, arguments.vectors, {"epochs": 3, "anneal": True}),
        "accurate-dbqa": ("dampm", dbqa, None, accurate),
        "accurate-squad": ("dgcnn", squad, None, accurate),
    }
    for name, (model, parts, vectors, settings) in runs.items():
        if arguments.only in name:
            train, dev, test = parts(arguments.data)
            metrics = trained(
                arguments.out / name, model, train, vectors, dev=dev, test=test, **settings
            )
            print(name, metrics["dev"], metrics["test"], sep="\n")


if __name__ == "__main__":
    main()
