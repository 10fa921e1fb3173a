"""Writing `model.onnx`: the fast graph, with the header in its metadata."""

from pathlib import Path
from typing import Any

import keras
import onnx

from ...data.atomic import replacing
from ...data.errors import InputError
from ..model_file import Header, header_to_text
from .conversion import large_weights, to_onnx
from .onnx_network import HEADER_KEY, open_session
from .quantisation import quantised


def write_onnx(path: Path, fast: keras.Model, header: Header, int8: bool) -> None:
    text = header_to_text(header)
    if 4 * fast.count_params() + len(text.encode()) > 0.99 * onnx.checker.MAXIMUM_PROTOBUF:
        raise InputError("an ONNX file holds at most 2 GB; train with a smaller vocabulary_size")
    tables, kernels = large_weights(fast)
    model = to_onnx(fast, tables | kernels)
    _fill_in(model.graph, kernels)
    model = quantised(model) if int8 else model
    _fill_in(model.graph, tables)
    onnx.helper.set_model_props(model, {HEADER_KEY: text})
    with replacing(path) as partial:
        partial.write_bytes(model.SerializeToString())
        del model
        open_session(partial)  # tf2onnx only logs what it cannot convert


def _fill_in(graph: onnx.GraphProto, weights: dict[str, Any]) -> None:
    for tensor in [tensor for tensor in graph.input if tensor.name in weights]:
        values = weights[tensor.name].numpy()
        graph.initializer.append(onnx.numpy_helper.from_array(values, tensor.name))
        graph.input.remove(tensor)
