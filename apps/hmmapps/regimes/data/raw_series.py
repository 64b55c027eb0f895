"""A column of dated values as it was read, and its conversion to a checked price series."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from hmmapps.regimes.data import column_names
from hmmapps.regimes.data.choices import RETURN_KINDS, ValueKind
from hmmapps.regimes.data.errors import PriceError
from hmmapps.regimes.data.frequency import periods_per_year, to_days, to_local_dates
from hmmapps.regimes.data.ranges import Bars, attach_bars, get_bars

INDEX_BASE = 100.0
RETURNS_OPTION = "--values returns (0.01 is 1%), percent-returns or log-returns"
LEVELS_OPTION = "--values levels for a yield or a spread"

_MAX_LEVEL = 1e50
_MIN_PERSISTENCE = 0.7  # Nearly every random walk of 62 steps has more, and traded returns have 0.
_MAX_PREDICTABLE_RETURN = 0.25  # A year. US Treasury bills paid 15% in 1981.


@dataclass(frozen=True)
class RawSeries:
    """Dated values, not yet sorted or checked.

    Attributes:
        values: The values in the order given. NaN is missing, and so is a row dated NaT.
        kind: Prices, levels or a kind of returns. If None, the values must look like prices.
        lines: Each value's line in its file, for error messages.
        has_percent_signs: Whether any value was written with `%`.
        errors: By line, why a cell could not be read. It matters only if its row is used.
        origin: Where the values stood, if not in a column of their own.
        column: In a long panel, the name of the column of values.
        bars: Each value's open, high and low, if the input has them.
    """

    values: "pd.Series[float]"
    kind: ValueKind | None = None
    lines: NDArray[np.int64] | None = None
    has_percent_signs: bool = False
    errors: Mapping[int, str] = field(default_factory=dict)
    origin: str | None = None
    column: str | None = None
    bars: Bars | None = None

    @classmethod
    def from_pandas(cls, series: object, kind: ValueKind | None) -> Self:
        if not isinstance(series, pd.Series):
            raise PriceError(
                f"give a pandas Series or DataFrame indexed by date, not a {type(series).__name__}"
            )
        index = series.index
        if isinstance(index, pd.PeriodIndex):
            index = index.to_timestamp(how="end").normalize()
        elif index.inferred_type == "date":
            index = pd.DatetimeIndex(index)
        if not isinstance(index, pd.DatetimeIndex) or index.hasnans:
            raise PriceError("the Series needs a date for each value; see pandas.to_datetime")
        if not pd.api.types.is_any_real_numeric_dtype(series):
            raise PriceError(f"the Series must hold numbers, not {series.dtype}")
        values = series.astype(float).set_axis(index)
        return cls(values, kind, bars=get_bars(values))

    @property
    def filled_rows(self) -> NDArray[np.intp]:
        """The rows that have both a date and a value."""
        return np.flatnonzero(~np.isnan(self.values.to_numpy()) & self.values.index.notna())

    @cached_property
    def is_tidy(self) -> bool:
        """Whether each row has a value and a later date than the last, which saves most checks."""
        days = to_days(self.values.index)
        is_filled = len(self.filled_rows) == len(days)
        return is_filled and bool((days[1:] > days[:-1]).all())

    @property
    def is_intraday(self) -> bool:
        if self.is_tidy:
            return False
        times = self.values.dropna().index
        return times.nunique() > to_local_dates(times).nunique()

    def take(self, rows: NDArray[np.intp]) -> Self:
        lines = None if self.lines is None else self.lines[rows]
        bars = None if self.bars is None else self.bars[rows]
        return replace(self, values=self.values.iloc[rows], lines=lines, bars=bars)

    def sort(self) -> Self:
        """Keep the filled rows, oldest first."""
        if self.is_tidy:
            return self
        rows = self.filled_rows
        return self.take(rows[self.values.index[rows].argsort(kind="stable")])

    def clean(self) -> "pd.Series[float]":
        """Return the last value of each date that has any, oldest first."""
        if self.errors and self.lines is not None:
            for line in self.lines[np.isin(self.lines, list(self.errors))][:1].tolist():
                raise PriceError(self.errors[line], line)
        self.refuse(np.isinf(self.values.to_numpy()), "is not a finite number")
        if (valid := self.sort()).is_tidy:
            return valid.values.rename_axis("date")
        times, days = valid.values.index, to_local_dates(valid.values.index)
        closes = valid.take(np.flatnonzero(times.isin(times[~days.duplicated("last")])))
        is_repeat = closes.values.index.duplicated()
        advice = "give one a day, and --series if a column tells several series apart"
        is_conflict = is_repeat & (closes.values.diff() != 0)
        closes.refuse(is_conflict, f"conflicts with another value for that date; {advice}")
        return closes.values[~is_repeat].rename_axis("date")

    def to_prices(self) -> "pd.Series[float]":
        """Return the cleaned values as positive prices, or as levels if that is their kind."""
        values = self.clean()
        if self.kind == "levels":
            self.refuse(self.values.abs() > _MAX_LEVEL, "is too large")
        elif self.kind in RETURN_KINDS:
            values = self._compound(values)
        else:
            self._check_kind(values)
            advice = "--drop-nonpositive leaves such rows out"
            self.refuse(
                self.values.to_numpy() <= 0, f"is not above zero, as a price must be; {advice}"
            )
        values.attrs = {"levels": True} if self.kind == "levels" else {}
        if self.kind in (None, "prices") and (valid := self.sort()).bars is not None:
            attach_bars(values, valid.values, valid.bars)
        return values

    def drop_nonpositive(self) -> Self:
        """Leave out values at or below zero, once it is clear that they are meant as prices."""
        if self.kind is None:
            self._check_kind(self.clean())
        return replace(self, values=self.values.mask(self.values <= 0))

    def _check_kind(self, values: "pd.Series[float]") -> None:
        """Refuse values that behave as returns or levels."""
        is_unlike_prices = self.kind is None and (
            self.has_percent_signs or column_names.is_return(str(values.name))
        )
        is_positive = len(values) > 0 and values.to_numpy().min() > 0
        if is_positive and not is_unlike_prices and not _looks_like_returns(values):
            return
        is_level = behaves_as_levels(values)
        if is_level and (is_unlike_prices or _walks_to_zero(values)):
            cause = "reach zero or below" if values.min() <= 0 else "do not look like prices"
            raise PriceError(
                f"{_name_values(values)} {cause}, and each is near the last; {_advise(values)}"
            )
        if is_unlike_prices or (self.kind is None and not is_level and _looks_like_returns(values)):
            raise PriceError(
                f"{_name_values(values)} look like returns, not prices; "
                f"give {RETURNS_OPTION}, or --values prices"
            )

    def _compound(self, returns: "pd.Series[float]") -> "pd.Series[float]":
        subject, unit = _name_values(returns), 100 if self.kind == "percent-returns" else 1
        # Returns that persist are predictable, so they cannot be much more than an interest rate.
        if behaves_as_levels(returns):
            yearly = returns.abs().mean() / unit * periods_per_year(to_local_dates(returns.index))
            if yearly > _MAX_PREDICTABLE_RETURN:
                raise PriceError(
                    f"{subject} are each near the last, and as {self.kind} would gain or lose a "
                    f"predictable {yearly:,.0%} a year; {_advise(returns)}. "
                    "If they are returns, put 'return' in their name"
                )
        if self.has_percent_signs and self.kind != "percent-returns":
            raise PriceError(f"{subject} are in percent; give --values percent-returns")
        if self.kind != "log-returns":
            self.refuse(self.values <= -unit, f"loses everything, read as {self.kind}")
            returns = (returns / unit).transform(np.log1p)
        if returns.median() > 0.25 or returns.cumsum().abs().max() > 500:
            raise PriceError(f"{subject} are too large to be {self.kind}")
        return INDEX_BASE * returns.cumsum().transform(np.exp)

    def refuse(self, is_bad: ArrayLike, cause: str) -> None:
        """Raise an error that names the first bad value, if there is one."""
        for row in np.flatnonzero(np.asarray(is_bad) & self.values.index.notna())[:1].tolist():
            value, day = self.values.iloc[row], self.values.index[row]
            line = None if self.lines is None else int(self.lines[row])
            raise PriceError(f"{value:.10g} on {day:%Y-%m-%d} {cause}", line)


def behaves_as_levels(values: "pd.Series[float]") -> bool:
    """Whether each value is near the last, and their name does not say that they are returns.

    The autocorrelation is that of the ranks, which a few bad values hardly move.
    """
    if len(values) <= 20 or column_names.is_surely_return(str(values.name)):
        return False
    ranks = values.rank().to_numpy() - (len(values) + 1) / 2
    return bool(ranks[1:] @ ranks[:-1] > _MIN_PERSISTENCE * (ranks @ ranks))


def _walks_to_zero(values: "pd.Series[float]") -> bool:
    """A level crosses zero by a step like those around it, whereas a bad price jumps there."""
    steps = values.diff().abs()
    is_crossing = (values > 0).astype(int).diff().abs() == 1
    if not is_crossing.any():
        return bool(values.max() <= 0)
    nearby = steps[~is_crossing & (steps > 0)].rolling(21, min_periods=1, center=True).max()
    return bool((steps / nearby.reindex(steps.index).ffill().bfill())[is_crossing].median() < 3)


def _advise(levels: "pd.Series[float]") -> str:
    return f"give {LEVELS_OPTION}{', or --values prices' if levels.min() > 0 else ''}"


def _name_values(values: "pd.Series[float]") -> str:
    return "the values" if values.name is None else f"the values of {values.name!r}"


def _looks_like_returns(values: "pd.Series[float]") -> bool:
    numbers = values.to_numpy()
    if (numbers < 0).sum() > 0.1 * len(numbers):
        return True
    # Gross returns scatter around 1. Unlike prices, they are no nearer to the previous value.
    around_one = len(values) > 20 and abs(np.median(numbers) - 1) < 0.03
    return bool(
        around_one and values.diff().abs().median() > (values - values.median()).abs().median()
    )
