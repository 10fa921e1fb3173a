"""The ranker's preset `accurate`, and a light model distilled from it. Prints the test scores."""

from pathlib import Path
from typing import Any

from runs import RANKING_SETS, int8_export, parser, scored_on_test, slug, trained, unseen

import wenda
from wenda.features.sentences import sentence_spans

STUDENT: dict[str, Any] = {"epochs": 2, "anneal": True, "batch_lists": 10, "teacher_mined": 0}


def squad_sentences(data: Path) -> list[wenda.RankingExample]:
    return [
        wenda.RankingExample(e.question, tuple(text[a:b] for a, b in sentence_spans(text)))
        for e in wenda.read_examples(data / "english/squad_dev-v1.1.json.zip", "reading")
        for text in e.passages
    ]


def main() -> None:
    options = parser(__doc__)
    options.add_argument("set", choices=RANKING_SETS)
    options.set_defaults(seeds=[0])
    arguments = options.parse_args()
    train, dev, test = (arguments.data / file for file in RANKING_SETS[arguments.set])
    held_out = wenda.read_examples(test, "ranking")
    # WikiQA's own training file has one of its test questions.
    labelled = unseen(wenda.read_examples(train, "ranking"), held_out)

    for seed in arguments.seeds:
        teacher, student = (
            arguments.out / slug(f"{role} {arguments.set} {seed}")
            for role in ("accurate", "distilled")
        )
        trained(teacher, "dampm", labelled, None, dev=dev, preset="accurate", seed=seed)
        if arguments.only in student.name:
            pool = unseen(squad_sentences(arguments.data), held_out)
            taught = {"teacher": int8_export(teacher), "unlabelled": pool} | STUDENT
            trained(student, "dampm", labelled, arguments.vectors, dev=dev, seed=seed, **taught)
        for folder in (teacher, student):
            if arguments.only in folder.name:
                print(folder.name, scored_on_test(folder, test, f"{slug(test.name)}.json"))


if __name__ == "__main__":
    main()
