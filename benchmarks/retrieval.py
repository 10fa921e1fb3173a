"""Asking an index: quality and time of each combination of stages, and speed at a large size."""

import argparse
import json
import logging
import random
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from chinese_data import LONGEST_ANSWER

import wenda
from wenda.commands.common import name_and_value
from wenda.data.atomic import write_lines
from wenda.features.sentences import prose_spans
from wenda.retrieval.judging import holds_answer
from wenda.retrieval.passages import PASSAGE_CHARACTERS
from wenda.retrieval.questions import Question
from wenda.tasks.reading_metrics import score_answer
from wenda.tasks.statistics import Measures

TIMED = 40  # questions, asked one at a time
UNANSWERABLE = 100


def read_data(data: Path, language: str) -> tuple[list, list, list]:
    """The examples whose passages are indexed, and the dev and test examples among them."""
    if language == "en":
        from squad_split import split

        examples = wenda.read_examples(data / "english/squad_dev-v1.1.json.zip", "reading")
        return examples, *split(examples)[1:]
    train, dev, trial = (
        wenda.read_examples(f"{data}/chinese/cmrc2018_public.zip:{name}.json", "reading")
        for name in ("train", "dev", "trial")
    )
    first, second = (
        [e for e in half if e.answers and len(e.answers[0]) <= LONGEST_ANSWER]
        for half in (trial[: len(trial) // 2], trial[len(trial) // 2 :])
    )
    return train + dev + trial, first, second


def sample(examples: list, most: int) -> list[Question]:
    drawn = random.Random(0).sample(examples, min(most, len(examples)))
    return [Question(example.question, example.answers) for example in drawn]


def write_documents(path: Path, documents: Iterable[tuple[str, str]]) -> Path:
    write_lines(path, (json.dumps({"title": title, "text": text}) for title, text in documents))
    return path


def build(examples: list, out: Path, passage_size: int | None) -> wenda.Index:
    documents = dict.fromkeys((example.group, example.passages[0]) for example in examples)
    source = write_documents(out.with_suffix(".jsonl"), documents)
    return wenda.Index.build(source, out, passage_size=passage_size)


def milliseconds(ask: Callable[[str], object], questions: list[Question]) -> float:
    for question in questions[:3]:  # the first calls trace the graphs
        ask(question.question)
    timed, start = questions[:TIMED], time.perf_counter()
    for question in timed:
        ask(question.question)
    return 1000 * (time.perf_counter() - start) / len(timed)


def search_alone(system: wenda.DocumentQA, questions: list[Question]) -> Measures:
    """With no model, the answer is the whole of the best passage."""
    rows = []
    for question in questions:
        answers = question.answers or ()
        texts = [match.passage.text for match in system.retrieve(question.question)]
        held = [holds_answer(text, answers) for text in texts]
        scores = score_answer(next(iter(texts), None), answers, system.index.language)
        rows.append(scores | {"recall": any(held), "first": any(held[:1]), "declined": not texts})
    return Measures(rows, "score")


def quality(arguments: argparse.Namespace, folder: Path) -> None:
    reader = wenda.load(arguments.reader)
    rankers = {"BM25 + reader": None}
    if arguments.ranker:
        rankers["BM25 + ranker + reader"] = wenda.load(arguments.ranker)
    settings = {name: json.loads(value) for name, value in arguments.set}
    examples, dev, test = read_data(arguments.data, reader.lexicon.tokenizer.language)
    index = build(examples, folder / "all", arguments.passage_size)
    for name, part in [("dev", dev), ("test", test)][: 1 if arguments.dev_only else 2]:
        questions = sample(part, arguments.questions)
        own = {example.passages[0] for example in part}, {example.group for example in part} - {""}
        others = [e for e in examples if e.passages[0] not in own[0] and e.group not in own[1]]
        lacking = build(others, folder / name, arguments.passage_size)
        print(f"\n{name}: {len(questions)} questions, {len(index):,} passages\n")
        print(
            "| Stages | Recall | Accuracy | F1 | Score (95%) | Declined | Declined without the "
            "article | ms a question |\n|---|---|---|---|---|---|---|---|"
        )
        system, without = (wenda.DocumentQA(i, reader, **settings) for i in (index, lacking))
        alone = search_alone(system, questions)
        declined = search_alone(without, questions[:UNANSWERABLE])
        print_row("BM25 alone", alone, declined, milliseconds(system.retrieve, questions))
        results = []
        for stages, ranker in rankers.items():
            system, without = (
                wenda.DocumentQA(i, reader, ranker, **settings) for i in (index, lacking)
            )
            results.append(system.judge_all(system.trace(questions, arguments.threshold)))
            traces = without.trace(questions[:UNANSWERABLE], arguments.threshold)
            declined = without.judge_all(traces)
            print_row(stages, results[-1], declined, milliseconds(system.ask, questions))
        print(f"\nBM25's first passage holds the answer for {alone.values('first').mean():.3f}.")
        if arguments.ranker:
            gain = results[1].compare(results[0])
            low, high = gain["difference_interval"]
            print(f"The ranker adds {gain['difference']:+.3f} ({low:+.3f} to {high:+.3f}).")


def print_row(stages: str, measures: Measures, lacking: Measures, each: float) -> None:
    found = measures.summary()
    low, high = found["interval"]
    print(
        f"| {stages} | {found.get('ranked_recall', found['recall']):.3f} | {found['accuracy']:.3f} "
        f"| {found['f1']:.3f} | {found['score']:.3f} ({low:.3f} to {high:.3f}) "
        f"| {found['declined']:.3f} | {lacking.values('declined').mean():.3f} | {each:.1f} |",
        flush=True,
    )


def scale(arguments: argparse.Namespace, folder: Path) -> None:
    """Passages of the usual size, each made of real sentences drawn at random."""
    reader = wenda.load(arguments.reader)
    language = reader.lexicon.tokenizer.language
    examples, dev, _ = read_data(arguments.data, language)
    texts, size = dict.fromkeys(e.passages[0] for e in examples), PASSAGE_CHARACTERS[language]
    sentences = [text[a:b] for text in texts for a, b in prose_spans(text, 0, size)]
    rng = random.Random(0)
    documents = (
        (str(number), " ".join(rng.choices(sentences, k=8))[:size])
        for number in range(arguments.passages)
    )
    source = write_documents(folder / "texts.jsonl", documents)
    start, start_cpu = time.perf_counter(), time.process_time()
    wenda.Index.build(source, folder / "index")
    built, cpu = time.perf_counter(), time.process_time() - start_cpu
    index = wenda.Index(folder / "index")
    opened = time.perf_counter()
    system, questions = wenda.DocumentQA(index, reader), sample(dev, TIMED)
    found = {q.question: [m.passage.text for m in index.search(q.question)] for q in questions}
    megabytes = sum(path.stat().st_size for path in index.folder.glob("*/*")) / 1e6
    print(
        "| Language | Passages | Build s (CPU s) | MB | Open ms | Retrieval ms | Reader ms |\n"
        "|---|---|---|---|---|---|---|\n"
        f"| {language} | {len(index):,} | {built - start:.0f} ({cpu:.0f}) | {megabytes:.0f} "
        f"| {1000 * (opened - built):.0f} | {milliseconds(system.retrieve, questions):.1f} "
        f"| {milliseconds(lambda asked: reader.answer(asked, found[asked]), questions):.1f} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    scores, speed = commands.add_parser("quality"), commands.add_parser("scale")
    for command, run in ((scores, quality), (speed, scale)):
        command.add_argument("data", type=Path, help="the data folder of docs/results.md")
        command.add_argument("reader", help="a Chinese one is asked CMRC, an English one SQuAD")
        command.set_defaults(run=run)
    scores.add_argument("ranker", nargs="?")
    scores.add_argument("--questions", type=int, default=400, help="most of dev, and of test")
    scores.add_argument("--dev-only", action="store_true", help="for choosing settings")
    scores.add_argument("--passage-size", type=int)
    scores.add_argument("--threshold", type=float, help="in place of the reader's own")
    scores.add_argument(
        "--set", action="append", default=[], type=name_and_value, metavar="SETTING=VALUE"
    )
    speed.add_argument("--passages", type=int, default=200_000)
    arguments = parser.parse_args()
    logging.getLogger("wenda").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as folder:
        arguments.run(arguments, Path(folder))


if __name__ == "__main__":
    main()
