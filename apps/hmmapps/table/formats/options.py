"""Parses the options that name columns, such as `--sequence a,b`."""

from hmmapps import BadInputError, Source
from hmmapps.io.tables.rows import split_cells
from hmmapps.io.tables.sheet import Sheet
from hmmapps.table.data.columns import Columns

Names = str | list[str] | None
"""Column names separated by commas or, in Python, a list of them."""


def parse_columns(
    sheet: Sheet,
    labels: object,
    sequence: Names,
    time: str | None,
    ignore: Names,
    numeric: Names = None,
    counts: Names = None,
    categorical: Names = None,
) -> Columns:
    """Collect the roles that the user gave to the sheet's columns."""
    if labels is not None and not isinstance(labels, Source):
        raise BadInputError("labels must be the name of a column")
    return Columns(
        numeric=split_names(sheet, numeric),
        counts=split_names(sheet, counts),
        categorical=split_names(sheet, categorical),
        sequence=split_names(sheet, sequence),
        labels=None if labels is None else labels.given,
        time=time,
        ignored=split_names(sheet, ignore),
    )


def split_names(sheet: Sheet, given: Names) -> list[str]:
    """Split at commas, unless the whole text is the name of a column."""
    if not isinstance(given, str):
        return list(given or ())
    return [given] if given in sheet.header else [name.strip() for name in split_cells(given, ",")]
