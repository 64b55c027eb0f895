"""Regions: the stretches of sequences that hold domains, by posterior decoding as in HMMER3."""

from typing import NamedTuple

import numpy as np

from hmmcore import Spans
from hmmcore.arrays import Array, Floats, Ints

MAX_CELLS = 1 << 26  # in the trellis of one alignment

# A region's posterior of lying in a domain must reach the first, and it ends below the second.
_PEAK_THRESHOLD, _EDGE_THRESHOLD = 0.25, 0.1
# It may hold several domains if, at some residue, so many have ended and so many will begin.
_MULTIDOMAIN_THRESHOLD = 0.2
_USUAL_CELLS, _USUAL_LENGTH = 1 << 22, 1 << 15


class Regions(NamedTuple):
    """The segments that contain domains. Each sequence has at least one.

    Attributes:
        spans: The segments.
        sequences: The index of each one's sequence.
        is_multidomain: Whether each may contain several domains.
        expected: The expected number of domains in each sequence.
    """

    spans: Spans
    sequences: Ints
    is_multidomain: Array
    expected: Floats


def find_regions(x: Spans, n_columns: int, inside: Floats, continuing: Floats) -> Regions:
    """Find them from the arrays of `Profile.coverage`."""
    firsts = np.append(0, np.flatnonzero(continuing[:-1] < _EDGE_THRESHOLD) + 1)
    firsts = _cut_long_regions(firsts, continuing, n_columns)
    sizes, sequence_firsts = np.diff(firsts, append=len(inside)), np.cumsum(x.lengths) - x.lengths
    owners = sequence_firsts.searchsorted(firsts, "right") - 1
    needed = np.minimum(_PEAK_THRESHOLD, np.maximum.reduceat(inside, sequence_firsts))
    is_kept = np.maximum.reduceat(inside, firsts) >= needed[owners]
    steps = np.flatnonzero(np.repeat(is_kept, sizes))
    firsts, sizes, ending = firsts[is_kept], sizes[is_kept], inside - continuing
    beginning = inside - np.append(0, continuing[:-1])
    owners, begins = x.locate(firsts)
    return Regions(
        x.at(begins, begins + sizes),
        owners,
        _measure_splits(beginning[steps], ending[steps], sizes) >= _MULTIDOMAIN_THRESHOLD,
        np.add.reduceat(ending, sequence_firsts),
    )


def _cut_long_regions(firsts: Ints, continuing: Floats, n_columns: int) -> Ints:
    """Keep the trellis of a long run of repeats within memory, by cuts between its domains."""
    usual = min(_USUAL_CELLS // n_columns, _USUAL_LENGTH)
    longest = min(max(usual, 3 * n_columns), MAX_CELLS // n_columns)
    ends, cuts = np.append(firsts[1:], len(continuing)), []
    is_long = ends - firsts > longest
    for first, end in zip(firsts[is_long].tolist(), ends[is_long].tolist(), strict=True):
        cut = first
        while end - cut > longest:
            cut += longest // 2
            cut += int(continuing[cut - 1 : cut + longest // 2].argmin())
            cuts.append(cut)
    return np.union1d(firsts, cuts) if cuts else firsts


def _measure_splits(beginning: Floats, ending: Floats, sizes: Ints) -> Floats:
    """Return each region's maximum of min(the ends up to a residue, the beginnings from it on)."""
    lasts = np.cumsum(sizes) - 1
    firsts, begun, ended = lasts + 1 - sizes, np.cumsum(beginning), np.cumsum(ending)
    to_begin = np.repeat(begun[lasts], sizes) - begun + beginning
    ended -= np.repeat((ended - ending)[firsts], sizes)
    return np.asarray(np.maximum.reduceat(np.minimum(ended, to_begin), firsts))
