"""From a text file, a workbook, a Parquet file or a DataFrame to a `Sheet`."""

import io
import warnings
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import datetime, time
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from hmmapps.console.messages import say
from hmmapps.errors import BadInputError
from hmmapps.io.sources import Source
from hmmapps.io.tables.dialect import Records, split_records
from hmmapps.io.tables.layout import Layout
from hmmapps.io.tables.numerals import MARKS
from hmmapps.io.tables.options import TableOptions
from hmmapps.io.tables.rows import BLOCK_BYTES, Rows, join_cells
from hmmapps.io.tables.sheet import Sheet, list_names
from hmmapps.lazy import lazy_imports

with lazy_imports():
    import openpyxl

EXTENSIONS = (".csv", ".tsv", ".xlsx", ".parquet")
"""Of the files in a folder that are tables."""
MAX_BYTES = 1_000_000_000
MAX_LINES = 20_000_000
MAX_COVER_ROWS = 5  # A worksheet with no more rows of numbers is a cover, or notes.


def read_sheet(
    source: Source, options: TableOptions, is_expected: Callable[[str], bool] = lambda _: False
) -> Sheet:
    """The table in a file. `is_expected` knows likely column names, to help find the header."""
    if source.ending in (".xls", ".xlsb", ".ods"):
        raise source.error(f"{source.ending} files are not read; save it as .xlsx or .csv")
    if source.path.is_file():
        _check_size(source, source.path.stat().st_size)
    if source.ending == ".parquet":
        return convert_frame(_read_parquet(source), source.name, options)
    if source.ending in (".xlsx", ".xlsm"):
        layout = Layout(source.name, _read_workbook(source, options))
        return replace(layout.find_sheet(options, is_expected), is_typed=True)
    records = split_records(_read_lines(source), options.header_line or 1)
    return Layout(source.name, records).find_sheet(options, is_expected)


def convert_frame(
    frame: pd.DataFrame, name: str = "DataFrame", options: TableOptions | None = None
) -> Sheet:
    """An index counts as a column if it is named, or holds dates. Durations become seconds."""
    if any(frame.index.names) or isinstance(frame.index, pd.DatetimeIndex | pd.PeriodIndex):
        frame = frame.reset_index(allow_duplicates=True)
    frame = frame.apply(lambda each: each.dt.total_seconds() if each.dtype.kind == "m" else each)
    if frame.empty:
        raise BadInputError(f"{name}: the table is empty")
    end = "\r\n\0"  # A cell is quoted if it holds any of these.
    texts = frame.to_csv(index=False, header=False, lineterminator=end).split(end)[:-1]
    titles = (title if isinstance(title, tuple) else (title,) for title in frame)
    header = [" ".join(map(str, title)).strip() for title in titles]
    options = replace(options or TableOptions(), decimal="point")
    return Sheet(name, ",", header, Rows.from_texts(texts), np.arange(len(texts)) + 1, options)


def _read_lines(source: Source) -> Rows:
    """As UTF-8, after an empty line 0, so that a line's index is its number."""
    content, data, lines = _read_bytes(source), io.BytesIO(), 0
    with source.decode(content, content.getvalue()) as file:
        for text in chain("\n", iter(lambda: file.read(BLOCK_BYTES), ""), "\n"):
            if "\0" in text:
                raise source.error("this is not text; save the table as CSV, .xlsx or Parquet")
            data.write(text.encode())
            _check_size(source, data.tell(), lines := lines + text.count("\n"))
    return Rows.from_lines(data.getvalue())


def _check_size(source: Source, size: int, lines: int = 0) -> None:
    if size > MAX_BYTES or lines > MAX_LINES:
        limits = f"{MAX_BYTES / 1e9:g} GB and {MAX_LINES:,} lines"
        raise source.error(f"a table may have up to {limits}, uncompressed; split it")


def _read_bytes(source: Source) -> io.BytesIO:
    content = io.BytesIO()
    with source.open_binary() as file:
        while content.write(file.read(BLOCK_BYTES)):
            _check_size(source, content.tell())
    content.seek(0)
    return content


def _read_parquet(source: Source) -> pd.DataFrame:
    try:
        from pyarrow import ArrowException, parquet
    except ImportError as error:
        raise source.error("Parquet needs pyarrow; run `pip install pyarrow`") from error
    try:
        shape = parquet.read_metadata(content := _read_bytes(source))
        _check_size(source, 2 * shape.num_rows * shape.num_columns, shape.num_rows)
        return pd.read_parquet(content)  # pyarrow alone reads pandas' periods as bare numbers.
    except (ArrowException, OSError) as error:
        raise source.error(f"this is not a readable Parquet file ({error})") from error


def _read_workbook(source: Source, options: TableOptions) -> Records:
    """The worksheet that `options` names, or else the only one with a table of numbers."""
    content, mark = _read_bytes(source), MARKS[options.decimal or "point"]
    try:
        with zipfile.ZipFile(content) as archive, warnings.catch_warnings(action="ignore"):
            _check_size(source, sum(member.file_size for member in archive.infolist()))
            book = openpyxl.load_workbook(content, read_only=True, data_only=True)
            sheets = {
                sheet.title: Rows.from_texts(chain([""], _write_rows(source, sheet, mark)))
                for sheet in book.worksheets
                if options.sheet is None or sheet.title.casefold() == options.sheet.casefold()
            }
    except BadInputError:
        raise
    except Exception as error:  # openpyxl has no error of its own for a damaged file.
        raise source.error(f"this is not a readable .xlsx workbook ({error})") from error
    long = [name for name, rows in sheets.items() if len(rows.find(rb".*\d")) > MAX_COVER_ROWS]
    if len(long) > 1 or not sheets:
        names = list_names(long or book.sheetnames)
        raise source.error(f"choose a worksheet with --sheet; there are {names}")
    name = long[0] if long else max(sheets, key=lambda name: len(sheets[name].data))
    if len(sheets) > 1:
        say(f"{source.name}: reading the worksheet {name!r}")
    return Records(sheets[name], np.arange(len(sheets[name])), ",")


def _write_rows(source: Source, sheet: Any, mark: str) -> Iterator[str]:
    """A worksheet's rows as CSV. An empty one has a cell, so that it is a missing step."""

    def write(value: object) -> str:
        if isinstance(value, datetime) and value.time() == time():
            return str(value.date())
        text = "" if value is None else str(value)
        return text.replace(".", mark) if type(value) is float else text

    sheet.reset_dimensions()  # Some programs record them wrongly.
    for number, values in enumerate(sheet.iter_rows(values_only=True)):
        _check_size(source, 0, number)
        yield join_cells(map(write, values), ",") or '""'
