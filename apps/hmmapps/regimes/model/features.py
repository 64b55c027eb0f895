"""Causal features of a price series: each row depends only on that day and earlier ones.

They are scaled by the series' own past volatility and sampling frequency, so one set of defaults
serves a bond fund and a cryptocurrency, daily or monthly.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from hmmapps.regimes.data.choices import LEVELS, Quantity, get_quantity
from hmmapps.regimes.data.frequency import (
    DAYS_PER_YEAR,
    TRADING_DAYS_PER_YEAR,
    periods_per_year,
    to_local_dates,
)
from hmmapps.regimes.data.history import WARM_UP
from hmmapps.regimes.data.ranges import get_ranges
from hmmapps.regimes.model.kernels.averages import average_past
from hmmcore.arrays import Floats

_PEAK_DAYS, _AVERAGE_DAYS, _LONG_RUN_HALF_LIFE = 180, 290, pd.Timedelta(days=1500)
_INTERCEPT, _DRAWDOWN_WEIGHT, _AVERAGE_WEIGHT = 1.55, 4.0, 0.4
# A bear market is a drawdown of a fixed size, so volatility above a stock index's scales it only
# in part: by this power.
_INDEX_VOLATILITY, _EXCESS_VOLATILITY_POWER = 16.0, 0.7
_MAX_SIGNAL = 8.0

LONG_HALF_LIFE, SLOW_HALF_LIFE, FAST_HALF_LIFE = 1000, 90, 20  # In periods.
_WEEKDAY_HALF_LIFE = 4
MEAN_ABS_TO_STD = 1.31  # For heavy tails; 1.25 for a Gaussian.
MAX_SHOCK = 2.5
_MIN_RETURNS = 10  # A volatility from fewer non-zero returns is not trusted.
_MAX_BREAK_DAYS = 4
_MIN_EXCESS_RANGE = 1e-4  # In percent: above the rounding of adjusted prices.
# Relative. A spread of two yields that moved alike is not exactly as it was.
_ROUNDING_ERROR = 1e-12


@dataclass(frozen=True)
class Features:
    """The models' inputs for one series. Each array has shape (T,), with a row for each price.

    Attributes:
        quantity: Whether the series holds prices or levels.
        unit: The volatility assumed until it can be estimated: 1% for prices, and for levels the
            size of their first change.
        first_forecast: The first row at which `unit` is known.
        periods_per_year: The sampling frequency, from the warm-up's dates alone.
        days: The dates.
        values: 100 times the log prices, or the levels.
        returns: Their changes. The first is NaN.
        slow_log_volatility: The log of an exponentially weighted mean of absolute returns.
        fast_log_volatility: The same with a shorter half-life.
        long_log_volatility: The same with a half-life of years.
        shocks: Returns divided by the previous row's fast volatility, and clipped.
        range_volatility: Each day's volatility by its open, high and low, or NaN.
        weekend_effect: The log of the days to the next price, less its mean, as seen so far on
            this day of the week.
    """

    quantity: Quantity
    unit: float
    first_forecast: int
    periods_per_year: float
    days: pd.DatetimeIndex
    values: Floats
    returns: Floats
    slow_log_volatility: Floats
    fast_log_volatility: Floats
    long_log_volatility: Floats
    shocks: Floats
    range_volatility: Floats
    weekend_effect: Floats

    @property
    def trading_days_per_period(self) -> float:
        return TRADING_DAYS_PER_YEAR / self.periods_per_year

    @cached_property
    def trend_signal(self) -> Floats:
        """Positive near recent highs, negative in a drawdown, and NaN before a few changes."""
        values, returns = pd.Series(self.values, self.days), pd.Series(self.returns, self.days)
        nonzero = returns.where(returns != 0)
        signal = _compute_trend_signal(values, nonzero, self.periods_per_year, self.quantity)
        return np.array(signal, np.float64)


def compute_features(prices: "pd.Series[float]") -> Features:
    days = to_local_dates(prices.index)
    quantity, values = get_quantity(prices), np.asarray(prices, np.float64)
    if quantity == LEVELS:
        returns = np.diff(values, prepend=np.nan)
        returns[np.abs(returns) < _ROUNDING_ERROR * np.maximum.accumulate(np.abs(values))] = 0
        changed = np.flatnonzero(np.abs(returns) > 0)
        first, unit = (
            (int(changed[0]), abs(returns[changed[0]])) if len(changed) else (len(days), 1)
        )
    else:
        values = 100 * np.log(values)
        returns, first, unit = np.diff(values, prepend=np.nan), 0, 1
    # Unchanged prices are mostly days without trading.
    sizes = np.where(returns != 0, np.abs(returns) * MEAN_ABS_TO_STD, np.nan)
    long, slow, fast = (
        np.log(np.nan_to_num(average_past(sizes, half_life, _MIN_RETURNS), nan=unit))
        for half_life in (LONG_HALF_LIFE, SLOW_HALF_LIFE, FAST_HALF_LIFE)
    )
    return Features(
        quantity=quantity,
        unit=unit,
        first_forecast=first,
        periods_per_year=periods_per_year(days[: WARM_UP + 1]),
        days=days,
        values=values,
        returns=returns,
        long_log_volatility=long,
        slow_log_volatility=slow,
        fast_log_volatility=fast,
        shocks=np.r_[0, returns[1:] / np.exp(fast[:-1])].clip(-MAX_SHOCK, MAX_SHOCK),
        range_volatility=_estimate_range_volatility(
            None if quantity == LEVELS else get_ranges(prices), returns
        ),
        weekend_effect=_estimate_weekend_effect(days),
    )


def _estimate_range_volatility(ranges: Floats | None, returns: Floats) -> Floats:
    """The root of Garman and Klass's variance plus the squared overnight return, or NaN."""
    if ranges is None:
        return np.full(len(returns), np.nan)
    opens, highs, lows = 100 * np.log(ranges.T)
    # Without an open, the day is taken to begin as near to the last close as its range allows.
    opens = np.where(np.isnan(opens), np.clip(-returns, lows, highs), opens)
    variances = (highs - lows) ** 2 / 2 - (2 * np.log(2) - 1) * opens**2 + (returns + opens) ** 2
    # Some vendors fill a missing range with the open and the close, or with the two closes.
    # A true range may be as narrow, but seldom two days running.
    excess = np.maximum(highs - opens.clip(min=0), opens.clip(max=0) - lows)
    is_wider = excess > _MIN_EXCESS_RANGE
    return np.where(is_wider | np.r_[False, is_wider[:-1]], np.sqrt(variances), np.nan)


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


def _estimate_weekend_effect(days: pd.DatetimeIndex) -> Floats:
    """Predict the break before the next price from the weekday, as its date is not yet known."""
    numbers = days.to_numpy("datetime64[D]").astype(np.int64)
    log_breaks = np.log(np.diff(numbers).clip(1, _MAX_BREAK_DAYS))
    following = log_breaks - average_past(log_breaks, SLOW_HALF_LIFE)
    effects, weekdays = np.zeros(len(days)), numbers % 7
    for weekday in range(7):
        rows = np.flatnonzero(weekdays == weekday)
        effects[rows[1:]] = average_past(following[rows[:-1]], _WEEKDAY_HALF_LIFE)
    return effects
