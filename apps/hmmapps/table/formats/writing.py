"""The user's table again, with two more columns."""

import re
from collections.abc import Iterable, Iterator
from itertools import count
from typing import TextIO

import numpy as np

from hmmapps import say, track
from hmmapps.console.user_text import as_cell
from hmmapps.io.tables.numerals import is_number
from hmmapps.io.tables.sheet import Sheet, joined, listed, plain, split
from hmmapps.table.model.table_model import LabelledTable

NEW_COLUMNS = ("predicted", "probability")
FORMULA_ON_A_LINE = re.compile(r"\n *(?:[=@\t]|[-+](?![\d.,]*(?:[eE][-+]?\d+)?\n))")


def write_tables(tables: Iterable[LabelledTable], file: TextIO, separators: str | None) -> None:
    """Keep the first table's separator if it is among `separators`, or if those are None."""
    header: list[str] = []
    for table in tables:
        sheet = table.sheet
        if not header:
            header, separator = sheet.header, sheet.separator
            if separators and separator not in separators:
                separator = separators[0]
            file.write(joined(map(_as_text, header + _new_names(header)), separator) + "\n")
        file.writelines(_blocks(table, _places(sheet, header), separator))


def _new_names(header: list[str]) -> list[str]:
    taken = set(map(plain, header))
    choices = ([f"{name}_{k}" if k > 1 else name for name in NEW_COLUMNS] for k in count(1))
    return next(names for names in choices if taken.isdisjoint(map(plain, names)))


def _places(sheet: Sheet, header: list[str]) -> list[int]:
    if sheet.header == header:
        return list(range(len(header)))
    if sorted(map(plain, sheet.header)) != sorted(map(plain, header)):
        cause = f"its columns are not those of the first table ({listed(header)})"
        raise sheet.error(f"{cause}; label it on its own")
    return [sheet.place(name) for name in header]


def _blocks(table: LabelledTable, places: list[int], separator: str) -> Iterator[str]:
    sheet = table.sheet
    chances = [f"{k / 10_000:.4f}".replace(".", table.decimal) for k in range(10_001)]
    ends = np.array([f"{joined([chance], separator)}\n" for chance in chances], dtype=object)
    labels = {x: joined(["", _as_text(x), ""], separator) for x in set(table.labels)}
    is_same = separator == sheet.separator and places == sorted(places)
    marked = 0
    for block, rows in track(sheet.rows.blocks(), "writing", sheet.rows.n_blocks):
        if not is_same or _may_hold_formula(rows, sheet.separator):
            given = [split(row, sheet.separator) for row in rows]
            safe = [[_as_text(cell) for cell in cells] for cells in given]
            marked += sum(a != b for a, b in zip(given, safe, strict=True))
            rows = [joined([cells[k] for k in places], separator) for cells in safe]
        pieces = [""] * (3 * len(rows))
        pieces[::3], pieces[1::3] = rows, map(labels.__getitem__, table.labels[block])
        pieces[2::3] = ends[(table.probabilities[block] * 10_000).round().astype(int)].tolist()
        yield "".join(pieces)
    if marked:
        say(f"{sheet.name}: in {marked:,} rows, a cell like a formula now starts with '")


def _may_hold_formula(rows: list[str], separator: str) -> bool:
    cells = "\n".join(["", *rows, ""]).replace('"', "").replace(separator, "\n")
    return FORMULA_ON_A_LINE.search(cells) is not None


def _as_text(cell: str) -> str:
    if (safe := as_cell(cell)) is cell or not cell.strip("-"):
        return cell
    # -A$5 is a sum of money, but to a spreadsheet it names a cell.
    return cell if is_number(cell) and not re.search("[a-df-z]", cell.lower()) else safe
