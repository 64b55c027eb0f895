"""A table's header, and its rows as they were written."""

import csv
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hmmapps.console.user_text import printable
from hmmapps.errors import BadInputError
from hmmapps.io.tables.numerals import DecimalMark
from hmmapps.io.tables.rows import Rows

SAMPLE_ROWS = 500


@dataclass(eq=False)
class Sheet:
    name: str
    separator: str
    header: list[str]
    rows: Rows
    """Unsplit, since most are only copied to the output. Each has a cell for each column."""
    lines: NDArray[np.int64]
    decimal: DecimalMark | None = None
    """The decimal mark, if the user named it."""

    def error(self, cause: str, row: int | None = None) -> BadInputError:
        place = self.name if row is None else f"{self.name}, line {self.lines[row]}"
        return BadInputError(f"{place}: {cause}")

    def find(self, name: str) -> int | None:
        """The place of a column. Case and spacing count only where they tell two apart."""
        exact = [k for k, own in enumerate(self.header) if own == name]
        found = exact or [k for k, own in enumerate(self.header) if plain(own) == plain(name)]
        if len(found) > 1:
            raise self.error(f"{len(found)} columns are named {name!r}; rename all but one")
        return found[0] if found else None

    def place(self, name: str) -> int:
        if (found := self.find(name)) is None:
            raise self.error(f"there is no column {name!r}; the columns are {listed(self.header)}")
        return found

    def sample(self) -> list[list[str]]:
        """The cells of some rows from all over."""
        places = range(0, len(self.rows), len(self.rows) // SAMPLE_ROWS + 1)
        return [split(self.rows[k], self.separator) for k in places]


def plain(name: str) -> str:
    return " ".join(name.casefold().replace("_", " ").split())


def listed(names: Iterable[str], most: int = 12) -> str:
    every = [printable(name)[:40] or "(unnamed)" for name in names]
    return ", ".join(every[:most]) + (f" and {len(every) - most} more" if len(every) > most else "")


def split(row: str, separator: str) -> list[str]:
    if '"' not in row:
        return row.split(separator)
    return next(csv.reader([row], delimiter=separator, skipinitialspace=True))


def joined(cells: Iterable[str], separator: str) -> str:
    return separator.join(
        '"' + cell.replace('"', '""') + '"'
        if separator in cell or '"' in cell or "\n" in cell
        else cell
        for cell in cells
    )


def sheet_of_frame(frame: Any) -> Sheet:
    """A named index counts as a column."""
    if any(name is not None for name in frame.index.names):
        frame = frame.reset_index()
    if frame.empty:
        raise BadInputError("the DataFrame is empty")
    end = "\r\n\0"  # A cell is quoted if it holds any of these.
    rows = Rows.of(frame.to_csv(index=False, header=False, lineterminator=end).split(end)[:-1])
    return Sheet("DataFrame", ",", list(map(str, frame)), rows, np.arange(len(rows)) + 1, "point")
