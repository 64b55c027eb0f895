import numpy as np
import pytest
from scipy import stats

from hmmapps.table.model.family import Mixed
from hmmcore import HMM, Categorical, Gaussian, Poisson
from hmmcore.testing import check_family

NUMBERS = Gaussian([[0, 1200], [2.5, 1500]], [[[1, 90], [90, 9e4]]] * 2)
PARTS = [NUMBERS, Poisson([[0.5], [4]]), Categorical([[0.9, 0.1], [0.3, 0.7]])]
FAMILY = Mixed.from_parts(PARTS)


def test_the_family_is_the_product_of_its_parts_without_the_missing_cells():
    x = np.array([[1, 1300, 2, 1], [np.nan, 1300, np.nan, 0], [np.nan, np.nan, 2, np.nan]])
    for state in 0, 1:
        mean, counts = NUMBERS.means[state], stats.poisson([0.5, 4][state]).logpmf(2)
        door = np.log(PARTS[2].probabilities[state])
        both = stats.multivariate_normal(mean, NUMBERS.covariances[state]).logpdf([1, 1300])
        expected = [
            both + counts + door[1],
            stats.norm(mean[1], 300).logpdf(1300) + door[0],
            counts,
        ]
        assert FAMILY.log_density(x)[:, state] == pytest.approx(expected)


def test_the_family_keeps_the_contract():
    x = HMM([0.5, 0.5], [[0.95, 0.05], [0.1, 0.9]], FAMILY).sample(600, seed=0).observations
    x[np.random.default_rng(0).random(x.shape) < 0.1] = np.nan
    check_family(FAMILY, x, n_counts=1, sizes=[2])
