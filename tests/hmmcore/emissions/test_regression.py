"""Emissions that depend on earlier observations and on covariates."""

import itertools

import numpy as np
import pytest
from scipy import stats
from scipy.special import logsumexp

from hmmcore import (
    HMM,
    Autoregressive,
    Durations,
    InputError,
    Logistic,
    Prior,
    Regression,
    SwitchingMean,
    fit,
    load,
)
from reference import Scores, by_recursion, never_decreases, sticky

RNG = np.random.default_rng(0)
U = RNG.normal(size=(4000, 2))
FULL = np.array([[[1, 0.5], [0.5, 2]], [[0.5, -0.2], [-0.2, 0.3]]])
COEFFICIENTS = RNG.uniform(-0.3, 0.3, (2, 2, 2, 2))
FAMILIES = {
    "regression": Regression([0, 0.5], [[1, -1], [-1, 0.5]], [0.3, 0.6]),
    "several responses": Regression([[0, 1], [2, 0]], RNG.normal(size=(2, 2, 2)), np.ones((2, 2))),
    "autoregression": Autoregressive([0, 1], [[0.8, -0.2], [-0.5, 0.1]], [1, 0.5]),
    "vector with inputs": Autoregressive(
        [[0, 1], [2, 0]], COEFFICIENTS, FULL, RNG.normal(size=(2, 2, 2))
    ),
    "switching mean": SwitchingMean([-1, 2], [0.5, -0.2], [1, 0.5]),
}
OPTIONS = {
    "several responses": {"covariance": "diagonal"},
    "autoregression": {"lags": 2},
    "vector with inputs": {"lags": 2},
    "switching mean": {"lags": 2, "variances": "switching"},
}


def simulate(name, steps=4000):
    model = sticky(FAMILIES[name])
    u = U[:steps] if model.n_inputs else None
    return model, model.sample(steps, 1, inputs=u).observations, u


def test_a_vector_autoregression_equals_its_definition():
    model, x, u = simulate("vector with inputs", 30)
    family, scores = model.emissions, np.zeros((30, 2))
    x[10] = np.nan
    for t, j in itertools.product([*range(2, 10), *range(13, 30)], range(2)):
        past = COEFFICIENTS[j, 0] @ x[t - 1] + COEFFICIENTS[j, 1] @ x[t - 2]
        mean = family.intercepts[j] + past + family.slopes[j] @ u[t]
        scores[t, j] = stats.multivariate_normal(mean, FULL[j]).logpdf(x[t])
    truth = by_recursion(sticky(Scores(2)), scores)
    assert model.log_likelihood(x, inputs=u) == pytest.approx(truth.log_likelihood)
    assert model.smooth(x, inputs=u) == pytest.approx(truth.smoothed)


@pytest.mark.parametrize("has_covariates", [False, True])
def test_a_switching_mean_equals_enumeration(has_covariates):
    family, base = FAMILIES["switching mean"], np.array([[0.7, 0.3], [0.1, 0.9]])
    logistic, x = (
        Logistic(base, [[0, has_covariates], [0, 0]]),
        np.random.default_rng(0).normal(size=7),
    )
    model = HMM([0.3, 0.7], logistic if has_covariates else base, family)
    paths, matrices = np.array(list(itertools.product(range(2), repeat=7))), logistic.at(U[:7, 0])
    gaps = x - family.means[paths]
    noise = gaps[:, 2:] - 0.5 * gaps[:, 1:-1] + 0.2 * gaps[:, :-2]
    joint = stats.norm.logpdf(noise, scale=np.sqrt(family.variances[paths[:, 2:]])).sum(axis=1)
    joint += np.log(
        model.start[paths[:, 0]] * matrices[range(6), paths[:, :-1], paths[:, 1:]].prod(1)
    )
    u = U[:7, 0] if has_covariates else None
    assert model.log_likelihood(x, inputs=u) == pytest.approx(logsumexp(joint))
    assert model.smooth(x, inputs=u)[:, 1] == pytest.approx(
        np.exp(joint - logsumexp(joint)) @ paths
    )
    assert list(model.viterbi(x, inputs=u).states) == list(paths[joint.argmax()])


@pytest.mark.parametrize("name", FAMILIES)
def test_parameters_are_recovered_without_starting_values(name, tmp_path):
    model, x, u = simulate(name)
    result = fit(x, type(model.emissions), 2, inputs=u, **OPTIONS.get(name, {}))
    assert result.converged
    assert never_decreases(result.history)
    for key, value in model.emissions.parameters().items():
        if np.ndim(value):
            assert getattr(result.model.emissions, key) == pytest.approx(value, abs=0.15)
    result.model.save(tmp_path / "m.hmmz")
    assert load(tmp_path / "m.hmmz").log_likelihood(x, inputs=u) == pytest.approx(
        result.log_likelihood
    )
    assert never_decreases(model.fit(x, inputs=u, prior=Prior(emissions=30), max_iter=5).history)


