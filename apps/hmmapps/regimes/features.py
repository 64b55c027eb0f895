"""What the models see of a price series. Each row comes from that day and earlier ones.

Everything is measured in the series' own past volatility, and every window in calendar time, so
one set of defaults serves a bond fund and a coin, daily or monthly.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Floats = NDArray[np.float64]

TREND_DAYS = 290  # 200 trading days
DOWNSIDE_HALF_LIFE = pd.Timedelta(days=28)
SCALE_HALF_LIFE = pd.Timedelta(days=180)
MOVES_TO_SETTLE = 10  # a volatility from fewer price changes is not trusted
SCALE_UNTIL_SETTLED = 1.0  # percent
LEAST_DOWNSIDE = 0.1  # of the usual volatility, so that a run of gains has a logarithm
LARGEST_TREND = 5.0  # so that one bubble or bad tick does not take a state for itself

DOWNSIDE, TREND = 0, 1
"""The columns of `Features.trend`."""


@dataclass(frozen=True)
class Features:
    """A row for each price."""

    returns: Floats
    """Percent log returns. The first is NaN."""
    scales: Floats
    """The size of recent returns, as known the day before."""
    trend: Floats
    """Log downside deviation, and log price less its long mean. NaN until both are known."""
    informative: NDArray[np.bool_]
    """The rows to learn from. A state fitted to unchanged prices would have no variance."""

    @property
    def scaled_returns(self) -> Floats:
        return self.returns / self.scales


def features_of(prices: "pd.Series[float]") -> Features:
    log_price = 100 * prices.transform(np.log)
    returns = log_price.diff()
    moves = returns.where(returns != 0)
    settled = moves.notna().cumsum() >= MOVES_TO_SETTLE

    usual = _root_mean_square(moves, SCALE_HALF_LIFE).where(settled)
    downside = _root_mean_square(moves.clip(upper=0), DOWNSIDE_HALF_LIFE) / usual
    # A random walk strays from its mean over n steps by its volatility times sqrt(n / 3).
    window = log_price.rolling(f"{TREND_DAYS}D")
    trend = (log_price - window.mean()) / (usual * (window.count() / 3) ** 0.5)

    scales = usual.shift()
    return Features(
        returns=np.asarray(returns, np.float64),
        scales=scales.fillna(SCALE_UNTIL_SETTLED).to_numpy(),
        trend=np.column_stack(
            [np.log(downside.clip(lower=LEAST_DOWNSIDE)), trend.clip(-LARGEST_TREND, LARGEST_TREND)]
        ),
        informative=(moves.notna() & scales.notna()).to_numpy(),
    )


def _root_mean_square(values: "pd.Series[float]", half_life: pd.Timedelta) -> "pd.Series[float]":
    times = pd.Series(pd.DatetimeIndex(values.index).tz_localize(None))
    squares = (values**2).ewm(halflife=half_life, times=times)  # type: ignore[arg-type]
    return squares.mean() ** 0.5
