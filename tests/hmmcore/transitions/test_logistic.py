"""Transitions that depend on covariates, against the plain recursion and logistic regression."""

import pickle
import re

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize
from scipy.special import expit, log_softmax

from hmmcore import (
    HMM,
    Gaussian,
    InputError,
    Logistic,
    Prior,
    fit,
    fit_supervised,
    load,
)
from hmmcore.inference.tiling import plans
from reference import Scores, never_decreases, random_rows

add = np.logaddexp.reduce


def log_matrices(model, inputs):
    with np.errstate(divide="ignore"):
        base = np.log(model.transitions.base)
    return log_softmax(base + np.einsum("ijf,tf->tij", model.transitions.slopes, inputs), axis=2)


def plain(model, scores, inputs):
    """The log-likelihood, the best path's score, and the filtered and smoothed probabilities."""
    transitions, forward, backward = (
        log_matrices(model, inputs),
        scores.copy(),
        np.zeros(scores.shape),
    )
    best = forward[0] = np.log(model.start) + scores[0]
    for t in range(1, len(scores)):
        forward[t] += add(forward[t - 1][:, None] + transitions[t - 1], axis=0)
        best = (best[:, None] + transitions[t - 1]).max(axis=0) + scores[t]
        backward[-t - 1] = add(transitions[-t - 1] + scores[-t] + backward[-t], axis=1)
    total = add(forward[-1])
    filtered = np.exp(forward - add(forward, axis=1)[:, None])
    return total, best.max(), filtered, np.exp(forward + backward - total)


def random_case(seed):
    rng = np.random.default_rng(seed)
    n, size = int(rng.integers(1, 6)), [1, 30, 900][seed % 3]
    transitions = Logistic(
        random_rows(rng, (n, n), 0.4 * (seed % 2)), rng.normal(0, size, (n, n, 2))
    )
    lengths = rng.choice([1, 2, 9, 70, 200], 3)
    scores = [rng.normal(0, size, (length, n)) for length in lengths]
    inputs = [rng.normal(size=(length, 2)) for length in lengths]
    return HMM(random_rows(rng, (n,)), transitions, Scores(n)), scores, inputs


@pytest.fixture(params=["whole", "in small tiles"])
def tiling(request, monkeypatch):
    if request.param != "whole":
        monkeypatch.setattr(plans, "_CACHED_CELLS", 1)
        monkeypatch.setattr(plans, "_MAX_CELLS", 1)


@pytest.mark.parametrize("seed", range(30))
def test_inference_equals_the_plain_recursion(seed, tiling):
    model, x, u = random_case(seed)
    totals, bests, filtered, smoothed = zip(*map(plain, [model] * 3, x, u), strict=True)
    assert model.log_likelihood(x, inputs=u) == pytest.approx(sum(totals), rel=1e-11)
    assert_allclose(np.vstack(model.filter(x, inputs=u)), np.vstack(filtered), atol=1e-7)
    assert_allclose(np.vstack(model.smooth(x, inputs=u)), np.vstack(smoothed), atol=1e-7)
    decoded = model.viterbi(x, inputs=u)
    assert decoded.log_prob == pytest.approx(sum(bests), rel=1e-11)
    assert model.log_likelihood(x, inputs=u, labels=decoded.states) == pytest.approx(sum(bests))
    assert_allclose(model.transitions.at(u[0]), np.exp(log_matrices(model, u[0])), atol=1e-12)

    online = model.online()
    found = [
        online.update(x[0][0], u[0][0])
        if model.n_states > 1
        else online.update(x[0][0, 0], u[0][0])
    ]
    found += list(online.update(x[0][1:], u[0][1:]))
    assert_allclose(found, filtered[0], atol=1e-7)


def two_states(slope=1.5):
    transitions = Logistic([[0.9, 0.1], [0.2, 0.8]], [[[0], [slope]], [[-1], [0]]])
    return HMM([0.5, 0.5], transitions, Gaussian([0, 3], [1, 1]))


def test_forecasts_and_posterior_draws():
    model, u = two_states(), np.array([[0.5], [-1], [2], [1], [-2], [0]])
    x = np.array([0.0, 2, 1, np.nan, np.nan, np.nan])
    _, _, filtered, smoothed = plain(model, np.nan_to_num(model.emissions.log_density(x)), u)
    assert_allclose(model.forecast(x[:3], 3, inputs=u).states, filtered[3:])
    draws = model.sample_posterior([x] * 5000, seed=0, inputs=[u] * 5000)
    assert_allclose(np.mean(draws, axis=0), smoothed[:, 1], atol=0.025)


