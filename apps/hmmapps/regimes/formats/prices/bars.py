"""Finds the columns of open, high and low that belong to a column of closes."""

import re
from collections.abc import Callable, Iterator, Mapping

import numpy as np
from numpy.typing import NDArray

from hmmapps.regimes.data.column_names import CLOSE, HIGH, LOW, OPEN, PRICE, normalise
from hmmapps.regimes.data.ranges import Bars, scale_bars

_ROLES = {"open": OPEN, "high": HIGH, "low": LOW, "close": CLOSE, "price": PRICE}
_ADJUSTED = re.compile(r"(?<!\S)adj(usted)?(?!\S)|(?<!\S)adj(?=open|high|low|close)")
_FILLER = re.compile(rf"(?<!\S)({PRICE})(?!\S)|^\d ")  # Alpha Vantage writes `1. open`.

_Key = tuple[str, bool, str]
"""A column's role, whether it is adjusted, and the rest of its name, such as a ticker."""


class BarColumns:
    """The bars among a table's columns of numbers, whose `names` are given by position."""

    def __init__(self, names: Mapping[int, str]) -> None:
        self._names = names
        self._columns: dict[_Key, list[int]] = {}
        for column, name in names.items():
            for key in set(_parse(name)):
                self._columns.setdefault(key, []).append(column)

    def find(self, column: int) -> dict[str, int]:
        """The columns of high, low, close and perhaps open that go with this one, or none."""
        for role, is_adjusted, rest in _parse(self._names[column]):
            if role not in ("close", "price"):
                continue
            for adjusted in dict.fromkeys([is_adjusted, False]):
                found = {
                    each: columns[0]
                    for each in _ROLES
                    if len(columns := self._columns.get((each, adjusted, rest), [])) == 1
                }
                price = found.pop("price", None)
                close = column if adjusted == is_adjusted else found.get("close", price)
                if close is not None and "high" in found and "low" in found:
                    return found | {"close": close}
        return {}

    def read(self, column: int, read_numbers: Callable[[int], NDArray[np.float64]]) -> Bars | None:
        """The bars on the scale of this column, or None if it has none."""
        if not (found := self.find(column)):
            return None
        highs, lows = read_numbers(found["high"]), read_numbers(found["low"])
        opens = read_numbers(found["open"]) if "open" in found else np.full(len(highs), np.nan)
        bars = np.column_stack([opens, highs, lows])
        if found["close"] == column:
            return bars
        return scale_bars(bars, read_numbers(found["close"]), read_numbers(column))


def _parse(name: str) -> Iterator[_Key]:
    """Yield each reading of a name. `High LOW` has two, since LOW is also a ticker."""
    words, n_adjusted = _ADJUSTED.subn("", normalise(name))
    for role, pattern in _ROLES.items():
        if match := re.search(rf"(?<!\S)({pattern})(?!\S)", words):
            rest = words[: match.start()] + words[match.end() :]
            yield role, n_adjusted > 0, " ".join(_FILLER.sub("", rest).split())
    if n_adjusted:  # quantmod writes `SPY.Adjusted`.
        yield "price", True, " ".join(words.split())
