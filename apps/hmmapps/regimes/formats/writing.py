"""Combines the daily tables of several series, in memory or in a CSV or TSV file."""

import re
from collections.abc import Iterable, Sequence
from typing import TextIO

import pandas as pd

from hmmapps import printable

# Where a spreadsheet would start a formula. It may be set to split cells at either mark.
_FORMULA = re.compile(r"(^|[;,])(?=[\s\"]*[-+=@])")
_SHARED_ATTRS = ("method", "joint", "indicators", "threshold", "horizon", "weights")


def stack_tables(tables: Sequence[pd.DataFrame], last: int | None = None) -> pd.DataFrame:
    """Return the only table, or stack several in long format with a `series` column."""
    if not _needs_series_column(tables):
        return tables[0] if last is None else tables[0].iloc[-last:]
    # A new frame has no attrs, which `concat` would compare.
    parts = [pd.DataFrame(table).iloc[-(last or 0) :] for table in tables]
    long = pd.concat(parts)
    names = pd.Index([table.attrs["name"] for table in tables])
    long.insert(0, "series", names.repeat([len(part) for part in parts]))
    long.attrs = {k: v for k, v in tables[0].attrs.items() if k in _SHARED_ATTRS}
    if covariances := tables[0].attrs.get("covariances"):  # pandas cannot compare frames in attrs.
        long.attrs["covariances"] = {k: pd.DataFrame(v).to_dict() for k, v in covariances.items()}
    return long


def write_tables(
    tables: Iterable[pd.DataFrame], file: TextIO, separator: str = ",", last: int | None = None
) -> None:
    tables = list(tables)  # The header must wait, as only some may have open, high and low.
    columns = list(dict.fromkeys(name for table in tables for name in table))
    for number, table in enumerate(tables):
        rows = table.iloc[-(last or 0) :].reindex(columns=columns).reset_index()
        if _needs_series_column(tables):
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
