"""Numbers as price files spell them: either decimal mark, grouped digits, currency signs."""

import math
import re
import unicodedata
from collections.abc import Iterable, Mapping

from hmmapps.regimes.reading.choices import DecimalMark
from hmmapps.regimes.reading.errors import PriceError

_MISSING = {"", ".", "-", "--", "\N{EN DASH}", "\N{EM DASH}", "null", "none", "nan", "na", "nd"}
_MISSING |= {"n/a", "n.a.", "#n/a", "#n/a n/a", "<na>"}
_CODES = "usd|eur|gbp|gbx|jpy|chf|cad|aud|nzd|cny|hkd|sgd|inr|krw|brl|mxn|zar|sek|nok|dkk|pln|czk"
_UNIT = rf"(?:[a-z]{{0,2}}\$|[¢-¥\u20a0-\u20c0円元%]|{_CODES}|kr\.?|zł|kč|rs\.?)"
_DECORATION = re.compile(rf"^([-+]?){_UNIT}|{_UNIT}$")
_GROUPING = re.compile(r"(?<=\d)[ '\u2019](?=\d{3}(?!\d))")
_PLAIN = re.compile(r"\d+\.(?:\d\d?|\d{4,})")
_GRAMMAR = r"[-+]?(?:(?:\d+|[1-9]\d{0,2}(?:G\d\d)*(?:G\d{3})+)(?:D\d*)?|D\d+)(?:e[-+]?\d+)?"
_MARKS: dict[DecimalMark, tuple[str, str]] = {"point": (".", ","), "comma": (",", ".")}
_PATTERNS = {
    name: re.compile(_GRAMMAR.replace("D", re.escape(mark)).replace("G", re.escape(group)))
    for name, (mark, group) in _MARKS.items()
}


def is_missing(text: str) -> bool:
    return text.lower() in _MISSING


def readings(text: str) -> dict[DecimalMark, float]:
    """The number that `text` means with each decimal mark. Empty if it is no number."""
    if _PLAIN.fullmatch(text):  # by far the commonest, and much quicker
        return {"point": float(text)}
    text = unicodedata.normalize("NFKC", text).lower().replace("\N{MINUS SIGN}", "-")
    if text.startswith("(") and text.endswith(")"):
        text = "-" + text[1:-1]
    text = _GROUPING.sub("", _DECORATION.sub(lambda match: match[1] or "", text).strip())
    return {
        name: float(text.replace(group, "").replace(mark, "."))
        for name, (mark, group) in _MARKS.items()
        if _PATTERNS[name].fullmatch(text)
    }


def parse_numbers(
    cells: Mapping[int, str], mark: DecimalMark | None, hints: Iterable[str], point_is_usual: bool
) -> list[float]:
    """Read a column, given by line number, with one decimal mark. A missing value is NaN.

    Where every number is like 1,234, the cells in `hints` may settle the mark. Failing
    that, 1.234 is read with a decimal point if `point_is_usual`.
    """
    rows = {line: readings(text) for line, text in cells.items() if not is_missing(text)}
    mark = mark or _first_certain_mark(rows.values()) or _first_certain_mark(map(readings, hints))
    if mark is None and point_is_usual and not any("," in text for text in cells.values()):
        mark = "point"
    numbers = dict.fromkeys(cells, math.nan)
    for line, row in rows.items():
        if mark is None and len(set(row.values())) > 1:
            raise PriceError(
                f"{cells[line]!r} could be {row['point']:g} or {row['comma']:g}; "
                "give --decimal point or --decimal comma",
                line,
            )
        numbers[line] = row.get(mark or "point", math.nan)
        if not math.isfinite(numbers[line]):
            how = f" with a decimal {mark}, as the rest is read" if len(row) == 1 else ""
            raise PriceError(f"{cells[line]!r} is not a number{how}", line)
    return list(numbers.values())


def _first_certain_mark(rows: Iterable[dict[DecimalMark, float]]) -> DecimalMark | None:
    return next((mark for row in rows if len(row) == 1 for mark in row), None)
