"""Kernels that work a block of steps at a time, on lengths around the ends of their blocks."""

import numpy as np
import pytest
from scipy.stats import multivariate_normal

from hmmcore import Categorical, Gaussian
from hmmcore.inference.tiling.tiles import Tile


@pytest.mark.parametrize("columns", [1, 2, 3, 8, 13])
def test_folding_deals_the_steps_into_lanes(columns):
    for steps in [*range(1, 140), 1001]:
        values, tile = np.arange(steps * columns).reshape(steps, -1), Tile.whole(steps)
        places = np.arange(tile.places).reshape(-1, tile.rows).T.ravel().clip(max=steps - 1)
        np.testing.assert_array_equal(tile.fold(values), values[places].T)


@pytest.mark.parametrize("is_full", [False, True])
@pytest.mark.parametrize("features", [1, 2, 9])
def test_gaussian_densities_are_scipys(features, is_full):
    rng = np.random.default_rng(features)
    means, roots = rng.normal(size=(3, features)), rng.normal(size=(3, features, features + 2))
    matrices = roots @ roots.swapaxes(1, 2) * (1 if is_full else np.eye(features))
    family = Gaussian(means, matrices if is_full else matrices.diagonal(axis1=1, axis2=2))
    for steps in 1, 31, 32, 33, 63, 64, 65, 200:
        x = rng.normal(size=(steps, features))
        expected = [
            multivariate_normal(*own).logpdf(x) for own in zip(means, matrices, strict=True)
        ]
        np.testing.assert_allclose(family.log_density(x).T, np.reshape(expected, (3, -1)), 1e-12)


@pytest.mark.parametrize("steps", [1, 511, 512, 513, 1500])
def test_symbols_are_looked_up_and_counted_and_unknown_ones_skipped(steps):
    rng = np.random.default_rng(steps)
    family = Categorical(rng.dirichlet(np.ones(5), 3), unseen="missing")
    codes, weights = rng.integers(7, size=steps).astype(float), rng.random((steps, 3))
    is_symbol = codes[:, None] == np.arange(5)
    np.testing.assert_allclose(
        family.log_density(codes), is_symbol @ np.log(family.probabilities.T)
    )
    np.testing.assert_allclose(family.statistics(codes, weights)[0], is_symbol.T @ weights)
