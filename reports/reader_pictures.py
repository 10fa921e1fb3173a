"""DGCNN's steps on `passages[passage]`.

The other passages count too, since two of the features compare passages. Of a passage longer than
the model's window, the pictures show the window in which the answer most likely starts.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..data.errors import InputError
from ..data.records import ReadingExample
from ..features.ragged import ranges
from ..tasks.network import Arrays
from ..tasks.reader import Reader
from ..tasks.reader_inputs import cut_windows, plain_inputs
from .picture import Picture, heat_map, note
from .probe import Probe, check_index, check_kind, only_row

_FEATURES = [
    f"{unit}: {name}"
    for unit in ("word", "chars")
    for name in ("in question", "other passages", "Jaccard", "edit distance")
]


@dataclass(frozen=True)
class _Window:
    question: list[str]
    words: list[str]
    inputs: Arrays  # one row of the plain model's
    scores: np.ndarray  # start and end, as decoding gets them
    place: str

    def picture(self, title: str, body: str) -> Picture:
        return Picture(f"{title}, {self.place}", body)


def _window(reader: Reader, question: str, passages: Sequence[str], passage: int) -> _Window:
    check_kind(reader, Reader)
    example = ReadingExample(question, passages)  # type: ignore[arg-type]
    check_index("passage", passage, len(example.passages))
    asked, words = reader.lexicon.tokenizer([question, example.passages[passage]]).lists()
    if not words:
        raise InputError(f"passage {passage} has no words to show")
    reading = reader.prepare([example])
    outputs, (first, last) = reader.read(reading), reading.passages.bounds[passage : passage + 2]
    scores = np.stack([outputs["start"], outputs["end"]])[:, first:last]

    windows = cut_windows(np.array([len(words)]), reader.config)
    chosen = windows.kept_ends.searchsorted(scores[0].argmax(), "right")
    start, size = windows.starts[chosen], windows.lengths[[chosen]]
    seen = reading.passages.gather(ranges(first + start, size), size)
    part = slice(start, start + size[0])
    place = f"passage {passage}"
    if size[0] < len(words):
        place += f", tokens {part.start:,} to {part.stop - 1:,} of {len(words):,}"
    inputs = plain_inputs(reading.questions, seen, reader.encoding)
    return _Window(asked, words[part], inputs, scores[:, part], place)


def _blocks(reader: Reader) -> list[str]:
    if not reader.config.dilations:
        raise InputError("this model has no dilated passage blocks to show")
    return [f"block {n}, dilation {d}" for n, d in enumerate(reader.config.dilations, 1)]


def show_features(
    reader: Reader, question: str, passages: Sequence[str], passage: int = 0
) -> Picture:
    """The eight features of each token. Those that the model's config turns off are 0."""
    window = _window(reader, question, passages, passage)
    features = heat_map(window.words, _FEATURES, window.inputs["features"][0].T)
    return window.picture("The eight features", features)


def show_receptive_field(
    reader: Reader,
    question: str,
    passages: Sequence[str],
    passage: int = 0,
    token: int | None = None,
) -> Picture:
    """The tokens that can reach one token's state, block by block.

    `token` counts among those shown; by default it is the likeliest start of the answer.
    """
    window = _window(reader, question, passages, passage)
    size, names = len(window.words), ["input", *_blocks(reader)]
    token = int(window.scores[0].argmax()) if token is None else token
    check_index("token", token, size)
    reached = np.zeros((len(names), size), bool)
    for depth, row in enumerate(reached):
        places = {token}
        for step in reversed(reader.config.dilations[:depth]):
            places = {at + tap for at in places for tap in (-step, 0, step) if 0 <= at + tap < size}
        row[list(places)] = True
    legend = note(f"What the state of “{window.words[token]}” can depend on after each block.")
    if reader.context or reader.transformer:
        legend += note("That is through the convolutions. The encoder below sees the whole text.")
    return window.picture("Receptive field", legend + heat_map(window.words, names, reached))


def show_gates(
    reader: Reader, question: str, passages: Sequence[str], passage: int = 0, member: int = 0
) -> Picture:
    """How far each passage block opens its gate at each token, averaged over the channels."""
    window, names = _window(reader, question, passages, passage), _blocks(reader)
    probe, rows = Probe(reader, window.inputs, member), []
    hidden = probe.inputs_of("passage_block1")[0]
    for number in range(1, len(names) + 1):
        block = probe.layer(f"passage_block{number}")
        rows.append(only_row(block.open_gate(block.convolve(hidden))[1]).mean(axis=-1))
        hidden = block(hidden)
    gates = np.array(rows)
    legend = note("0 passes the input on and 1 takes the convolution. Shades span these values.")
    return window.picture("Gates", legend + heat_map(window.words, names, gates, gates.min()))


def show_pooling(
    reader: Reader, question: str, passages: Sequence[str], passage: int = 0, member: int = 0
) -> Picture:
    """The attention weights that pool the question and, for the global gate, the passage."""
    window = _window(reader, question, passages, passage)
    probe = Probe(reader, window.inputs, member)

    def weights(side: str, words: list[str]) -> str:
        states = probe.inputs_of(f"{side}_pool")[0]
        _, found = probe.layer(f"{side}_pool")(states, return_attention_scores=True)
        return heat_map(words, [side], only_row(found)[None])

    body = weights("question", window.question)
    if reader.config.global_gate:
        chance = probe.outputs_of("global")[0].item()
        body += weights("passage", window.words)
        body += note(f"Global gate, the chance that this text holds an answer: {chance:.2f}")
    return window.picture("Attention weights", body)


def show_scores(
    reader: Reader, question: str, passages: Sequence[str], passage: int = 0
) -> Picture:
    """The probability that the answer starts, and ends, at each token; an ensemble's mean."""
    window = _window(reader, question, passages, passage)
    scores = heat_map(window.words, ["start", "end"], window.scores)
    return window.picture("Start and end scores", scores)
