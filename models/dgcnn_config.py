"""The reader's settings and presets."""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal

from pydantic import PositiveInt

from .config import FINE_TUNING, MULTILINGUAL_MINILM, Config, setting

FeatureGroup = Literal["exact", "shared", "soft", "characters"]
SpanScore = Literal["product", "sum", "root"]
Voting = Literal["damped", "squares"]

TRIM_CHOICES = 4  # an answer leaves out 0 to 3 characters of its first word, and of its last

PAPER = {
    "dilations": (1, 2, 4),
    "question_dilations": (1,),
    "traits": False,
    "links": False,
    "trim": False,
    "dropout": 0.0,
    "activation": "tanh",
    "loss": "focal",
    "window": 100,
    "batch_tokens": 1024,
    "word_dropout": 0.3,
    "crop_rate": 0.3,
    "patience": 10,
    "epochs": 50,
    "use_offsets": False,
    "answerless_ratio": None,
    "mined_passages": 0,
    "learning_rates": (1e-3, 1e-4),
    "average_steps": 0,
    "max_span": 10,
    "unanswerable_share": 0.0,
}


class DGCNNConfig(Config):
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "default": {},
        "paper": PAPER,
        "accurate": FINE_TUNING
        | {
            "epochs": 2,
            "transformer_rate": 1e-4,
            "word_dropout": 0.0,
            "crop_rate": 0.0,
            "batch_tokens": 1024,
        },
    }
    transformers: ClassVar[Mapping[str, str]] = {
        "en": "hf://distilbert/distilbert-base-cased-distilled-squad",
        "zh": MULTILINGUAL_MINILM,
    }

    width: int = setting(128, "width of every convolution", ge=1, le=4096)
    dilations: tuple[PositiveInt, ...] = setting((1, 2, 4, 8, 1), "one passage block each")
    question_dilations: tuple[PositiveInt, ...] = setting(
        (1, 2), "one question block each", min_length=1
    )
    position_width: int = setting(
        128, "width of the position vector; 0 is off", ge=0, multiple_of=2
    )
    features: tuple[FeatureGroup, ...] = setting(
        ("exact", "shared", "soft", "characters"),
        "groups of the eight features; 'characters' adds the others' character forms",
    )
    traits: bool = setting(True, "embed each word's outer characters, part of speech and rarity")
    links: bool = setting(True, "give a passage word the state of the question word it matches")
    trim: bool = setting(True, "let an answer begin or end inside a word")
    global_gate: bool = setting(True, "scale by the chance that the passage holds an answer")
    gate_noise: float = setting(0.1, "noise on the gates while training", ge=0, le=1)
    activation: Literal["tanh", "swish"] = setting("swish", "in attention and the output layers")

    loss: Literal["focal", "marginal"] = setting(
        "marginal", "focal loss on sigmoids, or the likelihood of any mark under a softmax"
    )
    focal_alpha: float = setting(0.25, "focal loss: weight of marked positions", gt=0, lt=1)
    focal_gamma: float = setting(2.0, "focal loss: exponent", ge=0)
    window: int = setting(128, "most tokens read at once", ge=8, le=4096)
    window_overlap: float = setting(0.2, "share of a window that the next repeats", ge=0, le=0.5)
    batch_tokens: int = setting(2048, "passage tokens in a training batch", ge=16)
    use_offsets: bool = setting(True, "where data locates the answer, mark only that place")
    answerless_ratio: float | None = setting(
        0.5, "answerless windows drawn each epoch per window with an answer; none is all", ge=0
    )
    mined_passages: int = setting(
        8, "most passages mined for a question that has only one; 0 is off", ge=0, le=100
    )
    word_dropout: float = setting(0.1, "augmentation: share of word vectors blanked", ge=0, lt=1)
    crop_rate: float = setting(0.1, "augmentation: share repeated and cropped", ge=0, le=1)
    mark_dropout: float = setting(0.1, "augmentation: share of spare marks dropped", ge=0, le=1)
    average_steps: int = setting(1000, "horizon of the weights' moving average; 0 is off", ge=0)
    patience: int = setting(4, "epochs without a better dev score that end a stage", ge=1)

    max_span: float | None = setting(
        None, "longest answer; none fits 99% of the training answers", ge=1, le=4096
    )
    unanswerable_share: float = setting(
        0.05, "share of unanswerable questions assumed when dev data has none", ge=0, lt=1
    )
    span_score: SpanScore = setting("product", "how start and end make a span's score")
    voting: Voting = setting("damped", "sum(s²) / (1 + sum(s)), or sum(s²)")
