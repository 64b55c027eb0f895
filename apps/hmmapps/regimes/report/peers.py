"""The peers' walk-forwards. Each refits every 252 returns on all the past, and only filters."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from hmmapps.lazy import lazy_imports
from hmmapps.regimes.model import switching
from hmmapps.regimes.model.features import Floats
from hmmapps.regimes.model.schedule import REFIT_EVERY
from hmmcore import HMM, Gaussian

with lazy_imports():
    import arch
    from hmmlearn import hmm as hmmlearn_hmm
    from scipy import stats

SEED = 0
GARCHES = {"GARCH-t": 0, "GJR-GARCH-t": 1}  # by their number of asymmetric terms


def percent_returns(prices: "pd.Series[float]") -> Floats:
    return 100 * np.diff(np.log(prices.to_numpy()))


def score_garch(prices: "pd.Series[float]", warm_up: int, name: str) -> Floats:
    returns, scores = percent_returns(prices), []
    for first in range(warm_up, len(returns), REFIT_EVERY):
        past, extended = (
            arch.arch_model(returns[:end], o=GARCHES[name], dist="t", rescale=False)
            for end in (first, first + REFIT_EVERY)
        )
        with warnings.catch_warnings(action="ignore"):
            params = past.fit(disp="off", show_warning=False).params
        dof, volatility = params["nu"], np.asarray(extended.fix(params).conditional_volatility)
        density = stats.t(dof, params["mu"], volatility[first:] * (1 - 2 / dof) ** 0.5)
        scores.append(density.logpdf(returns[first : first + REFIT_EVERY]))
    return np.concatenate(scores)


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
