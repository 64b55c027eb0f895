"""Checks dated values, from a file or from Python, and turns them into prices."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from hmmapps.regimes.formats import names
from hmmapps.regimes.formats.choices import ValueKind
from hmmapps.regimes.formats.errors import PriceError

INDEX_BASE = 100.0
RETURNS_OPTION = "--values returns (0.01 is 1%), percent-returns or log-returns"


@dataclass(frozen=True)
class Quotes:
    """One column, in the order given. NaN is a missing value."""

    values: "pd.Series[float]"
    kind: ValueKind | None = None
    """None if nobody has said. The values must then look like prices."""
    lines: Sequence[int] | None = None
    has_percent_signs: bool = False

    def by_day(self) -> "pd.Series[float]":
        """The value of each day that has one, oldest first."""
        self._check_duplicates()
        self._refuse(self.values.abs() == np.inf, "is not a finite number")
        valid = self.values.dropna().sort_index()
        return valid[~local_days(valid.index).duplicated()].rename_axis("date")

    def prices(self) -> "pd.Series[float]":
        """A positive price for each day with a value, oldest first.

        Returns are compounded from 100.
        """
        valid = self.by_day()
        if self.kind is None and (self.has_percent_signs or _look_like_returns(valid)):
            raise PriceError(
                f"the values{_of(valid)} look like returns, not prices; "
                f"give {RETURNS_OPTION}, or --values prices"
            )
        if self.kind in (None, "prices"):
            self._refuse(self.values <= 0, "is not above zero, as a price must be")
            return valid
        if self.has_percent_signs and self.kind != "percent-returns":
            raise PriceError(
                f"the values{_of(valid)} are in percent; give --values percent-returns"
            )
        if self.kind != "log-returns":
            whole = 100 if self.kind == "percent-returns" else 1
            self._refuse(self.values <= -whole, f"loses everything, read as {self.kind}")
            valid = (valid / whole).transform(np.log1p)
        if valid.median() > 0.25 or valid.cumsum().abs().max() > 500:
            raise PriceError(f"the values{_of(valid)} are too large to be {self.kind}")
        return INDEX_BASE * valid.cumsum().transform(np.exp)

    def _check_duplicates(self) -> None:
        first_of_day = self.values.groupby(local_days(self.values.index)).transform("first")
        differs = self.values.notna() & (self.values != first_of_day)
        advice = "give one a day, and each series a column of its own"
        self._refuse(differs, f"conflicts with another value for that date; {advice}")

    def _refuse(self, faulty: "pd.Series[bool]", cause: str) -> None:
        if faulty.any():
            row = int(faulty.argmax())
            value, day = self.values.iloc[row], self.values.index[row]
            line = self.lines[row] if self.lines else None
            raise PriceError(f"{value:.10g} on {day:%Y-%m-%d} {cause}", line)


def quotes_of_series(series: object, kind: ValueKind | None) -> Quotes:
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
    return Quotes(series.astype(float).set_axis(index), kind)


def local_days(index: "pd.Index[pd.Timestamp]") -> pd.DatetimeIndex:
    """The dates on the clock where the prices were made."""
    return pd.DatetimeIndex(index).tz_localize(None).normalize()


def _look_like_returns(values: "pd.Series[float]") -> bool:
    if names.means_returns(str(values.name)) or (values < 0).mean() > 0.1:
        return True
    # Gross returns lie around 1 and, unlike prices, are no nearer to yesterday's than to that.
    around_one = len(values) > 20 and abs(values.median() - 1) < 0.03
    return around_one and values.diff().abs().median() > (values - values.median()).abs().median()


def _of(values: "pd.Series[float]") -> str:
    return "" if values.name is None else f" of {values.name!r}"
