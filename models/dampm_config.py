"""The ranker's settings and presets."""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal

from .config import FINE_TUNING, MULTILINGUAL_MINILM, Config, setting

Strategy = Literal["full", "attentive", "max_attentive"]

PLAIN_SUMMARY = {"pooling": "final", "word_dropout": 0.0}
PAPER = PLAIN_SUMMARY | {
    "context": "elmo",
    "overlap": False,
    "loss": "listwise",
    "average_steps": 0,
}
TRECQA_LISTS = {"list_size": 40, "max_positives": 20}


class DAMPMConfig(Config):
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "default": {},
        "paper": PAPER,
        "accurate": FINE_TUNING
        | PLAIN_SUMMARY
        | {"epochs": 2, "projection_width": 128, "transformer_rate": 3e-5},
        "wikiqa-k-max": PAPER | {"clip": "k_max", "k_question": 5, "k_answer": 10},
        "wikiqa-k-threshold": PAPER,
        "trecqa-k-max": PAPER | TRECQA_LISTS | {"clip": "k_max", "k_question": 3, "k_answer": 16},
        "trecqa-k-threshold": PAPER | TRECQA_LISTS | {"k_answer": "1/length"},
    }
    transformers: ClassVar[Mapping[str, str]] = {
        "en": "hf://cross-encoder/ms-marco-MiniLM-L6-v2",
        "zh": MULTILINGUAL_MINILM,
    }

    overlap: bool = setting(True, "tell each word whether the other sentence has it")
    projection_width: int = setting(300, "width of the shared projection", ge=1, le=4096)
    clip: Literal["k_threshold", "k_max", "none"] = setting("k_threshold", "attention clipping")
    k_question: int | float | Literal["1/length"] = setting(0.07, "k over the question's words")
    k_answer: int | float | Literal["1/length"] = setting(0.07, "k over the candidate's words")
    units: int = setting(100, "width of each LSTM direction", ge=1, le=4096)
    perspectives: int = setting(20, "perspectives of each matching strategy", ge=1, le=4096)
    strategies: tuple[Strategy, ...] = setting(
        ("full", "attentive", "max_attentive"), "matching strategies", min_length=1
    )
    pooling: Literal["final", "max"] = setting(
        "max", "score the last LSTM's final states, or the maxima of both LSTMs"
    )
    word_dropout: float = setting(0.1, "augmentation: share of word vectors blanked", ge=0, lt=1)

    loss: Literal["listwise", "pointwise", "both"] = setting("both", "training objective")
    list_size: int = setting(15, "candidates drawn for a question each epoch", ge=2)
    max_positives: int = setting(7, "most correct candidates among those", ge=1)
    batch_lists: int = setting(5, "questions in a training batch", ge=1)
    max_training_tokens: int = setting(200, "tokens of a candidate that training reads", ge=1)
    mined_negatives: int = setting(
        9, "wrong candidates mined for data with correct pairs only", ge=1, le=1000
    )
    teacher_mined: int = setting(
        4, "candidates mined for each question, for a teacher to score", ge=0, le=1000
    )
    epochs: int = setting(10, "most passes over the training data", ge=1)
    average_steps: int = setting(100, "horizon of the weights' moving average; 0 is off", ge=0)

    def model_post_init(self, context: Any) -> None:
        super().model_post_init(context)
        for name in ("k_question", "k_answer"):
            k = getattr(self, name)
            if self.clip == "k_max" and not (isinstance(k, int) and k >= 1):
                raise ValueError(f"{name}={k!r}: k_max needs a whole number from 1")
            if self.clip == "k_threshold" and k != "1/length" and not 0 <= k < 1:
                raise ValueError(f"{name}={k!r}: k_threshold needs 1/length, or 0 to below 1")
