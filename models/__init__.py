"""Builders, configs and losses. Only the configs load without Keras."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .dampm_config import DAMPMConfig
from .dgcnn_config import DGCNNConfig

if TYPE_CHECKING:
    from .dampm import build_dampm
    from .dgcnn import build_dgcnn
    from .losses import (
        FocalLoss,
        ListwiseKLLoss,
        MarginalLoss,
        PointwiseLoss,
        TeacherLoss,
        TrimLoss,
    )

__all__ = [
    "DAMPMConfig",
    "DGCNNConfig",
    "FocalLoss",
    "ListwiseKLLoss",
    "MarginalLoss",
    "PointwiseLoss",
    "TeacherLoss",
    "TrimLoss",
    "build_dampm",
    "build_dgcnn",
]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = name.removeprefix("build_") if name.startswith("build_") else "losses"
    return getattr(import_module(f".{module}", __name__), name)
