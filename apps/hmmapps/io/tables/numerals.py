"""A number in a cell: either decimal mark, grouped digits, a currency or percent sign."""

import re
import unicodedata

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
_GRAMMAR = r"[-+]?(?:(?:\d+|[1-9]\d{0,2}(?:G\d\d)*(?:G\d{3})+)(?:D\d*)?|D\d+)(?:e[-+]?\d+)?"
_GROUPING = {".": ",", ",": "."}
_PATTERNS = {
    mark: re.compile(_GRAMMAR.replace("D", re.escape(mark)).replace("G", re.escape(group)))
    for mark, group in _GROUPING.items()
}


def is_missing(text: str) -> bool:
    return text.lower() in MISSING


def is_number(text: str) -> bool:
    return bool(parse_number(text))


def parse_number(text: str) -> dict[DecimalMark, float]:
    """The number that `text` means with each decimal mark. Empty if it is no number."""
    if _PLAIN.fullmatch(text):  # by far the commonest, and much quicker
        return {"point": float(text)}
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
