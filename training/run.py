"""One call that trains either model, from files to a finished folder."""

import copy
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import compress
from typing import TYPE_CHECKING, Any

import numpy as np

from ..data.errors import InputError, log
from ..data.files import read_dictionary
from ..data.reading import ReadOptions
from ..data.splits import assign_parts, question_key
from ..tasks.loading import load
from .calibration import choose_threshold
from .console import reporting
from .corpus import read_corpus
from .device import set_backend_defaults
from .fitting import RECIPES, Fitted, Job, fit, learned_weights
from .run_folder import RunFolder
from .start import (
    configure,
    open_encoders,
    task_type,
    trains_transformer,
    untrained,
    warn_of_unused,
    weights_to_tune,
)
from .teacher import Teacher
from .vocabulary import VectorSource

if TYPE_CHECKING:
    import keras

PathLike = str | os.PathLike[str]


def train(
    model: str,
    train: Any,
    *,
    out: PathLike,
    dev: Any = None,
    test: Any = None,
    vectors: VectorSource = None,
    preset: str | None = None,
    init: PathLike | None = None,
    teacher: PathLike | None = None,
    unlabelled: Any = None,
    dictionary: PathLike | None = None,
    synonyms: PathLike | None = None,
    options: ReadOptions | None = None,
    resume: bool = False,
    overwrite: bool = False,
    jobs: int = 1,
    callbacks: Sequence["keras.callbacks.Callback"] = (),
    verbose: bool = True,
    **settings: Any,
) -> Any:
    """Train `"dgcnn"` or `"dampm"`, and return the best `Reader` or `Ranker`.

    Args:
        train: A file, DataFrame or list of records, or a list of several such sources.
        out: The folder for `model.h5`, its config, its metrics and a learning curve.
        dev: Data that chooses the epoch and the threshold; by default, held-out questions.
        test: Data that is scored once, at the end.
        vectors: A word vector file or gensim's `KeyedVectors`; by default, word2vec on `train`.
        preset: The settings to start from.
        init: A saved model to fine-tune. Its settings take the place of a preset.
        teacher: A saved model of the same kind, whose scores are learned beside the labels.
        unlabelled: More questions with their texts, like `train`, for `teacher` to label.
        dictionary: A jieba user dictionary, which is stored in the model.
        synonyms: A Sogou synonym file.
        options: The files' encoding and column names.
        resume: Go on from the last finished epoch in `out`.
        overwrite: Replace the run in `out`.
        jobs: How many folds joblib runs at once.
        callbacks: Keras callbacks. Each epoch's logs hold `val_score` or `val_map`.
        settings: Any fields of `DGCNNConfig` or `DAMPMConfig`.
    """
    kind = task_type(model).data_kind
    if not jobs:
        raise InputError("jobs must not be 0")
    if unlabelled is not None and teacher is None:
        raise InputError("--unlabelled needs a --teacher to label it")
    options = options or ReadOptions()
    with reporting(verbose), RunFolder(out, resume, overwrite) as folder:
        set_backend_defaults(onednn=trains_transformer(model, preset, init, settings))
        moved = settings.get("context")
        earlier = None if init is None else load(init, None if moved == "none" else moved)
        config = configure(model, preset, earlier, settings)
        warn_of_unused(config, teacher, vectors, earlier)
        corpus = read_corpus(kind, train, dev, test, config, options, synonyms, unlabelled)
        tutor = None if teacher is None else Teacher(teacher, model)
        user_words = read_dictionary(dictionary, options.encoding)
        task, matrix = untrained(model, config, corpus, vectors, user_words, earlier)
        weights = open_encoders(task) if earlier is None else weights_to_tune(earlier, task, matrix)
        corpus.training, corpus.dev = RECIPES[model].adapt(task, corpus.training, corpus.dev)
        labelled = corpus.training
        if tutor:
            if tutor.language != task.config.language:
                raise InputError(
                    f"--teacher is for {tutor.language}, but the data is {task.config.language}"
                )
            examples, corpus.sources = corpus.everything()
            corpus.training = RECIPES[model].taught(task, tutor, examples)
        digest = corpus.digest(matrix, teacher=tutor.fingerprint if tutor else "")
        folder.begin(task.config.model_dump(mode="json"), digest)

        task.caches_context = True
        whole = Job(
            task, matrix, weights, tutor, corpus.training, corpus.sources, corpus.dev,
            folder.checkpoint(0), folder.model, callbacks, verbose,
        )  # fmt: skip
        members = []
        for fitted in _fit_all(whole, labelled, folder, jobs):
            members.append(fitted)
            if 1 < len(members) < config.folds:
                _assemble(task, matrix, members).save(folder.model)
        task = _assemble(task, matrix, members)
        if config.threshold is None:
            task.config = task.config.replace(threshold=choose_threshold(task, corpus.dev))
        task.save(folder.model)
        scored = {"dev": corpus.dev, "test": corpus.test}
        metrics = {name: task.evaluate(data) for name, data in scored.items() if data}
        history = [member.history for member in members]
        folder.finish(
            metrics | {"threshold": task.config.threshold, "history": history}, task.main_metric
        )
        log.info(f"saved {folder.model}")
        task.caches_context = False  # the caller's later texts stay off the disk
        return task


def _fit_all(whole: Job, labelled: list[Any], folder: RunFolder, workers: int) -> Iterator[Fitted]:
    """One fit, or one for each fold, which is that fit's dev data. `labelled` are the first
    training examples with their true labels, which a teacher's must not replace in dev data."""
    config = whole.task.config
    if config.folds == 1:
        return iter([fit(whole)])
    from joblib import Parallel, delayed

    parts = assign_parts(labelled, [1] * config.folds, config.seed)
    part_of = dict(zip(map(question_key, labelled), parts, strict=True))
    others = [part_of.get(question_key(e), -1) for e in whole.training[len(labelled) :]]
    fold_of = np.append(parts, others)

    def job(fold: int) -> Job:
        task = copy.copy(whole.task)
        task.config = config.replace(seed=(config.seed + fold) % 2**31)
        return replace(
            whole,
            task=task,
            training=list(compress(whole.training, fold_of != fold)),
            sources=whole.sources[fold_of != fold],
            dev=list(compress(labelled, parts == fold)),
            checkpoint=folder.checkpoint(fold),
            model_path=None if fold else whole.model_path,
        )

    run = Parallel(workers, return_as="generator")
    return run(delayed(fit)(job(fold)) for fold in range(config.folds))


def _assemble(blank: Any, vectors: np.ndarray, fits: Sequence[Fitted]) -> Any:
    """The fits' best weights as one model, with one copy of the word vectors."""
    from ..models.wiring import member_prefix
    from .supervisor import assign

    task = copy.copy(blank)
    task.members *= len(fits)
    task.attach(RECIPES[task.kind].build(task, vectors))
    for index, fitted in enumerate(fits):
        prefix = member_prefix(index) if len(fits) > 1 else ""
        assign(learned_weights(task.model, prefix), fitted.weights)
    return task
