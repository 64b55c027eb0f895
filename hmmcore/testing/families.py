"""A test kit for emission families: `check_family(Exponential([0.5, 5]))`."""

import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hmmcore.arrays import Array, Floats, make_read_only
from hmmcore.constraints import Rules
from hmmcore.emissions.base import Emissions
from hmmcore.learning.fitting import fit
from hmmcore.models.files import load
from hmmcore.models.hmm import HMM
from hmmcore.testing.checks import is_close, overrides, require, run_checks

_DRAWS = 20_000
_FITTED_STEPS = 600
_STANDARD_ERRORS = 5  # A correct family fails one such comparison in a million.


def check_family(family: Emissions, x: ArrayLike | None = None, **options: Any) -> list[str]:
    """Test an emission family against the contract of `Emissions`.

    The checks of methods that the family does not have are left out.

    Args:
        family: An instance with two or more states that differ, but overlap.
        x: A sequence of typical observations, (T,) or (T, D). By default, a sample.
        **options: Options of `fit`.

    Returns:
        The names of the checks that passed.

    Raises:
        AssertionError: If any check fails. The message names each one.
    """
    require(family.n_states > 1, "give a family with at least two states")
    if family.n_inputs and "inputs" not in options:
        require(x is None, "give the `inputs` of x")
        options["inputs"] = np.random.default_rng(0).normal(size=(_FITTED_STEPS, family.n_inputs))
    if x is None:
        require(
            overrides(family, Emissions, "sample"), "give x, or a family with a `sample` method"
        )
        x = _make_model(family).sample(_FITTED_STEPS, 0, inputs=options.get("inputs")).observations
    case = _Case(family, np.asarray(x), options.get("inputs"), options)
    return run_checks(_list_checks(family), lambda check: check(case))


@dataclass
class _Case:
    family: Emissions
    given: Array
    inputs: Any
    options: dict[str, Any]

    @property
    def x(self) -> Floats:
        return _encode(self.family, self.given, self.inputs)

    @property
    def weights(self) -> Floats:
        """State posteriors (T, N), rotated by one state so that an M-step has something to gain."""
        return make_read_only(np.roll(_compute_posteriors(self.family, self.x), 1, axis=1))

    def run_m_step(self, weights: Floats) -> Emissions:
        statistics = self.family.statistics(self.x, weights)
        return self.family.updated(statistics, Rules({}, lambda: self.x))


def _list_checks(family: Emissions) -> Iterator[Callable[[_Case], None]]:
    yield from (_log_densities_are_valid, _steps_are_scored_independently, _steps_may_be_missing)
    yield from (_states_can_be_reordered, _saving_preserves_it)
    if overrides(family, Emissions, "sample") and not family.lags and not family.n_inputs:
        yield from (_samples_follow_the_seed, _samples_follow_the_densities)
        if family.n_features == 1:
            yield _densities_add_up_to_one
    if overrides(family, Emissions, "statistics") or overrides(family, Emissions, "updated"):
        yield from (_statistics_add, _the_m_step_improves_the_fit, _unused_states_survive)
        yield _the_likelihood_never_decreases
        if family._constrainable_arrays():
            yield _frozen_parameters_stay
    if overrides(family, Emissions, "blank"):
        yield _it_fits_without_starting_values


def _log_densities_are_valid(case: _Case) -> None:
    scores = case.family.log_density(case.x)
    shape = (len(case.x), case.family.n_states ** (1 + case.family.memory))
    require(scores.shape == shape, f"log_density has shape {scores.shape}, not {shape}")
    require((scores < np.inf).all(), "log_density gave NaN or +inf")


def _steps_are_scored_independently(case: _Case) -> None:
    scores = case.family.log_density(case.x).copy()
    for steps in slice(1), slice(None, None, -1), slice(1, None, 3):
        same = is_close(case.family.log_density(case.x[steps]), scores[steps])
        require(same, "a step's density depends on the other steps of its block")


def _steps_may_be_missing(case: _Case) -> None:
    model = _make_model(case.family)
    with_missing = case.given.astype(float if case.given.dtype.kind in "biuf" else object)
    with_missing[-1] = np.nan
    whole = model.step_log_likelihoods(case.given, inputs=case.inputs)
    same = is_close(model.log_likelihood(with_missing, inputs=case.inputs), whole[:-1].sum())
    require(same, "`encode` must keep NaN as missing")


def _states_can_be_reordered(case: _Case) -> None:
    order = np.roll(np.arange(case.family.n_states), 1)
    reordered = case.family.select_states(order).log_density(case.x)
    histories = np.arange(reordered.shape[1]).reshape([len(order)] * (1 + case.family.memory))
    columns = histories[np.ix_(*[order] * histories.ndim)].ravel()
    same = is_close(reordered, case.family.log_density(case.x)[:, columns])
    require(same, "keep each parameter as an array, with states on its first axis")


def _saving_preserves_it(case: _Case) -> None:
    with tempfile.TemporaryDirectory() as folder:
        _make_model(case.family).save(Path(folder, "model.hmmz"))
        loaded = load(Path(folder, "model.hmmz")).emissions
    same = is_close(loaded.log_density(case.x), case.family.log_density(case.x))
    require(same, "keep each argument of `__init__` unchanged, as an attribute")


def _samples_follow_the_seed(case: _Case) -> None:
    first, second = (_draw(case.family)[1] for _ in range(2))
    require(is_close(first, second), "`sample` must draw from `rng` alone")


