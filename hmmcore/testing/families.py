"""A test kit for emission families: `check_family(Exponential([0.5, 5]))`."""

import tempfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from hmmcore.arrays import Array, Floats, read_only
from hmmcore.constraints import Rules
from hmmcore.emissions.base import Emissions
from hmmcore.learning.fitting import fit
from hmmcore.models.hmm import HMM
from hmmcore.storage.archive import load

_DRAWS = 20_000
_FITTED_STEPS = 600
_STANDARD_ERRORS = 5  # A sound family fails one such comparison in a million.


def check_family(family: Emissions, x: Any = None, **options: Any) -> list[str]:
    """Raise an AssertionError that names each broken promise, or return the checks that passed.

    Give a family with two or more states that differ, but overlap. `x` is a sequence of typical
    observations, and by default a sample. `options` are those of `fit`. The checks of methods
    that the family does not have are left out.
    """
    require(family.n_states > 1, "give a family with at least two states")
    if family.n_inputs and "inputs" not in options:
        require(x is None, "give the `inputs` of x")
        options["inputs"] = np.random.default_rng(0).normal(size=(_FITTED_STEPS, family.n_inputs))
    if x is None:
        require(_has(family, "sample"), "give x, or a family with a `sample` method")
        x = _chain(family).sample(_FITTED_STEPS, 0, inputs=options.get("inputs")).observations
    case = _Case(family, np.asarray(x), options.get("inputs"), options)
    return run_checks(_checks(family), lambda check: check(case))


def run_checks(checks: Iterable[Callable[..., None]], run: Callable[[Any], None]) -> list[str]:
    """Run each, and name the faults after their functions. Any other error ends the run."""
    passed, faults = [], []
    for check in checks:
        name = check.__name__.strip("_").replace("_", " ")
        try:
            run(check)
            passed.append(name)
        except AssertionError as error:
            faults.append(f"{name}: {error}")
        except Exception as error:
            raise AssertionError("\n".join([*faults, f"{name}: raised {error!r}"])) from error
    require(not faults, "\n".join(faults))
    return passed


@dataclass
class _Case:
    family: Emissions
    given: Array
    inputs: Any
    options: dict[str, Any]

    @property
    def x(self) -> Floats:
        return _encoded(self.family, self.given, self.inputs)

    @property
    def weights(self) -> Floats:
        """Each state's share of each step, moved on by one state so that an update has work."""
        return read_only(np.roll(_shares(self.family, self.x), 1, axis=1))

    def updated(self, weights: Floats) -> Emissions:
        statistics = self.family.statistics(self.x, weights)
        return self.family.updated(statistics, Rules({}, lambda: self.x))


def _checks(family: Emissions) -> Iterator[Callable[[_Case], None]]:
    yield from (_densities_are_sound, _steps_are_scored_alone, _steps_may_be_missing)
    yield from (_states_can_be_reordered, _model_files_keep_it)
    if _has(family, "sample") and not family.lags and not family.n_inputs:
        yield from (_samples_follow_the_seed, _samples_follow_the_densities)
        if family.n_features == 1:
            yield _densities_add_up_to_one
    if _has(family, "statistics") or _has(family, "updated"):
        yield from (_statistics_add, _updates_learn, _unused_states_survive)
        yield _the_likelihood_never_falls
        if family.constrainable:
            yield _frozen_parameters_stay
    if _has(family, "blank"):
        yield _it_fits_from_nothing


def _densities_are_sound(case: _Case) -> None:
    scores = case.family.log_density(case.x)
    shape = (len(case.x), case.family.n_states ** (1 + case.family.memory))
    require(scores.shape == shape, f"log_density has shape {scores.shape}, not {shape}")
    require((scores < np.inf).all(), "log_density gave NaN or +inf")


