"""Shifting a covariate changes nothing but the intercepts. The centred fit is the truth."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax

from hmmcore import HMM, Gaussian, InputError, Logistic, Prior, ProportionalHazards, fit, load

EVEN, FLAT, LEVELS = np.full((2, 2), 0.5), np.zeros((2, 2)), Gaussian([0, 8], [1, 1])
KINDS = pytest.mark.parametrize("kind", ["transitions", "start", "hazards"])


def simulate(kind, noise=1.0):
    """Return a model without slopes, short sequences, their covariate and their times."""
    rng = np.random.default_rng(0)
    u = rng.integers(-4, 5, size=(80, 3)) / 2 + 0.25
    is_high = u + noise * rng.logistic(size=u.shape) > 0
    states = is_high if kind == "start" else np.roll(is_high, 1, axis=1)
    if kind == "hazards":
        states = (rng.random(u.shape) < 0.2 * np.exp(0.3 * np.roll(u, 1, axis=1))).cumsum(1) % 2
    kinds = {"transitions": Logistic(EVEN, FLAT), "hazards": ProportionalHazards(EVEN, FLAT)}
    slopes = FLAT[0] if kind == "start" else None
    model = HMM(EVEN[0], kinds.get(kind, EVEN), LEVELS, start_slopes=slopes)
    times = [np.arange(3.0)] * len(u) if kind == "hazards" else None
    return model, list(rng.normal(8.0 * states)), u, times


def get_slopes(model):
    return model.transitions.slopes if model.start_slopes is None else model.start_slopes


def get_origin(model):
    return model.start_origin or model.transitions.origin


@KINDS
@pytest.mark.parametrize(("shift", "is_moved"), [(100, False), (2020, True), (-1.7e9, True)])
def test_a_shift_changes_no_result(kind, shift, is_moved, tmp_path):
    model, x, u, times = simulate(kind)
    given = [{"inputs": list(u + each), "times": times} for each in (0, shift)]
    centred, far = (model.fit(x, tol=1e-8, **each) for each in given)
    assert far.converged
    assert far.n_parameters == centred.n_parameters
    assert get_origin(far.model) == pytest.approx([shift * is_moved], abs=2 * is_moved)
    assert_allclose(get_slopes(far.model), get_slopes(centred.model), atol=1e-3)
    paths = [
        f.model.viterbi(x, **each).states for f, each in zip((centred, far), given, strict=True)
    ]
    assert_array_equal(*paths)
    far.model.save(tmp_path / "m.hmmz")
    copies = load(tmp_path / "m.hmmz"), pickle.loads(pickle.dumps(far.model))
    for copy in (*copies, far.model.reordered([1, 0])):
        assert copy.log_likelihood(x, **given[1]) == pytest.approx(centred.log_likelihood, abs=1e-4)


@KINDS
def test_a_search_from_scratch_finds_the_same_optimum_and_errors(kind):
    _, x, u, times = simulate(kind)
    options = {"times": times, "start_covariates": kind == "start", "seed": 0, "restarts": 2}
    fits = [fit(x, Gaussian, 2, inputs=list(u + each), **options) for each in (0, 100, 2020)]
    name = "start_slopes" if kind == "start" else "transitions.slopes"
    expected = fits[0].standard_errors()[name]
    for far in fits[1:]:
        assert far.log_likelihood == pytest.approx(fits[0].log_likelihood, abs=1e-3)
        assert_allclose(far.standard_errors()[name], expected, rtol=0.02)


@pytest.mark.parametrize(("kind", "name"), [("transitions", "coefficients"), ("start", "start")])
def test_the_summary_keeps_its_intercepts_at_zero(kind, name):
    model, x, u, _ = simulate(kind)
    fits = (model.fit(x, inputs=list(u + each), tol=1e-10) for each in (0, 2020))
    centred, far = (each.model.summary() for each in fits)
    values = centred.tables[name].values
    assert_allclose(far.tables[name].values, values @ [[1, 0], [-2020, 1]], rtol=1e-4)
    assert f"{values[0, 1]:.3f}" in str(far)


@KINDS
def test_a_prior_holds_the_origin_unless_it_is_centred(kind):
    model, x, u, times = simulate(kind)
    priors = (Prior(start=1, transitions=1, centred=each) for each in (False, True))
    held, moved = (model.fit(x, inputs=list(u + 2020), times=times, prior=p) for p in priors)
    assert get_origin(held.model) == (0,)
    inputs = list(u + 2020 - get_origin(moved.model))
    expected = model.fit(x, inputs=inputs, times=times, prior=Prior(start=1, transitions=1))
    assert moved.history[-1] == pytest.approx(expected.history[-1])
    assert moved.log_likelihood > held.log_likelihood + 1


def test_frozen_transitions_keep_their_origin():
    model, x, u, _ = simulate("transitions")
    result = model.fit(x, inputs=list(u + 2020), frozen=["transitions"])
    assert result.model.transitions is model.transitions


@pytest.mark.parametrize("kind", ["transitions", "start"])
@pytest.mark.parametrize("shift", [0, 2020])
@pytest.mark.parametrize("noise", [0, 0.15])
def test_a_fit_says_when_a_covariate_separates_the_states(kind, shift, noise):
    model, x, u, _ = simulate(kind, noise)
    result = model.fit(x, inputs=list(u + shift))
    assert result.converged == (noise > 0)
    assert ("perfectly" in result.stop_reason) == (noise == 0)


def test_a_fit_says_when_an_intercept_reaches_its_limit():
    rng = np.random.default_rng(0)
    u = rng.normal(3, 1, 300)
    x = rng.normal(8 * np.append(0, u[:-1] > 3))
    result = HMM(EVEN[0], Logistic(EVEN, FLAT), LEVELS).fit(x, inputs=u)
    assert not result.converged
    assert "perfectly" in result.stop_reason
    assert_allclose(result.model.transitions.at([2.9, 3.1])[:, :, 1], [[0, 0], [1, 1]], atol=1e-6)


def test_an_origin_is_subtracted_from_each_covariate():
    rng, origin = np.random.default_rng(0), np.array([2020, -5.0])
    slopes, u = rng.normal(size=(2, 2, 2)), rng.normal(size=2)
    model = HMM(
        EVEN[0], Logistic(EVEN, slopes, origin), LEVELS, None, None, None, slopes[0], origin
    )
    assert_allclose(model.transitions.at([origin + u])[0], softmax(slopes @ u, axis=1))
    assert_allclose(model.start_at([origin + u])[0], softmax(slopes[0] @ u))
    assert_allclose(model.stationary(), EVEN[0])
    rates = ProportionalHazards(EVEN, slopes, origin=origin).given(origin + u).rates
    assert_allclose(rates, (1 - np.eye(2)) * EVEN * np.exp(slopes @ u))


def test_bad_origins_are_named():
    for make, message in (
        (lambda: Logistic(EVEN, FLAT, [1, 2]), "origin has 2 values"),
        (lambda: Logistic(EVEN, FLAT, 1e200), "origin"),
        (lambda: ProportionalHazards(EVEN, FLAT, origin=np.nan), "origin"),
        (lambda: HMM(EVEN[0], EVEN, LEVELS, start_origin=1), "needs start_slopes"),
    ):
        with pytest.raises(InputError, match=message):
            make()
