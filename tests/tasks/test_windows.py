import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from wenda.models.dgcnn_config import DGCNNConfig
from wenda.tasks.reader_inputs import cut_windows


def windows_of(lengths, window, overlap):
    """For each passage, `(start, end, kept start, kept end)` of its windows."""
    cut = cut_windows(
        np.array(lengths, np.int64), DGCNNConfig(window=window, window_overlap=overlap)
    )
    table = np.stack([cut.starts, cut.starts + cut.lengths, cut.kept_starts, cut.kept_ends], 1)
    return [table[cut.passages == passage].tolist() for passage in range(len(lengths))]


def test_by_hand():
    assert windows_of([0, 1, 10, 11, 26], 10, 0.2) == [
        [],
        [[0, 1, 0, 1]],
        [[0, 10, 0, 10]],
        [[0, 6, 0, 5], [4, 11, 5, 11]],
        [[0, 10, 0, 9], [8, 18, 9, 17], [16, 26, 17, 26]],
    ]


@settings(max_examples=300)
@given(st.lists(st.integers(0, 300), max_size=5), st.integers(8, 130), st.floats(0, 0.5))
def test_each_token_is_kept_once_with_context_on_both_sides(lengths, window, overlap):
    shared = int(window * overlap)
    for length, windows in zip(lengths, windows_of(lengths, window, overlap), strict=True):
        assert [i for *_, first, last in windows for i in range(first, last)] == list(range(length))
        for start, end, first, last in windows:
            assert 0 <= start <= first < last <= end <= min(length, start + window)
            assert start == 0 or first - start >= shared // 2
            assert end == length or end - last >= shared // 2
        if len(windows) > 1:  # one window fewer could not cover the passage
            assert window + (len(windows) - 2) * (window - shared) < length