def _steps_are_scored_alone(case: _Case) -> None:
    scores = case.family.log_density(case.x).copy()
    for steps in slice(1), slice(None, None, -1), slice(1, None, 3):
        same = _close(case.family.log_density(case.x[steps]), scores[steps])
        require(same, "a step's density depends on the other steps of its block")


def _steps_may_be_missing(case: _Case) -> None:
    model = _chain(case.family)
    gapped = case.given.astype(float if case.given.dtype.kind in "biuf" else object)
    gapped[-1] = np.nan
    whole = model.step_log_likelihoods(case.given, inputs=case.inputs)
    same = _close(model.log_likelihood(gapped, inputs=case.inputs), whole[:-1].sum())
    require(same, "`encode` must keep NaN as missing")


def _states_can_be_reordered(case: _Case) -> None:
    order = np.roll(np.arange(case.family.n_states), 1)
    moved = case.family.selected(order).log_density(case.x)
    runs = np.arange(moved.shape[1]).reshape([len(order)] * (1 + case.family.memory))
    columns = runs[np.ix_(*[order] * runs.ndim)].ravel()
    same = _close(moved, case.family.log_density(case.x)[:, columns])
    require(same, "keep each parameter as an array, with states on its first axis")


def _model_files_keep_it(case: _Case) -> None:
    with tempfile.TemporaryDirectory() as folder:
        _chain(case.family).save(Path(folder, "model.hmmz"))
        loaded = load(Path(folder, "model.hmmz")).emissions
    same = _close(loaded.log_density(case.x), case.family.log_density(case.x))
    require(same, "keep each argument of `__init__` unchanged, as an attribute")


def _samples_follow_the_seed(case: _Case) -> None:
    first, second = (_drawn(case.family)[1] for _ in range(2))
    require(_close(first, second), "`sample` must draw from `rng` alone")


def _samples_follow_the_densities(case: _Case) -> None:
    """Of the draws that the densities give to a state with chance p, a share p is from it."""
    states, x = _drawn(case.family)
    own = case.family.log_density(x)[np.arange(len(x)), states]
    require(np.isfinite(own).all(), "a draw is impossible in its own state")
    shares = _shares(case.family, x)
    surprise = np.eye(case.family.n_states)[states] - shares
    for emphasis in 1, shares, 1 - shares:
        spread = np.sqrt((emphasis**2 * shares * (1 - shares)).sum(axis=0) + 1)
        within = np.abs((emphasis * surprise).sum(axis=0)) < _STANDARD_ERRORS * spread
        require(within.all(), "`sample` and `log_density` describe different distributions")


