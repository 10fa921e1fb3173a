"""Training the reader: labelled windows, drawn and augmented anew each epoch."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice, tee
from typing import TYPE_CHECKING, Any

import numpy as np

from ..data.errors import InputError, log
from ..data.records import ReadingExample
from ..features.ragged import Rows, bounds_of, even_cuts, lengths_of, ranges, row_of_each
from ..features.sentences import sentence_spans
from ..tasks.marks import answer_spans, find_answers, mark_targets, token_marks
from ..tasks.reader import Reader
from ..tasks.reader_inputs import cut_windows, packed_inputs, token_widths
from ..tasks.task import in_chunks
from .augmentation import blank_words, drop_marks, repeat_and_crop
from .mining import with_retrieved_passages
from .recipe import Batch, Recipe
from .soft_labels import by_token, softened, with_teachers_answer
from .teacher import Teacher

if TYPE_CHECKING:
    import keras

_POSTS_MAX_SPAN = 10
_ALONE_RATE = 0.5  # with mining, how often a passage is shown as if it were the only one
_CROSS_PASSAGE_COLUMNS = np.array([1, 5])


class ReaderRecipe(Recipe):
    def __init__(
        self, task: Reader, examples: Sequence[ReadingExample], teacher: Teacher | None = None
    ) -> None:
        self.task, self.config, self.teacher = task, task.config, teacher
        listed: Iterable[tuple[ReadingExample, int]] = ((e, len(e.passages)) for e in examples)
        single = sum(len(example.passages) == 1 for example in examples)
        if self.config.mined_passages and single:
            log.info(f"mining passages with BM25 for {single:,} questions that have only one")
            listed = with_retrieved_passages(
                examples, task.lexicon.tokenizer, self.config.mined_passages, self.config.seed
            )
        first, second = tee(listed)
        parts = [
            self._label(chunk, [trained for _, trained in islice(second, len(chunk))])
            for chunk in in_chunks(example for example, _ in first)
        ]
        questions, windows, marks, counts = zip(*parts, strict=True)
        self.questions, self.windows, self.marks = map(Rows.join, (questions, windows, marks))
        self.window_counts = np.concatenate(counts)
        self.owners = row_of_each(self.window_counts)
        if not self.marks.bounds[-1]:
            raise InputError("no training answer fits in a window; raise --window")

    def _label(
        self, examples: list[ReadingExample], trained: list[int]
    ) -> tuple[Rows, Rows, Rows, np.ndarray]:
        """Questions, their windows, each window's marks, and each question's number of windows."""
        reading = self.task.prepare(examples)
        shown = [
            replace(example, passages=example.passages[:count])
            for example, count in zip(examples, trained, strict=True)
        ]
        if self.teacher:
            reading.passages.columns["taught"] = by_token(reading, self.teacher.outputs(shown))
        spans = [answer_spans(example, self.config.use_offsets) for example in shown]
        marks = token_marks(reading, spans)
        place_in_list = ranges(0, lengths_of(example.passages for example in examples))
        lengths = reading.passages.lengths * (place_in_list < np.array(trained)[reading.owners])
        cut = cut_windows(lengths, self.config)
        rows, starts, sizes = cut.passages, cut.starts, cut.lengths

        # An answer that straddles two windows gets one of its own, centred on it.
        window, mark = _marks_in_windows(marks, rows, starts, sizes)
        missed = np.delete(marks, mark)
        missed = missed[missed["last"] - missed["first"] < self.config.window]
        size = lengths[missed["row"]].clip(max=self.config.window)
        start = ((missed["first"] + missed["last"] + 1 - size) // 2).clip(
            0, lengths[missed["row"]] - size
        )
        order = np.argsort(np.append(rows, missed["row"]), kind="stable")
        rows, starts, sizes = (
            np.append(old, new)[order]
            for old, new in ((rows, missed["row"]), (starts, start), (sizes, size))
        )

        window, mark = _marks_in_windows(marks, rows, starts, sizes)
        marks = marks[mark]
        marks["first"] -= starts[window]
        marks["last"] -= starts[window]
        return (
            reading.questions.select(np.arange(len(examples))),
            reading.passages.gather(ranges(reading.passages.bounds[rows] + starts, sizes), sizes),
            Rows({"marks": marks}, bounds_of(np.bincount(window, minlength=len(rows)))),
            np.bincount(reading.owners[rows], minlength=len(examples)),
        )

    @staticmethod
    def adapt(
        task: Reader, training: list[ReadingExample], dev: list[ReadingExample]
    ) -> tuple[list[ReadingExample], list[ReadingExample]]:
        config, tokenizer = task.config, task.lexicon.tokenizer
        # The question takes up to a quarter of the positions, and a word about two.
        if task.transformer and config.window > (
            room := max(8, task.transformer.sizes["positions"] * 3 // 8)
        ):
            log.info(f"windows are cut to {room} tokens, which the transformer has room for")
            config = config.replace(window=room)
        answerable = [example for example in training if example.answers]
        spans = [answer_spans(example, config.use_offsets)[:1] for example in answerable]
        found = [
            example.passages[span.passage][span.start : span.end]
            for example, first in zip(answerable, spans, strict=True)
            for span in first
        ]
        if not found:
            raise InputError("no training answer was found in any of its passages")
        tokens = tokenizer(found)
        widths = np.bincount(row_of_each(tokens.lengths), token_widths(tokens, tokenizer.language))
        limit = config.max_span or max(_POSTS_MAX_SPAN, float(np.ceil(np.quantile(widths, 0.99))))
        task.config = config.replace(max_span=min(limit, 4096))
        log.info(
            f"of {len(answerable):,} training answers, {len(answerable) - len(found):,} are in "
            f"none of their passages, {np.count_nonzero(widths > limit):,} exceed the span limit "
            f"of {limit:g}, and {np.count_nonzero(tokens.lengths > config.window):,} are too "
            "long for a window to be labelled"
        )
        return training, dev

    @staticmethod
    def taught(
        task: Reader, teacher: Teacher, examples: list[ReadingExample]
    ) -> list[ReadingExample]:
        """A question without a label gets the teacher's answer, or none where it declines."""
        outputs = iter(teacher.outputs([e for e in examples if not e.labelled]))
        return [e if e.labelled else with_teachers_answer(e, next(outputs)) for e in examples]

    @staticmethod
    def build(task: Reader, vectors: np.ndarray) -> "keras.Model":
        from ..models import build_dgcnn

        traits = len(task.lexicon.traits.names)
        return build_dgcnn(
            vectors, task.config, traits=traits, members=task.members, **task.encoding.sizes()
        )

    @staticmethod
    def unanswerable(examples: Sequence[ReadingExample]) -> list[ReadingExample]:
        """Keeps the answerless passages or, failing those, the answerless sentences; failing
        those too, borrows the previous question's passages."""
        copies = []
        for index, example in enumerate(examples):
            sentences = [text[a:b] for text in example.passages for a, b in sentence_spans(text)]
            texts = (
                _without_answer(example.passages, example)
                or list(filter(None, ["".join(_without_answer(sentences, example))]))
                or _without_answer(examples[index - 1].passages, example)
            )
            if texts:
                copies.append(ReadingExample(example.question, tuple(texts), ()))
        return copies

    def objective(self, fast: "keras.Model") -> tuple["keras.Model", Any]:
        import keras

        from ..models import FocalLoss, MarginalLoss, TeacherLoss, TrimLoss

        config = self.config
        marks = FocalLoss(config.focal_alpha, config.focal_gamma)
        if config.loss == "marginal":
            marks = MarginalLoss()
        losses = {name: TrimLoss() if name.endswith("trim") else marks for name in fast.output}
        if not self.teacher:
            return fast, losses
        soft, outputs = TeacherLoss(exclusive=config.loss == "marginal"), dict(fast.output)
        for name in ("start", "end"):
            outputs[f"taught_{name}"] = keras.layers.Identity()(outputs[name])
            losses[name] = _scaled(marks, 1 - config.teacher_weight)
            losses[f"taught_{name}"] = _scaled(soft, config.teacher_weight)
        return keras.Model(fast.input, outputs), losses

    def _draw(self, questions: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        windows = ranges(bounds_of(self.window_counts)[questions], self.window_counts[questions])
        if self.config.answerless_ratio is None:
            return windows
        answerless = rng.permutation(np.flatnonzero(self.marks.lengths[windows] == 0))
        wanted = round(self.config.answerless_ratio * (len(windows) - len(answerless)))
        return np.delete(windows, answerless[wanted:])

    def steps(self, questions: np.ndarray) -> int:
        windows = self._draw(questions, np.random.default_rng(0))
        return int(-(-self.windows.lengths[windows].sum() // self.config.batch_tokens))

    def batches(
        self, questions: np.ndarray, steps: int, rng: np.random.Generator
    ) -> Iterator[Batch]:
        config, drawn = self.config, self._draw(questions, rng)
        for cut in even_cuts(self.windows.lengths[drawn], steps):
            chosen = drawn[cut]
            marked = self.marks.select(chosen)
            marks = marked.columns["marks"]
            marks["row"] = row_of_each(marked.lengths)
            windows, marks = repeat_and_crop(
                self.windows.select(chosen), marks, config.crop_rate, config.window, rng
            )
            if config.mined_passages:
                alone = np.repeat(rng.random(len(chosen)) < _ALONE_RATE, windows.lengths)
                windows.columns["features"][
                    np.flatnonzero(alone)[:, None], _CROSS_PASSAGE_COLUMNS
                ] = 0
            inputs = packed_inputs(self.questions, windows, self.owners[chosen], self.task.encoding)
            for name in ("question_ids", "passage_ids"):
                inputs[name] = blank_words(inputs[name], config.word_dropout, rng)
            marks = drop_marks(marks, config.mark_dropout, rng)
            targets = mark_targets(marks, windows.lengths, config.trim)
            if self.teacher:
                targets |= softened(windows, config.temperature)
            yield inputs, targets


def _scaled(loss: Any, weight: float) -> Any:
    return lambda y_true, y_pred: weight * loss.call(y_true, y_pred)


def _marks_in_windows(
    marks: np.ndarray, rows: np.ndarray, starts: np.ndarray, sizes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Index pairs of a window and a mark that lies wholly in it, in the order of the windows."""
    place = marks["row"] << 32 | marks["first"]
    low, high = (place.searchsorted(rows << 32 | edge) for edge in (starts, starts + sizes))
    window, mark = row_of_each(high - low), ranges(low, high - low)
    whole = marks["last"][mark] < (starts + sizes)[window]
    return window[whole], mark[whole]


def _without_answer(texts: Sequence[str], example: ReadingExample) -> list[str]:
    holding = {span.passage for span in find_answers(texts, example.answers or ())}
    return [text for index, text in enumerate(texts) if index not in holding]
