"""Starting Keras without TensorFlow's start-up noise, and naming the device that it uses."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from ..data.errors import log


def start_keras() -> None:
    """Does nothing once the caller's own program has imported Keras."""
    if "keras" in sys.modules:
        return
    os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    if os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3") == "3":
        with _stderr_shown_only_on_failure():
            import keras  # noqa: F401


@contextmanager
def _stderr_shown_only_on_failure() -> Iterator[None]:
    """TensorFlow's libraries write some lines while they load, before they heed the log level."""
    sys.stderr.flush()
    original = os.dup(2)
    with tempfile.TemporaryFile() as held:
        os.dup2(held.fileno(), 2)
        try:
            yield
        except Exception:
            held.seek(0)
            os.write(original, held.read())
            raise
        finally:
            os.dup2(original, 2)
            os.close(original)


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
