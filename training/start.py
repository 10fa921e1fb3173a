"""What a run starts from: its settings, its lexicon, and any earlier or pretrained weights."""

import copy
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from ..data.errors import InputError, log
from ..features.context import ContextStore
from ..features.context.pretrained import Weights, read_pretrained
from ..features.tokens import Tokenizer, detect_language
from ..models.config import Config
from ..tasks.loading import TASKS, has_transformer
from .corpus import Corpus
from .fitting import RECIPES, learned_layers, learned_weights
from .vocabulary import VectorSource, extend_lexicon, learn_lexicon

if TYPE_CHECKING:
    import keras


def task_type(model: str) -> Any:
    if model not in TASKS:
        raise InputError(f"unknown model {model!r}; choose from {', '.join(TASKS)}")
    return TASKS[model]


def configure(model: str, preset: str | None, earlier: Any, settings: dict[str, Any]) -> Config:
    if earlier is None:
        return TASKS[model].config_type.preset(preset or "default", **settings)
    if earlier.kind != model:
        raise InputError(f"--init holds a {earlier.kind} model, not a {model} model")
    if preset is not None:
        raise InputError("--init brings its own settings; change single ones in place of --preset")
    # These belong to the earlier run's data, not to its network.
    fresh: dict[str, Any] = {"threshold": None, "folds": 1, "source_ratio": (), "reshuffle": False}
    fresh |= {"max_span": None} if model == "dgcnn" else {}
    config = earlier.config.replace(**fresh | settings)
    if config.context:
        config = config.replace(context=earlier.config.context)  # as `load` resolved it
    for name in ("word_vectors", "context", "transformer", "transformer_layers"):
        if getattr(config, name) != getattr(earlier.config, name):
            raise InputError(f"{name} changes the network's shape, which --init cannot do")
    if config.folds > 1 and earlier.members > 1:
        raise InputError("--folds cannot start from a model that is an ensemble already")
    return config


def trains_transformer(model: str, preset: str | None, init: Any, settings: dict[str, Any]) -> bool:
    if init is not None:
        return has_transformer(init)
    return bool(configure(model, preset, None, settings).transformer)


def warn_of_unused(config: Config, teacher: Any, vectors: VectorSource, earlier: Any) -> None:
    for name in ("teacher_weight", "temperature", "teacher_mined") if teacher is None else ():
        field = type(config).model_fields.get(name)
        if field and earlier is None and getattr(config, name) != field.default:
            log.warning(f"{name} has no effect without --teacher")
    if vectors is not None and earlier and not config.word_vectors:
        log.warning("--vectors has no effect: the --init model takes no word vectors")


def untrained(
    model: str,
    config: Any,
    corpus: Corpus,
    source: VectorSource,
    dictionary: str,
    earlier: Any,
) -> tuple[Any, np.ndarray]:
    """A task without a network, and its word vectors."""
    language = config.language or detect_language(
        e.question + e.texts[0][:200] for e in corpus.training
    )
    config = config.replace(language=language)
    inherited = earlier.lexicon.tokenizer.dictionary if earlier else ""
    tokenizer = Tokenizer(language, "\n".join(filter(None, [inherited, dictionary])))
    lexicon, vectors = learn_lexicon(
        corpus.everything()[0], tokenizer, source, config, earlier is not None
    )
    if earlier is None:
        return TASKS[model](config, lexicon), vectors
    if config.word_vectors:
        from ..models.wiring import WORD_VECTORS

        (known,) = earlier.model.get_layer(WORD_VECTORS).get_weights()
        lexicon, vectors = extend_lexicon(earlier.lexicon, known, lexicon, vectors)
    else:
        lexicon = replace(earlier.lexicon, tokenizer=tokenizer)
    task = copy.copy(earlier)
    task.config, task.lexicon = config, lexicon
    del task.network
    return task, vectors


def open_encoders(task: Any) -> Weights:
    """Give a new task its encoders. Returns the transformer's pretrained weights."""
    config = task.config
    weights: Weights = {}
    if config.context:
        task.context = ContextStore.open(config.context)
        task.config = config.replace(context=task.context.source)
    if source := config.transformer:
        source = config.transformers[config.language] if source == "auto" else source
        task.transformer, weights = read_pretrained(source, config.transformer_layers)
        task.config = task.config.replace(transformer=source)
    return weights


def weights_to_tune(earlier: Any, task: Any, vectors: np.ndarray) -> Weights:
    """The earlier model's weights, which have to fit the task's network."""

    def shapes(model: "keras.Model") -> list[Any]:
        return [tuple(weight.shape) for weight in learned_weights(model)]

    if shapes(RECIPES[task.kind].build(task, vectors[:1])) != shapes(earlier.model):
        raise InputError("these settings change the network's shape, which --init cannot do")
    return {layer.name: layer.get_weights() for layer in learned_layers(earlier.model)}
