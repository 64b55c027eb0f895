from itertools import pairwise

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from hmmapps.genome.formats.intervals import count_overlaps, find_runs, merge_intervals, split_at

rows = st.lists(st.tuples(st.integers(0, 40), st.integers(0, 40)).map(sorted), max_size=6)


def positions(intervals):
    return {at for start, end in intervals for at in range(start, end)}


@settings(derandomize=True)
@given(rows)
def test_merging_keeps_the_positions_and_parts_the_rows(pairs):
    union = merge_intervals(pairs)
    assert positions(union) == positions(pairs)
    assert (np.diff(union.ravel()) > 0).all()
    assert find_runs(np.isin(np.arange(40), list(positions(pairs)))).tolist() == union.tolist()


@settings(derandomize=True)
@given(rows, rows)
def test_shared_lengths_agree_with_sets(these, those):
    expected = [len(positions([row]) & positions(those)) for row in merge_intervals(these)]
    assert count_overlaps(merge_intervals(these), merge_intervals(those)).tolist() == expected


@settings(derandomize=True)
@given(rows, st.lists(st.integers(0, 40)))
def test_splitting_cuts_at_the_inner_points_alone(pairs, points):
    expected = []
    for start, end in merge_intervals(pairs).tolist():
        edges = sorted({start, end} | {point for point in points if start < point < end})
        expected += map(list, pairwise(edges))
    assert split_at(merge_intervals(pairs), np.array(points, np.int64)).tolist() == expected
