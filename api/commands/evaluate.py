import argparse

from wenda.data.errors import InputError

from .common import (
    add_choices,
    add_model,
    add_read_options,
    check_apart,
    choices,
    json_line,
    load_model,
    metrics_line,
    read_options,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model(parser)
    parser.add_argument("file", help="labelled data")
    parser.add_argument("--json", action="store_true", help="print the metrics as JSON")
    parser.add_argument("--against", metavar="MODEL", help="compare with it, question by question")
    parser.add_argument("--trec-run", metavar="FILE", help="write a ranker's TREC run")
    parser.add_argument("--trec-qrels", metavar="FILE", help="write the labels as TREC qrels")
    add_choices(parser, top_k=False)
    add_read_options(parser)


def run(arguments: argparse.Namespace) -> None:
    from wenda.tasks.trec import write_qrels, write_run

    trec_files = [arguments.trec_run, arguments.trec_qrels]
    check_apart(trec_files, [arguments.file, arguments.model, arguments.against])
    options, chosen = read_options(arguments), choices(arguments)
    task = load_model(arguments.model, arguments.context)
    other = load_model(arguments.against) if arguments.against else task
    if other.kind != task.kind:
        raise InputError("--against needs two readers or two rankers")
    if any(trec_files) and task.kind != "dampm":
        raise InputError("TREC files are for a ranker, and this model is a reader")

    examples = list(task.examples(arguments.file, options, labelled=True))
    predictions = list(task.predict(examples, **chosen))
    measures = task.judge_all(predictions)
    metrics = measures.summary()
    if arguments.against:
        metrics |= measures.compare(other.measure(examples, **chosen))
    if arguments.trec_qrels:
        write_qrels(arguments.trec_qrels, examples)
    if arguments.trec_run:
        write_run(arguments.trec_run, predictions)
    print(json_line(metrics) if arguments.json else metrics_line(metrics))
