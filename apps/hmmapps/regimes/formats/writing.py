"""Combines the daily tables of several series, in memory or in a CSV or TSV file."""

import re
from collections.abc import Iterable, Sequence
from itertools import chain, islice
from typing import TextIO

import pandas as pd

from hmmapps import printable
from hmmapps.regimes.data.ranges import RANGE_COLUMNS

# Where a spreadsheet would start a formula. It may be set to split cells at either mark.
_FORMULA = re.compile(r"(^|[;,])(?=[\s\"]*[-+=@])")


def stack_tables(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Return the only table, or stack several in long format with a `series` column."""
    if not _needs_series_column(tables):
        return tables[0]
    long = pd.concat([table.assign(series=table.attrs["name"]) for table in tables])
    return long[["series", *long.columns.drop("series")]]


def write_tables(tables: Iterable[pd.DataFrame], file: TextIO, separator: str = ",") -> None:
    rest = iter(tables)
    leading = list(islice(rest, 2))
    columns = list(leading[0].columns) if leading else []
    if len(leading) > 1 and "price" in columns:  # A later series may have them.
        columns += [name for name in RANGE_COLUMNS if name not in columns]
    for number, table in enumerate(chain(leading, rest)):
        rows = table.reindex(columns=columns).reset_index()
        if _needs_series_column(leading):
            rows.insert(0, "series", _FORMULA.sub(r"\1'", printable(table.attrs["name"])))
        rows.to_csv(
            file,
            sep=separator,
            header=number == 0,
            index=False,
            date_format="%Y-%m-%d",
            lineterminator="\n",
        )


def _needs_series_column(tables: Sequence[pd.DataFrame]) -> bool:
    """The only series that could be labelled in a universe keeps its name, too."""
    return len(tables) > 1 or bool(tables[0].attrs.get("is_one_of_several"))
