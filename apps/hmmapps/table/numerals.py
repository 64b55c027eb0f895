"""A number in a cell: either decimal mark, grouped digits, a currency or percent sign."""

import re
import unicodedata
from collections.abc import Iterable

NO_TEXT = frozenset({"", "?", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null"})
NO_NUMBER = NO_TEXT | {"-", "--", "\N{EN DASH}", "\N{EM DASH}", ".", "None", "none", "na", "NAN"}

_DECORATION = re.compile(r"[$€£¥%]|(?<=\d)[\s'\u2019](?=\d{3}(?!\d))")
_GRAMMAR = r"[-+]?(?:(?:\d+|[1-9]\d{0,2}(?:G\d{3})+)(?:D\d*)?|D\d+)(?:[eE][-+]?\d+)?"
_GROUPING = {".": ",", ",": "."}
_PATTERNS = {
    mark: re.compile(_GRAMMAR.replace("D", re.escape(mark)).replace("G", re.escape(group)))
    for mark, group in _GROUPING.items()
}


def number(text: str, decimal: str) -> float | None:
    text = unicodedata.normalize("NFKC", text)
    bare = _DECORATION.sub("", text).strip().replace("\N{MINUS SIGN}", "-")
    if bare[:1] + bare[-1:] == "()":
        bare = "-" + bare[1:-1]
    if not _PATTERNS[decimal].fullmatch(bare):
        return None
    return float(bare.replace(_GROUPING[decimal], "").replace(decimal, "."))


def is_number(text: str) -> bool:
    return any(number(text, mark) is not None for mark in _GROUPING)


def is_ambiguous(text: str) -> bool:
    """As 1,234 is."""
    return len({number(text, mark) for mark in _GROUPING} - {None}) > 1


def evident_mark(texts: Iterable[str]) -> str | None:
    """The decimal mark that more of the texts can be read with."""
    lead = sum((number(text, ",") is None) - (number(text, ".") is None) for text in texts)
    return None if not lead else "." if lead > 0 else ","