@pytest.mark.parametrize("name", FAMILIES)
def test_blocks_and_batches_keep_their_lags_apart(name):
    model, x, u = simulate(name, 40)
    parts = [slice(0, 1), slice(1, 2), slice(2, 25), slice(25, 40)]
    inputs = [None if u is None else u[part] for part in parts]
    online = model.online()
    filtered = [online.update(x[part], given) for part, given in zip(parts, inputs, strict=True)]
    assert np.vstack(filtered) == pytest.approx(model.filter(x, inputs=u))
    apart = sum(model.log_likelihood(x[p], inputs=v) for p, v in zip(parts, inputs, strict=True))
    together = model.log_likelihood(
        [x[part] for part in parts], inputs=None if u is None else inputs
    )
    assert together == pytest.approx(apart)


@pytest.mark.parametrize("transitions", [None, Durations.at_least(3, [[0.6, 0.4], [0.3, 0.7]])])
def test_forecasts_equal_the_mean_over_paths(transitions):
    family = FAMILIES["autoregression"]
    model = sticky(family) if transitions is None else HMM([0.5, 0.5], transitions, family)
    x, expected = list(model.sample(20, 0).observations), np.zeros(4)
    for path in itertools.product(range(2), repeat=4):
        future = np.append(x, np.full(4, np.nan))
        probability = np.exp(model.log_likelihood(future, labels=[-1] * 20 + list(path)))
        values = x[:]
        for j in path:
            values.append(family.intercepts[j] + family.coefficients[j] @ values[:-3:-1])
        expected += probability / np.exp(model.log_likelihood(x)) * np.array(values[20:])
    assert model.forecast(x, 4).observations == pytest.approx(expected)


def test_one_state_is_least_squares_in_any_units():
    u = U[:500] * [1e-6, 1] + [0, 2000]
    y = 1e6 * (u @ [1e6, -1] + np.random.default_rng(0).normal(size=500))
    family = fit(y, Regression, 1, inputs=u).model.emissions
    slopes = np.linalg.lstsq(U[:500] - U[:500].mean(axis=0), y)[0] / [1e-6, 1]
    assert family.slopes[0] == pytest.approx(slopes, rel=1e-6)


def test_tied_and_frozen_slopes_reach_the_constrained_maximum():
    model, x, u = simulate("regression", 1000)
    constraints = {"tied": {"slopes": [[0, -1], [0, -1]]}, "frozen": {"intercepts": [True, False]}}
    result = model.fit(x, inputs=u, tol=1e-9, **constraints)
    best, family = result.model, result.model.emissions
    assert never_decreases(result.history)
    assert family.slopes[0, 0] == family.slopes[1, 0]
    assert family.intercepts[0] == 0
    for nudge in 1e-3, -1e-3:
        perturbed = Regression(
            family.intercepts, family.slopes + np.array([nudge, 0]), family.covariances
        )
        other = HMM(best.start, best.transitions, perturbed)
        assert other.log_likelihood(x, inputs=u) < result.log_likelihood


def test_covariates_may_enter_transitions_and_emissions():
    logistic = Logistic([[0.9, 0.1], [0.1, 0.9]], [[[0, 0], [1.5, 0]], [[0, 0], [0, -1]]])
    x = HMM([0.5, 0.5], logistic, FAMILIES["regression"]).sample(4000, 0, inputs=U).observations
    model = fit(x, Regression, 2, inputs=U, transitions=Logistic).model
    assert model.transitions.at(U[:9]) == pytest.approx(logistic.at(U[:9]), abs=0.05)
    assert model.emissions.slopes == pytest.approx(FAMILIES["regression"].slopes, abs=0.05)
    transitions_only = fit(x[:300], Autoregressive, 2, inputs=U[:300], n_inputs=0, max_iter=2).model
    assert (transitions_only.emissions.slopes, transitions_only.transitions.n_inputs) == (None, 2)


BAD = {
    "needs `inputs`": lambda: fit([1.0, 2], Regression, 1),
    "depends on inputs": lambda: sticky(FAMILIES["regression"]).viterbi([1.0]),
    "partly missing": lambda: fit(np.array([[1, 2], [3, np.nan]]), Autoregressive, 1),
    "slopes has shape": lambda: Regression([0, 1], [[1, 2]], [1, 1]),
    "same inputs": lambda: HMM([1, 0], Logistic(np.eye(2), np.eye(2)), FAMILIES["regression"]),
    "no observations": lambda: fit([1.0, 2], Autoregressive, 1, lags=2),
    "edges a step": lambda: fit([1.0, 2], SwitchingMean, 3, lags=40),
    "cannot have Durations": lambda: fit([1.0, 2], SwitchingMean, 2, transitions=Durations),
}


@pytest.mark.parametrize("message", BAD)
def test_bad_input_is_named(message):
    with pytest.raises(InputError, match=message):
        BAD[message]()
