"""Formats a table's rows with array operations, since pandas takes ten times as long.

A column becomes an array of shape (T, n) whose items each hold four bytes of text. Unused bytes are
zero, and are deleted once the columns are joined.
"""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hmmapps.io.tables.rows import join_cells
from hmmapps.regimes.data.frequency import to_days

Words = NDArray[np.uint32]

_MAX_EXACT = 1e15  # A float keeps any decimal of 15 digits.


def format_rows(table: pd.DataFrame, columns: Iterable[str], separator: str, prefix: str) -> str:
    """Return a line for each row: `prefix`, the date, and the columns. Absent ones are empty."""
    own, shape = dict(table.items()), (len(table), 1)
    start, between, end = (np.tile(_pack([text]), shape) for text in (prefix, separator, "\n"))
    parts = [start, _format_days(to_days(table.index).tobytes())]
    for name in columns:
        parts.append(between)
        if name in own and own[name].dtype == float:
            parts += _format_floats(own[name].to_numpy())
        elif name in own:
            parts.append(_format_others(own[name], separator))
    words = np.vstack([part.T for part in (*parts, end)]).T
    return words.tobytes().translate(None, b"\0").decode(errors="surrogatepass")


def _pack(texts: Iterable[str]) -> Words:
    encoded = np.array([text.encode(errors="surrogatepass") for text in texts], "S")
    n_words = -(-encoded.itemsize // 4)
    return encoded.astype(f"S{4 * n_words}").view(np.uint32).reshape(-1, n_words)


# Groups of three digits: whole, and then as the outermost group, without its outer zeros.
_GROUPS = [f"{n:03d}" for n in range(1000)]
_UNITS, _THOUSANDS, _FIRST_DECIMALS, _LATER_DECIMALS = (
    _pack([*(mark + g for g in _GROUPS), *(mark + (trim(g, "0") or zero) for g in _GROUPS)])
    for mark, trim, zero in [
        ("", str.lstrip, "0"),
        ("", str.lstrip, ""),
        (".", str.rstrip, "0"),
        ("", str.rstrip, ""),
    ]
)
_MINUS = _pack(["-"])[0, 0]


def _format_floats(values: NDArray[np.float64]) -> list[Words]:
    """Each float in the fewest digits that give it back, and NaN as nothing."""
    is_missing = np.isnan(values)
    sizes = np.where(is_missing, 0, np.abs(values))
    largest = float(sizes.max())
    for n_groups in range(2, 5):
        scale = 1000.0**n_groups
        if (
            largest * scale < _MAX_EXACT
            and ((scaled := np.rint(sizes * scale)) / scale == sizes).all()
        ):
            break
    else:
        return [_pack(repr(value) if value == value else "" for value in values.tolist())]
    rest, parts, is_outermost = scaled.astype(np.int64), [], np.ones(len(values), bool)
    for digits in [_LATER_DECIMALS] * (n_groups - 1) + [_FIRST_DECIMALS]:
        group = rest - 1000 * (rest := rest // 1000)
        parts.append(digits.take(group + 1000 * is_outermost, axis=0))
        is_outermost &= group == 0
    for digits in [_UNITS] + [_THOUSANDS] * ((len(str(int(largest))) - 1) // 3):
        group = rest - 1000 * (rest := rest // 1000)
        parts.append(digits.take(group + 1000 * (rest == 0), axis=0))
    if (is_negative := np.signbit(values) & ~is_missing).any():
        parts.append(is_negative[:, None] * _MINUS)
    if len(missing := np.flatnonzero(is_missing)):
        for part in parts:
            part[missing] = 0
    return parts[::-1]


def _format_others(column: "pd.Series[Any]", separator: str) -> Words:
    codes, values = pd.factorize(column)
    texts = (f"{v:%Y-%m-%d}" if isinstance(v, pd.Timestamp) else str(v) for v in values)
    return _pack([*(join_cells([text], separator) for text in texts), ""]).take(codes, axis=0)


@lru_cache(maxsize=1)  # The series of a universe mostly share their dates.
def _format_days(days: bytes) -> Words:
    return np.frombuffer(days, "datetime64[D]").astype("S12").view(np.uint32).reshape(-1, 3)
