"""The state from which a run resumes. The model file holds none of it."""

import json
import zipfile
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ..data.atomic import replacing
from ..data.errors import InputError


@dataclass
class Checkpoint:
    history: list[dict[str, float]] = field(default_factory=list)  # one entry an epoch
    stage: int = 0  # which learning rate; past the last, training is over
    stale_epochs: int = 0
    # `live`: weights, seed generators and optimiser. `average`, `best`: the weights alone.
    arrays: dict[str, list[np.ndarray]] = field(default_factory=dict)

    def save(self, path: Path) -> None:
        sizes = {name: len(arrays) for name, arrays in self.arrays.items()}
        facts = json.dumps([self.history, self.stage, self.stale_epochs, sizes])
        flat = [array for arrays in self.arrays.values() for array in arrays]
        with replacing(path) as partial:
            np.savez(partial, *flat, facts=facts)

    @classmethod
    def load(cls, path: Path) -> "Checkpoint":
        try:
            with np.load(path, allow_pickle=False) as file:
                history, stage, stale_epochs, sizes = json.loads(str(file["facts"]))
                flat = (file[f"arr_{index}"] for index in range(sum(sizes.values())))
                arrays = {name: [next(flat) for _ in range(size)] for name, size in sizes.items()}
        except (zipfile.BadZipFile, EOFError, KeyError, ValueError) as error:
            raise InputError(f"{path}: the checkpoint is damaged ({error})") from None
        return cls(history, stage, stale_epochs, arrays)
