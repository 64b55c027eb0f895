"""Pseudo-residuals and other residuals, and tests of their normality and independence."""

from typing import Any, NamedTuple

import numpy as np

from hmmcore.arrays import Floats, Ints
from hmmcore.assessment.relabelling import check_model
from hmmcore.data.sequences import pack
from hmmcore.emissions.observations import as_numbers
from hmmcore.errors import InputError
from hmmcore.inspection.residuals import compute_autocorrelations, compute_residuals
from hmmcore.models.hmm import HMM, Observations, Seed
from hmmcore.validation import check_whole_number, make_rng

_KINDS = ("quantile", "forecast", "smoothed")


class Test(NamedTuple):
    """The result of a hypothesis test. With several features, each field is an array (D,).

    Attributes:
        statistic: The test statistic.
        p_value: The probability of a statistic at least as large, if the model is correct.
    """

    statistic: float | Floats
    p_value: float | Floats


class Diagnostics(NamedTuple):
    """The tests that `diagnose` runs on residuals.

    Attributes:
        normality: The Jarque-Bera test.
        autocorrelation: The Ljung-Box test.
        clustering: The Ljung-Box test on the squares, which detects volatility clustering.
    """

    normality: Test
    autocorrelation: Test
    clustering: Test


def residuals(
    model: HMM,
    x: Observations,
    kind: str = "quantile",
    *,
    inputs: "Observations | None" = None,
    times: "Observations | None" = None,
    seed: Seed = 0,
) -> Any:
    """Return the residual of each observation under a model.

    Args:
        model: The model to check.
        x: One sequence or several.
        kind: "quantile" gives forecast pseudo-residuals, `inverse_normal_cdf(F(x[t] | x[:t]))`,
            which are independent and standard normal under a correct model. "forecast" gives
            `x[t] - E[x[t] | x[:t]]`. "smoothed" subtracts the mean under the smoothed state
            probabilities.
        inputs: The covariates, a row for each step, if the model takes any.
        times: The time of each step, if the model runs in continuous time.
        seed: Randomises the pseudo-residuals of counts, within the jump of `F` at each count.

    Returns:
        The residuals in the form of `x`, (T,) or (T, D), with NaN at missing steps.
    """
    check_model("model", model)
    if kind not in _KINDS:
        raise InputError(f"kind is {kind!r}, but must be one of {', '.join(_KINDS)}")
    inference = model.inference(x, inputs=inputs, times=times)
    result = compute_residuals(inference, kind, make_rng(seed))
    batch = inference.batch
    names = getattr(
        batch.given[0] if batch.is_list else batch.given, "columns", batch.feature_names
    )
    return batch.unpack(result[:, 0] if result.shape[1] == 1 else result, "residual", names)


def diagnose(residuals: Observations, lags: int = 10) -> Diagnostics:
    """Test residuals for normality and independence. Small p-values speak against the model.

    Args:
        residuals: The result of `residuals`: one sequence or several, (T,) or (T, D).
        lags: The number of lags in the Ljung-Box tests. None reaches across sequences.

    Returns:
        The tests `normality`, `autocorrelation` and `clustering`, each with a `statistic` and a
        `p_value`.
    """
    from scipy.stats import jarque_bera

    batch, lags = pack(residuals, "residuals"), check_whole_number("lags", lags, 1)
    try:
        values = as_numbers(batch.values).astype(float)
    except InputError:
        raise InputError("residuals must be numbers") from None
    if values.ndim > 2 or not values.size or np.isinf(values).any():
        raise InputError("residuals must be finite or NaN, as (steps,) or (steps, features)")
    if (count := np.min(np.isfinite(values).sum(axis=0))) <= lags:
        raise InputError(f"residuals has {count} values, too few for {lags} lags")
    if (np.nanmin(values, axis=0) == np.nanmax(values, axis=0)).any():
        raise InputError("residuals are all the same, so there is nothing to test")
    values /= np.nanmax(np.abs(values), axis=0)
    normality = jarque_bera(values, axis=0, nan_policy="omit")
    serial_tests = (_ljung_box(series.T, batch.bounds, lags) for series in (values, values**2))
    return Diagnostics(Test(normality.statistic, normality.pvalue), *serial_tests)


def _ljung_box(series: Floats, bounds: Ints, lags: int) -> Test:
    """Test `series`, (T,) or (D, T). Each lag is scaled by its number of observed pairs."""
    from scipy.stats import chi2

    correlations, pairs = compute_autocorrelations(series, bounds, lags)
    count, terms = (~np.isnan(series)).sum(axis=-1), correlations**2 / np.maximum(pairs, 1)
    statistic = count * (count + 2) * terms.sum(axis=0)
    return Test(statistic, chi2.sf(statistic, np.count_nonzero(pairs, axis=0)))
