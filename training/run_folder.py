"""The folder that a training run leaves."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

from ..data.atomic import replacing, write_text
from ..data.errors import InputError


class RunFolder:
    def __init__(self, path: str | os.PathLike[str], resume: bool, overwrite: bool) -> None:
        from filelock import FileLock

        self.path, self.resume, self._overwrite = Path(path).expanduser(), resume, overwrite
        self.model = self.path / "model.h5"
        self._metrics = self.path / "metrics.json"
        self._checkpoints = self.path / "checkpoints"
        self._identity = self._checkpoints / "run.json"
        self._lock = FileLock(self._checkpoints / "lock", timeout=0)
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"{self.path} is a file; --out needs a folder")
        if resume and overwrite:
            raise InputError("choose one of --resume and --overwrite")
        self._check_free()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._lock.release()

    def _check_free(self) -> None:
        resumes = self.resume and self._identity.exists()
        if self.model.exists() and not (self._overwrite or resumes):
            state = "a finished" if self._metrics.exists() else "an unfinished"
            going_on = "--resume to go on, " if self._identity.exists() else ""
            raise InputError(
                f"{self.path} holds {state} run; pass {going_on}--overwrite to replace it, "
                "or another --out"
            )

    def checkpoint(self, member: int) -> Path:
        return self._checkpoints / f"member{member + 1}.npz"

    def begin(self, config: dict[str, Any], data_digest: str) -> None:
        """Refuse to resume a different run, or else clear what an earlier one left."""
        self._checkpoints.mkdir(parents=True, exist_ok=True)
        try:
            self._lock.acquire()
        except TimeoutError:
            raise InputError(
                f"another run is training into {self.path}; name another --out"
            ) from None
        self._check_free()  # one may have finished while the data was read
        identity = config | {"data or vectors": data_digest, "epochs": None}
        if self.resume and self._identity.exists():
            earlier = json.loads(self._identity.read_text(encoding="utf-8"))
            if changed := [name for name in identity if identity[name] != earlier.get(name)]:
                raise InputError(
                    f"cannot resume {self.path}: it was started with other {', '.join(changed)}"
                )
        else:
            for stale in self._checkpoints.glob("member*.npz"):
                stale.unlink()
            write_text(self._identity, json.dumps(identity))
        for stale in (
            self._metrics,
            *self.path.glob(".partial-*-model.h5"),
            *self._checkpoints.glob(".partial-*"),
        ):
            stale.unlink(missing_ok=True)
        self._write_json(self.path / "config.json", config)

    def finish(self, metrics: dict[str, Any], metric: str) -> None:
        self._draw(metrics["history"], metric)
        self._write_json(self._metrics, metrics)

    @staticmethod
    def _write_json(path: Path, value: Any) -> None:
        write_text(path, json.dumps(value, indent=2, ensure_ascii=False) + "\n")

    def _draw(self, histories: Sequence[Sequence[dict[str, float]]], metric: str) -> None:
        from matplotlib.figure import Figure
        from matplotlib.ticker import MaxNLocator

        figure = Figure(figsize=(9, 3.4), layout="constrained")
        titles = {"loss": "training loss", "dev": f"dev {metric}"}
        for axes, (key, title) in zip(figure.subplots(1, 2), titles.items(), strict=True):
            for fold, history in enumerate(histories, 1):
                values = [epoch[key] for epoch in history]
                axes.plot(range(1, len(values) + 1), values, marker=".", label=f"fold {fold}")
            axes.set(title=title, xlabel="epoch")
            axes.xaxis.set_major_locator(MaxNLocator(integer=True))
            axes.grid(alpha=0.3)
            if len(histories) > 1:
                axes.legend()
        with replacing(self.path / "learning_curve.png") as partial:
            figure.savefig(partial, dpi=110)
