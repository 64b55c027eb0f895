"""The one reader of tables: CSV in any dialect, `.xlsx`, Parquet and DataFrames.

`reading` turns a file into a `Sheet` of rows: `dialect` finds the separator and the quoted cells,
and `layout` the header and the rows of data. `Cells` then parses the columns that are asked for,
by the grammars in `numerals` and `times`.
"""

from __future__ import annotations

from collections.abc import Iterable

from hmmapps.io.sources import Source
from hmmapps.io.tables.options import DecimalMark, TableOptions
from hmmapps.lazy import lazy_imports

with lazy_imports():
    import pandas as pd

    from hmmapps.io.tables import cells as _cells
    from hmmapps.io.tables import reading as _reading


def read_table(
    source: Source,
    *,
    numbers: Iterable[str] = (),
    texts: Iterable[str] = (),
    optional: Iterable[str] = (),
    header_line: int | None = None,
    decimal: DecimalMark | None = None,
    sheet: str | None = None,
) -> pd.DataFrame:
    """Read the named columns of a CSV, `.xlsx` or Parquet file. Names match in any case.

    Args:
        source: The file.
        numbers: The columns to read as floats, with NaN for a missing cell.
        texts: The columns to read as strings.
        optional: Those of the columns that the file may lack. They are then left empty.
        header_line: The line of the column names, counted from 1. By default it is found.
        decimal: "point" or "comma". By default it is found.
        sheet: The worksheet, if a workbook has several tables.

    Returns:
        A DataFrame with a row for each row of data, indexed by its line in the file.
    """
    table = _reading.read_sheet(source, TableOptions(header_line, decimal, sheet=sheet))
    table.require_header()
    absent = {name for name in optional if table.find(name) is None}
    numbers, texts = list(numbers), list(texts)
    of_numbers, of_texts = (
        {name: table.index(name) for name in names if name not in absent}
        for names in (numbers, texts)
    )
    parser = _cells.Cells(table)
    parser.load(of_numbers.values(), of_texts.values())
    columns = dict.fromkeys(numbers, float("nan")) | dict.fromkeys(texts)
    found = {name: parser.numbers(k) for name, k in of_numbers.items()}
    found |= {name: parser.texts(k).to_array() for name, k in of_texts.items()}
    frame = pd.DataFrame({**columns, **found}, index=pd.Index(table.lines, name="line"))
    return frame.astype(dict.fromkeys(texts, "string"))
