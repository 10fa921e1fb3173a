"""Writing `model.onnx`: the fast graph, with the header in its metadata."""

from pathlib import Path

import keras
import onnx

from ...data.atomic import replacing
from ...data.errors import InputError
from ..model_file import Header, header_to_text
from .conversion import to_onnx
from .onnx_file import HEADER_KEY, TABLE
from .onnx_network import OnnxNetwork
from .quantisation import quantised


def write_onnx(path: Path, fast: keras.Model, header: Header, int8: bool) -> None:
    text = header_to_text(header)
    if 4 * fast.count_params() + len(text.encode()) > 0.99 * onnx.checker.MAXIMUM_PROTOBUF:
        raise InputError("an ONNX file holds at most 2 GB; train with a smaller vocabulary_size")
    model = quantised(to_onnx(fast)) if int8 else to_onnx(fast)
    OnnxNetwork(model.SerializeToString(), {})  # tf2onnx only logs what it cannot convert
    if any(tensor.name == TABLE for tensor in model.graph.input):
        (vectors,) = fast.get_layer(TABLE).get_weights()
        model.graph.initializer.append(onnx.numpy_helper.from_array(vectors, TABLE))
    onnx.helper.set_model_props(model, {HEADER_KEY: text})
    with replacing(path) as partial:
        partial.write_bytes(model.SerializeToString())
