"""The peers' walk-forwards. Each refits every 252 returns on all the past, and only filters."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from hmmapps.regimes.model import switching
from hmmapps.regimes.model.features import Floats
from hmmapps.regimes.model.schedule import REFIT_EVERY
from hmmcore import HMM, Gaussian

SEED = 0
GARCHES = {"GARCH-t": 0, "GJR-GARCH-t": 1}  # by their number of asymmetric terms


def percent_returns(prices: "pd.Series[float]") -> Floats:
    return 100 * np.diff(np.log(prices.to_numpy()))


def garch_log_scores(prices: "pd.Series[float]", warm_up: int, name: str) -> Floats:
    from arch import arch_model
    from scipy import stats

    returns, scores = percent_returns(prices), []
    for first in range(warm_up, len(returns), REFIT_EVERY):
        past, onward = (
            arch_model(returns[:end], o=GARCHES[name], dist="t", rescale=False)
            for end in (first, first + REFIT_EVERY)
        )
        with warnings.catch_warnings(action="ignore"):
            values = past.fit(disp="off", show_warning=False).params
        dof, volatility = values["nu"], np.asarray(onward.fix(values).conditional_volatility)
        density = stats.t(dof, values["mu"], volatility[first:] * (1 - 2 / dof) ** 0.5)
        scores.append(density.logpdf(returns[first : first + REFIT_EVERY]))
    return np.concatenate(scores)


def converged_hmmlearn(returns: Floats, seed: int, implementation: str) -> Any:
    """With the engine's tolerance. hmmlearn's own default stops after ten passes."""
    from hmmlearn.hmm import GaussianHMM

    model = GaussianHMM(2, n_iter=1000, tol=1e-4, random_state=seed, implementation=implementation)
    return model.fit(returns[:, None])


def hmmlearn_table(prices: "pd.Series[float]", warm_up: int) -> pd.DataFrame:
    """A daily table from hmmlearn's parameters. It has no public filter, so the engine's serves."""
    returns = np.r_[np.nan, percent_returns(prices)]
    columns = np.full((len(prices), 4), np.nan)
    for first in range(warm_up + 1, len(prices), REFIT_EVERY):
        peer, end = converged_hmmlearn(returns[1:first], SEED, "scaling"), first + REFIT_EVERY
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
