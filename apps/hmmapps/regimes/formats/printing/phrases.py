"""The words and numbers that the printed summaries share."""

import numpy as np
import pandas as pd

from hmmapps import printable
from hmmapps.regimes.data.choices import LEVELS, get_quantity
from hmmapps.regimes.data.frequency import DAYS_PER_YEAR, to_days

_PERIOD_DAYS = {"day": 1.0, "week": 7.0, "month": DAYS_PER_YEAR / 12, "quarter": DAYS_PER_YEAR / 4}


def name_period(table: pd.DataFrame) -> str:
    interval = np.median(np.diff(to_days(table.index[-61:])).astype(float))
    return next((name for name, n in _PERIOD_DAYS.items() if abs(interval / n - 1) < 0.2), "step")


def name_horizon(horizon: int, period: str) -> str:
    return f"the next {period}" if horizon == 1 else f"the next {horizon:,} {period}s"


def name_model(table: pd.DataFrame) -> str:
    model = f"{'joint ' if table.attrs['joint'] else ''}{table.attrs['method']} model"
    if indicators := table.attrs["indicators"]:
        model += f", with covariates {printable(', '.join(indicators))}"
    return model


def name_event(table: pd.DataFrame) -> str:
    """What `p_bear` or `p_falling` is the probability of."""
    quantity = get_quantity(table)
    if (threshold := table.attrs.get("threshold")) is None:
        return f"the model's {quantity.regimes[-1]} state"
    if quantity == LEVELS:
        return f"a falling phase (a fall of {threshold:.3g})"
    return f"a bear market (a fall of {100 * threshold:.3g}%)"


def format_days(days: float) -> str:
    if pd.isna(days):
        return "n/a"
    if days < 100:
        return "1 day" if round(days) == 1 else f"{days:.0f} days"
    years = days / DAYS_PER_YEAR
    return f"{12 * years:.0f} months" if years < 2 else f"{years:.1f} years"


def format_probability(probability: float) -> str:
    if pd.isna(probability):
        return "n/a"
    if probability < 0.01:
        return "under 1%"
    return "over 99%" if probability > 0.99 else f"{probability:.0%}"


def format_change(change: float) -> str:
    if pd.isna(change):
        return "n/a"
    return f"{change:,.0f}" if abs(change) >= 100 else f"{change:#.3g}"


def format_percent(percent: float) -> str:
    if pd.isna(percent):
        return "n/a"
    return f"{percent:.{1 if abs(percent) >= 10 else 2 if abs(percent) >= 0.1 else 4}f}%"
