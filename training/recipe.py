"""What the training loop needs to know about a model."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    import keras

    from .teacher import Teacher

Batch = tuple[dict[str, np.ndarray], Any]


class Recipe(ABC):
    """One model's training data as arrays, computed once and drawn from each epoch."""

    config: Any

    @abstractmethod
    def __init__(self, task: Any, examples: Sequence[Any], teacher: "Teacher | None") -> None: ...

    @staticmethod
    @abstractmethod
    def adapt(task: Any, training: list[Any], dev: list[Any]) -> tuple[list[Any], list[Any]]:
        """Check the data, fit `task` to it, and return the data to train and choose on."""

    @staticmethod
    @abstractmethod
    def taught(task: Any, teacher: "Teacher", examples: list[Any]) -> list[Any]:
        """The examples, of which some may have no labels, with the labels to train on."""

    @staticmethod
    @abstractmethod
    def build(task: Any, vectors: np.ndarray) -> "keras.Model":
        """The plain model, with new weights."""

    @staticmethod
    @abstractmethod
    def unanswerable(examples: Sequence[Any]) -> list[Any]:
        """Copies of the examples from which the answer has been taken away."""

    @abstractmethod
    def objective(self, fast: "keras.Model") -> tuple["keras.Model", Any]:
        """The model to fit, and its loss."""

    @abstractmethod
    def steps(self, questions: np.ndarray) -> int:
        """How many batches a pass over these questions should have."""

    @abstractmethod
    def batches(
        self, questions: np.ndarray, steps: int, rng: np.random.Generator
    ) -> Iterator[Batch]:
        """At most `steps` batches."""
