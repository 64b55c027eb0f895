"""The options that say which series to read. `hmm --help` imports this module."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

ValueKind = Literal["prices", "returns", "percent-returns", "log-returns"]


@dataclass(frozen=True)
class Selection:
    """The options of the same names, which files and DataFrames share."""

    column: str | Sequence[str] | None = None
    all_columns: bool = False
    series: str | None = None
    values: ValueKind | None = None
    start: str | None = None
    end: str | None = None
    drop_nonpositive: bool = False
