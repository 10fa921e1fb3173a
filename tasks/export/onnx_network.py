"""An exported network on onnxruntime, which needs neither TensorFlow nor Keras."""

import os
from importlib.util import find_spec
from typing import NoReturn

from ...data.errors import InputError
from ..network import Arrays


def require(*packages: str) -> None:
    for package in packages:
        if find_spec(package) is None:
            raise InputError(f"ONNX needs the package {package}: pip install 'wenda[onnx]'")


class OnnxNetwork:
    """Runs a serialised ONNX model, whose inputs include `constants`."""

    def __init__(self, model: bytes, constants: Arrays) -> None:
        require("onnxruntime")
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4  # errors are raised, and need no printing as well
        options.add_session_config_entry("session.load_model_format", "ONNX")
        threads = os.environ.get("OMP_NUM_THREADS", "")
        options.intra_op_num_threads = int(threads) if threads.isdecimal() else 0
        try:
            self.session = onnxruntime.InferenceSession(
                model, options, ["CPUExecutionProvider"], enable_fallback=False
            )
        except Exception as error:  # onnxruntime's errors have no nearer base class
            raise ValueError(str(error)) from error
        self._constants = constants
        self._inputs = [tensor.name for tensor in self.session.get_inputs()]
        self._outputs = [tensor.name for tensor in self.session.get_outputs()]

    @property
    def model(self) -> NoReturn:
        raise InputError(
            "an .onnx model only predicts, and holds no Keras model to train, save or export; "
            "load the .h5 file that it was exported from"
        )

    def __call__(self, inputs: Arrays) -> Arrays:
        given = inputs | self._constants
        outputs = self.session.run(self._outputs, {name: given[name] for name in self._inputs})
        return dict(zip(self._outputs, outputs, strict=True))
