"""Frozen and tied entries of a parameter, and the updates that respect them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hmmcore.arrays import Array, Bools, Floats, Ints
from hmmcore.errors import InputError
from hmmcore.kernels.normalise import share_out

EMPTY = 1e-200
"""A state with less weight than this has no data to learn from, and keeps its parameters."""


_FEWEST_GAPS = 4  # Fewer values than that may be exact levels.


@dataclass(frozen=True)
class Constraint:
    """Applies to a parameter's entries in flattened order."""

    name: str = ""
    frozen: Bools | None = None
    groups: Ints | None = None
    """Entries with the same number are tied; -1 is not tied."""
    finest: int = 1
    """The most separate flags or numbers that were given, before they were spread over entries."""

    def ratio(self, numerator: Floats, denominator: Floats, old: Floats) -> Floats:
        """`numerator / denominator`, pooled over tied entries; `old` where frozen or empty."""
        return self.average(numerator / np.maximum(denominator, EMPTY), denominator, old)

    def average(self, estimates: Floats, weights: Floats, old: Floats) -> Floats:
        """`estimates`, averaged with `weights` over tied entries; `old` where frozen or empty."""
        if self.groups is not None:
            weights = np.broadcast_to(weights, old.shape).flatten()
            estimates, tied = estimates.flatten(), self.groups >= 0
            groups = self.groups[tied]
            sums = np.bincount(groups, estimates[tied] * weights[tied])
            weights[tied] = np.bincount(groups, weights[tied])[groups]
            estimates[tied] = sums[groups] / np.maximum(weights[tied], EMPTY)
            estimates, weights = estimates.reshape(old.shape), weights.reshape(old.shape)
        return self.unless_frozen(np.where(weights > EMPTY, estimates, old), old)

    def unless_frozen(self, new: Floats, old: Floats) -> Floats:
        return new if self.frozen is None else np.where(self.frozen.reshape(old.shape), old, new)

    def distributions(self, counts: Floats, old: Floats, offsets: Ints | None = None) -> Floats:
        """The most likely probabilities for these counts. Zeros of `old` stay zero.

        Each distribution is a row or, in flat arrays, runs from one of `offsets` to the next.
        """
        if np.size(counts) != old.size:
            raise InputError(f"the counts have shape {np.shape(counts)}, but need {old.shape}")
        shape, old = old.shape, old.astype(np.float64, copy=False).ravel()
        if offsets is None:
            offsets = np.arange(0, old.size + 1, shape[-1])
        free = old > 0 if self.frozen is None else (old > 0) & ~self.frozen
        counts, new = np.array(counts, np.float64).ravel(), old.copy()
        starts = offsets[:-1]
        room = np.ones(len(starts)) if self.frozen is None else np.add.reduceat(old * free, starts)
        share_out(counts, free, offsets, room, EMPTY, new)
        if self.groups is not None:
            rows = np.repeat(np.arange(len(room)), np.diff(offsets))
            linked = free & np.isin(rows, rows[free & (self.groups >= 0)])
            if linked.any():
                tied = _tied_probabilities(counts[linked], rows[linked], self.groups[linked], room)
                if tied is None:
                    raise InputError(f"no rows that sum to 1 satisfy tied[{self.name!r}]")
                new[linked] = tied
        return new.reshape(shape)

    def require_whole_states(self, n_states: int) -> None:
        if self.finest > n_states:
            raise InputError(
                f"with full covariances, {self.name} are frozen or tied by whole states"
            )


def _tied_probabilities(counts: Floats, rows: Ints, groups: Ints, room: Floats) -> Floats | None:
    """Maximise `sum(counts * log(p))` with each row's sum at its `room` and tied entries equal.

    Ties across rows leave no closed form. This is a primal-dual Newton method: at the optimum a
    value is its count divided by a price, the sum of the multipliers of the rows it is in.
    """
    from scipy.sparse import csr_array

    own = groups.max() + 1 + np.arange(len(groups))
    variables = np.unique(np.where(groups >= 0, groups, own), return_inverse=True)[1]
    used, rows = np.unique(rows, return_inverse=True)
    member = csr_array((np.ones(len(rows)), (rows, variables)))
    room, counts = room[used], np.bincount(variables, counts).astype(float)
    counts = counts / max(counts.sum(), EMPTY)
    values = np.full(len(counts), 1 / member.sum(axis=1).max())
    prices, barrier = np.asarray(member.sum(axis=0), float), 1.0
    for _ in range(200):
        targets = (counts + barrier) / prices
        curvature = (member.multiply(values / prices) @ member.T).toarray()
        scale = curvature.diagonal() ** -0.5
        residual = (member @ targets - room) * scale
        step = np.linalg.lstsq(curvature * np.outer(scale, scale), residual, rcond=1e-15)[0]
        price_step = member.T @ (step * scale)
        value_step = targets - values - values * price_step / prices
        changes = np.concatenate([value_step / values, price_step / prices])
        length = 0.99 / max(0.99, -changes.min())
        values, prices = values + length * value_step, prices + length * price_step
        if barrier < 1e-14 and np.abs(value_step).max() < 1e-14:
            break
        if length == 1 and barrier >= 1e-14:
            barrier /= 10
        if not (values.min() > 1e-100 and prices.max() < 1e100):
            break
    return values[variables] if np.abs(member @ values - room).max() < 1e-9 else None


_FREE = Constraint()


class Rules:
    """What an update must respect: `rules[name]` for each parameter, and a floor for variances."""

    def __init__(
        self, constraints: Mapping[str, Constraint], observations: Callable[[], Array]
    ) -> None:
        self._constraints, self._observations = constraints, observations

    def __getitem__(self, name: str) -> Constraint:
        return self._constraints.get(name, _FREE)

    @cached_property
    def smallest_variance(self) -> Floats:
        """For each feature, in the data's own units: far below any spread that the data shows.

        It comes from the smaller moves between neighbouring steps, which neither outliers nor
        distant states inflate. On data that is rounded to a grid, it is half a step.
        """
        values = np.asarray(self._observations(), np.float64)
        floors = []
        for column in values.reshape(len(values), -1).T:
            column = column[~np.isnan(column)]
            size, moves = _low_quantile(column), _low_quantile(np.diff(column))
            rounding = _grid(column) / 2  # A narrower state would gain by sitting on one value.
            floors.append(max(1e-3 * (moves or size or 1.0), rounding, 1e-12 * size, 1e-150) ** 2)
        return np.array(floors)


def _grid(values: Floats) -> float:
    """The step between neighbouring values, if they repeat and are mostly one step apart."""
    gaps = np.diff(np.unique(values))
    if not _FEWEST_GAPS <= len(gaps) < len(values) / 2:
        return 0.0
    step = float(np.median(gaps))
    return step if np.mean(np.abs(gaps - step) < 1e-3 * step) > 0.5 else 0.0


def _low_quantile(values: Floats) -> float:
    sizes = np.abs(values[values != 0])
    return float(np.partition(sizes, len(sizes) // 10)[len(sizes) // 10]) if len(sizes) else 0.0
