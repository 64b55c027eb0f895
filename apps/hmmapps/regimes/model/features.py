"""Causal features of a price series: each row depends only on that day and earlier ones.

They are scaled by the series' own past volatility and sampling frequency, so one set of defaults
serves a bond fund and a cryptocurrency, daily or monthly.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hmmapps.regimes.data.choices import LEVELS, Quantity, get_quantity
from hmmapps.regimes.data.frequency import (
    DAYS_PER_YEAR,
    TRADING_DAYS_PER_YEAR,
    periods_per_year,
    to_local_dates,
)
from hmmapps.regimes.data.history import WARM_UP

Floats = NDArray[np.float64]

_PEAK_DAYS, _AVERAGE_DAYS, _LONG_RUN_HALF_LIFE = 180, 290, pd.Timedelta(days=1500)
_INTERCEPT, _DRAWDOWN_WEIGHT, _AVERAGE_WEIGHT = 1.55, 4.0, 0.4
# A bear market is a drawdown of a fixed size, so volatility above a stock index's scales it only
# in part: by this power.
_INDEX_VOLATILITY, _EXCESS_VOLATILITY_POWER = 16.0, 0.7
_MAX_SIGNAL = 8.0

_SLOW_HALF_LIFE, _FAST_HALF_LIFE = 90, 20  # In periods.
_MEAN_ABS_TO_STD = 1.31  # For heavy tails; 1.25 for a Gaussian.
_MAX_SHOCK = 2.5
_MIN_RETURNS = 10  # A volatility from fewer non-zero returns is not trusted.
_MAX_BREAK_DAYS = 4
_ROUNDING_ERROR = (
    1e-12  # Relative. A spread of two yields that moved alike is not exactly as it was.
)


@dataclass(frozen=True)
class Features:
    """The models' inputs for one series. Each array has shape (T,), with a row for each price.

    Attributes:
        quantity: Whether the series holds prices or levels.
        unit: The volatility assumed until it can be estimated: 1% for prices, and for levels the
            size of their first change.
        first_forecast: The first row at which `unit` is known.
        periods_per_year: The sampling frequency, from the warm-up's dates alone.
        returns: Percent log returns, or the changes of levels. The first is NaN.
        trend_signal: Positive near recent highs and negative in a drawdown. It is NaN until the
            price has changed a few times.
        slow_log_volatility: The log of an exponentially weighted mean of absolute returns.
        fast_log_volatility: The same with a shorter half-life.
        shocks: Returns divided by the previous row's fast volatility, and clipped.
        weekend_effect: The log of the days to the next price, less its mean, as seen so far on
            this day of the week.
    """

    quantity: Quantity
    unit: float
    first_forecast: int
    periods_per_year: float
    returns: Floats
    trend_signal: Floats
    slow_log_volatility: Floats
    fast_log_volatility: Floats
    shocks: Floats
    weekend_effect: Floats

    @property
    def trading_days_per_period(self) -> float:
        return TRADING_DAYS_PER_YEAR / self.periods_per_year


def compute_features(prices: "pd.Series[float]") -> Features:
    days = to_local_dates(prices.index)
    per_year = periods_per_year(days[: WARM_UP + 1])
    quantity, values = get_quantity(prices), pd.Series(prices.to_numpy(np.float64), days)
    if quantity == LEVELS:
        returns = values.diff()
        returns = returns.mask(returns.abs() < _ROUNDING_ERROR * values.abs().cummax(), 0)
        moves = np.flatnonzero(returns.abs() > 0)
        first, unit = (int(moves[0]), abs(returns.iloc[moves[0]])) if len(moves) else (len(days), 1)
    else:
        values = 100 * values.transform(np.log)
        returns, first, unit = values.diff(), 0, 1
    nonzero = returns.where(returns != 0)  # Unchanged prices are mostly days without trading.

    def log_volatility(half_life: int) -> "pd.Series[float]":
        mean_abs = nonzero.abs().ewm(halflife=half_life, min_periods=_MIN_RETURNS).mean()
        return (mean_abs * _MEAN_ABS_TO_STD).fillna(unit).transform(np.log)

    fast = log_volatility(_FAST_HALF_LIFE)
    shocks = (returns / np.exp(fast.shift())).fillna(0).clip(-_MAX_SHOCK, _MAX_SHOCK)
    columns = (
        returns,
        _compute_trend_signal(values, nonzero, per_year, quantity),
        log_volatility(_SLOW_HALF_LIFE),
        fast,
        shocks,
        _estimate_weekend_effect(days),
    )
    return Features(quantity, unit, first, per_year, *(np.array(c, np.float64) for c in columns))


def _compute_trend_signal(
    values: "pd.Series[float]", returns: "pd.Series[float]", per_year: float, quantity: Quantity
) -> "pd.Series[float]":
    """Combine the drawdown from the recent peak and the distance above the moving average.

    Each is divided by its scale under a random walk with the series' long-run volatility. `values`
    are log prices or levels. Levels have no favoured direction, so their rise from the recent
    trough counts as much as their drawdown.
    """
    times = pd.Series(returns.index)
    squares = (returns**2).ewm(halflife=_LONG_RUN_HALF_LIFE, times=times, min_periods=_MIN_RETURNS)  # type: ignore[arg-type]
    volatility = (squares.mean() * per_year) ** 0.5
    recent = values.rolling(f"{_PEAK_DAYS}D")
    if quantity == LEVELS:
        intercept, drawdown = 0.0, (recent.max() + recent.min()) / 2 - values
    else:
        intercept, drawdown = _INTERCEPT, recent.max() - values
        excess = (volatility / _INDEX_VOLATILITY).clip(lower=1)
        volatility /= excess ** (1 - _EXCESS_VOLATILITY_POWER)
    above_average = values - values.rolling(f"{_AVERAGE_DAYS}D").mean()
    signal = (
        intercept
        + (
            _AVERAGE_WEIGHT * above_average / (_AVERAGE_DAYS / DAYS_PER_YEAR / 3) ** 0.5
            - _DRAWDOWN_WEIGHT * drawdown / (_PEAK_DAYS / DAYS_PER_YEAR) ** 0.5
        )
        / volatility
    )
    return pd.Series(signal).clip(-_MAX_SIGNAL, _MAX_SIGNAL)


def _estimate_weekend_effect(days: pd.DatetimeIndex) -> "pd.Series[float]":
    """Predict the break before the next price from the weekday, as its date is not yet known."""
    log_breaks = pd.Series(days).diff().dt.days.clip(1, _MAX_BREAK_DAYS).transform(np.log)
    following = (log_breaks - log_breaks.ewm(halflife=_SLOW_HALF_LIFE).mean()).shift(-1)
    by_weekday = following.groupby(days.day_of_week.to_numpy())
    return by_weekday.transform(lambda after: after.shift().ewm(halflife=4).mean()).fillna(0)
