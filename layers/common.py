"""Masking and argument checks that several layers share."""

from collections.abc import Sequence
from typing import Any

from keras import ops

Tensor = Any
Shape = Sequence[Any]


def real_positions(sequence: Tensor, mask: Tensor | None) -> Tensor:
    """The boolean `(batch, time)` mask, all true when there is none."""
    return ops.cast(ops.ones_like(sequence[:, :, 0]) if mask is None else mask, "bool")


def zero_padding(sequence: Tensor, mask: Tensor) -> Tensor:
    return sequence * ops.cast(mask[:, :, None], sequence.dtype)


def masked_softmax(logits: Tensor, mask: Tensor) -> Tensor:
    """Softmax over the last axis. Masked entries are 0, even when a whole row is masked."""
    lowest = -6e4 if ops.dtype(logits) == "float16" else -1e30
    return ops.where(mask, ops.softmax(ops.where(mask, logits, lowest)), 0)


def take_rows(table: Tensor, numbers: Tensor) -> Tensor:
    """Rows of a matrix by their numbers from 1; number 0 gives zeros."""
    return ops.take(ops.pad(table, [[1, 0], [0, 0]]), numbers, axis=0)


def take_steps(source: Tensor, numbers: Tensor, rows: Tensor) -> Tensor:
    """Time steps of `(batch, time, width)` by their numbers from 1, each from its row in `rows`."""
    _, time, width = ops.shape(source)
    numbers = (numbers + rows * time) * ops.cast(numbers > 0, "int32")
    return take_rows(ops.reshape(source, (-1, width)), numbers)


def check_positive_integer(name: str, value: object) -> None:
    if isinstance(value, bool) or not isinstance(value, int) or value < 1:
        raise ValueError(f"`{name}` must be a positive integer. Received: {name}={value!r}")


def check_sequence(shape: Shape) -> None:
    if len(shape) != 3 or not isinstance(shape[-1], int):
        raise ValueError(f"`inputs` must have shape (batch, time, width). Received: {shape}")


def check_sequence_pair(shapes: Shape) -> None:
    is_pair = len(shapes) == 2 and all(isinstance(s, Sequence) and len(s) == 3 for s in shapes)
    if not is_pair or shapes[0][-1] != shapes[1][-1]:
        raise ValueError(
            "`inputs` must be two tensors of shape (batch, time, width) with one width. "
            f"Received shapes: {shapes}"
        )


def pair_with_masks(
    inputs: Sequence[Tensor], mask: Sequence[Tensor | None] | None
) -> list[tuple[Tensor, Tensor]]:
    """Each of two sequences with its padding zeroed, beside its boolean mask."""
    masks = map(real_positions, inputs, mask or (None, None))
    return [(zero_padding(x, real), real) for x, real in zip(inputs, masks, strict=True)]
