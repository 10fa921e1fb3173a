"""A Keras graph as an ONNX graph."""

import os
from typing import Any

import keras
import numpy as np
import onnx
import tensorflow as tf
import tf2onnx

from ...layers import PairTransformer
from ...layers.common import Shape, Tensor
from ...models.wiring import WORD_VECTORS
from ..model_file import without_messages
from ..network import tensor_specs

OPSET = 18
_LSTM_MARKER = "PyFuncStateless"  # a TensorFlow op of any inputs and outputs, which we never use


def large_weights(model: keras.Model) -> tuple[dict[str, Any], dict[str, Any]]:
    """The tables of words and subwords, and the transformer's kernels, by names for the graph."""
    tables: dict[str, Any] = {}
    kernels: dict[str, Any] = {}
    for layer in model.layers:
        if layer.name == WORD_VECTORS:
            tables[WORD_VECTORS] = layer.embeddings
        elif isinstance(layer, PairTransformer):
            tables[f"{layer.name}_subwords"] = layer.subwords
            own = (weight for block in layer.blocks for weight in block.weights if weight.ndim == 2)
            kernels |= {f"{layer.name}_kernel{number}": x for number, x in enumerate(own)}
    return tables, kernels


def to_onnx(model: keras.Model, left_out: dict[str, Any]) -> onnx.ModelProto:
    """The graph, with some weights as further inputs: conversion would copy them many times."""
    look_up = _LookUp(name=WORD_VECTORS)
    specs = tensor_specs(model.input)
    specs |= {name: tf.TensorSpec(weight.shape, name=name) for name, weight in left_out.items()}

    def stand_in(layer: keras.Layer) -> keras.Layer:
        if layer.name == WORD_VECTORS:
            look_up.width = layer.output_dim
            return look_up
        if isinstance(layer, keras.layers.Bidirectional):
            return _NativeLSTM(layer, name=layer.name)
        return layer

    twin = keras.models.clone_model(model, clone_function=stand_in)

    @tf.function(autograph=False)
    def run(inputs: dict[str, Tensor]) -> dict[str, Tensor]:
        look_up.table = inputs.get(WORD_VECTORS)
        with keras.StatelessScope([(weight, inputs[name]) for name, weight in left_out.items()]):
            return twin({name: inputs[name] for name in model.input}, training=False)

    # Otherwise tf2onnx copies the whole graph before each pass, which is most of its time.
    os.environ.setdefault("TF2ONNX_CATCH_ERRORS", "FALSE")
    handlers: Any = {_LSTM_MARKER: (_marker_to_lstm, []), "Bitcast": (_bitcast_to_cast, [])}
    with without_messages("tf2onnx.shape_inference", "Cannot infer shape"):  # of the marker
        return tf2onnx.convert.from_function(run, [specs], OPSET, custom_op_handlers=handlers)[0]


class _LookUp(keras.Layer):
    width: int
    table: Tensor

    def call(self, ids: Tensor) -> Tensor:
        return tf.gather(self.table, ids)

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return (*input_shape, self.width)


class _NativeLSTM(keras.Layer):
    """Becomes ONNX's own LSTM operator, where a masked Keras LSTM would become a slow loop."""

    def __init__(self, layer: keras.Layer, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.return_sequences = layer.return_sequences
        weights = layer.get_weights()
        self.arrays = tuple(np.stack(pair) for pair in zip(weights[:3], weights[3:], strict=True))
        self.units = weights[1].shape[0]
        self.supports_masking = True

    def call(self, inputs: Tensor, mask: Tensor) -> Tensor:
        kernel, recurrent, bias = map(_in_onnx_order, self.arrays)
        states, last = tf.raw_ops.PyFuncStateless(
            input=[
                tf.transpose(inputs, (1, 0, 2)),
                kernel.transpose(0, 2, 1),
                recurrent.transpose(0, 2, 1),
                np.concatenate([bias, np.zeros_like(bias)], axis=1),
                tf.reduce_sum(tf.cast(mask, "int32"), axis=1),
            ],
            token="",
            Tout=[tf.float32, tf.float32],
        )
        states.set_shape((None, 2, None, self.units))
        last.set_shape((2, None, self.units))
        batch, time = tf.shape(inputs)[0], tf.shape(inputs)[1]
        if self.return_sequences:
            return tf.reshape(tf.transpose(states, (2, 0, 1, 3)), (batch, time, 2 * self.units))
        return tf.reshape(tf.transpose(last, (1, 0, 2)), (batch, 2 * self.units))

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return (*input_shape[: 2 if self.return_sequences else 1], 2 * self.units)

    def compute_mask(self, inputs: Tensor, previous_mask: Any = None) -> None:
        return None


def _in_onnx_order(weights: np.ndarray) -> np.ndarray:
    entry, forget, cell, output = np.split(weights, 4, axis=-1)
    return np.concatenate([entry, output, forget, cell], axis=-1)


def _marker_to_lstm(graph: Any, node: Any, name: str, arguments: Any) -> None:
    node.type = "LSTM"
    node.set_attr("direction", "bidirectional")
    node.set_attr("hidden_size", graph.get_shape(node.input[2])[-1])


def _bitcast_to_cast(graph: Any, node: Any, name: str, arguments: Any) -> None:
    """Keras's `argmax` reads a float's bits only to put -0 below 0. A cast lets them tie."""
    node.type = "Cast"
    node.set_attr("to", onnx.TensorProto.INT32)
