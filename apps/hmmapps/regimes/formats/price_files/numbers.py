"""A price file's column of numbers, all read with one decimal mark."""

import math
from collections.abc import Iterable, Mapping

from hmmapps.io.tables.numerals import DecimalMark, is_missing, readings
from hmmapps.regimes.data.errors import PriceError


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
