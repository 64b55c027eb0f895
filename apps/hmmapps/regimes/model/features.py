"""What the models see of a price series. Each row comes from that day and earlier ones.

Everything is measured in the series' own past volatility and at its own pace, so one set of
defaults serves a bond fund and a coin, daily or monthly.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hmmapps.regimes.formats.frequency import DAYS_A_YEAR, yearly_steps
from hmmapps.regimes.formats.quotes import local_days
from hmmapps.regimes.model.history import WARM_UP

Floats = NDArray[np.float64]

TRADING_DAYS_A_YEAR = 252

_PEAK_DAYS, _MEAN_DAYS, _USUAL_HALF_LIFE = 180, 290, pd.Timedelta(days=1500)
_NEUTRAL, _FALL_WEIGHT, _MEAN_WEIGHT = 1.55, 4.0, 0.4
# A bear market is a fall of a fixed size, so volatility above an index's excuses only part of one.
_INDEX_VOLATILITY, _EXCUSED = 16.0, 0.7
_LARGEST_STRENGTH = 8.0

_SLOW_HALF_LIFE, _FAST_HALF_LIFE = 90, 20  # In steps.
_SIZE_TO_DEVIATION = 1.31  # For heavy tails; 1.25 for a Gaussian.
_LARGEST_SHOCK = 2.5
_MOVES_TO_SETTLE = 10  # A volatility from fewer price changes is not trusted.
_LONGEST_BREAK = 4  # In days.


@dataclass(frozen=True)
class Features:
    """A row for each price."""

    steps_a_year: float
    """From the warm-up's dates alone, so that later ones change nothing."""
    returns: Floats
    """Percent log returns. The first is NaN."""
    strength: Floats
    """Above zero near recent highs, and below it after a fall. NaN until prices have moved."""
    slow: Floats
    fast: Floats
    """Logarithms of the size of recent returns."""
    shocks: Floats
    """Returns in units of the size before them."""
    breaks: Floats
    """How much longer than usual the wait for the next price has been on this day of the week."""

    @property
    def days_a_step(self) -> float:
        """In trading days."""
        return TRADING_DAYS_A_YEAR / self.steps_a_year


def features_of(prices: "pd.Series[float]") -> Features:
    days = local_days(prices.index)
    steps_a_year = yearly_steps(days[: WARM_UP + 1])
    log_prices = pd.Series(100 * np.log(prices.to_numpy(np.float64)), days)
    returns = log_prices.diff()
    moves = returns.where(returns != 0)  # Unchanged prices are mostly days without trading.

    def log_size(half_life: int) -> "pd.Series[float]":
        sizes = moves.abs().ewm(halflife=half_life, min_periods=_MOVES_TO_SETTLE).mean()
        return (sizes * _SIZE_TO_DEVIATION).fillna(1.0).transform(np.log)

    fast = log_size(_FAST_HALF_LIFE)
    shocks = (returns / np.exp(fast.shift())).fillna(0).clip(-_LARGEST_SHOCK, _LARGEST_SHOCK)
    columns = (
        returns,
        _strength(log_prices, moves, steps_a_year),
        log_size(_SLOW_HALF_LIFE),
        fast,
        shocks,
        _breaks(days),
    )
    return Features(steps_a_year, *(np.array(column, np.float64) for column in columns))


def _strength(
    log_prices: "pd.Series[float]", moves: "pd.Series[float]", steps_a_year: float
) -> "pd.Series[float]":
    """The fall from the recent peak and the height over the long mean, against a random walk."""
    times = pd.Series(moves.index)
    squares = (moves**2).ewm(halflife=_USUAL_HALF_LIFE, times=times, min_periods=_MOVES_TO_SETTLE)  # type: ignore[arg-type]
    volatility = (squares.mean() * steps_a_year) ** 0.5
    volatility /= (volatility / _INDEX_VOLATILITY).clip(lower=1) ** (1 - _EXCUSED)
    fall = log_prices.rolling(f"{_PEAK_DAYS}D").max() - log_prices
    height = log_prices - log_prices.rolling(f"{_MEAN_DAYS}D").mean()
    strength = (
        _NEUTRAL
        + (
            _MEAN_WEIGHT * height / (_MEAN_DAYS / DAYS_A_YEAR / 3) ** 0.5
            - _FALL_WEIGHT * fall / (_PEAK_DAYS / DAYS_A_YEAR) ** 0.5
        )
        / volatility
    )
    return pd.Series(strength).clip(-_LARGEST_STRENGTH, _LARGEST_STRENGTH)


def _breaks(days: pd.DatetimeIndex) -> "pd.Series[float]":
    """Returns over a weekend are larger. The next row's date is not known yet, so is not used."""
    waits = pd.Series(days).diff().dt.days.clip(1, _LONGEST_BREAK).transform(np.log)
    following = (waits - waits.ewm(halflife=_SLOW_HALF_LIFE).mean()).shift(-1)
    by_weekday = following.groupby(days.day_of_week.to_numpy())
    return by_weekday.transform(lambda after: after.shift().ewm(halflife=4).mean()).fillna(0)
