"""Running a network over sequences of any length, in batches."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

_BATCH_ITEMS = 2048  # padding included
_LENGTH_STEP = 8

# Takes sequences and a length to pad them to, and gives `(sequences, length, ...)`.
Network = Callable[[list[list[Any]], int], np.ndarray]


def read_whole(
    network: Network, sequences: Sequence[list[Any]], limit: int, added: int = 0
) -> list[np.ndarray]:
    """The output for each item of each sequence.

    The network has room for `limit` items, of which it adds `added` itself.
    """
    # Rounding errors depend on the padding, and on whether a row is left over after a matrix
    # product's blocks. Padding by a window's own length, to whole blocks, keeps the rest of the
    # batch out of its result.
    by_length = defaultdict(list)
    parts: list[dict[int, np.ndarray]] = [{} for _ in sequences]
    for own, sequence in zip(parts, sequences, strict=True):
        for place, (window, used) in enumerate(_windows(len(sequence), limit - added)):
            items = sequence[window]
            length = min(limit, -(-(len(items) + added) // _LENGTH_STEP) * _LENGTH_STEP)
            by_length[length].append((items, used, own, place))
    for length, windows in by_length.items():
        size = max(1, _BATCH_ITEMS // length)
        for first in range(0, len(windows), size):
            batch = windows[first : first + size]
            outputs = network([items for items, *_ in batch], length)
            for output, (_, used, own, place) in zip(outputs, batch, strict=True):
                own[place] = output[used]
    return [np.concatenate([own[place] for place in sorted(own)]) for own in parts]


def _windows(length: int, limit: int) -> Iterator[tuple[slice, slice]]:
    """Overlapping windows, and the part of each to use, so that no item lies at a cut edge."""
    margin, done = limit // 8, 0
    while done < length:
        start = max(0, min(done - margin, length - limit))
        stop = length if start + limit >= length else start + limit - margin
        yield slice(start, start + limit), slice(done - start, stop - start)
        done = stop
