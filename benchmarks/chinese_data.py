"""Gather the short-answer questions of the public Chinese sets into one training file.

Questions and passages that WebQA's dev or test files also have are left out.
"""

import argparse
import json
from pathlib import Path

import wenda
from wenda.data.atomic import write_lines
from wenda.data.splits import question_key
from wenda.tasks.reading_metrics import answer_key

SOURCES = (
    "chinese/cmrc2018_public.zip:train.json",
    "chinese/cmrc2018_public.zip:dev.json",
    "chinese/dureader_robust_dev.json",
    "chinese/DRCD_dev.json",
    "chinese/squad_dev_zh.json",
    "chinese/hit_qa.jsonl",
)
HELD_OUT = ("webqa/dev.json", "webqa/me_test.ann.json", "webqa/ir_200.json.gz")
LONGEST_ANSWER = 12  # characters


def as_squad(example: wenda.ReadingExample) -> dict[str, object]:
    """The flat SQuAD form keeps the answer's place."""
    places = [span for span in example.located if span.end - span.start <= LONGEST_ANSWER]
    if not places:
        return {name: getattr(example, name) for name in ("question", "passages", "answers")}
    (passage,) = example.passages
    texts = [passage[span.start : span.end] for span in places]
    answers = {"text": texts, "answer_start": [span.start for span in places]}
    return {"question": example.question, "context": passage, "answers": answers}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the data folder of docs/results.md")
    parser.add_argument("out", help="a JSON Lines file")
    arguments = parser.parse_args()

    def read(names: tuple[str, ...]) -> list[wenda.ReadingExample]:
        return [e for name in names for e in wenda.read_examples(arguments.data / name, "reading")]

    held_out = read(HELD_OUT)
    taken = {key for e in held_out for key in (question_key(e), *map(answer_key, e.passages))}
    short = [e for e in read(SOURCES) if e.answers and len(e.answers[0]) <= LONGEST_ANSWER]
    kept = [e for e in short if taken.isdisjoint([question_key(e), answer_key(e.passages[0])])]
    write_lines(arguments.out, (json.dumps(as_squad(e), ensure_ascii=False) for e in kept))
    print(f"kept {len(kept):,} questions; left out {len(short) - len(kept):,} held-out ones")


if __name__ == "__main__":
    main()
