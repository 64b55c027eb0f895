"""The skewed Student-t family, against scipy's Student-t and numerical integration."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, stats

from hmmcore import HMM, InputError, SkewedStudentT, fit

FAMILY = SkewedStudentT([0, 8], [1, 0.5], dof=[4, 9], skews=[-0.4, 0.3])


def density(x, state):
    return np.exp(FAMILY.log_density(np.array([x])))[0, state]


def test_without_skew_it_is_students_t():
    x, family = np.linspace(-9, 9, 7), SkewedStudentT([1, 2], [0.5, 3], [3, 30])
    assert_allclose(family.log_density(x), stats.t([3, 30], [1, 2], [0.5, 3]).logpdf(x[:, None]))


@pytest.mark.parametrize("state", [0, 1])
def test_its_mean_quantiles_and_distribution_are_the_densitys(state):
    mode, levels = FAMILY.modes[state], [0.01, 0.3, 0.6, 0.95]
    halves = (-np.inf, mode), (mode, np.inf)
    mean = sum(integrate.quad(lambda x: x * density(x, state), *half)[0] for half in halves)
    assert FAMILY.expected_value()[state] == pytest.approx(mean)
    points = FAMILY.quantiles(levels)[:, state]
    masses = [integrate.quad(density, -np.inf, point, (state,))[0] for point in points]
    assert_allclose(masses, levels, rtol=1e-5)
    assert_allclose(FAMILY.cumulative(points)[:, state, 0], levels)


def test_fitting_recovers_its_parameters():
    x = HMM([0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]], FAMILY).sample(20_000, 0).observations
    found = fit(x, SkewedStudentT, 2, restarts=1).model.emissions
    for name in "modes", "scales", "skews":
        assert_allclose(getattr(found, name), getattr(FAMILY, name), atol=0.06)
    assert_allclose(found.dof, FAMILY.dof, rtol=0.25)


@pytest.mark.parametrize("bad", [{"skews": 1}, {"scales": 0}, {"dof": -1}, {"skews": [0, 0, 0]}])
def test_bad_parameters_are_refused(bad):
    with pytest.raises(InputError, match=next(iter(bad))):
        SkewedStudentT(**FAMILY.parameters() | bad)
