"""Selects the price columns of a table, given the names of its numeric columns by position."""

import re
from collections.abc import Mapping, Sequence

from hmmapps.regimes.data.column_names import (
    ADJUSTED_CLOSE,
    CLOSE,
    NOT_PRICE,
    OTHER_PRICE,
    PRICES_BY_PREFERENCE,
    RETURN,
    has_word,
    is_return,
    normalise,
)
from hmmapps.regimes.data.errors import PriceError

_NOT_CLOSE = f"{OTHER_PRICE}|{NOT_PRICE}"


def select_columns(
    names: Mapping[int, str], wanted: str | Sequence[str] | None, all_columns: bool
) -> list[int]:
    """The positions of the columns that `--column` or `--all-columns` asks for, or of the close."""
    if wanted and all_columns:
        raise PriceError("give --column or --all-columns, not both")
    if wanted:
        each = [wanted] if isinstance(wanted, str | int) else wanted
        return list(dict.fromkeys(_find_column(names, str(one)) for one in each))
    return _find_price_columns(names) if all_columns else [_find_close(names)]


def _find_price_columns(names: Mapping[int, str]) -> list[int]:
    """The closes, if any are named so. Otherwise a lone LOW or NAV may well be a ticker."""
    for pattern in ADJUSTED_CLOSE, CLOSE:
        closes = [n for n, name in names.items() if has_word(pattern, name)]
        if closes := [n for n in closes if not has_word(f"prev|previous|{RETURN}", names[n])]:
            return closes
    prices = [n for n, name in names.items() if not has_word(NOT_PRICE, name)]
    is_one_asset = sum(has_word(OTHER_PRICE, name) for name in names.values()) > 1
    return prices if prices and not is_one_asset else [_find_close(names)]


def _find_column(names: Mapping[int, str], wanted: str) -> int:
    """The column with this name, else with this number, counted from 1."""
    for matches in (
        [n for n, name in names.items() if name == wanted],
        [n for n, name in names.items() if normalise(name) == normalise(wanted)],
        [n for n in names if str(n + 1) == wanted],
    ):
        if len(matches) == 1:
            return matches[0]
    raise PriceError(f"no single column is named {wanted!r}; {_suggest_columns(names)}")


def _find_close(names: Mapping[int, str]) -> int:
    """The adjusted close, else the close, else the price, else the only candidate."""
    candidates = {n: name for n, name in names.items() if not has_word(_NOT_CLOSE, name)}
    for pattern in (*PRICES_BY_PREFERENCE, "mkt rf"):
        matches = [
            n for n, name in candidates.items() if has_word(pattern, name) and not is_return(name)
        ]
        exact = [n for n in matches if re.fullmatch(pattern, normalise(names[n]))]
        if len(exact or matches) == 1:
            return (exact or matches)[0]
        if matches:
            break
    if len(candidates) == 1:
        return next(iter(candidates))
    advice = f"{_suggest_columns(names)}, or --all-columns"
    raise PriceError(f"cannot tell which column holds the closing price; {advice}")


def _suggest_columns(names: Mapping[int, str]) -> str:
    shown = [repr(name) for name in names.values()]
    return f"give --column with one of {', '.join(shown[:12])}{', ...' if shown[12:] else ''}"
