"""Values that lie in several cells: dates on purpose, and numbers by mistake."""

import re
from collections.abc import Mapping
from itertools import islice

from hmmapps.regimes.data import column_names
from hmmapps.regimes.data.errors import PriceError
from hmmapps.regimes.formats.price_files import dates
from hmmapps.regimes.formats.price_files.cells import SAMPLE_ROWS, Rows

_PARTS = {
    "year": "year|yr|yyyy|jahr|annee|ano|anno|jaar|年",
    "month": "month|mon|mo|mm|monat|mois|mes|mese|maand|月",
    "day": "day|dd|tag|jour|dia|giorno|dag|日",
    "quarter": "quarter|qtr|quartal|trimestre",
}
_SIGN = r"[^\d,.]{0,4}"
_GROUPS, _DECIMALS = r"\d{1,3},\d{3}(?:\.\d+)?", r"\d+(?:\.\d{3})*,\d\d?"
_SPLIT_NUMBER = re.compile(rf",{_SIGN}(?:{_GROUPS}|{_DECIMALS}){_SIGN},")


def join_dates(rows: Rows) -> Rows:
    """Put columns named Year, Month and Day together in the first. No column changes its place."""
    for header_line, header in islice(rows.items(), SAMPLE_ROWS):
        if len(places := _date_parts(header)) > 1:
            below = {line: row for line, row in rows.items() if line > header_line}
            if _has_whole_dates(header, next(iter(below.values()), [])):
                break
            joined = {line: _joined(row, places) for line, row in below.items()}
            return rows | {header_line: _replaced(header, places, "Date")} | joined
    return rows


def refuse_split_numbers(body: Rows, widths: Mapping[int, int], header_width: int) -> None:
    """An unquoted 1,228.1 pushes the rest of its row along, unseen if the last cell is empty.

    `widths` counts the cells of each comma-separated line, empty ones too.
    """
    if len({header_width, *(widths[line] for line in body)}) == 1:
        return
    found = {line: _SPLIT_NUMBER.search(f",{','.join(map(_whole, body[line]))},") for line in body}
    usual = max((widths[line] for line in body if not found[line]), default=header_width)
    for line, match in found.items():
        if match and widths[line] > usual:
            raise PriceError(
                f"{widths[line]} cells where {usual} are expected; "
                f"is the comma in {match[0].strip(',')} unquoted?",
                line,
            )


def refuse_split_column(cells: Mapping[int, str], following: Mapping[int, str]) -> None:
    """If every 1,228.1 is split and last cells are left off, rows are as wide as the header."""
    pairs = {line: f"{cell},{following[line]}" for line, cell in cells.items() if cell}
    if pairs and all(re.fullmatch(rf"{_SIGN}\d{{1,3}},\d{{3}}\.\d+", p) for p in pairs.values()):
        line, pair = next(iter(pairs.items()))
        raise PriceError(
            f"is the comma in {pair} unquoted? If these are two numbers, give --decimal point", line
        )


def _whole(cell: str) -> str:
    """A cell with a comma of its own was quoted, so is no part of a split number."""
    return "?" if "," in cell else cell


def _date_parts(header: list[str]) -> dict[str, int]:
    plain = [column_names.normalise(cell) for cell in header]
    found = {
        part: n
        for part, words in _PARTS.items()
        for n, name in enumerate(plain)
        if re.fullmatch(words, name)
    }
    for wanted in ("year", "month", "day"), ("year", "month"), ("year", "quarter"):
        if all(part in found for part in wanted):
            return {part: found[part] for part in wanted}
    return {}


def _has_whole_dates(header: list[str], record: list[str]) -> bool:
    return any(
        (column_names.is_date(name) or not name) and dates.readings(dates.from_counter(cell))
        for name, cell in zip(header, record, strict=False)
    )


def _joined(row: list[str], places: dict[str, int]) -> list[str]:
    if len(row) <= max(places.values()) or not any(map(str.isdigit, row[places["year"]])):
        return row
    year, *rest = (row[n].removesuffix(".0") for n in places.values())
    if "quarter" in places:
        rest = ["Q" + rest[0].upper().removeprefix("Q")]
    return _replaced(row, places, "-".join([year, *rest]))


def _replaced(row: list[str], places: dict[str, int], text: str) -> list[str]:
    cells = dict.fromkeys(places.values(), "") | {places["year"]: text}
    return [cells.get(n, cell) for n, cell in enumerate(row)]
