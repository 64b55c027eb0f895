"""The Grassmann-Taksar-Heyman (GTH) algorithm, on the dense matrix of an irreducible chain.

It is Gaussian elimination whose pivot is the sum of a state's transitions to the remaining states,
and not one minus its self-transition. The diagonal is never read.
"""

import numpy as np

from hmmcore.arrays import Floats

MIN_FLOW = 1e-280
"""Beside a flow of probability that is larger than this, underflow is lost in rounding."""

_PANEL = 128  # States that are eliminated together, by a product of matrices.


def solve_in_floats(rates: Floats) -> Floats | None:
    """Return log stationary weights, or None if underflow could matter. `rates` is overwritten."""
    pivots, weights = _eliminate(rates), np.ones(len(rates))
    with np.errstate(over="ignore", invalid="ignore"):
        for k in range(1, len(rates)):
            weights[k] = weights[:k] @ rates[:k, k] / pivots[k]
        is_safe = np.min(weights / weights.max() * pivots) > MIN_FLOW
    return np.log(weights) if is_safe else None


def solve_in_logs(logs: Floats) -> Floats:
    """Do the same on log rates, which is slower but cannot underflow. `logs` is overwritten."""
    weights = np.zeros(len(logs))
    for k in range(len(logs) - 1, 0, -1):
        logs[:k, k] -= np.logaddexp.reduce(logs[k, :k])
        rows, columns = np.ix_(logs[:k, k] > -np.inf, logs[k, :k] > -np.inf)
        logs[rows, columns] = np.logaddexp(logs[rows, columns], logs[rows, k] + logs[k, columns])
    for k in range(1, len(logs)):
        weights[k] = np.logaddexp.reduce(weights[:k] + logs[:k, k])
    return weights


def count_tree_edges(rates: Floats, stationary: Floats, roots: Floats) -> Floats:
    """Differentiate the stationary weights by the log rates, by running GTH backwards.

    By the Markov chain tree theorem, `stationary[m]` is in proportion to `w[m]`: the sum, over the
    spanning trees that lead to `m`, of the product of their rates. The derivative of `log w[m]` by
    a log rate is thus the probability that such a tree has that edge, which is from 0 to 1.

    Args:
        rates: (N, N), of an irreducible chain.
        stationary: (N,), its stationary distribution.
        roots: (K, N), weights for the states.

    Returns:
        (K, N, N), the derivatives of `roots @ log(w)`, with zeros on the diagonals.
    """
    n, factors = len(rates), rates.copy()
    pivots, totals = _eliminate(factors), roots.sum(axis=1, keepdims=True)
    by_weight, by_rate = roots.copy(), np.zeros((len(roots), n, n))
    # Here w[m] is the product of the pivots times stationary[m] / stationary[0].
    for k in range(n - 1, 0, -1):
        inflow = max(float(stationary[:k] @ factors[:k, k]), MIN_FLOW)
        by_rate[:, :k, k] = by_weight[:, k, None] * (stationary[:k] / inflow)
        by_weight[:, :k] += by_rate[:, :k, k] * factors[:k, k]
    for k in range(1, n):
        row, column, earlier = factors[k, :k], factors[:k, k], by_rate[:, :k, :k]
        by_rate[:, :k, k] += earlier @ row
        by_row = column @ earlier
        by_pivot = totals - by_weight[:, k, None] - by_row @ row[:, None]
        by_rate[:, k, :k] = (by_row + by_pivot) / pivots[k]
    return np.asarray((by_rate * rates).clip(0, totals[:, None]))


def _eliminate(rates: Floats) -> Floats:
    """Eliminate the states from the last to the second, in place, and return the pivots.

    In the chain that is watched only in states 0 to k, `rates[:k, k]` are then the rates into `k`,
    `pivots[k]` is the rate out of it, and `rates[k, :k]` are the probabilities of where it leads.
    """
    pivots = np.ones(len(rates))
    for end in range(len(rates), 1, -_PANEL):
        begin = max(end - _PANEL, 1)
        for k in range(end - 1, begin - 1, -1):
            done = slice(k + 1, end)
            rates[k, :k] += rates[k, done] @ rates[done, :k]
            rates[:k, k] += rates[:k, done] @ rates[done, k]
            pivots[k] = max(rates[k, :k].sum(), MIN_FLOW)
            rates[k, :k] /= pivots[k]
        for first in range(0, begin, 4 * _PANEL):  # In strips, to need no second matrix.
            strip = slice(first, min(first + 4 * _PANEL, begin))
            rates[strip, :begin] += rates[strip, begin:end] @ rates[begin:end, :begin]
    return pivots
