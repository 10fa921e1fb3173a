"""The settings that both models have, and how presets and users' values set them."""

from collections.abc import Mapping
from difflib import get_close_matches
from types import NoneType
from typing import Any, ClassVar, Literal, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from ..data.errors import InputError


def setting(default: Any, description: str, **bounds: Any) -> Any:
    return Field(default, description=description, **bounds)


MULTILINGUAL_MINILM = "hf://cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"
FINE_TUNING = {"transformer": "auto", "word_vectors": False, "anneal": True, "average_steps": 0}


class Config(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)
    presets: ClassVar[Mapping[str, Mapping[str, Any]]]
    transformers: ClassVar[Mapping[str, str]]  # what "auto" means in each language

    language: Literal["zh", "en"] | None = setting(None, "none follows the training data")
    vocabulary_size: int = setting(
        200_000, "words kept from the head of the vector file, beside the training words", ge=0
    )
    vector_width: int = setting(128, "width of word2vec when there is no vector file", ge=1)
    word_vectors: bool = setting(True, "use word vectors")
    context: str | None = setting(None, "frozen encoder: elmo, hf://NAME, a Hub URL or a folder")
    transformer: str | None = setting(
        None, "reads question and text together: hf://NAME, a folder, or auto for the language's"
    )
    transformer_layers: int | None = setting(None, "its lowest layers to keep; none is all", ge=1)
    transformer_rate: float = setting(5e-5, "its learning rate; 0 freezes it", ge=0)
    epochs: int = setting(30, "most passes over the training data", ge=1)
    seed: int = setting(0, "seed of every random choice", ge=0, lt=2**31)
    folds: int = setting(1, "members of a cross-validation ensemble", ge=1, le=100)
    holdout: float = setting(0.1, "share of questions held out without dev data", gt=0, lt=1)
    reshuffle: bool = setting(False, "pool training and dev data, then hold out anew")
    source_ratio: tuple[float, ...] = setting(
        (), "share of each training file in an epoch; empty takes each whole"
    )
    learning_rates: tuple[float, ...] = setting(
        (1e-3,), "Adam's rate in each stage; a stage starts from the best weights", min_length=1
    )
    anneal: bool = setting(False, "warm the rate up, then lower it to 0 by the last epoch")
    patience: int = setting(3, "epochs without a better dev score that end a stage", ge=1)
    average_steps: int = setting(0, "horizon of the weights' moving average; 0 is off", ge=0)
    dropout: float = setting(0.1, "dropout rate", ge=0, lt=1)
    teacher_weight: float = setting(0.5, "share of a teacher's scores, beside labels", gt=0, le=1)
    temperature: float = setting(2.0, "softens a teacher's scores", gt=0)
    threshold: float | None = setting(None, "lowest score that counts; none chooses it on dev data")
    unanswerable_share: float = setting(
        0.1, "share of unanswerable questions assumed when dev data has none", ge=0, lt=1
    )

    def model_post_init(self, context: Any) -> None:
        for name in ("source_ratio", "learning_rates"):
            if any(value <= 0 for value in getattr(self, name)):
                raise ValueError(f"every value of {name} must be above 0")
        if not (self.word_vectors or self.context or self.transformer):
            raise ValueError("word_vectors can be off only with a context or a transformer")
        if self.anneal and len(self.learning_rates) > 1:
            raise ValueError("anneal takes one learning rate")

    @classmethod
    def preset(cls, name: str = "default", **settings: Any) -> Self:
        """The named preset, with any fields changed."""
        if name not in cls.presets:
            raise InputError(f"unknown preset {name!r}; choose from {', '.join(cls.presets)}")
        return cls.checked({**cls.presets[name], **settings})

    def replace(self, **settings: Any) -> Self:
        return self.checked(self.model_dump() | settings)

    @classmethod
    def check_names(cls, settings: Mapping[str, Any]) -> None:
        for name in settings.keys() - cls.model_fields.keys():
            hints = [f"; did you mean {n!r}?" for n in get_close_matches(name, cls.model_fields, 1)]
            raise InputError(f"unknown setting {name!r}{''.join(hints)}")

    @classmethod
    def checked(cls, settings: Mapping[str, Any]) -> Self:
        """The text "none" stands for None, which neither a command line nor TOML has."""
        cls.check_names(settings)
        optional = {n for n, f in cls.model_fields.items() if NoneType in get_args(f.annotation)}
        settings = {n: None if n in optional and x == "none" else x for n, x in settings.items()}
        try:
            return cls(**settings)
        except ValidationError as error:
            first = error.errors()[0]
            cause = first["msg"].removeprefix("Value error, ")
            place = f"{first['loc'][0]}={first['input']!r}: " if first["loc"] else ""
            raise InputError(f"bad setting: {place}{cause}") from None
        except ValueError as error:
            raise InputError(f"bad setting: {error}") from None
