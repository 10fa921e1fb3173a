from typing import Any

import keras
from keras import ops

from .common import (
    Shape,
    Tensor,
    check_positive_integer,
    check_sequence,
    real_positions,
)


@keras.saving.register_keras_serializable(package="wenda")
class GatedDilatedConv1D(keras.layers.Layer):
    """DGCNN's block: two dilated convolutions A and B, of which B gates A.

    With `g = sigmoid(B(x) * (1 + noise))`, the output is `x * (1 - g) + A(x) * g` when the
    width stays the same and `A(x) * g` when it changes. The sequence keeps its length.

    Args:
        filters: Width of the output.
        kernel_size: Width of the window, an odd number.
        dilation_rate: Distance between the window's taps.
        gate_noise: While training, the noise is uniform in `[-gate_noise, gate_noise]`.
        seed: Seed of the noise.

    Call arguments:
        inputs: `(batch, time, width)`.
        mask: `(batch, time)`. Padding is read as zeros, and its own output means nothing.
        segments: In place of `mask`, integers `(batch, time)` that tell apart several sequences
            laid end to end in a row. No window reads across a change of number.
        training: Whether to add the noise.

    Weights: `kernel` `(kernel_size, width, 2 * filters)` and `bias`, with A before B.
    """

    def __init__(
        self,
        filters: int,
        kernel_size: int = 3,
        dilation_rate: int = 1,
        gate_noise: float = 0.1,
        seed: int | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        check_positive_integer("filters", filters)
        check_positive_integer("kernel_size", kernel_size)
        check_positive_integer("dilation_rate", dilation_rate)
        if kernel_size % 2 == 0:
            raise ValueError(f"`kernel_size` must be odd. Received: kernel_size={kernel_size}")
        if not 0 <= gate_noise <= 1:
            raise ValueError(f"`gate_noise` must be from 0 to 1. Received: gate_noise={gate_noise}")
        self.filters = filters
        self.kernel_size = kernel_size
        self.dilation_rate = dilation_rate
        self.gate_noise = gate_noise
        self.seed = seed
        self.seed_generator = keras.random.SeedGenerator(seed)
        self.supports_masking = True

    def build(self, input_shape: Shape) -> None:
        check_sequence(input_shape)
        shape = (self.kernel_size, input_shape[-1], 2 * self.filters)
        self.kernel = self.add_weight(name="kernel", shape=shape, initializer="glorot_uniform")
        self.bias = self.add_weight(name="bias", shape=shape[-1:], initializer="zeros")

    def call(
        self,
        inputs: Tensor,
        mask: Tensor | None = None,
        segments: Tensor | None = None,
        training: bool = False,
    ) -> Tensor:
        value, gate = self.open_gate(self.convolve(inputs, mask, segments), training)
        if inputs.shape[-1] == self.filters:
            return inputs + (value - inputs) * gate
        return value * gate

    def convolve(
        self, inputs: Tensor, mask: Tensor | None = None, segments: Tensor | None = None
    ) -> Tensor:
        """A and B side by side, as one matrix product for each tap of the window."""
        kernels = ops.unstack(ops.convert_to_tensor(self.kernel), self.kernel_size)
        if segments is None:
            segments = ops.cast(real_positions(inputs, mask), "int32")
        segments, reach = segments[:, :, None] + 1, self.kernel_size // 2 * self.dilation_rate
        bordered = [ops.pad(x, [[0, 0], [reach, reach], [0, 0]]) for x in (inputs, segments)]

        def tap(start: int) -> Tensor:
            if start == reach:
                return inputs
            # Not [:, a:b], whose gradient is several times slower in TensorFlow.
            moved, owners = (
                ops.slice(wide, (0, start, 0), ops.shape(x))
                for wide, x in zip(bordered, (inputs, segments), strict=True)
            )
            return moved * ops.cast(ops.equal(owners, segments), moved.dtype)

        both = self.bias
        for index, kernel in enumerate(kernels):
            both = both + ops.matmul(tap(index * self.dilation_rate), kernel)
        return both

    def open_gate(self, both: Tensor, training: bool = False) -> tuple[Tensor, Tensor]:
        """`A(x)` and `g`, from the output of `convolve`."""
        value, gate = ops.split(both, 2, axis=-1)
        if training and self.gate_noise:
            gate = gate * (self._uniform(gate) * (2 * self.gate_noise) + (1 - self.gate_noise))
        return value, ops.sigmoid(gate)

    def _uniform(self, like: Tensor) -> Tensor:
        """Uniform on [0, 1), and any two entries independent, from one draw for each token and one
        for each filter. A draw for each entry would take a twentieth of a training step."""
        by_token, by_filter = (
            keras.random.uniform(shape, dtype=self.compute_dtype, seed=self.seed_generator)
            for shape in ((*ops.shape(like)[:2], 1), (self.filters,))
        )
        total = by_token + by_filter
        return total - ops.floor(total)

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return (*input_shape[:-1], self.filters)

    def get_config(self) -> dict[str, Any]:
        names = ("filters", "kernel_size", "dilation_rate", "gate_noise", "seed")
        return super().get_config() | {name: getattr(self, name) for name in names}
