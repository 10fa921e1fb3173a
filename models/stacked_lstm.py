"""A stand-in for the ranker's LSTMs in its internal graph, on JAX and PyTorch.

There Keras runs a masked LSTM step by step, so a GPU waits on the number of steps. One loop for
both sentences and both directions has a third as many.
"""

from typing import Any

import keras
from keras import ops

from ..layers.common import Shape, Tensor


class BiLSTMStandIn(keras.layers.Layer):
    """Runs a `Bidirectional(LSTM)`'s weights over several right-padded batches at once."""

    def __init__(self, layer: keras.layers.Bidirectional) -> None:
        super().__init__(name=layer.name)
        self.layer = layer
        self.supports_masking = True

    def build(self, input_shape: Shape) -> None:
        pass  # the weights are those of `layer`

    def compute_output_shape(self, input_shape: Shape) -> list[Shape]:
        return list(map(self.layer.compute_output_shape, input_shape))

    def compute_mask(self, inputs: Tensor, previous_mask: Any = None) -> None:
        return None


class StackedBiLSTM(BiLSTMStandIn):
    def call(self, inputs: list[Tensor], mask: list[Tensor]) -> list[Tensor]:
        cells = self.layer.forward_layer.cell, self.layer.backward_layer.cell
        time, units = max(x.shape[1] for x in inputs), cells[0].units

        def joined(batches: list[Tensor]) -> Tensor:  # (time, rows, width)
            rows = [ops.pad(x, [[0, 0], [0, time - x.shape[1]], [0, 0]]) for x in batches]
            return ops.transpose(ops.concatenate(rows), (1, 0, 2))

        def both_ways(forward: Tensor, backward: Tensor) -> Tensor:  # (time, 2, rows, width)
            return ops.stack([forward, ops.flip(backward, 0)], axis=1)

        real = joined([ops.cast(x[:, :, None], self.compute_dtype) for x in mask])
        projected = [joined([ops.matmul(x, c.kernel) + c.bias for x in inputs]) for c in cells]
        kernels = ops.stack([ops.convert_to_tensor(c.recurrent_kernel) for c in cells])

        def step(carried: Tensor, given: Tensor) -> tuple[Tensor, Tensor]:
            state, cell = carried
            entry, forget, candidate, output = ops.split(given[0] + state @ kernels, 4, axis=-1)
            # Padding zeroes the state, which is where the backward direction has to start.
            cell = (ops.sigmoid(forget) * cell + ops.sigmoid(entry) * ops.tanh(candidate)) * given[
                1
            ]
            state = ops.sigmoid(output) * ops.tanh(cell)
            return (state, cell), (state, cell)

        zeros = ops.zeros((2, real.shape[1], units), self.compute_dtype)
        _, (states, _) = ops.scan(
            step, (zeros, zeros), (both_ways(*projected), both_ways(real, real))
        )
        forward, backward = states[:, 0], ops.flip(states[:, 1], 0)
        ends = [inputs[0].shape[0]]
        if not self.layer.return_sequences:
            is_last = real - ops.pad(real[1:], [[0, 1], [0, 0], [0, 0]])
            finals = ops.concatenate([ops.sum(forward * is_last, 0), backward[0]], -1)
            return list(ops.split(finals, ends))
        sequences = ops.transpose(ops.concatenate([forward, backward], -1), (1, 0, 2))
        return [x[:, : y.shape[1]] for x, y in zip(ops.split(sequences, ends), inputs, strict=True)]
