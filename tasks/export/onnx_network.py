"""An exported network on onnxruntime, which needs neither TensorFlow nor Keras."""

import os
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NoReturn

from ...data.errors import InputError
from ..model_file import Header, header_from_text
from ..network import Arrays

HEADER_KEY = "wenda"  # in the file's metadata


def require(*packages: str) -> None:
    for package in packages:
        if find_spec(package) is None:
            raise InputError(f"ONNX needs the package {package}: pip install 'wenda[onnx]'")


def open_session(path: Path) -> Any:
    require("onnxruntime")
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4  # errors are raised, and need no printing as well
    threads = os.environ.get("OMP_NUM_THREADS", "")
    options.intra_op_num_threads = int(threads) if threads.isdecimal() else 0
    # Threads that spin between operations are slower than one thread on a busy machine.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    # External data must lie inside this folder, and nothing lies inside a file.
    options.add_session_config_entry(
        "session.model_external_initializers_file_folder_path", str(path.resolve())
    )
    return onnxruntime.InferenceSession(
        path, options, ["CPUExecutionProvider"], enable_fallback=False
    )


def read_onnx(path: Path) -> tuple[Header, "OnnxNetwork"]:
    try:
        session = open_session(path)
    except InputError:
        raise
    except Exception as error:  # onnxruntime's errors have no nearer base class
        if "external data" in str(error).lower():
            raise InputError(
                f"{path}: points at data in other files, which wenda does not follow"
            ) from error
        cause = str(error).partition("\n")[0].rpartition(" : ")[2][-200:]
        raise InputError(f"{path}: not an ONNX model, or cut short ({cause})") from error
    text = session.get_modelmeta().custom_metadata_map.get(HEADER_KEY)
    if text is None:
        raise InputError(
            f"{path}: an ONNX model without wenda's vocabulary and settings; "
            "write one with `wenda export`"
        )
    return header_from_text(text, path), OnnxNetwork(session)


class OnnxNetwork:
    def __init__(self, session: Any) -> None:
        self.session = session
        self._inputs = [tensor.name for tensor in session.get_inputs()]
        self._outputs = [tensor.name for tensor in session.get_outputs()]

    @property
    def model(self) -> NoReturn:
        raise InputError(
            "an .onnx model only predicts, and holds no Keras model to train, save or export; "
            "load the .h5 file that it was exported from"
        )

    def __call__(self, inputs: Arrays) -> Arrays:
        outputs = self.session.run(self._outputs, {name: inputs[name] for name in self._inputs})
        return dict(zip(self._outputs, outputs, strict=True))
