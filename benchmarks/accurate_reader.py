"""The reader's preset `accurate`, and a light model distilled from it. Prints the test scores.

The teacher learns from all Chinese sets, then from WebQA alone.
"""

import random
from dataclasses import replace
from pathlib import Path
from typing import Any

from chinese_data import HELD_OUT
from runs import int8_export, parser, scored_on_test, slug, trained, unseen

import wenda

RGB_PASSAGES = 8
# One pass over much data needs no dropout, and is quicker without it.
TEACHER_ALL: dict[str, Any] = {"epochs": 1, "dropout": 0, "answerless_ratio": 0.15}
TEACHER_WEBQA: dict[str, Any] = {
    "dropout": 0.1,
    "answerless_ratio": 0.5,
    "transformer_rate": 5e-5,
    "learning_rates": (3e-4,),
}
STUDENT: dict[str, Any] = {"epochs": 3, "learning_rates": (3e-4,), "anneal": True, "temperature": 1}


def chinese_searches(data: Path) -> list[wenda.ReadingExample]:
    """RGB's questions with some of their passages, and DBQA's with their right sentences."""
    rng = random.Random(0)
    examples = [
        replace(e, passages=tuple(rng.sample(e.passages, min(RGB_PASSAGES, len(e.passages)))))
        for e in wenda.read_examples(data / "chinese/rgb_zh.jsonl", "reading")
    ]
    for listed in wenda.read_examples(data / "chinese/dbqa_dev.tsv", "ranking"):
        pairs = zip(listed.candidates, listed.labels or (), strict=True)
        examples += [wenda.ReadingExample(listed.question, (x,)) for x, label in pairs if label]
    return examples


def main() -> None:
    options = parser(__doc__)
    options.add_argument("more", type=Path, help="what chinese_data.py --crop 130 wrote")
    options.add_argument("light", help="a default reader that the student starts from")
    arguments = options.parse_args()
    webqa = arguments.data / "webqa/train.json"
    dev, *tests = (arguments.data / file for file in HELD_OUT)
    held_out = [example for test in tests for example in wenda.read_examples(test, "reading")]

    def stage(name: str, train: Any, **keywords: Any) -> Path:
        vectors = arguments.vectors if "teacher" in keywords else None
        trained(arguments.out / name, "dgcnn", train, vectors, dev=dev, **keywords)
        return arguments.out / name

    general = stage("accurate-all", [webqa, arguments.more], preset="accurate", **TEACHER_ALL)
    teacher = stage("accurate-webqa", webqa, init=general, **TEACHER_WEBQA)
    student = stage(
        "distilled-webqa",
        webqa,
        init=arguments.light,
        teacher=int8_export(teacher),
        unlabelled=unseen(chinese_searches(arguments.data), held_out),
        **STUDENT,
    )
    for folder in (teacher, student):
        for test in tests:
            print(folder.name, test.name, scored_on_test(folder, test, f"{slug(test.name)}.json"))


if __name__ == "__main__":
    main()
