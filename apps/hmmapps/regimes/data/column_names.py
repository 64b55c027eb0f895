"""Recognises tickers, prices and returns by a column's name, in several languages."""

import re
import unicodedata
from functools import lru_cache

_TICKER = "ticker|tic|symbol|sym|isin|cusip|sedol|figi|ric|permno|gvkey|code|id|instrument|asset"
CLOSE = (
    "close|closing|settle|settlement|schluss|schlusskurs|zamkniecie|cloture|cierre|chiusura|"
    "fechamento|slot|slotkoers|закрытие|終値|收盘|收盘价|종가"
)
ADJUSTED_CLOSE = rf"adj(usted)? ?({CLOSE}|price)|close ?adj(usted)?|adjusted"
PRICE = (
    "price|prc|dlyprc|prccd|last|nav|value|"
    "kurs|zuletzt|cours|dernier|precio|ultimo|prezzo|preco|цена"
)
PRICES_BY_PREFERENCE = (ADJUSTED_CLOSE, CLOSE, PRICE)
OPEN = (
    "open|opening|openprc|dlyopen|prcod|erster|eroffn|eroffnung|eroffnungskurs|otwarcie|ouv|"
    "ouverture|apertura|abertura|openingskoers|откр|открытие|始値|开盘|开盘价|시가"
)
HIGH = (
    "high|max|askhi|dlyhigh|prchd|hoch|tageshoch|najwyzszy|(plus )?haut|maxim[oa]|massimo|hoog|"
    "hoogste|макс|максимум|高値|高|最高|最高价|고가"
)
LOW = (
    "low|min|bidlo|dlylow|prcld|tief|tagestief|najnizszy|(plus )?bas|minim[oa]|laag|"
    "laagste|мин|минимум|安値|低|最低|最低价|저가"
)
RETURN = "returns?|ret|retx|logret|rendite|change|chg|pct|percent|%"
OTHER_PRICE = "prev|previous|open|high|low"
NOT_PRICE = "vol|volume|turnover|traded|dividends?"
_FAMA_FRENCH = {"mkt rf", "smb", "hml", "rmw", "cma", "rf", "mom"}


@lru_cache(maxsize=4096)
def normalise(name: str) -> str:
    """Reduce to lower-case words without accents or punctuation: `Adj. Close**` is `adj close`."""
    letters = re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name)).casefold()
    return " ".join(re.findall(r"[^\W_]+|%", unicodedata.normalize("NFC", letters)))


def has_word(pattern: str, name: str) -> bool:
    """Whether the pattern matches whole words of the normalised name."""
    return re.search(rf"(?<!\S)({pattern})(?!\S)", normalise(name)) is not None


def is_ticker(name: str) -> bool:
    return re.fullmatch(rf"(\w+ )?({_TICKER})s?", normalise(name)) is not None


def is_price(name: str) -> bool:
    return any(has_word(pattern, name) for pattern in PRICES_BY_PREFERENCE)


def is_crsp_price(name: str) -> bool:
    """CRSP marks the bid-ask average of a day without trades by a minus, and no price by zero."""
    return normalise(name) in ("prc", "dlyprc")


def is_return(name: str) -> bool:
    return has_word(RETURN, name) and not has_word("index", name)


def is_surely_return(name: str) -> bool:
    """Yields, too, have names with `%`, `change` or `Rendite`."""
    return is_fama_french(name) or (is_return(name) and has_word("returns?|ret|retx|logret", name))


def is_fama_french(name: str) -> bool:
    """Whether this is a factor from Kenneth French's data library, always in percent."""
    return normalise(name) in _FAMA_FRENCH


def strip_close(name: str) -> str:
    """Turn `Close AAPL` into `AAPL`."""
    return re.sub(r"^(Adj )?Close | (Adj )?Close$", "", name)
