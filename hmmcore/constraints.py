"""Frozen and tied parameters, and M-step formulas that respect them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from hmmcore.arrays import Array, Bools, Floats, Ints, compute_median, is_constant
from hmmcore.errors import InputError
from hmmcore.kernels.normalise import normalise_rows

MIN_COUNT = 1e-200
"""A state whose expected count is below this has no data, and keeps its parameters."""

_MIN_GRID_GAPS = 4  # With fewer, the values may be exact levels rather than rounded ones.


@dataclass(frozen=True)
class Constraint:
    """The frozen and tied entries of one parameter. Its methods do a constrained M-step.

    Attributes:
        name: The parameter's name.
        frozen: Whether each entry keeps its value, in flattened order. None if none does.
        groups: A number for each entry, in flattened order. Entries with the same number are tied,
            and -1 is not tied. None if none is tied.
        given_size: The size of the most detailed array that the user gave, before broadcasting.
    """

    name: str = ""
    frozen: Bools | None = None
    groups: Ints | None = None
    given_size: int = 1

    def ratio(self, numerator: Floats, denominator: Floats, old: Floats) -> Floats:
        """Return `numerator / denominator`, with both summed over each group of tied entries.

        Args:
            numerator: Sufficient statistics, in the parameter's shape.
            denominator: Sufficient statistics that broadcast to that shape.
            old: The current values, which are kept where frozen or where the denominator is zero.
        """
        return self.average(numerator / np.maximum(denominator, MIN_COUNT), denominator, old)

    def average(self, estimates: Floats, weights: Floats, old: Floats) -> Floats:
        """Return `estimates`, with a weighted mean over tied entries; `old` if frozen or unused."""
        if self.groups is not None:
            weights = np.broadcast_to(weights, old.shape).flatten()
            estimates, tied = estimates.flatten(), self.groups >= 0
            groups = self.groups[tied]
            sums = np.bincount(groups, estimates[tied] * weights[tied])
            weights[tied] = np.bincount(groups, weights[tied])[groups]
            estimates[tied] = sums[groups] / np.maximum(weights[tied], MIN_COUNT)
            estimates, weights = estimates.reshape(old.shape), weights.reshape(old.shape)
        return self.restore_frozen(np.where(weights > MIN_COUNT, estimates, old), old)

    def restore_frozen(self, new: Floats, old: Floats) -> Floats:
        """Return `new`, with frozen entries taken from `old`."""
        return new if self.frozen is None else np.where(self.frozen.reshape(old.shape), old, new)

    def number_entries(self, size: int) -> Ints:
        """Number the entries in flattened order: tied ones alike, and frozen ones -1."""
        numbers = np.arange(size)
        if self.groups is not None:
            numbers = np.where(self.groups >= 0, size + self.groups, numbers)
        return numbers if self.frozen is None else np.where(self.frozen, -1, numbers)

    def distributions(self, counts: Floats, old: Floats, offsets: Ints | None = None) -> Floats:
        """Return the maximum-likelihood probabilities for these expected counts.

        Args:
            counts: An expected count for each entry of `old`.
            old: The current probabilities. Zeros, frozen entries and rows without counts are kept.
            offsets: For a flat array, where each distribution begins, and then the array's length.
                By default each distribution lies along the last axis.
        """
        shape, given = old.shape, np.array(counts, np.float64, order="C")
        if given.size != old.size:
            raise InputError(f"the counts have shape {given.shape}, but need {shape}")
        counts, new = given.ravel(), old.astype(np.float64, order="C").ravel()
        if offsets is None:
            offsets = np.arange(0, old.size + 1, shape[-1])
        free = new > 0.0 if self.frozen is None else (new > 0.0) & ~self.frozen
        normalise_rows(counts, free, offsets, MIN_COUNT, new)
        if self.groups is not None:
            free_mass = np.add.reduceat(new * free, offsets[:-1])
            rows = np.repeat(np.arange(len(free_mass)), np.diff(offsets))
            in_tied_row = free & np.isin(rows, rows[free & (self.groups >= 0)])
            if in_tied_row.any():
                tied = _solve_tied_probabilities(
                    counts[in_tied_row], rows[in_tied_row], self.groups[in_tied_row], free_mass
                )
                if tied is None:
                    raise InputError(f"no rows that sum to 1 satisfy tied[{self.name!r}]")
                new[in_tied_row] = tied
        return new.reshape(shape)

    def check_whole_states(self, n_states: int) -> None:
        """Raise if the constraint treats the entries of one state differently."""
        if self.given_size > n_states:
            raise InputError(
                f"with full covariances, {self.name} are frozen or tied by whole states"
            )


def _solve_tied_probabilities(
    counts: Floats, rows: Ints, groups: Ints, free_mass: Floats
) -> Floats | None:
    """Maximise `sum(counts * log(p))`, with each row's sum at `free_mass` and tied entries equal.

    Ties across rows leave no closed form, so this is a primal-dual interior-point method. At the
    optimum each value is its count divided by its dual: the sum of the Lagrange multipliers of the
    rows that it is in. Returns None if the constraints cannot be met.
    """
    from scipy.sparse import csr_array

    own = groups.max() + 1 + np.arange(len(groups))
    variables = np.unique(np.where(groups >= 0, groups, own), return_inverse=True)[1]
    used, rows = np.unique(rows, return_inverse=True)
    membership = csr_array((np.ones(len(rows)), (rows, variables)))
    free_mass, counts = free_mass[used], np.bincount(variables, counts).astype(float)
    counts = counts / max(counts.sum(), MIN_COUNT)
    values = np.full(len(counts), 1 / membership.sum(axis=1).max())
    duals, barrier = np.asarray(membership.sum(axis=0), float), 1.0
    for _ in range(200):
        targets = (counts + barrier) / duals
        hessian = (membership.multiply(values / duals) @ membership.T).toarray()
        scale = hessian.diagonal() ** -0.5
        residual = (membership @ targets - free_mass) * scale
        step = np.linalg.lstsq(hessian * np.outer(scale, scale), residual, rcond=1e-15)[0]
        dual_step = membership.T @ (step * scale)
        value_step = targets - values - values * dual_step / duals
        changes = np.concatenate([value_step / values, dual_step / duals])
        length = 0.99 / max(0.99, -changes.min())
        values, duals = values + length * value_step, duals + length * dual_step
        if barrier < 1e-14 and np.abs(value_step).max() < 1e-14:
            break
        if length == 1 and barrier >= 1e-14:
            barrier /= 10
        if not (values.min() > 1e-100 and duals.max() < 1e100):
            break
    return values[variables] if np.abs(membership @ values - free_mass).max() < 1e-9 else None


_UNCONSTRAINED = Constraint()


class Rules:
    """The constraints on an M-step, as `Emissions.updated` receives them.

    `rules[name]` is the `Constraint` on the parameter of that name, whose methods `ratio` and
    `distributions` respect frozen and tied entries. `smallest_variance` is the variance floor.

    Args:
        constraints: The constraints by parameter name. Other parameters are unconstrained.
        observations: Returns a sample of the data, (T,) or (T, D). It is called only if the
            variance floor is needed.
    """

    def __init__(
        self, constraints: Mapping[str, Constraint], observations: Callable[[], Array]
    ) -> None:
        self._constraints, self._observations = constraints, observations
        self._inner: dict[tuple[str, tuple[int, ...]], Rules] = {}

    def __getitem__(self, name: str) -> Constraint:
        return self._constraints.get(name, _UNCONSTRAINED)

    def within(self, prefix: str, columns: tuple[int, ...]) -> "Rules":
        """Return the rules for a family that is inside another, and takes some of its columns.

        Args:
            prefix: What the outer family puts before the names of the inner one's parameters.
            columns: The positions of the inner family's features, and then of its covariates.
        """
        if (prefix, columns) not in self._inner:
            named = self._constraints.items()
            self._inner[prefix, columns] = Rules(
                {
                    name.removeprefix(prefix): rule
                    for name, rule in named
                    if name.startswith(prefix)
                },
                partial(self._take_columns, columns),  # A lambda would keep a fit from pickling.
            )
        return self._inner[prefix, columns]

    def _take_columns(self, columns: tuple[int, ...]) -> Array:
        return np.column_stack([self._observations()])[:, columns]

    @cached_property
    def sample(self) -> Floats:
        """Some of the observed steps, (T, any), in the form in which the family gets them."""
        values = np.asarray(self._observations(), np.float64)
        return values.reshape(len(values), -1)

    @cached_property
    def smallest_variance(self) -> Floats:
        """The variance floor for each feature, (D,), in the data's own units.

        It is far below any variance that the data shows, since it comes from the smallest
        differences between consecutive steps, which neither outliers nor distant states inflate.
        On data that is rounded to a grid, the standard deviation is at least half a grid step.
        """
        floors = []
        for column in self.sample.T:
            column = column[~np.isnan(column)]
            size, difference = _lowest_decile(column), _lowest_decile(column[1:] - column[:-1])
            rounding = _find_grid_step(column) / 2  # Or a state collapses onto one value.
            least = max(1e-3 * (difference or size or 1.0), rounding, size * 1e-16, 1e-150)
            is_noise = least < size * 1e-12 and is_constant(column)
            floors.append((size * 1e-12 if is_noise else least) ** 2)
        return np.array(floors)


def _find_grid_step(values: Floats) -> float:
    """Return the step that the values seem to be rounded to, or 0 if they seem continuous."""
    ordered = np.sort(values)
    gaps = ordered[1:] - ordered[:-1]
    if not _MIN_GRID_GAPS <= np.count_nonzero(gaps > 0) < len(values) / 2:
        return 0.0
    gaps = gaps[gaps > 0]
    step = compute_median(gaps)
    return step if np.mean(np.abs(gaps - step) < 1e-3 * step) > 0.5 else 0.0


def _lowest_decile(values: Floats) -> float:
    """Return the 10% quantile of the nonzero absolute values, or 0 if there are none."""
    sizes = np.abs(values)
    n_zeros = len(sizes) - np.count_nonzero(sizes)
    if n_zeros == len(sizes):
        return 0.0
    sizes.partition(rank := n_zeros + (len(sizes) - n_zeros) // 10)
    return float(sizes[rank])
