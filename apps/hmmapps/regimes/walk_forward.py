"""The daily table. A row is made by parameters fitted to earlier rows, and by filtering."""

from itertools import pairwise

import numpy as np
import pandas as pd

from hmmapps.regimes.features import features_of
from hmmapps.regimes.history import WARM_UP
from hmmapps.regimes.ladder import Ladder
from hmmapps.regimes.model import RegimeModel
from hmmapps.regimes.reading.quotes import local_days
from hmmapps.regimes.settings import Settings
from hmmapps.regimes.trend import trend_model

DECIMALS = 6  # the filter's last bits depend on the length of its input


def daily_table(
    prices: "pd.Series[float]", saved: RegimeModel | None = None, settings: Settings | None = None
) -> pd.DataFrame:
    """A row for each price. A saved model serves only the days after those it was fitted to."""
    features, days = features_of(prices), local_days(prices.index)
    handover = len(days) if saved is None else int((days.date <= saved.fitted_until).sum())
    cuts = sorted({*_cuts(max(handover, 1)), len(days)})
    numbers, ladder = np.full((len(days), 4), np.nan), Ladder.untrained()
    for first, end in pairwise(cuts):
        serving = saved.ladder if saved and first >= handover else ladder
        scores, volatility, quantiles = serving.forecasts(features, first, end)
        numbers[first:end] = np.column_stack([scores, volatility, -quantiles])
        ladder = ladder.learnt(features, first, end)
    p_bear = (
        trend_model(False, features.days_a_step).filter(features.strength)[:, 1].round(DECIMALS)
    )
    table = pd.DataFrame(
        numbers.round(DECIMALS), prices.index, ["log_score", "volatility", "var_95", "var_99"]
    )
    table.insert(0, "regime", np.where(p_bear > 0.5, "bear", "bull"))
    table.insert(1, "p_bear", p_bear)
    table.iloc[: WARM_UP + 1] = np.nan
    table.insert(0, "price", prices)
    table.insert(4, "log_return", features.returns.round(DECIMALS))
    return table


def learnt_from(prices: "pd.Series[float]", ladder: Ladder) -> Ladder:
    features = features_of(prices)
    for first, end in pairwise(_cuts(len(prices))):
        ladder = ladder.learnt(features, first, end)
    return ladder


def _cuts(end: int) -> list[int]:
    return [*(row for row in (1, WARM_UP + 1, 127, *range(253, end, 252)) if row < end), end]
