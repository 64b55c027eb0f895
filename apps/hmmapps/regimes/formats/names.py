"""What a column's name says about its contents."""

import re
import unicodedata
from collections.abc import Mapping, Sequence

from hmmapps.regimes.formats.errors import PriceError

_DATE = "date|dates|datetime|time|timestamp|day|datum|data|fecha|дата|日付|日期|날짜"
_CLOSE = (
    "close|closing|settle|settlement|schluss|schlusskurs|zamkniecie|cloture|cierre|chiusura|"
    "fechamento|slot|slotkoers|закрытие|終値|收盘|收盘价|종가"
)
_ADJUSTED = rf"adj(usted)? ?({_CLOSE}|price)|close ?adj(usted)?|adjusted"
_PRICE = "price|last|nav|value|kurs|zuletzt|cours|dernier|precio|ultimo|prezzo|preco|цена"
_BEST_FIRST = (_ADJUSTED, _CLOSE, _PRICE)
_RETURN = "returns?|ret|retx|logret|rendite|change|chg|pct|percent|%"
_OTHER_PRICE = "prev|previous|open|high|low"
_NO_PRICE = "vol|volume|turnover|traded|dividends?"
_NO_CLOSE = f"{_OTHER_PRICE}|{_NO_PRICE}"
_FAMA_FRENCH = {"mkt rf", "smb", "hml", "rmw", "cma", "rf", "mom"}


def plain(name: str) -> str:
    """Lower-case words without accents or punctuation: `Adj. Close**` is `adj close`."""
    letters = re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name)).casefold()
    return " ".join(re.findall(r"[^\W_]+|%", unicodedata.normalize("NFC", letters)))


def means_date(name: str) -> bool:
    return _mentions(_DATE, name)


def means_price(name: str) -> bool:
    return any(_mentions(words, name) for words in _BEST_FIRST)


def means_returns(name: str) -> bool:
    return _mentions(_RETURN, name) and not _mentions("index", name)


def is_fama_french(name: str) -> bool:
    """Whether this is a factor from Kenneth French's data library, always in percent."""
    return plain(name) in _FAMA_FRENCH


def short(name: str) -> str:
    """`Close AAPL` is `AAPL`."""
    return re.sub(r"^(Adj )?Close | (Adj )?Close$", "", name)


def select_columns(
    names: Mapping[int, str], wanted: str | Sequence[str] | None, all_columns: bool
) -> list[int]:
    if wanted and all_columns:
        raise PriceError("give --column or --all-columns, not both")
    if wanted:
        each = [wanted] if isinstance(wanted, str | int) else wanted
        return list(dict.fromkeys(find_column(names, str(one)) for one in each))
    return _price_columns(names) if all_columns else [choose_column(names)]


def _price_columns(names: Mapping[int, str]) -> list[int]:
    """The closes, if any are named so. Otherwise a lone LOW or NAV may well be a ticker."""
    for words in _ADJUSTED, _CLOSE:
        closes = [n for n, name in names.items() if _mentions(words, name)]
        if closes := [n for n in closes if not _mentions(f"prev|previous|{_RETURN}", names[n])]:
            return closes
    prices = [n for n, name in names.items() if not _mentions(_NO_PRICE, name)]
    is_one_asset = sum(_mentions(_OTHER_PRICE, name) for name in names.values()) > 1
    return prices if prices and not is_one_asset else [choose_column(names)]


def find_column(names: Mapping[int, str], wanted: str) -> int:
    """The column with this name, else with this number, counted from 1."""
    for matches in (
        [n for n, name in names.items() if name == wanted],
        [n for n, name in names.items() if plain(name) == plain(wanted)],
        [n for n in names if str(n + 1) == wanted],
    ):
        if len(matches) == 1:
            return matches[0]
    raise PriceError(f"no single column is named {wanted!r}; {_choices(names)}")


def choose_column(names: Mapping[int, str]) -> int:
    """The adjusted close, else the close, else the price, else the only column that could be."""
    possible = {n: name for n, name in names.items() if not _mentions(_NO_CLOSE, name)}
    for words in (*_BEST_FIRST, "mkt rf"):
        matches = [
            n for n, name in possible.items() if _mentions(words, name) and not means_returns(name)
        ]
        exact = [n for n in matches if re.fullmatch(words, plain(names[n]))]
        if len(exact or matches) == 1:
            return (exact or matches)[0]
        if matches:
            break
    if len(possible) == 1:
        return next(iter(possible))
    raise PriceError(
        f"cannot tell which column holds the closing price; {_choices(names)}, or --all-columns"
    )


def _mentions(words: str, name: str) -> bool:
    return re.search(rf"(?<!\S)({words})(?!\S)", plain(name)) is not None


def _choices(names: Mapping[int, str]) -> str:
    shown = [repr(name) for name in names.values()]
    return f"give --column with one of {', '.join(shown[:12])}{', ...' if shown[12:] else ''}"
