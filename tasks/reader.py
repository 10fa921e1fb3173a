"""The reader: a question and passages in, a short answer out."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ..data.records import ReadingExample
from ..features.ragged import bounds_of, even_cuts, lengths_of, ranges, row_of_each
from ..models.dgcnn_config import TRIM_CHOICES, DGCNNConfig
from .decoding import Answer, Evidence, best_spans, vote
from .marks import find_answers, mark_targets, token_marks
from .network import Arrays
from .reader_inputs import Reading, cut_windows, packed_inputs, plain_inputs, prepare_reading
from .reading_metrics import score_answer
from .results import Results
from .task import Task, check_top_k

if TYPE_CHECKING:
    import keras

_BATCH_TOKENS = 4096


class Reader(Task[ReadingExample, DGCNNConfig]):
    """DGCNN. Get one from `wenda.load` or `wenda.train`."""

    kind = "dgcnn"
    data_kind = "reading"
    config_type = DGCNNConfig
    main_metric = "score"

    def answer(
        self, question: str, passages: Sequence[str], top_k: int = 1, threshold: float | None = None
    ) -> list[Answer]:
        """The best `top_k` answers that reach `threshold`; an empty list means "no answer".

        `threshold` defaults to the one stored in the model; 0 never declines.
        """
        return self.answer_many([question], [passages], top_k, threshold)[0]

    def answer_many(
        self,
        questions: Iterable[str],
        passages: Iterable[Sequence[str]],
        top_k: int = 1,
        threshold: float | None = None,
    ) -> list[list[Answer]]:
        """`answer` for each question and its own list of passages."""
        return self._run_many(ReadingExample, questions, passages, top_k=top_k, threshold=threshold)

    def inputs(self, question: str, texts: Sequence[str]) -> Arrays:
        reading = self.prepare([ReadingExample(question, texts)])  # type: ignore[arg-type]
        questions = reading.questions.select(reading.owners)
        return plain_inputs(questions, reading.passages, self.encoding)

    def targets(self, passages: Sequence[str], answers: Sequence[str]) -> Arrays:
        """What `model` should output for `inputs(question, passages)`, for training it yourself."""
        reading = self.prepare([ReadingExample("?", passages, answers)])  # type: ignore[arg-type]
        marks = token_marks(reading, [find_answers(passages, answers)])
        return mark_targets(marks, reading.passages.lengths, self.config.trim)

    def prepare(self, examples: Sequence[ReadingExample]) -> Reading:
        return prepare_reading(
            examples, self.lexicon, self.config, self.encoding, self.caches_context
        )

    def results(self, prepared: Reading, **choices: Any) -> list[list[Answer]]:
        answers = decode(prepared, self.read(prepared), self.config, **choices)
        return list(map(Results, answers, prepared.examples))

    def read(self, reading: Reading) -> Arrays:
        """The network's outputs for every passage token, from the window that sees it best."""
        passages = reading.passages
        shapes: dict[str, tuple[int, ...]] = {"start": (), "end": ()}
        if self.config.trim:
            shapes |= {"start_trim": (TRIM_CHOICES,), "end_trim": (TRIM_CHOICES,)}
        outputs = {n: np.zeros((passages.bounds[-1], *s), np.float32) for n, s in shapes.items()}
        windows = cut_windows(passages.lengths, self.config)
        for batch in even_cuts(windows.lengths, -(-windows.lengths.sum() // _BATCH_TOKENS)):
            rows, starts, lengths = (
                x[batch] for x in (windows.passages, windows.starts, windows.lengths)
            )
            seen = passages.gather(ranges(passages.bounds[rows] + starts, lengths), lengths)
            inputs = packed_inputs(reading.questions, seen, reading.owners[rows], self.encoding)
            found = self.network(inputs)
            kept_starts = windows.kept_starts[batch]
            kept = windows.kept_ends[batch] - kept_starts
            source = row_of_each(kept), ranges(kept_starts - starts, kept)
            target = ranges(passages.bounds[rows] + kept_starts, kept)
            for name, column in outputs.items():
                column[target] = found[name][source]
        return outputs

    def judge(self, example: ReadingExample, result: list[Answer]) -> dict[str, float]:
        answers = example.answers or ()
        text = result[0].text if result else None
        metrics = score_answer(text, answers, self.lexicon.tokenizer.language)
        if result:
            return metrics | {"declined": 0.0}
        rightly = not find_answers(example.passages, answers)
        return metrics | {"declined": 1.0, "declined_rightly": float(rightly)}

    def speed_up(self, model: "keras.Model", portable: bool = False) -> "keras.Model":
        from ..models.dgcnn import pack_dgcnn

        return pack_dgcnn(model, self.config, self.members)


def decode(
    reading: Reading,
    outputs: Arrays,
    config: DGCNNConfig,
    top_k: int = 1,
    threshold: float | None = None,
) -> list[list[Answer]]:
    check_top_k(top_k)
    lowest = (config.threshold or 0) if threshold is None else threshold
    rows, *spans = best_spans(outputs, reading.places, config.max_span or np.inf, config.span_score)
    owners = reading.owners[rows]
    indices = rows - bounds_of(lengths_of(e.passages for e in reading.examples))[owners]
    votes: list[list[Evidence]] = [[] for _ in reading.examples]
    for owner, *fields in zip(*(x.tolist() for x in (owners, indices, *spans)), strict=True):
        votes[owner].append(Evidence(*fields))
    return [
        [a for a in vote(cast, example.passages, config.voting)[:top_k] if a.score >= lowest]
        for cast, example in zip(votes, reading.examples, strict=True)
    ]
