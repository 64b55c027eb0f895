"""The peers' walk-forwards. Each refits every 252 returns on all the past, and only filters."""

import warnings

import numpy as np
import pandas as pd
from arch import arch_model
from hmmlearn.hmm import GaussianHMM
from scipy import stats

from hmmapps.regimes import switching
from hmmcore import HMM, Gaussian

REFIT_EVERY = 252
GARCHES = {"GARCH-t": 0, "GJR-GARCH-t": 1}  # by their number of asymmetric terms


def percent_returns(prices: pd.Series) -> np.ndarray:
    return 100 * np.diff(np.log(prices.to_numpy()))


def garch_log_score(prices: pd.Series, warm_up: int, name: str) -> float:
    returns, scores = percent_returns(prices), []
    for first in range(warm_up, len(returns), REFIT_EVERY):
        past, onward = (
            arch_model(returns[:end], o=GARCHES[name], dist="t", rescale=False)
            for end in (first, first + REFIT_EVERY)
        )
        with warnings.catch_warnings(action="ignore"):
            values = past.fit(disp="off", show_warning=False).params
        dof, volatility = values["nu"], onward.fix(values).conditional_volatility[first:]
        density = stats.t(dof, values["mu"], volatility * (1 - 2 / dof) ** 0.5)
        scores.append(density.logpdf(returns[first : first + REFIT_EVERY]))
    return float(np.concatenate(scores).mean())


def converged_hmmlearn(returns: np.ndarray, seed: int, implementation: str) -> GaussianHMM:
    """With the engine's tolerance. hmmlearn's own default stops after ten passes."""
    model = GaussianHMM(2, n_iter=1000, tol=1e-4, random_state=seed, implementation=implementation)
    return model.fit(returns[:, None])


def hmmlearn_table(prices: pd.Series, warm_up: int) -> pd.DataFrame:
    """A daily table from hmmlearn's parameters. It has no public filter, so the engine's serves."""
    returns = np.r_[np.nan, percent_returns(prices)]
    columns = np.full((len(prices), 4), np.nan)
    for first in range(warm_up + 1, len(prices), REFIT_EVERY):
        peer, end = converged_hmmlearn(returns[1:first], 0, "scaling"), first + REFIT_EVERY
        variances = peer.covars_.ravel()
        hmm = HMM(peer.startprob_, peer.transmat_, Gaussian(peer.means_.ravel(), variances))
        filtered = hmm.filter(returns[1:end])[first - 2 :]
        made = switching.forecasts(hmm, filtered, returns[first:end], 0)
        p_bear = filtered[1:, variances.argmax()]
        columns[first:end] = np.column_stack([p_bear, made.log_scores, -made.quantiles])
    table = pd.DataFrame(columns, prices.index, ["p_bear", "log_score", "var_95", "var_99"])
    table.attrs["name"] = prices.name
    regime = np.where(table["p_bear"] > 0.5, "bear", "bull")
    return table.assign(price=prices, log_return=returns, regime=regime)