def _densities_add_up_to_one(case: _Case) -> None:
    """A state's density must give the middle of its draws their share of all its draws."""
    states, x = _drawn(case.family)
    for state in range(case.family.n_states):
        own = np.sort(x[states == state].ravel())
        middle = own[(own >= own[len(own) // 10]) & (own <= own[-len(own) // 10])]
        points, repeats = np.unique(middle, return_counts=True)
        is_discrete = (points == points.round()).all()
        if is_discrete == (len(points) > len(middle) / 10):
            continue  # Values too many to have all been drawn, or a mix of atoms and a density.
        shaped = read_only(points.reshape(-1, *x.shape[1:]))
        density = np.exp(case.family.log_density(shaped)[:, state])
        mass = density.sum() if is_discrete else np.trapezoid(density, points)
        share = repeats.sum() / len(own)
        within = abs(mass - share) < _STANDARD_ERRORS * 0.5 / len(own) ** 0.5
        require(within, f"state {state} gives {mass:.3g} to {share:.0%} of its own draws")


def _statistics_add(case: _Case) -> None:
    family, x, weights, cut = case.family, case.x, case.weights, len(case.x) // 3
    whole = family.statistics(x, weights)
    require(isinstance(whole, tuple), "`statistics` must return a tuple")
    blocks = family.statistics(x[:cut], weights[:cut]), family.statistics(x[cut:], weights[cut:])
    shares = family.statistics(x, weights * 0.25), family.statistics(x, weights * 0.75)
    for parts, what in (blocks, "blocks of steps"), (shares, "shares of the weights"):
        same = all(_close(a + b, total) for a, b, total in zip(*parts, whole, strict=True))
        require(same, f"those of two {what} must add up to those of the whole")


def _updates_learn(case: _Case) -> None:
    before, weights = case.family.log_density(case.x).copy(), case.weights
    weights = read_only(np.where(np.isfinite(before), weights, 0.0))
    after = case.updated(weights).log_density(case.x)
    require(_close(case.family.log_density(case.x), before), "`updated` changed the old family")
    gain = weights[weights > 0] @ (after[weights > 0] - before[weights > 0])
    require(gain > 0, "`updated` did not make the weighted observations more likely")


def _unused_states_survive(case: _Case) -> None:
    weights = read_only(case.weights * (np.arange(case.weights.shape[1]) > 0))
    with np.errstate(all="ignore"):
        scores = case.updated(weights).log_density(case.x)[:, 0]
    sound = (scores < np.inf).all() and np.isfinite(scores).any()
    require(sound, "a state with no weight must keep its values; divide with `rules[name].ratio`")


def _the_likelihood_never_falls(case: _Case) -> None:
    model = _chain(case.family)
    history = [model.log_likelihood(case.given, inputs=case.inputs)]
    for _ in range(5):
        model = model.fit(case.given, inputs=case.inputs, max_iter=1, tol=None).model
        history.append(model.log_likelihood(case.given, inputs=case.inputs))
    fall = -np.diff(history).min()
    require(fall < 1e-8 * abs(history[0]), f"an update lost {fall:.3g} of log-likelihood")


def _frozen_parameters_stay(case: _Case) -> None:
    for name in case.family.constrainable:
        if getattr(case.family, name) is None:
            continue
        fitted = (
            _chain(case.family)
            .fit(case.given, inputs=case.inputs, max_iter=2, tol=None, frozen=[name])
            .model
        )
        same = _close(getattr(fitted.emissions, name), getattr(case.family, name))
        require(same, f"`updated` must follow rules[{name!r}]")


def _it_fits_from_nothing(case: _Case) -> None:
    n, kind = case.family.n_states, type(case.family)
    fitted = fit(case.given, kind, n, restarts=2, max_iter=10, **case.options)
    require(np.isfinite(fitted.log_likelihood), "the fitted model rules its own data out")


def _chain(family: Emissions) -> HMM:
    n = family.n_states
    return HMM(np.full(n, 1 / n), 0.8 * np.eye(n) + 0.2 / n, family)


def _encoded(family: Emissions, values: Array, inputs: Any = None) -> Floats:
    """As the engine gives them: floats that cannot be written to, with no step wholly missing."""
    x = np.array(_chain(family).inference(values, inputs=inputs).batch.values, np.float64)
    return read_only(x[~np.isnan(x).reshape(len(x), -1).all(axis=1)])


def _drawn(family: Emissions) -> tuple[Array, Floats]:
    states = np.tile(np.arange(family.n_states), _DRAWS)
    x = _encoded(family, family.sample(states, np.random.default_rng(0)))
    require(len(x) == len(states), "`sample` must give an observation for each of `states`")
    return states, x


def _shares(family: Emissions, x: Floats) -> Floats:
    scores = family.log_density(x)
    return np.asarray(np.exp(scores - np.logaddexp.reduce(scores, axis=1, keepdims=True)))


def _has(family: Emissions, method: str) -> bool:
    return next(kind for kind in type(family).__mro__ if method in vars(kind)) is not Emissions


def _close(a: Any, b: Any) -> bool:
    return np.shape(a) == np.shape(b) and bool(np.allclose(a, b, rtol=1e-7, atol=1e-8))


def require(condition: Any, fault: str) -> None:
    if not condition:
        raise AssertionError(fault)
