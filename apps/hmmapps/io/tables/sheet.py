"""A table's column names, and its rows of data as they were written."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from hmmapps.console.user_text import printable
from hmmapps.errors import BadInputError
from hmmapps.io.tables.options import TableOptions
from hmmapps.io.tables.rows import Rows


@dataclass(eq=False)
class Sheet:
    name: str
    separator: str
    header: list[str]
    rows: Rows
    """Unsplit, since most are only copied to the output. Each has a cell for each column."""
    lines: NDArray[np.int64]
    options: TableOptions
    has_header: bool = True
    """If not, the columns are named 1, 2 and so on."""
    written_widths: dict[int, int] = field(default_factory=dict)
    """By line: how many cells a row was written with, if not as many as the header."""
    is_typed: bool = False
    """Whether its numbers were stored as numbers, as in a workbook, and not as text."""

    def error(self, cause: str, row: int | None = None) -> BadInputError:
        place = self.name if row is None else f"{self.name}, line {self.lines[row]}"
        return BadInputError(f"{place}: {cause}")

    def require_header(self) -> None:
        if not self.has_header:
            cause = "this row holds numbers, where the column names should be"
            raise self.error(f"{cause}; add them, or give --header-line", 0)

    def find(self, name: str) -> int | None:
        """The index of a column, if there is one. Case and spacing count only to tell two apart."""
        exact = [k for k, own in enumerate(self.header) if own == name]
        loose = [k for k, own in enumerate(self.header) if fold_name(own) == fold_name(name)]
        if len(found := exact or loose) > 1:
            raise self.error(f"{len(found)} columns are named {name!r}; rename all but one")
        return found[0] if found else None

    def index(self, name: str) -> int:
        if (found := self.find(name)) is None:
            columns = list_names(self.header)
            raise self.error(f"there is no column {name!r}; the columns are {columns}")
        return found


def fold_name(name: str) -> str:
    return " ".join(name.casefold().replace("_", " ").split())


def fold_spelling(text: str) -> str:
    """Reduce a cell to what is left however it was typed: `ok` for `OK.`."""
    return unicodedata.normalize("NFKC", text).casefold().rstrip(".")


def list_names(names: Iterable[str], most: int = 12) -> str:
    every = [printable(name)[:40] or "(unnamed)" for name in names]
    return ", ".join(every[:most]) + (f" and {len(every) - most} more" if len(every) > most else "")
