"""Gather the short-answer questions of the public Chinese sets into one training file.

Questions and passages that WebQA's dev or test files also have are left out.
"""

import argparse
import json
from dataclasses import replace
from pathlib import Path

import wenda
from wenda.data.atomic import write_lines
from wenda.data.records import Span
from wenda.data.splits import question_key
from wenda.features.sentences import sentence_spans
from wenda.tasks.marks import answer_spans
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


def cropped(example: wenda.ReadingExample, most: int) -> wenda.ReadingExample | None:
    """The answer's sentence, with the neighbours most like the question that fit in `most`
    characters. A transformer's time then goes on more questions."""
    text, *others = example.passages
    if others:  # single sentences, of a question that a file repeats
        return example
    sentences = list(sentence_spans(text))

    def likeness(stretch: tuple[int, int]) -> int:
        return len(set(example.question).intersection(text[slice(*stretch)]))

    def around(span: Span) -> tuple[int, int]:
        start = max((a for a, _ in sentences if a <= span.start), default=span.start)
        end = min((b for _, b in sentences if b >= span.end), default=span.end)
        return max(start, span.start - most), min(end, span.end + most)

    spans = [s for s in answer_spans(example, True) if s.end - s.start <= LONGEST_ANSWER]
    if not spans:
        return None
    start, end = max(map(around, spans), key=likeness)
    while True:
        wider = [(a, end) for a, _ in sentences if a < start][-1:]
        wider += [(start, b) for _, b in sentences if b > end][:1]
        if not (fitting := [(a, b) for a, b in wider if b - a <= most]):
            break
        start, end = max(fitting, key=likeness)
    inside = (s for s in spans if example.located and start <= s.start and s.end <= end)
    located = tuple(Span(0, s.start - start, s.end - start) for s in inside)
    return replace(example, passages=(text[start:end],), located=located)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the data folder of docs/results.md")
    parser.add_argument("out", help="a JSON Lines file")
    parser.add_argument("--crop", type=int, help="cut passages to about this many characters")
    arguments = parser.parse_args()

    def read(names: tuple[str, ...]) -> list[wenda.ReadingExample]:
        return [e for name in names for e in wenda.read_examples(arguments.data / name, "reading")]

    held_out = read(HELD_OUT)
    taken = {key for e in held_out for key in (question_key(e), *map(answer_key, e.passages))}
    short = [e for e in read(SOURCES) if e.answers and len(e.answers[0]) <= LONGEST_ANSWER]
    kept = [e for e in short if taken.isdisjoint([question_key(e), answer_key(e.passages[0])])]
    print(f"left out {len(short) - len(kept):,} held-out questions")
    if arguments.crop:
        kept = list(filter(None, (cropped(e, arguments.crop) for e in kept)))
    write_lines(arguments.out, (json.dumps(as_squad(e), ensure_ascii=False) for e in kept))
    print(f"kept {len(kept):,} questions")


if __name__ == "__main__":
    main()
