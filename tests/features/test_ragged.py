import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from wenda.features.ragged import (
    Rows,
    bounds_of,
    even_cuts,
    lengths_of,
    padded,
    ranges,
    row_of_each,
)

nested = st.lists(st.lists(st.integers(1, 99), max_size=4), max_size=6)


def rows_of(lists):
    flat = np.array([x for row in lists for x in row], np.int32)
    return Rows({"x": flat, "pair": np.stack([flat, -flat], 1)}, bounds_of(lengths_of(lists)))


def lists_of(rows):
    assert (rows.columns["pair"][:, 1] == -rows.columns["x"]).all()
    assert rows.bounds[-1] == len(rows.columns["x"])
    return [rows.columns["x"][slice(*rows.bounds[i : i + 2])].tolist() for i in range(len(rows))]


def test_index_helpers_by_hand():
    lengths = np.array([2, 0, 3])
    assert bounds_of(lengths).tolist() == [0, 2, 2, 5]
    assert row_of_each(lengths).tolist() == [0, 0, 2, 2, 2]
    assert ranges(np.array([7, 50, 1]), lengths).tolist() == [7, 8, 1, 2, 3]
    assert ranges(1, lengths).tolist() == [1, 2, 1, 2, 3]
    assert padded(np.arange(5), lengths, -1).tolist() == [[0, 1, -1], [-1, -1, -1], [2, 3, 4]]


@given(nested)
def test_padding_is_on_the_right_and_at_least_one_wide(lists):
    width = max([1, *map(len, lists)])
    found = rows_of(lists).padded()
    assert found["x"].tolist() == [row + [0] * (width - len(row)) for row in lists]
    assert (found["pair"].shape, found["pair"].dtype) == ((len(lists), width, 2), np.int32)


@given(nested.filter(len), st.data())
def test_select(lists, data):
    chosen = data.draw(st.lists(st.integers(0, len(lists) - 1), max_size=8))
    assert lists_of(rows_of(lists).select(np.array(chosen, int))) == [lists[i] for i in chosen]


@given(nested, nested)
def test_split_undoes_join(first, second):
    joined = Rows.join([rows_of(first), rows_of(second)])
    assert lists_of(joined) == first + second
    assert list(map(lists_of, joined.split(len(first)))) == [first, second]


@given(st.lists(st.integers(0, 9) | st.just(500), max_size=20), st.integers(1, 25))
def test_even_cuts_cover_all_in_order_with_no_empty_or_oversized_run(sizes, parts):
    runs = [range(len(sizes))[cut] for cut in even_cuts(np.array(sizes, int), parts)]
    assert [i for run in runs for i in run] == list(range(len(sizes)))
    assert len(runs) == min(parts, len(sizes))
    assert all(runs)
    assert all(sum(sizes[i] for i in run) <= sum(sizes) / len(runs) + max(sizes) for run in runs)
