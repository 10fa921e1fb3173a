"""8-bit matrix products for an ONNX graph."""

import re
import tempfile
from pathlib import Path

import onnx
from onnxruntime.quantization import quantize_dynamic
from onnxruntime.quantization.quant_utils import add_pre_process_metadata

# Nodes are named after their layers. Matching divides by sums of squares, which 8 bits round to 0.
_EXACT = re.compile(r"(match|logits?)(_\d+)?/")


def quantised(model: onnx.ModelProto) -> onnx.ModelProto:
    _unshare_lstm_weights(model.graph)
    add_pre_process_metadata(model)  # tf2onnx has folded constants and inferred shapes already
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.onnx")
        # Weights of the full 8 bits overflow on x86 processors without VNNI.
        quantize_dynamic(
            model,
            path,
            ["MatMul", "LSTM"],
            per_channel=True,
            reduce_range=True,
            nodes_to_exclude=[node.name for node in model.graph.node if _EXACT.search(node.name)],
        )
        return onnx.load(path)


def _unshare_lstm_weights(graph: onnx.GraphProto) -> None:
    """The quantiser rearranges an LSTM's weights in place, which spoils them for a second LSTM."""
    weights = {tensor.name: tensor for tensor in graph.initializer}
    shared = set()
    for node in graph.node:
        for index in (1, 2) if node.op_type == "LSTM" else ():
            shared.add(node.input[index])
            own = graph.initializer.add()
            own.CopyFrom(weights[node.input[index]])
            own.name = node.input[index] = f"{node.name}/weights{index}"
    for name in shared:
        graph.initializer.remove(weights[name])
