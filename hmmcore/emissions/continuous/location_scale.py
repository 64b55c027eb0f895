"""A centre and a spread for each state: what the Gaussian and Student-t families share."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from hmmcore.arrays import Array, Bools, Floats, Ints, finite_array, read_only, require
from hmmcore.constraints import EMPTY, Constraint, Rules
from hmmcore.emissions.base import feature_shape
from hmmcore.errors import InputError
from hmmcore.kernels import densities

Moments = tuple[Floats, Floats, Floats]
"""For each state: the weight, and the weighted deviations from its centre and their products."""

FORMS = ("spherical", "diagonal", "full", "tied")

_THINNEST = 1e-12  # Relative to its own variances, any thinner and a matrix has no Cholesky root.


def blank_shapes(values: Array, n_states: int, form: str) -> tuple[Floats, Floats]:
    """Centres and spreads in the data's units, since the first update fills in gaps from them."""
    if not isinstance(form, str) or form not in (*FORMS, "diag"):
        raise InputError(f"covariance is {form!r}, but must be one of {', '.join(FORMS)}")
    features = feature_shape(values)
    some = values[:: len(values) // 1000 + 1].astype(np.float64)
    known = [column[np.isfinite(column)] for column in some.reshape(len(some), -1).T]
    centre, variances = np.transpose([_centre_and_variance(column) for column in known])
    means = np.broadcast_to(centre.reshape(features), (n_states, *features))
    if not features or form == "spherical":
        return means, np.full(n_states, variances.mean())
    spread = variances if form in ("diagonal", "diag") else np.diag(variances)
    return means, np.broadcast_to(spread, (n_states, *spread.shape))


def _centre_and_variance(values: Floats) -> tuple[float, float]:
    """From medians, which outliers do not move."""
    centre = float(np.median(values)) if len(values) else 0.0
    gaps = np.abs(values[values != centre] - centre)
    size = np.median(gaps) if len(gaps) else abs(centre) or 1.0
    return centre, float(np.clip(size, 1e-150, 1e150)) ** 2


def columns_of(x: ArrayLike, n_features: int) -> Floats:
    """Observations as kernels take them: (features, steps)."""
    values = np.asarray(x, np.float64)
    if values.shape[1:] != (n_features,) and not (values.ndim == 1 and n_features == 1):
        raise InputError(f"x has shape {values.shape}, but the model takes {n_features} a step")
    return read_only(np.ascontiguousarray(values.reshape(-1, n_features).T))


def rows_of(weights: ArrayLike, n_states: int, steps: int) -> Floats:
    """Weights (steps, states) as kernels take them: (states, steps)."""
    rows = np.ascontiguousarray(np.asarray(weights, np.float64).T)
    if rows.shape != (n_states, steps):
        raise InputError(f"weights has shape {rows.T.shape}, but must be {(steps, n_states)}")
    return read_only(rows.view())


def has_gaps(x: Floats) -> bool:
    return len(x) > 1 and bool(np.isnan(x.min(initial=0.0)))


class Ellipsoids:
    """`means` are (N,) or (N, D); `spreads` are variances, (N,) or (N, D), or (N, D, D)."""

    def __init__(self, means: ArrayLike, spreads: ArrayLike, name: str, tied: bool) -> None:
        self.name, self.tied = name, tied
        self.means = finite_array("means", means, (1, 2))
        self.spreads = finite_array(name, spreads, (1, 2, 3))
        self.centres = self.means.reshape(len(self.means), -1)
        n, d = self.n_states, self.n_features = self.centres.shape
        if self.spreads.shape != (n, d, d)[: self.spreads.ndim]:
            shapes = f"{(n,)}, {(n, d)} or {(n, d, d)}"
            raise InputError(
                f"{name} has shape {self.spreads.shape}, but these means need {shapes}"
            )
        if tied:
            require(name, self.spreads, self.spreads == self.spreads[0], "the same in every state")
        self.is_full = self.spreads.ndim == 3 and d > 1
        if self.is_full:
            self.roots = _cholesky(name, self.spreads)
            self.whitening = np.ascontiguousarray(np.linalg.inv(self.roots))
            self.log_volumes = np.log(self.roots.diagonal(axis1=1, axis2=2)).sum(axis=1)
        else:
            require(name, self.spreads, self.spreads > 0, "above zero")
            self.roots = np.sqrt(self.spreads.reshape(n, -1)) * np.ones(d)
            self.whitening = 1 / self.roots
            self.log_volumes = np.log(self.roots).sum(axis=1)

    @property
    def deviations(self) -> Floats:
        """(states, features): the spread of each feature by itself."""
        return np.sqrt((self.roots**2).sum(axis=2)) if self.is_full else self.roots

    def precisions(self) -> Floats:
        """(states, features, features)"""
        if self.is_full:
            return np.asarray(self.whitening.transpose(0, 2, 1) @ self.whitening)
        return np.asarray(self.whitening[..., None] ** 2 * np.eye(self.n_features))

    def variables(self) -> Ints:
        """As `Part.variables`, for the spreads."""
        numbers = np.arange(self.spreads.size).reshape(self.spreads.shape)
        numbers = np.minimum(numbers, numbers.swapaxes(1, 2)) if self.is_full else numbers
        return np.broadcast_to(numbers[0], numbers.shape) if self.tied else numbers

    def standardised(self, x: Floats) -> Floats:
        """(steps, states, features)"""
        return np.asarray((x.reshape(len(x), 1, -1) - self.centres) / self.deviations)

    def carried(self, moments: Moments, earlier: "Ellipsoids") -> Moments:
        return _shifted(moments, self.centres - earlier.centres)

    def distances(self, x: Floats, factor: float, offsets: Floats) -> Floats:
        """`offsets + factor * squared distance`, (states, steps), for `x` without gaps."""
        out = np.empty((self.n_states, x.shape[1]))
        given = (x, self.centres, self.whitening, factor, offsets, out)
        if self.is_full:
            densities.full_distances(*given, np.empty(densities.CHUNK))
        else:
            densities.diagonal_distances(*given)
        return out

    def measure(self, x: Floats) -> tuple[Floats, Floats, Ints]:
        """Squared distances, log volumes and dimensions, over the features that each step has."""
        n = self.n_states
        if not has_gaps(x):
            return (
                self.distances(x, 1.0, np.zeros(n)),
                self.log_volumes[:, None],
                np.array([len(x)]),
            )
        seen = ~np.isnan(x)
        squares, volumes = np.empty((2, n, x.shape[1]))
        if self.is_full:
            for steps, known in _patterns(seen):
                part = self.spreads[:, known][:, :, known]
                marginal = Ellipsoids(self.centres[:, known], part, self.name, tied=False)
                values = read_only(np.ascontiguousarray(x[np.ix_(known, steps)]))
                squares[:, steps] = marginal.distances(values, 1.0, np.zeros(n))
                volumes[:, steps] = marginal.log_volumes[:, None]
        else:
            for state, (centre, roots) in enumerate(zip(self.centres, self.roots, strict=True)):
                with np.errstate(over="ignore"):  # Infinitely far is the right answer.
                    squares[state] = np.nansum(((x.T - centre) / roots) ** 2, axis=1)
                volumes[state] = (seen * np.log(roots)[:, None]).sum(axis=0)
        return squares, volumes, seen.sum(axis=0)

    def moments(self, x: Floats, pulls: Floats, weights: Floats) -> Moments:
        """Moments weighted by `pulls`. A missing feature adds its expectation given the others.

        Its remaining uncertainty is weighted by `weights`, which for Gaussians are the pulls.
        """
        n, d = self.n_states, self.n_features
        mass, first, second = (
            np.zeros(n),
            np.zeros((n, d)),
            np.zeros((n, d, d if self.is_full else 1)),
        )
        if not has_gaps(x):
            densities.add_moments(x, pulls, self.centres, mass, first, second)
            return mass, first, second
        seen = ~np.isnan(x)
        if self.is_full:
            for steps, known in _patterns(seen):
                across = self.spreads[:, known]
                gain = np.linalg.solve(across[:, :, known], across).transpose(0, 2, 1)
                gain[:, known] = np.eye(known.sum())
                filled = gain @ (x[np.ix_(known, steps)] - self.centres[:, known, None])
                pulled = filled * pulls[:, None, steps]
                first += pulled.sum(axis=2)
                second += np.einsum("nis,njs->nij", pulled, filled)
                unexplained = (self.spreads - gain @ across) * np.outer(~known, ~known)
                second += weights[:, steps].sum(axis=1)[:, None, None] * unexplained
        else:
            for state in range(n):
                filled = np.where(seen, x - self.centres[state, :, None], 0.0)
                unexplained = (~seen * weights[state]).sum(axis=1) * self.roots[state] ** 2
                first[state] = (filled * pulls[state]).sum(axis=1)
                second[state, :, 0] = (filled * pulls[state] * filled).sum(axis=1) + unexplained
        return pulls.sum(axis=1), first, second

    def updated(self, moments: Moments, mass: Floats, rules: Rules) -> tuple[Floats, Floats]:
        """New means and spreads, in the shapes given. `mass` is each state's weight."""
        pull, first, second = moments
        if not np.isfinite(second).all():
            raise InputError("x is too large for its squares to fit in a float; rescale it")
        centres = self._updated_centres(pull, first, rules["means"])
        scatter = _shifted(moments, centres - self.centres)[2]
        rule, floor = rules[self.name], rules.smallest_variance[: self.n_features]
        if self.tied:
            rule = _tied_across_states(rule, self.spreads)
        if self.is_full:
            rule.require_whole_states(self.n_states)
            spreads = floored(rule.ratio(scatter, mass[:, None, None], self.spreads), floor)
        else:
            scatter = scatter[:, :, 0]
            if self.spreads.size == self.n_states:
                scatter, floor = scatter.mean(axis=1, keepdims=True), floor.max(keepdims=True)
            old = self.spreads.reshape(scatter.shape)
            spreads = np.maximum(rule.ratio(scatter, mass[:, None], old), floor)
        spreads = rule.unless_frozen(spreads.reshape(self.spreads.shape), self.spreads)
        return centres.reshape(self.means.shape), spreads

    def _updated_centres(self, pull: Floats, first: Floats, rule: Constraint) -> Floats:
        targets = self.centres + first / np.maximum(pull, EMPTY)[:, None]
        if not self.is_full:
            relative_precision = (self.roots.min(axis=0) / self.roots) ** 2
            weights = pull[:, None] * (1.0 if rule.groups is None else relative_precision)
            return rule.average(targets, weights, self.centres)
        rule.require_whole_states(self.n_states)
        centres = replace(rule, groups=None).average(targets, pull[:, None], self.centres)
        if rule.groups is not None:
            groups = rule.groups[:: self.n_features]
            precisions = pull[:, None, None] * self.precisions()
            for group in np.unique(groups[(groups >= 0) & (pull > EMPTY)]):
                members = groups == group
                weighted = np.einsum("nij,nj->i", precisions[members], targets[members])
                centres[members] = np.linalg.solve(precisions[members].sum(axis=0), weighted)
        return centres

    def draw(self, states: Array, stretch: Floats | float, rng: np.random.Generator) -> Floats:
        """Normal draws about the centres of `states`, each scaled by `stretch`."""
        noise = rng.standard_normal((len(states), self.n_features)) * np.reshape(stretch, (-1, 1))
        if self.is_full:
            for state, root in enumerate(self.roots):
                noise[states == state] = noise[states == state] @ root.T
        else:
            noise *= self.roots[states]
        return np.asarray(noise + self.centres[states]).reshape(-1, *self.means.shape[1:])


def _shifted(moments: Moments, shift: Floats) -> Moments:
    """The moments about centres that have moved so far."""
    pull, first, second = moments
    halfway = first - pull[:, None] * shift / 2
    if second.shape[2] == 1:
        return pull, 2 * halfway - first, second - 2 * (shift * halfway)[..., None]
    cross = shift[:, :, None] * halfway[:, None, :]
    scatter = np.tril(second - cross - cross.transpose(0, 2, 1))
    return pull, 2 * halfway - first, scatter + np.tril(scatter, -1).transpose(0, 2, 1)


def _cholesky(name: str, matrices: Floats) -> Floats:
    sizes = np.sqrt(np.abs(matrices.diagonal(axis1=1, axis2=2)))
    asymmetry = np.abs(matrices - matrices.transpose(0, 2, 1))
    is_symmetric = asymmetry <= 1e-6 * sizes[:, :, None] * sizes[:, None, :]
    require(name, matrices, is_symmetric, "equal to its mirror entry")
    roots = np.empty_like(matrices)
    for state, matrix in enumerate(matrices):
        try:
            roots[state] = np.linalg.cholesky(matrix)
        except np.linalg.LinAlgError:
            raise InputError(f"{name}[{state}] must be positive definite") from None
    return roots


def floored(matrices: Floats, floor: Floats) -> Floats:
    """Raise the variance to the floor in every direction where it is below it."""
    units = np.sqrt(np.maximum(floor, _THINNEST * matrices.diagonal(axis1=1, axis2=2)))
    scale = units[:, :, None] * units[:, None, :]
    variances, directions = np.linalg.eigh(matrices / scale)
    lift = directions * np.sqrt((1 - variances).clip(min=0))[:, None, :]
    return np.asarray(matrices + lift @ lift.transpose(0, 2, 1) * scale)


def _tied_across_states(rule: Constraint, spreads: Floats) -> Constraint:
    n_states = len(spreads)
    frozen = (
        None if rule.frozen is None else np.tile(rule.frozen.reshape(n_states, -1).any(0), n_states)
    )
    return replace(rule, frozen=frozen, groups=np.tile(np.arange(spreads[0].size), n_states))


def _patterns(seen: Bools) -> Iterator[tuple[Ints, Bools]]:
    """The steps that share each pattern of known features, and that pattern."""
    order = np.lexsort(seen)
    changes = np.flatnonzero((seen[:, order[1:]] != seen[:, order[:-1]]).any(axis=0)) + 1
    for steps in np.split(order, changes):
        yield steps, seen[:, steps[0]]
