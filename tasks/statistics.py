"""Means over questions, their uncertainty, and thresholds."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..data.errors import InputError

_RESAMPLES = 2_000


@dataclass(frozen=True)
class Measures:
    """Each question's metrics. A question lacks those that do not apply to it."""

    rows: list[dict[str, float]]
    main: str

    def values(self, name: str) -> np.ndarray:
        return np.array([row[name] for row in self.rows if name in row], float)

    def main_values(self) -> np.ndarray:
        values = self.values(self.main)
        if not len(values):
            raise InputError("no question can be scored: none has a correct candidate")
        return values

    def summary(self) -> dict[str, Any]:
        main = self.main_values()
        names = dict.fromkeys(name for row in self.rows for name in row)
        means = {name: float(self.values(name).mean()) for name in names}
        ordered = {name: means[name] for name in sorted(means, key=lambda n: "declined" in n)}
        counts = {"questions": len(main)}
        if len(main) < len(self.rows):
            counts["unscored_questions"] = len(self.rows) - len(main)
        return ordered | counts | {"interval": _interval(_resampled_means(main))}

    def compare(self, other: "Measures") -> dict[str, Any]:
        """A paired bootstrap of the main metric, this model's less the other's."""
        differences = self.main_values() - other.main_values()
        means = _resampled_means(differences)
        tail = min(np.count_nonzero(means <= 0), np.count_nonzero(means >= 0))
        return {
            "difference": float(differences.mean()),
            "difference_interval": _interval(means),
            "p_value": min(1.0, 2 * (int(tail) + 1) / (_RESAMPLES + 1)),
        }


def _resampled_means(values: np.ndarray) -> np.ndarray:
    distinct, counts = np.unique(values, return_counts=True)
    draws = np.random.default_rng(0).multinomial(len(values), counts / len(values), _RESAMPLES)
    return draws @ distinct / len(values)


def _interval(means: np.ndarray) -> list[float]:
    return np.quantile(means, [0.025, 0.975]).tolist()


def best_threshold(scores: np.ndarray, gains: np.ndarray) -> float | None:
    """The threshold that earns most, where declining a question whose best score is `scores[i]`
    earns `gains[i]`. None when declining earns nothing."""
    levels, level_of = np.unique(scores, return_inverse=True)
    earned = np.cumsum(np.bincount(level_of, gains))[:-1]  # declining everything is no model
    if not len(earned) or earned.max() <= 0:
        return None
    best = earned.argmax()
    return float(levels[best : best + 2].mean())
