"""Makes sheets from CSV and TSV files, and from data in memory."""

from collections.abc import Iterator
from typing import Any

from hmmapps import BadInputError, Source
from hmmapps.io.tables.numerals import DecimalMark
from hmmapps.io.tables.reading import read_sheet
from hmmapps.io.tables.sheet import Sheet, sheet_of_frame
from hmmapps.lazy import lazy_imports

with lazy_imports():
    import pandas as pd


def read_sheets(
    source: Source, header_line: int | None, decimal: DecimalMark | None
) -> Iterator[Sheet]:
    """Read a file, or each table in a folder."""
    if header_line is not None and header_line < 1:
        raise BadInputError("--header-line counts from 1")
    for file in source.files(".csv", ".tsv"):
        yield read_sheet(file, header_line, decimal)


def to_sheet(data: Any) -> Sheet:
    return sheet_of_frame(pd.DataFrame(data))
