"""What the reader and the ranker have in common."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Literal, TypeVar

from ..data.errors import InputError
from ..data.reading import ReadOptions, Source, iter_examples
from ..data.records import RankingExample, ReadingExample
from ..features.context import ContextStore, PairTokenizer
from ..features.lexicon import Lexicon
from ..models.config import Config
from .encoded import Encoding
from .model_file import write_model
from .network import Arrays, KerasNetwork, Network
from .statistics import Measures

if TYPE_CHECKING:
    import keras

ExampleT = TypeVar("ExampleT", ReadingExample, RankingExample)
ConfigT = TypeVar("ConfigT", bound=Config)
_CHUNK_CHARACTERS = 400_000


def in_chunks(examples: Iterable[ExampleT]) -> Iterator[list[ExampleT]]:
    """Enough examples at a time to batch well, and few enough to keep memory flat."""
    chunk, size = [], 0
    for example in examples:
        chunk.append(example)
        size += len(example.question) + sum(map(len, example.texts)) + len(example.texts)
        if size >= _CHUNK_CHARACTERS:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


class Task(ABC, Generic[ExampleT, ConfigT]):
    """A network with the text handling around it. One instance serves several threads."""

    kind: ClassVar[str]
    data_kind: ClassVar[Literal["reading", "ranking"]]
    config_type: ClassVar[type[Config]]
    main_metric: ClassVar[str]
    network: Network
    context: ContextStore | None = None
    transformer: PairTokenizer | None = None
    caches_context = False  # whether texts' contextual vectors are written to the disk cache

    def __init__(self, config: ConfigT, lexicon: Lexicon, members: int = 1) -> None:
        self.config, self.lexicon, self.members = config, lexicon, members

    def attach(self, model: "keras.Model") -> KerasNetwork:
        """Run on `model` from now on."""
        self.network = network = KerasNetwork(model, self.speed_up)
        return network

    @property
    def model(self) -> "keras.Model":
        """The Keras model, which takes the arrays of `inputs`. Changes to it take effect here."""
        return self.network.model

    @property
    def encoding(self) -> Encoding:
        return Encoding(self.context, self.transformer)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write everything that `wenda.load` needs to one `.h5` file."""
        write_model(Path(path), self.model, self.header())

    def header(self) -> dict[str, Any]:
        header = {
            "kind": self.kind,
            "members": self.members,
            "config": self.config.model_dump(mode="json"),
            "lexicon": self.lexicon.to_json(),
        }
        if self.context:
            header["context"] = self.context.describe()
        if self.transformer:
            header["transformer"] = self.transformer.to_json()
        return header

    def examples(
        self, data: Source, options: ReadOptions | None = None, labelled: bool = False
    ) -> Iterator[ExampleT]:
        kind: Any = self.data_kind
        return iter_examples(data, kind, options or ReadOptions(), labelled=labelled)

    def predict(
        self, data: Source, options: ReadOptions | None = None, **choices: Any
    ) -> Iterator[tuple[ExampleT, list[Any]]]:
        """Each example of a file, DataFrame or list, with its result, in flat memory."""
        chunks = in_chunks(self.examples(data, options))
        return self.predict_prepared(map(self.prepare, chunks), **choices)

    def predict_prepared(
        self, chunks: Iterable[Any], **choices: Any
    ) -> Iterator[tuple[ExampleT, list[Any]]]:
        for chunk in chunks:
            yield from zip(chunk.examples, self.results(chunk, **choices), strict=True)

    def measure(self, data: Source, options: ReadOptions | None = None, **choices: Any) -> Measures:
        """The metrics of each question."""
        chunks = in_chunks(self.examples(data, options, labelled=True))
        return self.judge_all(self.predict_prepared(map(self.prepare, chunks), **choices))

    def judge_all(self, predictions: Iterable[tuple[ExampleT, list[Any]]]) -> Measures:
        return Measures([self.judge(*prediction) for prediction in predictions], self.main_metric)

    def evaluate(
        self, data: Source, options: ReadOptions | None = None, **choices: Any
    ) -> dict[str, Any]:
        """Mean metrics, the number of questions scored, and the main metric's 95% interval."""
        return self.measure(data, options, **choices).summary()

    def _run_many(
        self, record: type[ExampleT], questions: Iterable[str], texts: Iterable[Any], **choices: Any
    ) -> list[list[Any]]:
        if isinstance(questions, str) or isinstance(texts, str):
            raise InputError("give a list of questions, and a list of texts for each")
        questions, texts = list(questions), list(texts)
        if len(questions) != len(texts):
            raise InputError(f"{len(questions)} questions came with {len(texts)} lists of texts")
        chunks = in_chunks(map(record, questions, texts))
        return [found for _, found in self.predict_prepared(map(self.prepare, chunks), **choices)]

    @abstractmethod
    def prepare(self, examples: Sequence[ExampleT]) -> Any:
        """Tokens and features: all the work that does not depend on the weights."""

    @abstractmethod
    def results(self, prepared: Any, **choices: Any) -> list[list[Any]]: ...

    @abstractmethod
    def judge(self, example: ExampleT, result: list[Any]) -> dict[str, float]: ...

    @abstractmethod
    def inputs(self, question: str, texts: Sequence[str]) -> Arrays:
        """The named inputs of `model`, one row per text."""

    @abstractmethod
    def speed_up(self, model: "keras.Model", portable: bool = False) -> "keras.Model":
        """A faster graph on the layers of `model`; if `portable`, one that can be exported."""


def check_top_k(top_k: int | None) -> None:
    if top_k is not None and top_k < 1:
        raise InputError(f"top_k must be 1 or more, not {top_k}")
