"""Preset `accurate` on each set, and a light model distilled from it. Prints the test scores."""

import random
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from chinese_data import HELD_OUT
from runs import RANKING_SETS, parser, scored_on_test, slug, trained

import wenda
from wenda.data.splits import question_key
from wenda.features.sentences import sentence_spans

SETS = RANKING_SETS | {"WebQA": ("webqa/train.json", *HELD_OUT)}
STUDENTS: dict[str, dict[str, Any]] = {
    "dampm": {"epochs": 2, "anneal": True, "batch_lists": 10, "teacher_mined": 0},
    "dgcnn": {"epochs": 3, "learning_rates": (3e-4,)},
}
RGB_PASSAGES = 4


def squad_sentences(data: Path) -> list[wenda.RankingExample]:
    return [
        wenda.RankingExample(e.question, tuple(text[a:b] for a, b in sentence_spans(text)))
        for e in wenda.read_examples(data / "english/squad_dev-v1.1.json.zip", "reading")
        for text in e.passages
    ]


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


def unseen(examples: Iterable[Any], tests: Iterable[Any]) -> list[Any]:
    taken = set(map(question_key, tests))
    return [example for example in examples if question_key(example) not in taken]


def main() -> None:
    options = parser(__doc__)
    options.add_argument("set", choices=SETS)
    options.add_argument("--init", help="a light model that the student starts from")
    options.set_defaults(seeds=[0])
    arguments = options.parse_args()
    model = "dgcnn" if arguments.set == "WebQA" else "dampm"
    kind: Any = "reading" if model == "dgcnn" else "ranking"
    train, dev, *tests = (arguments.data / file for file in SETS[arguments.set])
    held_out = [example for test in tests for example in wenda.read_examples(test, kind)]
    # WikiQA's own training file has one of its test questions.
    labelled = unseen(wenda.read_examples(train, kind), held_out)
    pool = (chinese_searches if model == "dgcnn" else squad_sentences)(arguments.data)

    for seed in arguments.seeds:
        teacher, student = (
            arguments.out / slug(f"{role} {arguments.set} {seed}")
            for role in ("accurate", "distilled")
        )
        trained(teacher, model, labelled, None, dev=dev, preset="accurate", seed=seed)
        if arguments.only in student.name:
            quick = teacher / "int8.onnx"
            if not quick.exists():
                wenda.export(wenda.load(teacher), quick, int8=True)
            taught = {"teacher": quick, "unlabelled": unseen(pool, held_out)} | STUDENTS[model]
            trained(
                student,
                model,
                labelled,
                arguments.vectors,
                dev=dev,
                seed=seed,
                init=arguments.init,
                **taught,
            )
        for folder in () if arguments.only else (teacher, student):
            for test in tests:
                print(
                    folder.name, test.name, scored_on_test(folder, test, f"{slug(test.name)}.json")
                )


if __name__ == "__main__":
    main()
