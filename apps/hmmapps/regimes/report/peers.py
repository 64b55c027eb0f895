"""The peers' walk-forwards. Each refits every 252 returns on all the past, and only filters."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from hmmapps.lazy import lazy_imports
from hmmapps.regimes.model import switching
from hmmapps.regimes.model.features import compute_features
from hmmapps.regimes.model.schedule import REFIT_EVERY
from hmmcore import HMM, Gaussian
from hmmcore.arrays import Floats

with lazy_imports():
    import arch
    from hmmlearn import hmm as hmmlearn_hmm
    from scipy import optimize, signal

SEED = 0
GARCHES = "GARCH-t", "GJR-GARCH-t"
SKEWED, WITH_RANGE = "GJR-GARCH, skewed t", "GJR-GARCH, skewed t, with the range"
_OPTIONS: dict[str, Any] = {
    GARCHES[0]: {"dist": "t"},
    GARCHES[1]: {"dist": "t", "o": 1},
    **{name: {"dist": "skewt", "o": 1} for name in (SKEWED, WITH_RANGE)},
}
_RANGE_BOUNDS = [
    (-np.inf, np.inf),
    (1e-6, np.inf),
    *[(0, 1)] * 3,
    (2.05, 300),
    (-0.99, 0.99),
    (0, 1),
]


def percent_returns(prices: "pd.Series[float]") -> Floats:
    return 100 * np.diff(np.log(prices.to_numpy()))


def score_garch(prices: "pd.Series[float]", warm_up: int, name: str) -> Floats:
    """Each day's log score after the warm-up."""
    returns, scores = percent_returns(prices), []
    ranges = compute_features(prices).range_volatility[1:] ** 2
    for first in range(warm_up, len(returns), REFIT_EVERY):
        past, extended = (
            arch.arch_model(returns[:end], rescale=False, **_OPTIONS[name])
            for end in (first, first + REFIT_EVERY)
        )
        with warnings.catch_warnings(action="ignore"):
            params = past.fit(disp="off", show_warning=False).params.to_numpy()
        if name == WITH_RANGE:
            found = _score_with_range(extended, ranges[: first + REFIT_EVERY], first, params)
        else:
            fixed, density = extended.fix(params), extended.distribution
            shape, variances = params[-density.num_params :], fixed.conditional_volatility**2
            found = density.loglikelihood(shape, fixed.resid, variances, individual=True)
        scores.append(found[first:])
    return np.concatenate(scores)


def _score_with_range(model: Any, ranges: Floats, n_past: int, start: Floats) -> Floats:
    """Refit GJR-GARCH with the last day's variance by its range too, which arch has no term for."""
    returns = np.asarray(model.y)
    ranges, usual = np.where(np.isnan(ranges), returns**2, ranges), returns[:n_past].var()

    def score(params: Floats, end: int) -> Floats:
        mean, omega, alpha, gamma, beta, dof, skew, weight = params
        errors = returns[:end] - mean
        news = (alpha + gamma * (errors < 0)) * errors**2 + weight * ranges[:end]
        variances = signal.lfilter([1], [1, -beta], np.r_[usual, omega + news[:-1]])
        return np.asarray(
            model.distribution.loglikelihood([dof, skew], errors, variances, individual=True)
        )

    def loss(params: Floats) -> float:
        return -float(score(params, n_past).mean())

    guess: Floats = np.r_[start, 0].clip(*np.transpose(_RANGE_BOUNDS))
    found = optimize.minimize(loss, guess, method="SLSQP", bounds=_RANGE_BOUNDS, tol=1e-9)
    return score(found.x, len(returns))


def fit_hmmlearn(returns: Floats, seed: int, implementation: str) -> Any:
    """Fit two states to the engine's tolerance. By default hmmlearn stops after ten iterations."""
    model = hmmlearn_hmm.GaussianHMM(
        2, n_iter=1000, tol=1e-4, random_state=seed, implementation=implementation
    )
    return model.fit(returns[:, None])


def label_with_hmmlearn(prices: "pd.Series[float]", warm_up: int) -> pd.DataFrame:
    """A daily table from hmmlearn's parameters. It has no public filter, so the engine's serves."""
    returns = np.r_[np.nan, percent_returns(prices)]
    columns = np.full((len(prices), 4), np.nan)
    for first in range(warm_up + 1, len(prices), REFIT_EVERY):
        peer, end = fit_hmmlearn(returns[1:first], SEED, "scaling"), first + REFIT_EVERY
        variances = peer.covars_.ravel()
        hmm = HMM(peer.startprob_, peer.transmat_, Gaussian(peer.means_.ravel(), variances))
        filtered = hmm.filter(returns[1:end])[first - 2 :]
        forecasts = switching.forecast(hmm, filtered @ hmm.transitions, returns[first:end], 0, 1)
        risks = [forecasts[name] for name in ("log_score", "var_95", "var_99")]
        p_bear = filtered[1:, variances.argmax()]
        columns[first:end] = np.column_stack([p_bear, *risks])
    table = pd.DataFrame(columns, prices.index, ["p_bear", "log_score", "var_95", "var_99"])
    table.attrs["name"] = prices.name
    regime = np.where(table["p_bear"] > 0.5, "bear", "bull")
    return table.assign(price=prices, log_return=returns, regime=regime)
