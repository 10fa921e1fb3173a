"""Training over a grid of settings, as independent jobs."""

import hashlib
import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import product
from pathlib import Path
from typing import Any

from ..data.atomic import write_text
from ..data.errors import InputError
from ..data.records import checked_list
from .run import train as train_one
from .start import configure, task_type


@dataclass(frozen=True)
class Trial:
    settings: dict[str, Any]
    dev: float  # the main metric
    folder: str


def search(
    model: str,
    train: Any,
    *,
    grid: Mapping[str, Sequence[Any]],
    out: str | os.PathLike[str],
    jobs: int = 1,
    **keywords: Any,
) -> list[Trial]:
    """Train with every combination of the values in `grid`, each in a folder under `out`.

    Returns the trials, best dev score first, and writes them to `search.json`. joblib runs `jobs`
    at once. Other keywords are those of `wenda.train`; with `resume`, finished epochs are kept.
    """
    from joblib import Parallel, delayed

    lists = [checked_list(values, f"the grid's {name}", "values") for name, values in grid.items()]
    points = [dict(zip(grid, values, strict=True)) for values in product(*lists)]
    if not (grid and points) or not jobs:
        raise InputError("a search needs a grid with at least one value a field, and jobs from 1")
    fields = task_type(model).config_type.model_fields
    fixed = {name: value for name, value in keywords.items() if name in fields}
    if keywords.get("init") is None:
        for point in points:  # a bad value shows now, not hours in
            configure(model, keywords.get("preset"), None, fixed | point)
    holds_out = keywords.get("dev") is None or fixed.get("reshuffle")
    if "reshuffle" in grid or (holds_out and {"seed", "holdout"} & grid.keys()):
        raise InputError(
            "varying seed, holdout or reshuffle changes the held-out questions; give dev data, "
            "without reshuffle"
        )
    folders = {_folder(Path(out).expanduser(), point): point for point in points}
    trials = Parallel(jobs)(
        delayed(_try)(model, train, folder, point, keywords) for folder, point in folders.items()
    )
    trials.sort(key=lambda trial: -trial.dev)
    write_text(
        Path(out).expanduser() / "search.json", json.dumps(list(map(asdict, trials)), indent=2)
    )
    return trials


def _folder(out: Path, settings: dict[str, Any]) -> Path:
    """Named by its settings, so that a resumed search can have a wider grid."""
    return out / hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()[:10]


def _try(
    model: str, train: Any, folder: Path, settings: dict[str, Any], keywords: dict[str, Any]
) -> Trial:
    task = train_one(model, train, out=folder, **keywords | settings)
    metrics = json.loads((folder / "metrics.json").read_bytes())
    return Trial(settings, metrics["dev"][task.main_metric], str(folder))
