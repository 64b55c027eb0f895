"""Writes the input table back, with columns for the predicted label and its probability."""

import re
from collections.abc import Iterable, Iterator
from itertools import count
from typing import TextIO

import numpy as np

from hmmapps import say, track
from hmmapps.console.user_text import as_cell
from hmmapps.io.tables.numerals import is_number
from hmmapps.io.tables.rows import join_cells, split_cells
from hmmapps.io.tables.sheet import Sheet, fold_name, list_names
from hmmapps.table.data.labelled_table import LabelledTable

NEW_COLUMNS = ("predicted", "probability")
FORMULA_ON_A_LINE = re.compile(r"\n *(?:[=@\t]|[-+](?![\d.,]*(?:[eE][-+]?\d+)?\n))")


def write_tables(tables: Iterable[LabelledTable], file: TextIO, separators: str | None) -> None:
    """Write all the tables under the first one's header.

    Its separator is kept if it is among `separators`, or if those are None.
    """
    header: list[str] = []
    for table in tables:
        sheet = table.sheet
        if not header:
            header, separator = sheet.header, sheet.separator
            if separators and separator not in separators:
                separator = separators[0]
            file.write(
                join_cells(map(_escape_formula, header + _name_new_columns(header)), separator)
                + "\n"
            )
        file.writelines(_format_blocks(table, _match_columns(sheet, header), separator))


def _name_new_columns(header: list[str]) -> list[str]:
    """Number the new columns' names if the table already has them."""
    taken = set(map(fold_name, header))
    choices = ([f"{name}_{k}" if k > 1 else name for name in NEW_COLUMNS] for k in count(1))
    return next(names for names in choices if taken.isdisjoint(map(fold_name, names)))


def _match_columns(sheet: Sheet, header: list[str]) -> list[int]:
    """The position in the sheet of each column of the header."""
    if sheet.header == header:
        return list(range(len(header)))
    if sorted(map(fold_name, sheet.header)) != sorted(map(fold_name, header)):
        cause = f"its columns are not those of the first table ({list_names(header)})"
        raise sheet.error(f"{cause}; label it on its own")
    return [sheet.index(name) for name in header]


def _format_blocks(table: LabelledTable, positions: list[int], separator: str) -> Iterator[str]:
    """Yield the output in blocks. Rows are split only to be reordered or escaped."""
    sheet = table.sheet
    probabilities = [f"{k / 10_000:.4f}".replace(".", table.decimal) for k in range(10_001)]
    ends = np.array([f"{join_cells([text], separator)}\n" for text in probabilities], dtype=object)
    labels = {x: join_cells(["", _escape_formula(x), ""], separator) for x in set(table.labels)}
    is_same = separator == sheet.separator and positions == sorted(positions)
    n_escaped = 0
    for block in track(sheet.rows.blocks, "writing"):
        rows = sheet.rows.decode(block)
        if not is_same or _may_hold_formula(rows, sheet.separator):
            given = [split_cells(row, sheet.separator) for row in rows]
            safe = [[_escape_formula(cell) for cell in cells] for cells in given]
            n_escaped += sum(a != b for a, b in zip(given, safe, strict=True))
            rows = [join_cells([cells[k] for k in positions], separator) for cells in safe]
        pieces = [""] * (3 * len(rows))
        pieces[::3], pieces[1::3] = rows, map(labels.__getitem__, table.labels[block])
        pieces[2::3] = ends[(table.probabilities[block] * 10_000).round().astype(int)].tolist()
        yield "".join(pieces)
    if n_escaped:
        say(f"{sheet.name}: in {n_escaped:,} rows, a cell like a formula now starts with '")


def _may_hold_formula(rows: list[str], separator: str) -> bool:
    cells = "\n".join(["", *rows, ""]).replace('"', "").replace(separator, "\n")
    return FORMULA_ON_A_LINE.search(cells) is not None


def _escape_formula(cell: str) -> str:
    if (safe := as_cell(cell)) is cell or not cell.strip("-"):
        return cell
    # -A$5 is a sum of money, but to a spreadsheet it names a cell.
    return cell if is_number(cell) and not re.search("[a-df-z]", cell.lower()) else safe
