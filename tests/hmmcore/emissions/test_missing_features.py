"""Full covariances with scattered missing features, against one plain solve for each step."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from hmmcore import Gaussian, StudentT
from hmmcore.emissions.continuous import missing


def condition(mean, covariance, row):
    """Return the imputed deviation, the conditional covariance, and the squared distance."""
    seen = ~np.isnan(row)
    inverse, deviation = np.linalg.inv(covariance[np.ix_(seen, seen)]), (row - mean)[seen]
    slopes = covariance[:, seen] @ inverse
    unexplained = (covariance - slopes @ covariance[seen]) * np.outer(~seen, ~seen)
    return slopes @ deviation, unexplained, deviation @ inverse @ deviation


def check(means, covariances, x, dof, tolerance):
    family = Gaussian(means, covariances) if dof is None else StudentT(means, covariances, dof)
    weights = np.random.default_rng(0).random((len(x), len(means)))
    scores, first, second = np.empty(weights.shape), 0 * means, 0 * covariances
    for (step, state), weight in np.ndenumerate(weights):
        seen = ~np.isnan(x[step])
        given = (means[state, seen], covariances[state][np.ix_(seen, seen)])
        law = stats.multivariate_t(*given, df=dof or np.inf)
        scores[step, state] = law.logpdf(x[step, seen])
        deviation, unexplained, square = condition(means[state], covariances[state], x[step])
        scaled = weight * (1 if dof is None else (dof + seen.sum()) / (dof + square))
        first[state] += scaled * deviation
        second[state] += scaled * np.outer(deviation, deviation) + weight * unexplained
    assert_allclose(family.log_density(x), scores, rtol=tolerance, atol=tolerance)
    found = family.statistics(x, weights)
    assert_allclose(found[1], first, atol=tolerance * np.abs(first).max())
    assert_allclose(np.tril(found[2]), np.tril(second), atol=tolerance * second.max())


@pytest.mark.parametrize("seed", range(24))
def test_random_patterns(seed):
    rng = np.random.default_rng(seed)
    d, steps = rng.choice([2, 3, 9, 33]), rng.choice([1, 7, 90])
    factors = rng.normal(size=(2, d, d + 3))
    patterns = rng.random((rng.choice([1, 3, 100]), d)) < rng.choice([0.1, 0.5, 0.9])
    patterns[np.arange(len(patterns)), rng.integers(0, d, len(patterns))] = False
    x = np.where(rng.choice(patterns, steps), np.nan, rng.normal(size=(steps, d)))
    check(
        rng.normal(size=(2, d)), factors @ factors.swapaxes(1, 2), x, [None, 4.0][seed % 2], 1e-11
    )


def test_collinear_features_that_are_missing_together():
    rng = np.random.default_rng(0)
    factor = rng.normal(size=(5, 5))
    factor[1] = factor[0] + 1e-6 * factor[1]
    x = rng.normal(size=(40, 5)) @ factor.T
    x[:, :2] = x[::3, 3] = np.nan
    x[::4, 0] = 1.0
    check(np.ones((1, 5)), (factor @ factor.T)[None], x, None, 1e-8)


def test_blocks_and_units_change_nothing():
    rng, units = np.random.default_rng(0), np.array([1e-120, 1, 1e120])
    x = rng.normal(size=(missing._BLOCK_VALUES, 3))
    x[rng.random(len(x)) < 0.3, 0] = x[rng.random(len(x)) < 0.3, 2] = np.nan
    covariances, weights = np.eye(3)[None] + 0.5, rng.random((len(x), 1))
    plain = Gaussian(np.ones((1, 3)), covariances)
    scaled = Gaussian([units], covariances * np.outer(units, units))
    parts = np.array_split(np.arange(len(x)), 64)
    scores = np.vstack([plain.log_density(x[part]) for part in parts])[:, 0]
    assert_allclose(scaled.log_density(x * units)[:, 0], scores - ~np.isnan(x) @ np.log(units))
    second = sum(plain.statistics(x[part], weights[part])[2] for part in parts)
    assert_allclose(scaled.statistics(x * units, weights)[2], second * np.outer(units, units))