def test_with_labels_the_fit_is_logistic_regression(tiling):
    u = np.random.default_rng(0).normal(size=600)
    sample = two_states().sample(600, seed=0, inputs=u)
    fitted = fit_supervised(sample.observations, sample.states, Gaussian, inputs=u, tol=1e-12).model
    for state in 0, 1:
        steps = np.flatnonzero(sample.states[:-1] == state)
        signs = 2 * sample.states[steps + 1] - 1
        loss = lambda w: np.logaddexp(0, -signs * (w[0] + w[1] * u[steps])).sum()  # noqa: B023, E731
        a, b = minimize(loss, [0, 0], tol=1e-9).x
        assert_allclose(fitted.transitions.at([0, 1])[:, state, 1], expit([a, a + b]), atol=1e-5)


def test_the_fit_recovers_the_truth_in_any_units():
    u = np.random.default_rng(0).normal(size=20_000)
    x = two_states().sample(len(u), seed=0, inputs=u).observations
    for unit in 1e-6, 1e6:
        result = fit(x, Gaussian, n_states=2, inputs=u * unit)
        assert result.converged
        found = result.model.transitions.at(np.array([-1, 1]) * unit)
        assert_allclose(found, two_states().transitions.at([-1, 1]), atol=0.025)


@pytest.mark.parametrize("seed", range(12))
def test_iterations_never_lower_the_objective_and_keep_zeros(seed):
    rng = np.random.default_rng(seed)
    transitions = Logistic(random_rows(rng, (3, 3), 0.3), rng.normal(0, 3, (3, 3, 2)))
    model = HMM(np.full(3, 1 / 3), transitions, Gaussian([-1, 0, 1], [0.01 if seed % 4 else 1] * 3))
    x, u = list(rng.normal(0, 3, (2, 80))), list(rng.standard_t(2, (2, 80, 2)))
    prior = Prior(transitions=seed % 2, emissions=1)
    result = model.fit(x, inputs=u, weights=[1, 3], prior=prior, max_iter=25, tol=None)
    assert len(result.history) == 25
    assert never_decreases(result.history)
    assert_array_equal(result.model.transitions.base > 0, transitions.base > 0)
    assert (
        model.fit(x, inputs=u, frozen=["transitions"], max_iter=2).model.transitions is transitions
    )


def test_a_transition_that_never_happens_holds_back_no_other():
    u = np.random.default_rng(0).normal(size=300)
    x = two_states().sample(300, seed=0, inputs=u).observations
    fits = []
    for tiny in 0.0, 1e-300:
        transitions = Logistic([[0.5, 0.5, tiny]] * 3, np.zeros((3, 3)))
        fits.append(HMM([0.5, 0.5, 0], transitions, Gaussian([0, 3, 9], [1] * 3)).fit(x, inputs=u))
    assert fits[1].converged
    assert fits[1].log_likelihood == pytest.approx(fits[0].log_likelihood)


def test_it_is_saved_and_pickled_exactly(tmp_path):
    model = two_states(np.pi)
    model.save(tmp_path / "m.hmmz")
    for copy in load(tmp_path / "m.hmmz"), pickle.loads(pickle.dumps(model)):
        assert_array_equal(copy.transitions.at([1, 2]), model.transitions.at([1, 2]))


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        (None, "give `inputs`"),
        ([1, 2], "inputs has 2 steps, but x has 3"),
        ([1, np.nan, 2], "inputs[1] is nan"),
        (np.ones((3, 2)), "inputs has 2 values a step, but the model takes 1"),
    ],
)
def test_bad_inputs_are_named(inputs, message):
    with pytest.raises(InputError, match=re.escape(message)):
        two_states().filter([0, 1, 2], inputs=inputs)


def test_a_plain_model_refuses_inputs():
    with pytest.raises(InputError, match="takes no inputs"):
        HMM([1], [[1]], Gaussian([0], [1])).filter([0], inputs=[1])


@pytest.mark.parametrize("sign", [1, -1])
def test_errors_sit_on_the_slopes_that_were_learnt_whatever_the_order_of_states(sign):
    """The data and its mirror image start alike, so one of the two fits has to be reordered."""
    u = np.random.default_rng(0).normal(size=1000)
    transitions = Logistic([[0.9, 0.1], [0.2, 0.8]], [[0, 1.5], [0, -1]])
    x = (
        HMM([0.5, 0.5], transitions, Gaussian([0, 5], [1, 1]))
        .sample(1000, 0, inputs=u)
        .observations
    )
    found = fit(sign * x, Gaussian, 2, inputs=u, restarts=1)
    slopes = found.model.transitions.slopes[..., 0]
    errors = found.standard_errors()["transitions.slopes"][..., 0]
    assert not slopes[:, 0].any()
    assert (np.abs(slopes - sign * transitions.slopes[::sign]) <= 3 * errors).all()


def test_reordering_keeps_every_steps_matrix():
    rng, order = np.random.default_rng(0), np.array([2, 0, 1])
    transitions = Logistic(
        [[0, 0.5, 0.5], [0.2, 0.8, 0], [0.1, 0.2, 0.7]], rng.normal(size=(3, 3, 2))
    )
    u = rng.normal(size=(5, 2))
    assert_allclose(
        transitions.select_states(order).at(u), transitions.at(u)[:, order][:, :, order]
    )
