"""What each of the reader's techniques is worth on dev data, from short runs on WebQA."""

import random
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from runs import parser, remembered, slug, spread, trained, write_table

import wenda

# Without answerless passages, the gate and the cross-passage feature have nothing to learn from.
BASE = {
    "preset": "paper",
    "mined_passages": 8,
    "answerless_ratio": 0.25,
    "average_steps": 1000,
    "epochs": 5,
    "batch_tokens": 2048,
    "word_dropout": 0.1,
    "crop_rate": 0.1,
    "patience": 4,
    "vocabulary_size": 50_000,
}
RETRIEVED_PASSAGES = 6
GROUPS = ("exact", "shared", "soft", "characters")


def without(group: str) -> dict[str, Any]:
    return {"features": [other for other in GROUPS if other != group]}


# The change, and what the post says of it.
TRAINED: dict[str, tuple[dict[str, Any], str]] = {
    "Base": ({}, ""),
    "No features at all": ({"features": []}, "perhaps over 2 points"),
    "No exact match": (without("exact"), ""),
    "No cross-passage share": (without("shared"), ""),
    "No Jaccard and edit distance": (without("soft"), ""),
    "No character features": (without("characters"), ""),
    "No global gate": ({"global_gate": False}, "important"),
    "No position": ({"position_width": 0}, ""),
    "No gate noise": ({"gate_noise": 0}, "a slight gain"),
    "No word blanking": ({"word_dropout": 0}, "the best augmentation"),
    "No repeat and crop": ({"crop_rate": 0}, "a weak gain"),
    "No mark dropping": ({"mark_dropout": 0}, "a weak gain"),
    "No mined passages": ({"mined_passages": 0}, ""),
}
DECODED: dict[str, tuple[dict[str, Any], str]] = {
    "Span score: root": ({"span_score": "root"}, "1 point below the product"),
    "Span score: sum": ({"span_score": "sum"}, ""),
    "Voting: squares": ({"voting": "squares"}, "below the damped rule"),
}


def retrieved_dev(data: Path) -> list[wenda.ReadingExample]:
    rng = random.Random(0)
    return [
        replace(e, passages=tuple(rng.sample(e.passages, min(RETRIEVED_PASSAGES, len(e.passages)))))
        for e in wenda.read_examples(data / "chinese/rgb_zh.jsonl", "reading")
    ]


def scores(folder: Path, decoding: dict[str, Any], dev_sets: list[Any]) -> list[float]:
    reader = wenda.load(folder)
    reader.config = reader.config.replace(**decoding)
    return [reader.evaluate(dev)["score"] for dev in dev_sets]


def main() -> None:
    arguments = parser(__doc__).parse_args()
    train, dev = (arguments.data / "webqa" / name for name in ("train.json", "dev.json"))
    dev_sets = [dev, retrieved_dev(arguments.data)]
    results: dict[str, list[list[float]]] = {}
    for seed in arguments.seeds:
        for name, (change, _) in (TRAINED | DECODED).items():
            folder = arguments.out / slug(f"reader {name if name in TRAINED else 'base'} {seed}")
            if arguments.only in folder.name:
                learning, decoding = (change, {}) if name in TRAINED else ({}, change)
                trained(
                    folder, "dgcnn", train, arguments.vectors, dev=dev, seed=seed, **BASE | learning
                )
                measure = partial(scores, folder, decoding, dev_sets)
                results.setdefault(name, []).append(
                    remembered(folder / f"{slug(name)}.json", measure)
                )
    if arguments.only:
        return
    rows = [
        [name, *map(spread, zip(*results[name], strict=True)), claim]
        for name, (_, claim) in (TRAINED | DECODED).items()
    ]
    header = ["Model", "One passage", "Retrieved passages", "The post on this technique"]
    write_table("reader_techniques.md", "techniques", header, rows)


if __name__ == "__main__":
    main()