def _samples_follow_the_densities(case: _Case) -> None:
    """Check calibration: of draws with posterior p for a state, a fraction p is from that state."""
    states, x = _draw(case.family)
    own = case.family.log_density(x)[np.arange(len(x)), states]
    require(np.isfinite(own).all(), "a draw is impossible in its own state")
    posteriors = _compute_posteriors(case.family, x)
    errors = np.eye(case.family.n_states)[states] - posteriors
    for weight in 1, posteriors, 1 - posteriors:
        deviation = np.sqrt((weight**2 * posteriors * (1 - posteriors)).sum(axis=0) + 1)
        within = np.abs((weight * errors).sum(axis=0)) < _STANDARD_ERRORS * deviation
        require(within.all(), "`sample` and `log_density` describe different distributions")


def _densities_add_up_to_one(case: _Case) -> None:
    """Compare the density's integral over the central draws with their fraction of all draws."""
    states, x = _draw(case.family)
    for state in range(case.family.n_states):
        own = np.sort(x[states == state].ravel())
        middle = own[(own >= own[len(own) // 10]) & (own <= own[-len(own) // 10])]
        points, repeats = np.unique(middle, return_counts=True)
        is_discrete = (points == points.round()).all()
        if is_discrete == (len(points) > len(middle) / 10):
            continue  # Too many discrete values to have all been drawn, or a mixed distribution.
        shaped = make_read_only(points.reshape(-1, *x.shape[1:]))
        density = np.exp(case.family.log_density(shaped)[:, state])
        is_atom = is_discrete | (repeats > len(own) / 1000)
        mass = density[is_atom].sum() + np.trapezoid(density[~is_atom], points[~is_atom])
        fraction = repeats.sum() / len(own)
        within = abs(mass - fraction) < _STANDARD_ERRORS * 0.5 / len(own) ** 0.5
        require(within, f"state {state} gives {mass:.3g} to {fraction:.0%} of its own draws")


def _statistics_add(case: _Case) -> None:
    family, x, weights, cut = case.family, case.x, case.weights, len(case.x) // 3
    whole = family.statistics(x, weights)
    require(isinstance(whole, tuple), "`statistics` must return a tuple")
    blocks = family.statistics(x[:cut], weights[:cut]), family.statistics(x[cut:], weights[cut:])
    splits = family.statistics(x, weights * 0.25), family.statistics(x, weights * 0.75)
    for parts, what in (blocks, "blocks of steps"), (splits, "parts of the weights"):
        same = all(is_close(a + b, total) for a, b, total in zip(*parts, whole, strict=True))
        require(same, f"those of two {what} must add up to those of the whole")


def _the_m_step_improves_the_fit(case: _Case) -> None:
    before, weights = case.family.log_density(case.x).copy(), case.weights
    weights = make_read_only(np.where(np.isfinite(before), weights, 0.0))
    after = case.run_m_step(weights).log_density(case.x)
    require(is_close(case.family.log_density(case.x), before), "`updated` changed the old family")
    gain = weights[weights > 0] @ (after[weights > 0] - before[weights > 0])
    require(gain > 0, "`updated` did not make the weighted observations more likely")


def _unused_states_survive(case: _Case) -> None:
    weights = make_read_only(case.weights * (np.arange(case.weights.shape[1]) > 0))
    with np.errstate(all="ignore"):
        scores = case.run_m_step(weights).log_density(case.x)[:, 0]
    is_valid = (scores < np.inf).all() and np.isfinite(scores).any()
    require(
        is_valid, "a state with no weight must keep its values; divide with `rules[name].ratio`"
    )


def _the_likelihood_never_decreases(case: _Case) -> None:
    model = _make_model(case.family)
    history = [model.log_likelihood(case.given, inputs=case.inputs)]
    for _ in range(5):
        model = model.fit(case.given, inputs=case.inputs, max_iter=1, tol=None).model
        history.append(model.log_likelihood(case.given, inputs=case.inputs))
    loss = -np.diff(history).min()
    require(loss < 1e-8 * abs(history[0]), f"an iteration lost {loss:.3g} of log-likelihood")


def _frozen_parameters_stay(case: _Case) -> None:
    for name, array in case.family._constrainable_arrays().items():
        fitted = (
            _make_model(case.family)
            .fit(case.given, inputs=case.inputs, max_iter=2, tol=None, frozen=[name])
            .model
        )
        same = is_close(fitted.emissions._constrainable_arrays()[name].values, array.values)
        require(same, f"`updated` must follow rules[{name!r}]")


def _it_fits_without_starting_values(case: _Case) -> None:
    n, kind = case.family.n_states, type(case.family)
    options = case.family._blank_options | case.options
    fitted = fit(case.given, kind, n, restarts=2, max_iter=10, **options)
    require(
        np.isfinite(fitted.log_likelihood), "the fitted model gives its own data probability zero"
    )


def _make_model(family: Emissions) -> HMM:
    n = family.n_states
    return HMM(np.full(n, 1 / n), 0.8 * np.eye(n) + 0.2 / n, family)


def _encode(family: Emissions, values: Array, inputs: Any = None) -> Floats:
    """Return `x` as a family gets it: read-only floats, with no step wholly missing."""
    x = np.array(_make_model(family).inference(values, inputs=inputs).batch.values, np.float64)
    return make_read_only(x[~np.isnan(x).reshape(len(x), -1).all(axis=1)])


def _draw(family: Emissions) -> tuple[Array, Floats]:
    states = np.tile(np.arange(family.n_states), _DRAWS)
    x = _encode(family, family.sample(states, np.random.default_rng(0)))
    require(len(x) == len(states), "`sample` must give an observation for each of `states`")
    return states, x


def _compute_posteriors(family: Emissions, x: Floats) -> Floats:
    scores = family.log_density(x)
    return np.asarray(np.exp(scores - np.logaddexp.reduce(scores, axis=1, keepdims=True)))
