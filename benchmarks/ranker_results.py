"""The default ranker on WikiQA and TrecQA, with and without a frozen contextual encoder."""

from itertools import product
from typing import Any

from runs import MINILM, RANKING_SETS, parser, scored_on_test, slug, spread, trained, write_table

# What did best on each set's dev data.
NARROW = {"projection_width": 128, "pooling": "final", "word_dropout": 0}
SETTINGS: dict[tuple[str, str | None], dict[str, Any]] = {
    ("WikiQA", None): {"epochs": 3, "anneal": True},
    ("WikiQA", MINILM): {"epochs": 3} | NARROW,
    ("TrecQA", None): {"epochs": 4} | NARROW,
    ("TrecQA", MINILM): {"epochs": 3} | NARROW,
}
VARIANTS = {"Word vectors only": None, "With frozen MiniLM": MINILM}


def main() -> None:
    arguments = parser(__doc__).parse_args()
    rows = []
    for (name, files), (variant, context) in product(RANKING_SETS.items(), VARIANTS.items()):
        train, dev, test = (arguments.data / file for file in files)
        folders = {s: arguments.out / slug(f"ranker {name} {variant} {s}") for s in arguments.seeds}
        settings = {"dev": dev, "context": context} | SETTINGS[name, context]
        on_dev = [
            trained(folder, "dampm", train, arguments.vectors, seed=seed, **settings)["dev"]
            for seed, folder in folders.items()
            if arguments.only in folder.name
        ]
        if not arguments.only:
            on_test = [scored_on_test(folder, test) for folder in folders.values()]
            figures = [spread(m[key] for m in on_test) for key in ("map", "mrr")]
            scored = f"{name}, {on_test[0]['questions']} questions"
            rows.append([scored, variant, spread(m["map"] for m in on_dev), *figures])
    if rows:
        write_table(
            "results.md", "ranker", ["Set", "Model", "Dev MAP", "Test MAP", "Test MRR"], rows
        )


if __name__ == "__main__":
    main()
