"""Stand-ins that skip padding in the ranker's internal graph, for TensorFlow on a CPU.

Nearly half of a training batch is padding, since one question's candidates differ in length.
A GPU has cuDNN instead, and a saved model holds none of these layers.
"""

from typing import Any

import keras
import tensorflow as tf

from ..layers.common import Shape, Tensor, take_rows
from .stacked_lstm import BiLSTMStandIn


class Pack(keras.layers.Layer):
    """`[(batch, time, ...), mask]` to the real tokens in one row, `(1, tokens, ...)`."""

    def call(self, inputs: list[Tensor]) -> Tensor:
        return tf.boolean_mask(*inputs)[None]

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return (None, None, *input_shape[0][2:])


class Unpack(keras.layers.Layer):
    """The inverse of `Pack`, for `[(1, tokens, width), mask]`. Padding gives zeros."""

    def call(self, inputs: list[Tensor]) -> Tensor:
        tokens, mask = inputs
        real = tf.cast(tf.reshape(mask, [-1]), tf.int32)
        return take_rows(tokens[0], tf.reshape(tf.cumsum(real) * real, tf.shape(mask)))

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return (*input_shape[1], input_shape[0][-1])


class PackedBiLSTM(BiLSTMStandIn):
    """Rows are sorted by length and their tokens laid out step by step, so that the inputs take one
    matrix product and each step sees only the rows that have not ended. No row may be empty.
    """

    def call(self, inputs: list[Tensor], mask: list[Tensor]) -> list[Tensor]:
        lengths = tf.concat([tf.reduce_sum(tf.cast(real, tf.int32), 1) for real in mask], 0)
        widths = tf.concat([tf.fill(tf.shape(real)[:1], tf.shape(real)[1]) for real in mask], 0)
        order = tf.argsort(lengths, direction="DESCENDING")
        starts, lengths = (
            tf.gather(x, order) for x in (tf.cumsum(widths, exclusive=True), lengths)
        )
        running = tf.range(lengths[0])[:, None] < lengths
        counts = tf.reduce_sum(tf.cast(running, tf.int32), 1)
        step, row = tf.unstack(tf.cast(tf.where(running), tf.int32), axis=1)
        last = tf.gather(tf.cumsum(counts, exclusive=True), lengths - 1) + tf.range(tf.size(order))

        cells = tf.concat([tf.reshape(x, (-1, x.shape[-1])) for x in inputs], 0)
        outputs = []
        for lstm in (self.layer.forward_layer, self.layer.backward_layer):
            time = tf.gather(lengths, row) - 1 - step if lstm.go_backwards else step
            places = tf.gather(starts, row) + time
            projected = tf.nn.bias_add(tf.gather(cells, places) @ lstm.cell.kernel, lstm.cell.bias)
            states = _recur(projected, tf.convert_to_tensor(lstm.cell.recurrent_kernel), counts)
            if self.layer.return_sequences:
                outputs.append(
                    tf.scatter_nd(places[:, None], states, (tf.shape(cells)[0], lstm.units))
                )
            else:
                outputs.append(
                    tf.gather(states, tf.gather(last, tf.math.invert_permutation(order)))
                )
        shapes = [tf.shape(real)[: 1 + self.layer.return_sequences] for real in mask]
        parts = tf.split(tf.concat(outputs, 1), list(map(tf.reduce_prod, shapes)), num=len(mask))
        return [
            tf.reshape(part, (*tf.unstack(shape), 2 * lstm.units))
            for part, shape in zip(parts, shapes, strict=True)
        ]


def _recur(projected: Tensor, kernel: Tensor, counts: Tensor) -> Tensor:
    """The states `(tokens, units)`, where step t has the next `counts[t]` tokens.

    The gradient is written out, which moves the kernel's part and most else out of the loop.
    """
    units, steps, ends = kernel.shape[0], tf.size(counts), tf.cumsum(counts)
    rows = tf.TensorShape([None, units])

    def per_step(width: int) -> tf.TensorArray:
        return tf.TensorArray(kernel.dtype, steps, infer_shape=False, element_shape=(None, width))

    def gates(summed: Tensor) -> list[Tensor]:
        entry, forget, candidate, output = tf.split(summed, 4, axis=1)
        return [tf.sigmoid(entry), tf.sigmoid(forget), tf.tanh(candidate), tf.sigmoid(output)]

    @tf.custom_gradient
    def run(projected: Tensor, kernel: Tensor) -> tuple[Tensor, Any]:
        def forward(t: Tensor, state: Tensor, cell: Tensor, kept: list[Any]) -> tuple[Any, ...]:
            count, end = counts[t], ends[t]
            summed = projected[end - count : end] + state[:count] @ kernel
            entry, forget, candidate, output = gates(summed)
            cell = forget * cell[:count] + entry * candidate
            state = output * tf.tanh(cell)
            kept = [a.write(t, x) for a, x in zip(kept, (state, cell, summed), strict=True)]
            return t + 1, state, cell, kept

        zeros = tf.zeros((counts[0], units), kernel.dtype)
        *_, kept = tf.while_loop(
            lambda t, *_: t < steps,
            forward,
            (0, zeros, zeros, [per_step(units), per_step(units), per_step(4 * units)]),
            shape_invariants=(tf.TensorShape([]), rows, rows, [None] * 3),
        )
        states, cells, sums = (array.concat() for array in kept)

        def gradient(upstream: Tensor) -> tuple[Tensor, Tensor]:
            upstream = tf.convert_to_tensor(upstream)
            earlier = tf.range(counts[0], ends[-1]) - tf.repeat(counts[:-1], counts[1:])
            earlier_states, earlier_cells = (
                tf.concat([zeros, tf.gather(x, earlier)], 0) for x in (states, cells)
            )
            entry, forget, candidate, output = gates(sums)
            squashed = tf.tanh(cells)
            to_cell = tf.raw_ops.TanhGrad(y=squashed, dy=output)
            slopes = [
                tf.raw_ops.SigmoidGrad(y=entry, dy=candidate),
                tf.raw_ops.SigmoidGrad(y=forget, dy=earlier_cells),
                tf.raw_ops.TanhGrad(y=candidate, dy=entry),
                tf.raw_ops.SigmoidGrad(y=output, dy=squashed),
            ]
            to_sums, transposed = tf.concat(slopes, 1), tf.transpose(kernel)

            def backward(t: Tensor, d_state: Tensor, d_cell: Tensor, kept: Any) -> tuple[Any, ...]:
                count, end = counts[t], ends[t]
                own, ending = slice(end - count, end), [[0, count - tf.shape(d_cell)[0]], [0, 0]]
                d_state = tf.pad(d_state, ending) + upstream[own]
                d_cell = tf.pad(d_cell, ending) + d_state * to_cell[own]
                d_sums = tf.concat([d_cell, d_cell, d_cell, d_state], 1) * to_sums[own]
                return t - 1, d_sums @ transposed, d_cell * forget[own], kept.write(t, d_sums)

            d_sums = tf.while_loop(
                lambda t, *_: t >= 0,
                backward,
                (steps - 1, zeros[:0], zeros[:0], per_step(4 * units)),
                shape_invariants=(tf.TensorShape([]), rows, rows, None),
            )[-1].concat()
            return d_sums, tf.matmul(earlier_states, d_sums, transpose_a=True)

        return states, gradient

    return run(projected, kernel)
