"""The DAMPM paper's experiments, with a frozen MiniLM in the place of ELMo."""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from runs import (
    DOCS,
    MINILM,
    RANKING_SETS,
    parser,
    scored_on_test,
    slug,
    spread,
    trained,
    write_table,
)

import wenda
from wenda.features.bm25 import BM25
from wenda.features.tokens import Tokenizer
from wenda.tasks.ranking_metrics import score_ranking
from wenda.tasks.statistics import Measures

PAGE = "ranker_experiments.md"
# Sized for two CPU cores; --full takes the presets as they are.
SHORT = {"projection_width": 128, "list_size": 8, "max_positives": 3, "epochs": 3}
RULES = ("k-threshold", "k-max")
ABLATIONS: dict[str, dict[str, Any]] = {
    "no full matching": {"strategies": ("attentive", "max_attentive")},
    "no attentive matching": {"strategies": ("full", "max_attentive")},
    "no max-attentive matching": {"strategies": ("full", "attentive")},
    "no contextual encoder": {"context": None},
    "no word vectors": {"word_vectors": False},
}
RUNS = {
    **{(s, rule): {"preset": f"{s.lower()}-{rule}"} for s in RANKING_SETS for rule in RULES},
    ("TrecQA", "pointwise"): {"preset": "trecqa-k-threshold", "loss": "pointwise"},
    **{("TrecQA", name): {"preset": "trecqa-k-threshold"} | s for name, s in ABLATIONS.items()},
}
Results = dict[tuple[str, str], dict[Path, dict[str, Any]]]


def train_all(arguments: argparse.Namespace) -> Results:
    results: Results = {key: {} for key in RUNS}
    for seed in arguments.seeds:
        for (name, variant), own in RUNS.items():
            size = "full" if arguments.full else "short"
            folder = arguments.out / slug(f"paper {size} {name} {variant} {seed}")
            if arguments.only in folder.name:
                train, dev, _ = (arguments.data / file for file in RANKING_SETS[name])
                short = {} if arguments.full else SHORT
                settings = {"dev": dev, "seed": seed, "context": MINILM} | short | own
                metrics = trained(folder, "dampm", train, arguments.vectors, **settings)
                results[name, variant][folder] = metrics
    return results


def baselines(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """BM25 over all the file's candidates, and the number of distinct words shared."""
    examples, tokenizer = wenda.read_examples(path, "ranking"), Tokenizer("en")
    corpus = sorted({text for example in examples for text in example.texts})
    row = {text: index for index, text in enumerate(corpus)}
    by_bm25, by_overlap = [], []
    every = BM25(corpus, tokenizer).scores([example.question for example in examples])
    for example, scores in zip(examples, every, strict=True):
        asked, *candidates = map(set, tokenizer([example.question, *example.texts]).lists())
        labels = example.labels or ()
        by_bm25.append(score_ranking([scores[row[text]] for text in example.texts], labels))
        by_overlap.append(score_ranking([len(asked & words) for words in candidates], labels))
    yield "word overlap", Measures(by_overlap, "map").summary()
    yield "BM25", Measures(by_bm25, "map").summary()


def figures(runs: list[dict[str, Any]]) -> list[str]:
    return [spread(metrics[key] for metrics in runs) for key in ("map", "mrr")]


def draw(results: Results) -> None:
    figure = Figure(figsize=(10, 3.2), layout="constrained")
    left, right = figure.subplots(1, 2)
    for label, variant in (("listwise", "k-threshold"), ("pointwise", "pointwise")):
        curves = [[e["dev"] for e in m["history"][0]] for m in results["TrecQA", variant].values()]
        means = np.mean([curve[: min(map(len, curves))] for curve in curves], axis=0)
        epochs = range(1, len(means) + 1)
        left.plot(epochs, means, marker="o", label=label)
        left.set(title="TrecQA dev MAP", xlabel="epoch", xticks=epochs)
    left.legend()
    for variant in reversed(("k-threshold", *ABLATIONS)):
        values = [metrics["dev"]["mrr"] for metrics in results["TrecQA", variant].values()]
        label = variant if variant in ABLATIONS else "whole model"
        right.plot(values, [label] * len(values), "o", color="C0")
    right.set(title="TrecQA dev MRR, a dot a seed")
    for axes in (left, right):
        axes.grid(alpha=0.3)
    figure.savefig(DOCS / "images" / "ranker_experiments.png", dpi=90)


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--full", action="store_true", help="the paper's sizes")
    arguments = options.parse_args()
    results = train_all(arguments)
    if arguments.only:
        return
    rows = []
    for name, (_, _, test) in RANKING_SETS.items():
        rows += [[name, model, *figures([m])] for model, m in baselines(arguments.data / test)]
        for rule in RULES:
            runs = [scored_on_test(folder, arguments.data / test) for folder in results[name, rule]]
            rows.append([name, rule, *figures(runs)])
    write_table(PAGE, "clipping", ["Set", "Model", "Test MAP", "Test MRR"], rows)
    rows = [
        [variant, *figures([metrics["dev"] for metrics in results["TrecQA", variant].values()])]
        for variant in ("k-threshold", *ABLATIONS)
    ]
    write_table(PAGE, "ablations", ["Model", "Dev MAP", "Dev MRR"], rows)
    draw(results)


if __name__ == "__main__":
    main()
