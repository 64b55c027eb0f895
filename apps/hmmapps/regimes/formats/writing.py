"""Combines the daily tables of several series, in memory or in a CSV or TSV file."""

import re
from collections.abc import Iterable, Sequence
from typing import TextIO

import pandas as pd

from hmmapps import printable
from hmmapps.io.tables.rows import join_cells
from hmmapps.regimes.formats.csv_rows import format_rows

# Where a spreadsheet would start a formula. It may be set to split cells at either mark.
_FORMULA = re.compile(r"(^|[;,])(?=[\s\"]*[-+=@])")
_SHARED_ATTRS = ("method", "joint", "indicators", "threshold", "horizon", "weights", "covariances")


def stack_tables(tables: Sequence[pd.DataFrame], last: int | None = None) -> pd.DataFrame:
    """Return the only table, or stack several in long format with a `series` column."""
    if not _needs_series_column(tables):
        return tables[0] if last is None else tables[0].iloc[-last:]
    parts = [_take_last(table, last) for table in tables]
    long = pd.concat(parts)
    names = pd.Index([table.attrs["name"] for table in tables])
    long.insert(0, "series", names.repeat([len(part) for part in parts]))
    long.attrs = {k: v for k, v in tables[0].attrs.items() if k in _SHARED_ATTRS}
    return long


def write_tables(
    tables: Iterable[pd.DataFrame], file: TextIO, separator: str = ",", last: int | None = None
) -> None:
    tables = list(tables)  # The header must wait, as only some may have open, high and low.
    if not tables:
        return
    columns = list(dict.fromkeys(name for table in tables for name in table.columns.tolist()))
    is_long = _needs_series_column(tables)
    file.write(separator.join(["series"] * is_long + ["date", *columns]) + "\n")
    for table in tables:
        name = _FORMULA.sub(r"\1'", printable(table.attrs["name"]))
        prefix = join_cells([name, ""], separator) if is_long else ""
        file.write(format_rows(_take_last(table, last), columns, separator, prefix))


def _take_last(table: pd.DataFrame, last: int | None) -> pd.DataFrame:
    """The result has no attrs, which pandas would copy for each column and compare in `concat`."""
    return pd.DataFrame(table).iloc[-(last or 0) :]


def _needs_series_column(tables: Sequence[pd.DataFrame]) -> bool:
    """The only series that could be labelled in a universe keeps its name, too."""
    return len(tables) > 1 or bool(tables[0].attrs.get("is_one_of_several"))
