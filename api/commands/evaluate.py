import argparse
from dataclasses import asdict
from typing import Any

import wenda
from wenda.data.errors import InputError

from .common import (
    add_choices,
    add_model,
    add_read_options,
    check_apart,
    choices,
    json_line,
    metrics_line,
    read_options,
)
from .index import add_index_options, files_read, open_model


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model(parser)
    parser.add_argument("file", help="labelled data")
    parser.add_argument("--json", action="store_true", help="print the metrics as JSON")
    parser.add_argument("--against", metavar="MODEL", help="compare with it, question by question")
    parser.add_argument("--errors", metavar="FILE.html", help="write a page of the mistakes")
    parser.add_argument("--trec-run", metavar="FILE", help="write a ranker's TREC run")
    parser.add_argument("--trec-qrels", metavar="FILE", help="write the labels as TREC qrels")
    add_choices(parser, top_k=False)
    add_read_options(parser)
    add_index_options(parser)


def run(arguments: argparse.Namespace) -> None:
    outputs = [arguments.trec_run, arguments.trec_qrels, arguments.errors]
    check_apart(outputs, [*files_read(arguments), arguments.against])
    if arguments.errors and not arguments.errors.lower().endswith(".html"):
        raise InputError(f"--errors {arguments.errors}: the name must end in .html")
    evaluate = _with_given_texts if arguments.index is None else _with_index
    task, predictions, metrics = evaluate(arguments)
    if arguments.errors:
        from wenda.reports import write_error_page

        write_error_page(arguments.errors, task, predictions)
    print(json_line(metrics) if arguments.json else metrics_line(metrics))


def _with_given_texts(arguments: argparse.Namespace) -> tuple[Any, list[Any], dict[str, Any]]:
    from wenda.tasks.trec import write_qrels, write_run

    options, chosen = read_options(arguments), choices(arguments)
    task = open_model(arguments)
    other = _rival(arguments, task)
    if (arguments.trec_run or arguments.trec_qrels) and task.kind != "dampm":
        raise InputError("TREC files are for a ranker, and this model is a reader")

    examples = list(task.examples(arguments.file, options, labelled=True))
    predictions = list(task.predict(examples, **chosen))
    measures = task.judge_all(predictions)
    metrics = measures.summary()
    if other:
        metrics |= measures.compare(other.measure(examples, **chosen))
    if arguments.trec_qrels:
        write_qrels(arguments.trec_qrels, examples)
    if arguments.trec_run:
        write_run(arguments.trec_run, predictions)
    return task, predictions, metrics


def _with_index(arguments: argparse.Namespace) -> tuple[Any, list[Any], dict[str, Any]]:
    from wenda.retrieval.document_qa import DocumentQA
    from wenda.retrieval.questions import read_questions

    if arguments.trec_run or arguments.trec_qrels:
        raise InputError("TREC files need each question's own candidates; leave out --index")
    questions = list(read_questions(arguments.file, read_options(arguments), labelled=True))
    system = open_model(arguments)
    other = _rival(arguments, system.model)
    traces = list(system.trace(questions, arguments.threshold))
    measures = system.judge_all(traces)
    metrics = measures.summary()
    if other:
        rival = DocumentQA(system.index, other, system.ranker, **asdict(system.settings))
        metrics |= measures.compare(rival.judge_all(rival.trace(questions, arguments.threshold)))
    return system.model, [trace.prediction(system.model) for trace in traces], metrics


def _rival(arguments: argparse.Namespace, task: Any) -> Any:
    other = wenda.load(arguments.against) if arguments.against else None
    if other and other.kind != task.kind:
        raise InputError("--against needs two readers or two rankers")
    return other
