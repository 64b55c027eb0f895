"""The fields of BED and GFF rows, also as R or a spreadsheet saves them."""

import csv
import re
from decimal import Decimal

POSITION = re.compile(r"\d{1,15}(\.0)?|\d{1,3}(,\d{3}){1,4}|\d(\.\d+)?[eE]\+(0\d|1[0-4])", re.ASCII)
"""A coordinate, such as 100000, 100000.0, 100,000 or 1e+05."""


def split_csv(line: str, separator: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True))


def strip_quotes(fields: list[str]) -> list[str]:
    return [field.strip().removeprefix('"').removesuffix('"') for field in fields]


def is_comment(text: str) -> bool:
    """Whether a line or first field starts a comment, or a `track` or `browser` line."""
    return text.startswith("#") or text.split()[:1] in (["track"], ["browser"])


def parse_position(text: str, minimum: int = 0) -> int:
    """Parse a coordinate. Raises ValueError unless it is an exact integer of at least `minimum`."""
    if text.isdigit() and text.isascii() and len(text) <= 15 and int(text) >= minimum:
        return int(text)  # the usual case, for which Decimal is slow
    value = Decimal(text.replace(",", "")) if POSITION.fullmatch(text) else None
    if value is None or value % 1 or value < minimum:
        raise ValueError(
            f"{text[:40]!r} is not a position: write a whole number, {minimum} or more"
        )
    # R writes 1e+05 only where it is exact, but a spreadsheet's 1.23E+07 is rounded.
    if "E" in text and value.as_tuple().exponent:
        raise ValueError(f"{text!r} has lost digits; save positions as whole numbers")
    return int(value)
