"""How often a series has a price."""

import numpy as np
import pandas as pd

from hmmapps.regimes.formats.errors import PriceError

DAYS_A_YEAR = 365.25
LONGEST_HOLIDAY = 12  # In usual waits. A longer one is a gap in the data.
OTHER_PACE = 4  # Days to weeks and weeks to months are larger factors.


def waits_between(days: pd.DatetimeIndex) -> "pd.Series[float]":
    """In calendar days, by the date that ends each."""
    return pd.Series(np.diff(days.to_numpy("datetime64[D]")).astype(float), days[1:])


def yearly_steps(days: pd.DatetimeIndex) -> float:
    waits = waits_between(days)
    return float(
        len(waits) * DAYS_A_YEAR / waits.clip(upper=LONGEST_HOLIDAY * waits.median()).sum()
    )


def refuse_change_of_pace(days: pd.DatetimeIndex, window: int) -> None:
    """Volatility is scaled at the first window's pace, so another would give wrong labels."""
    usual = waits_between(days).rolling(window).median().dropna()
    factors = usual / usual.iloc[0]
    if (is_other := (factors >= OTHER_PACE) | (factors <= 1 / OTHER_PACE)).any():
        place = int(is_other.argmax())
        day = days[place + window // 2]  # a median turns half a window late
        raise PriceError(
            f"around {day:%Y-%m-%d} the days between prices go from {usual.iloc[0]:.0f} to "
            f"{usual.iloc[place : place + window // 2].median():.0f}; "
            "keep one pace with --start or --end"
        )
