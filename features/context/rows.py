"""An encoder's output for several texts."""

from dataclasses import dataclass

import numpy as np

# Every float16, by its bits. Looking them up is quicker than NumPy's conversion.
_WIDENED = np.arange(2**16, dtype=np.uint16).view(np.float16).astype(np.float32)


@dataclass(frozen=True, eq=False)
class ContextRows:
    """`texts[i]` is float16 `(tokens, layers, width)`, in memory or a view of the mapped cache."""

    texts: list[np.ndarray]
    shape: tuple[int, int]  # layers, width

    def padded(self, rows: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """The first `lengths[i]` tokens of text `rows[i]`: `(rows, time, layers, width)`."""
        batch = np.zeros((len(rows), lengths.max(initial=1), *self.shape), np.float32)
        for cells, row, length in zip(batch, rows.tolist(), lengths.tolist(), strict=True):
            bits = self.texts[row][:length].view(np.uint16)
            _WIDENED.take(bits, out=cells[:length], mode="wrap")  # the default mode would buffer
        return batch
