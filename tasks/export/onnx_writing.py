"""Writing `model.onnx`: the fast graph, with the header in its metadata."""

from pathlib import Path

import keras
import onnx

from ...data.atomic import replacing
from ...data.errors import InputError
from ...models.wiring import WORD_VECTORS
from ..model_file import Header, header_to_text
from .conversion import to_onnx
from .onnx_network import HEADER_KEY, open_session
from .quantisation import quantised


def write_onnx(path: Path, fast: keras.Model, header: Header, int8: bool) -> None:
    text = header_to_text(header)
    if 4 * fast.count_params() + len(text.encode()) > 0.99 * onnx.checker.MAXIMUM_PROTOBUF:
        raise InputError("an ONNX file holds at most 2 GB; train with a smaller vocabulary_size")
    model = quantised(to_onnx(fast)) if int8 else to_onnx(fast)
    for table in [tensor for tensor in model.graph.input if tensor.name == WORD_VECTORS]:
        (vectors,) = fast.get_layer(WORD_VECTORS).get_weights()
        model.graph.input.remove(table)
        model.graph.initializer.append(onnx.numpy_helper.from_array(vectors, WORD_VECTORS))
    onnx.helper.set_model_props(model, {HEADER_KEY: text})
    with replacing(path) as partial:
        partial.write_bytes(model.SerializeToString())
        del model
        open_session(partial)  # tf2onnx only logs what it cannot convert
