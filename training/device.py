"""Setting TensorFlow up, and naming the device that Keras uses."""

import os
import shutil
import sys
from pathlib import Path

from ..data.errors import log

_ONEDNN = "TF_ENABLE_ONEDNN_OPTS"


def set_backend_defaults(onednn: bool = False) -> None:
    """Set defaults that take effect when Keras is first imported. The user's own values stay.

    oneDNN generates code for each new shape, and no two of our batches have the same one. Only a
    transformer's products are large enough to repay that.
    """
    if "keras" in sys.modules or "tensorflow" in sys.modules:
        return
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    if not onednn:
        os.environ.setdefault(_ONEDNN, "0")
    os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")


def report_device() -> None:
    import keras

    backend, gpus = keras.backend.backend(), _gpus()
    log.info(f"training with {backend} on {gpus[0] if gpus else 'the CPU'}")
    hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    if not gpus and not hidden and shutil.which("nvidia-smi"):
        log.warning(
            f"an NVIDIA driver is installed, but {backend} can use no GPU. Install the extra "
            "'gpu', or 'gpu-pascal' for a GTX 10xx; TF_CPP_MIN_LOG_LEVEL=0 shows the cause"
        )


def bfloat16_is_faster() -> bool:
    """It is with oneDNN on a CPU that has instructions for it, where TensorFlow uses oneDNN
    unless it is told not to."""
    import keras

    if keras.backend.backend() != "tensorflow" or _gpus():
        return False
    cpu = Path("/proc/cpuinfo")
    capable = cpu.exists() and b"avx512_bf16" in cpu.read_bytes()
    return capable and os.environ.get(_ONEDNN, "1").lower() in ("1", "true")


def _gpus() -> list[str]:
    import keras

    if keras.backend.backend() == "tensorflow":
        import tensorflow as tf

        details = map(
            tf.config.experimental.get_device_details, tf.config.get_visible_devices("GPU")
        )
        return [found.get("device_name", "a GPU") for found in details]
    if keras.backend.backend() == "jax":
        import jax

        return [device.device_kind for device in jax.devices() if device.platform != "cpu"]
    import torch

    return [torch.cuda.get_device_name()] if torch.cuda.is_available() else []
