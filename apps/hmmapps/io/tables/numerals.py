"""A number in a cell: either decimal mark, grouped digits, a currency or percent sign."""

import re
import unicodedata
from collections.abc import Callable, Sequence

from hmmapps.io.tables.options import DecimalMark

MARKS: dict[DecimalMark, str] = {"point": ".", "comma": ","}
MISSING = frozenset(
    {"", ".", "?", "-", "--", "\N{EN DASH}", "\N{EM DASH}", "null", "none", "nan", "na", "nd"}
    | {"n/a", "n.a.", "#n/a", "#n/a n/a", "<na>", "#nv", r"\n"}
    | {"#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#spill!", "#calc!", "#error!"}
    | {"#wert!", "#bezug!", "#zahl!"}
)
"""What stands for a missing number, in any case."""

_CODES = "usd|eur|gbp|gbx|jpy|chf|cad|aud|nzd|cny|hkd|sgd|inr|krw|brl|mxn|zar|sek|nok|dkk|pln|czk"
_SIGN, _WORD = r"[a-z]{0,2}\$|[¢-¥\u20a0-\u20c0円元%]", rf"(?:{_CODES}|kr\.?|zł|kč|rs\.?)"
# Letters joined to a whole number are a name, as rs123 is.
_UNIT = re.compile(rf"^([-+]?)(?:{_SIGN}|{_WORD}(?!(?<!\.)\d+$|\.))|(?:{_SIGN}|{_WORD})$")
_SPACING = re.compile(r"(?<=\d)[ '\u2019](?=\d{3}(?!\d))")
_PLAIN = re.compile(r"\d+\.(?:\d\d?|\d{4,})")
_BARE = re.compile(r"-?[0-9]+(?:\.[0-9]+)?")
_WHOLE_OR_THOUSANDS = re.compile(r"[0-9]+|[1-9][0-9]{0,2}\.[0-9]{3}")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_GRAMMAR = r"[-+]?(?:(?:\d+|[1-9]\d{0,2}(?:G\d\d)*(?:G\d{3})+)(?:D\d*)?|D\d+)(?:e[-+]?\d+)?"
_GROUPING = {".": ",", ",": "."}
_PATTERNS = {
    mark: re.compile(_GRAMMAR.replace("D", re.escape(mark)).replace("G", re.escape(group)))
    for mark, group in _GROUPING.items()
}


def is_missing(text: str) -> bool:
    return text.lower() in MISSING


def is_number(text: str) -> bool:
    return bool(_BARE.fullmatch(text) or parse_number(text))


def mostly(test: Callable[[str], bool], cells: Sequence[str]) -> bool:
    """Whether half of the cells or more pass the test. Just over half may settle it."""
    middle = len(cells) // 2 + 1
    passed = sum(map(test, cells[:middle]))
    if 0 < passed < middle:
        passed += sum(map(test, cells[middle:]))
    return 2 * passed >= len(cells)


def parse_number(text: str) -> dict[DecimalMark, float]:
    """The number that `text` means with each decimal mark. Empty if it is no number."""
    if _PLAIN.fullmatch(text):  # by far the commonest, and much quicker
        return {"point": float(text)}
    if _ISO_DATE.fullmatch(text):
        return {}
    if _WHOLE_OR_THOUSANDS.fullmatch(text):
        return {"point": float(text), "comma": float(text.replace(".", ""))}
    text = unicodedata.normalize("NFKC", text).strip().lower().replace("\N{MINUS SIGN}", "-")
    text = _without_unit(text)
    if text.startswith("(") and text.endswith(")"):  # as accountants write a loss
        text = "-" + _without_unit(text[1:-1])
    elif text.endswith("-"):  # as SAP does
        text = "-" + text[:-1]
    text = _SPACING.sub("", text)
    return {
        name: float(text.replace(_GROUPING[mark], "").replace(mark, "."))
        for name, mark in MARKS.items()
        if _PATTERNS[mark].fullmatch(text)
    }


def _without_unit(text: str) -> str:
    return _UNIT.sub(lambda match: match[1] or "", text).strip()
