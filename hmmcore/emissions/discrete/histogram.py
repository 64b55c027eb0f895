"""Scores and sums by the value of a count, so that a costly function is computed once for each.

`spread_over_nodes` turns such sums into a histogram of a fixed size, so that histograms add. A
small count has its own node. A larger one shares its weight among the Chebyshev nodes of its
octave, as polynomial interpolation does. So a weighted sum of a smooth function of the counts, such
as `log(gamma(x + size))`, equals that over the nodes to about nine digits.
"""

from collections.abc import Callable

import numpy as np
from numpy.polynomial.chebyshev import chebpts1, chebvander

from hmmcore.arrays import Floats, make_read_only
from hmmcore.kernels import densities

_EXACT_BITS, _BITS, _ORDER = 6, 53, 12
_EXACT = 1 << _EXACT_BITS
_POINTS = chebpts1(_ORDER)
_TO_NODES = (
    chebvander(_POINTS, _ORDER - 1).T * np.append(1, np.full(_ORDER - 1, 2))[:, None] / _ORDER
)

NODES: Floats = np.append(
    np.arange(_EXACT), np.outer(2.0 ** np.arange(_EXACT_BITS, _BITS), 1.5 + _POINTS / 2)
)


def look_up_by_value(counts: Floats, compute: Callable[[Floats], Floats]) -> Floats:
    """Return scores (N, T) that `compute` gives once for each value, (V, 1) to (V, N).

    A missing count scores zero.
    """
    values, positions = _list_distinct(counts)
    return look_up(compute(values[:, None]), positions)


def sum_by_value(counts: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Return rising values (V,), and the sums (V, N) of the `weights` (N, T) of each."""
    values, positions = _list_distinct(counts)
    return values, sum_by_position(positions, weights, len(values))


def look_up(table: Floats, positions: Floats) -> Floats:
    """Return the rows of `table` (V, N) at `positions`, as (N, T), with zeros if it has none."""
    scores = np.empty((table.shape[1], len(positions)))
    densities.look_up(pad_table(table), positions, scores)
    return scores


def pad_table(table: Floats) -> Floats:
    """Return the scores (V, N) as the kernels take them: with a row of zeros, for missing steps."""
    padded = np.zeros((len(table) + 1, table.shape[1]))
    padded[:-1] = table
    return make_read_only(padded)


def sum_by_position(positions: Floats, weights: Floats, size: int) -> Floats:
    """Return the sums (size, N) of the `weights` (N, T) at each position below `size`."""
    sums = np.zeros((size, len(weights)))
    densities.add_symbol_counts(positions, weights, sums)
    return sums


def _list_distinct(counts: Floats) -> tuple[Floats, Floats]:
    """Return rising values that include all `counts` (T,), and the position of each count in them.

    A missing count's position is past the end.
    """
    largest = np.fmax.reduce(counts, initial=0.0)
    if largest < len(counts):
        return np.arange(largest + 1), counts
    values, positions = np.unique(counts, return_inverse=True)
    return values[~np.isnan(values)], make_read_only(positions.astype(np.float64))


def spread_over_nodes(values: Floats, weights: Floats) -> Floats:
    """Turn the `weights` (V, N) of rising `values` (V,) into those of the `NODES`, (nodes, N)."""
    histogram, small = np.zeros((len(NODES), weights.shape[1])), int(values.searchsorted(_EXACT))
    histogram[values[:small].astype(np.intp)] = weights[:small]
    if small < len(values):
        fractions, exponents = np.frexp(values[small:])
        portions = chebvander(4 * fractions - 3, _ORDER - 1) @ _TO_NODES
        octaves = histogram[_EXACT:].reshape(-1, _ORDER, weights.shape[1])
        for exponent in np.unique(exponents):
            own = slice(*exponents.searchsorted([exponent, exponent + 1]))
            octaves[exponent - 1 - _EXACT_BITS] = portions[own].T @ weights[small:][own]
    return histogram
