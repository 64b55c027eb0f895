"""The rows of GFF3, and of tables laid out like it."""

import csv
import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import chain
from typing import TextIO

from hmmapps import Source

Rows = Iterator[tuple[int, list[str]]]

POSITION = re.compile(r"\d{1,15}(\.0)?|\d{1,3}(,\d{3}){1,4}|\d(\.\d+)?[eE]\+(0\d|1[0-4])", re.ASCII)
_AS_CSV = re.compile(r"[^\s,;]*([,;]).*\1")


def rows_from(file: TextIO, start: int, first_line: str) -> Rows:
    """Each row's cells after its line's number, up to the FASTA that GFF3 may end in."""
    for number, line in enumerate(chain([first_line], file), start):
        if line.startswith(("##FASTA", ">")):
            return
        cells = cells_of(line)
        if any(cells) and not cells[0].startswith("#") and not is_for_browser(cells[0]):
            yield number, cells


def cells_of(line: str) -> list[str]:
    cells = line.split("\t") if line.count("\t") >= 2 else line.split(maxsplit=11)
    if "\t" not in line and (found := _AS_CSV.match(line)) and len(line) < csv.field_size_limit():
        cells = next(csv.reader([line], delimiter=found[1], skipinitialspace=True))
    return [cell.strip().removeprefix('"').removesuffix('"') for cell in cells]


def is_for_browser(line: str) -> bool:
    return line.split()[:1] in (["track"], ["browser"])


def is_gff(cells: list[str]) -> bool:
    return len(cells) >= 5 and not POSITION.fullmatch(cells[2]) and cells[3].isdecimal()


def span(source: Source, number: int, start: str, end: str, first: int = 0) -> tuple[int, int]:
    """0-based and half-open, from positions that count from `first`."""
    try:
        left, right = position(start, first) - first, position(end, first)
    except ValueError as error:
        raise source.error(str(error), number) from error
    if left >= right:
        raise source.error(f"the start, {start}, must lie before the end, {end}", number)
    return left, right


def position(text: str, first: int = 0) -> int:
    value = Decimal(text.replace(",", "")) if POSITION.fullmatch(text) else None
    if value is None or value % 1 or value < first:
        raise ValueError(f"{text[:40]!r} is not a position: write a whole number, {first} or more")
    # R writes 1e+05 only where it is exact, but a spreadsheet's 1.23E+07 is rounded.
    if "E" in text and value.as_tuple().exponent:
        raise ValueError(f"{text!r} has lost digits; save positions as whole numbers")
    return int(value)
