"""The factorial model: exact, variational, and fitted without starting values."""

import itertools
from functools import reduce

import numpy as np
import pytest
from scipy import stats

from hmmcore import HMM, Additive, FactorialHMM, Gaussian, InputError, Prior, fit_factorial
from reference import never_decreases, random_rows


def random_factorial(seed, sizes=(2, 3, 2), features=(2,)):
    rng = np.random.default_rng(seed)
    starts, transitions = ([random_rows(rng, (n,) * k, 0.2) for n in sizes] for k in (1, 2))
    covariance = [[1, 0.3], [0.3, 0.5]] if features else 0.7
    emissions = Additive([rng.normal(size=(n, *features)) for n in sizes], covariance)
    return FactorialHMM(starts, transitions, emissions)


def switches(levels, noise, stay=0.99):
    """Sources that are off, or add their level."""
    matrix, covariance = [[stay, 1 - stay], [1 - stay, stay]], noise**2
    if np.ndim(levels) > 1:
        covariance *= np.eye(levels.shape[1])
    emissions = Additive([[0 * level, level] for level in levels], covariance)
    return FactorialHMM([[0.5, 0.5]] * len(levels), [matrix] * len(levels), emissions)


def separation(found, states):
    """For the worst source, the fraction of steps on which some chain, or its opposite, agrees."""
    agreement = (found[:, :, None] == states[:, None]).mean(axis=0)
    return np.maximum(agreement, 1 - agreement).max(axis=0).min()


@pytest.mark.parametrize("features", [(), (2,)])
def test_exact_inference_equals_the_plain_model_of_all_combinations(features, tmp_path):
    model = random_factorial(0, features=features)
    means = np.array([sum(parts) for parts in itertools.product(*model.emissions.contributions)])
    family = Gaussian(means, [model.emissions.covariance] * 12)
    plain = HMM(reduce(np.kron, model.starts), reduce(np.kron, model.transitions), family)
    x = model.sample(100, 0).observations
    assert model.log_likelihood(x) == pytest.approx(plain.log_likelihood(x))
    assert model.smooth(x)[1] == pytest.approx(plain.smooth(x).reshape(-1, 2, 3, 2).sum((1, 3)))
    assert np.array_equal(model.viterbi(x).states @ [6, 2, 1], plain.viterbi(x).states)
    model.save(tmp_path / "m.hmmz")
    assert FactorialHMM.load(tmp_path / "m.hmmz").log_likelihood(x) == model.log_likelihood(x)


@pytest.mark.parametrize("seed", range(8))
def test_the_bound_never_falls_and_never_passes_the_likelihood(seed):
    model = random_factorial(seed, features=(2,) * (seed % 2))
    x = [model.sample(n, seed).observations for n in (150, 1, 30)]
    x[0][3] = np.nan
    bounds = model.approximate(x, max_iter=10, tol=None).history
    assert never_decreases(bounds)
    assert bounds[-1] <= model.log_likelihood(x)
    for variational in False, True:
        result = model.fit(x, variational=variational, max_iter=10, tol=None)
        assert never_decreases(result.history)
        gap = result.model.log_likelihood(x) - result.history[-1]
        assert gap >= 0 if variational else gap == pytest.approx(0, abs=1e-8)


def test_chains_that_show_in_separate_features_are_inferred_and_learnt_exactly():
    model = switches(np.eye(3), 0.8, stay=0.9)
    x = model.sample(200, 0).observations
    approximation = model.approximate(x)
    assert approximation.history[-1] == pytest.approx(model.log_likelihood(x))
    assert np.array(approximation.smoothed) == pytest.approx(np.array(model.smooth(x)))
    field = model.fit(x, variational=True, max_iter=1).model
    exact = model.fit(x, max_iter=1).model
    assert field.emissions.covariance == pytest.approx(exact.emissions.covariance)
    assert np.array(field.transitions) == pytest.approx(np.array(exact.transitions))


def test_samples_have_the_models_noise():
    model = switches(np.array([1.0, 5.0]), 0.5)
    states, x = model.sample(2000, 0)
    assert stats.kstest(x - states @ [1, 5], stats.norm(0, 0.5).cdf).pvalue > 0.01


def test_ten_sources_in_one_signal_are_separated():
    model = switches(np.random.default_rng(0).permutation(1.3 ** np.arange(10)), 0.03)
    states, x = model.sample(3000, 0)
    assert separation(model.viterbi(x).states, states) > 0.99
    learnt = fit_factorial(x, 10, restarts=0, max_iter=15).model
    assert separation(learnt.viterbi(x).states, states) > 0.97


def test_thirty_chains_are_learnt_variationally():
    model = switches(np.random.default_rng(0).normal(size=(30, 12)), 0.2, stay=0.995)
    states, x = model.sample(4000, 0)
    learnt = fit_factorial(x, 30, variational=True, restarts=0, tol=0.1).model
    found = np.array(learnt.approximate(x, tol=0.1).smoothed).argmax(axis=2).T
    assert separation(found, states) > 0.85
    with pytest.raises(InputError, match="exact inference on 30 chains"):
        model.log_likelihood(x)


def test_a_prior_that_singles_out_a_joint_transition_is_refused():
    model, counts = random_factorial(0, (2, 2)), np.ones((4, 4))
    counts[2, 2] = 1000
    with pytest.raises(InputError, match="takes numbers, not arrays"):
        model.joint.fit(model.sample(20, seed=0).observations, prior=Prior(transitions=counts))
