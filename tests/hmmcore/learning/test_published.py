"""Hamilton's and Filardo's models, on the series and beside the fits that statsmodels ships."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.diagnostic import acorr_ljungbox
from statsmodels.stats.stattools import jarque_bera
from statsmodels.tsa.regime_switching.markov_autoregression import MarkovAutoregression
from statsmodels.tsa.regime_switching.tests import test_markov_autoregression as shipped

from hmmcore import SwitchingMean, diagnose, fit, residuals
from reference import never_decreases

GNP = np.array(shipped.rgnp)
HAMILTON = [0.754673, 0.095915, -0.358811, 1.163516, 0.591368]
HAMILTON += [0.013486, -0.057521, -0.246983, -0.212923]


def in_their_order(transitions, means, variances, coefficients, **_):
    return [*transitions[:, 0], *means, float(variances), *coefficients]


@pytest.fixture(scope="module")
def ours():
    return fit(GNP, SwitchingMean, 2, lags=4, stationary=True)


@pytest.fixture(scope="module")
def theirs():
    model = MarkovAutoregression(GNP, k_regimes=2, order=4, switching_ar=False)
    return model.smooth(HAMILTON, cov_type="approx")


@pytest.mark.parametrize("seed", range(4))
def test_hamiltons_estimates_come_from_default_starts(seed):
    result = fit(GNP, SwitchingMean, 2, lags=4, stationary=True, seed=seed)
    assert round(result.log_likelihood, 5) == pytest.approx(-181.26339, abs=1.1e-5)
    assert never_decreases(result.history)
    estimates = in_their_order(result.model.transitions, **result.model.emissions.parameters())
    assert estimates == pytest.approx(HAMILTON, abs=1e-3)
    assert result.model.start == pytest.approx(result.model.stationary())


def test_probabilities_criteria_and_standard_errors_agree(ours, theirs):
    assert ours.model.filter(GNP)[4:] == pytest.approx(
        theirs.filtered_marginal_probabilities, abs=1e-3
    )
    assert ours.model.smooth(GNP)[4:] == pytest.approx(
        theirs.smoothed_marginal_probabilities, abs=1e-3
    )
    assert (ours.n_parameters, ours.aic, ours.bic) == pytest.approx((9, theirs.aic, theirs.bic))
    assert in_their_order(**ours.standard_errors()) == pytest.approx(theirs.bse, rel=2e-3)


def test_residuals_and_their_tests_agree(ours, theirs):
    smoothed, ahead = (residuals(ours.model, GNP, kind) for kind in ("smoothed", "forecast"))
    assert np.isnan(smoothed[:4]).all()
    assert smoothed[4:] == pytest.approx(theirs.resid, abs=1e-3)
    assert ahead[4:] == pytest.approx(GNP[4:] - theirs.predict(probabilities="predicted"), abs=1e-3)
    found = diagnose(smoothed, lags=8)
    assert found.normality == pytest.approx(jarque_bera(smoothed[4:])[:2])
    for test, series in (found.autocorrelation, smoothed), (found.clustering, smoothed**2):
        assert test == pytest.approx(tuple(acorr_ljungbox(series[4:], [8]).iloc[0]))


@pytest.mark.parametrize("seed", range(3))
def test_filardos_optimum_comes_from_default_starts(seed):
    table = pd.read_csv(Path(shipped.__file__).parent / "results" / "mar_filardo.csv")
    growth, leading = table["dlip"].mask(table.index == 0), table["dmdlleading"]
    result = fit(growth, SwitchingMean, 2, lags=4, stationary=True, inputs=leading, seed=seed)
    assert result.log_likelihood == pytest.approx(-586.5718, abs=1e-4)
    assert result.n_parameters == 11
    stays = result.model.transitions.at([0.0, 1.0])[:, 1, 1]
    assert np.log(stays / (1 - stays)) == pytest.approx([4.3594, 4.3594 + 1.7702], abs=0.01)
