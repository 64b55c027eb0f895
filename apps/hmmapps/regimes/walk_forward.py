"""The daily table. A row is made by parameters fitted to earlier rows, and by filtering."""

from collections.abc import Iterator
from itertools import pairwise, takewhile

import numpy as np
import pandas as pd

from hmmapps.regimes.features import Features, features_of
from hmmapps.regimes.history import WARM_UP
from hmmapps.regimes.model import RegimeModel, refit, starting_model
from hmmapps.regimes.reading.quotes import local_days

REFIT_EVERY = 252
CENTURY = 100 * REFIT_EVERY
DECIMALS = 6  # the filter's last bits depend on the length of its input


def daily_table(prices: "pd.Series[float]", saved: RegimeModel | None = None) -> pd.DataFrame:
    """A row for each price. A saved model serves only the days after those it was fitted to."""
    features, days = features_of(prices), local_days(prices.index)
    scaled = features.scaled_returns
    p_bear, log_score = np.full((2, len(prices)), np.nan)
    fitted_until = np.full(len(prices), "NaT", "datetime64[D]")
    for model, first, end in _stretches(features, days, saved):
        p_bear[first:end] = model.trend.filter(features.trend[:end])[first:, model.bear]
        log_score[first:end] = model.volatility.step_log_likelihoods(scaled[:end])[first:]
        fitted_until[first:end] = model.fitted_until
    p_bear = p_bear.round(DECIMALS)
    regime = pd.Series(np.where(p_bear > 0.5, "bear", "bull"), prices.index)
    return pd.DataFrame(
        {
            "price": prices,
            "regime": regime.mask(np.isnan(p_bear)),
            "p_bear": p_bear,
            "log_score": (log_score - np.log(features.scales)).round(DECIMALS),
            "log_return": features.returns.round(DECIMALS),
            "fitted_until": fitted_until,
        }
    )


def _stretches(
    features: Features, days: pd.DatetimeIndex, saved: RegimeModel | None
) -> Iterator[tuple[RegimeModel, int, int]]:
    """Each model, with the first row that it serves and the row after its last."""
    handover = len(days) if saved is None else int((days.date <= saved.fitted_until).sum())
    firsts = takewhile(lambda row: row < handover, (returns + 1 for returns in _refit_times()))
    model = starting_model()
    for first, end in pairwise([*firsts, handover]):
        model = refit(model, [features], days[first - 1].date(), rows=first)
        yield model, first, end
    if saved is not None and handover < len(days):
        yield saved, max(handover, WARM_UP + 1), len(days)


def _refit_times() -> Iterator[int]:
    """After how many returns each fit is made. It must not depend on how many more there are."""
    yield from (WARM_UP, REFIT_EVERY // 2, *range(REFIT_EVERY, CENTURY, REFIT_EVERY))
    returns = CENTURY
    while True:  # ever rarer, or the work would grow with the square of the length
        yield returns
        returns += returns // 10
