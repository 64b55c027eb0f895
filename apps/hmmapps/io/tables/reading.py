"""Finds the table in a text file: its separator, its header and its rows."""

import csv
import io
from array import array
from collections import Counter
from collections.abc import Sequence
from itertools import chain, islice
from typing import Any

import numpy as np

from hmmapps.io.sources import Source
from hmmapps.io.tables.numerals import DecimalMark, is_number
from hmmapps.io.tables.rows import BLOCK_BYTES, Rows
from hmmapps.io.tables.sheet import Sheet, split
from hmmapps.io.tables.tidying import is_rule, tidy

MOST_BYTES = 1_000_000_000
MOST_LINES = 20_000_000
SEPARATORS = "\t;|,"  # the first wins a tie, since a comma may also be a decimal mark
HEAD_ROWS = 200


def read_sheet(
    source: Source, header_line: int | None = None, decimal: DecimalMark | None = None
) -> Sheet:
    rows = Rows.of_lines(_text(source))
    head = list(islice(filter(_is_content, islice(rows, (header_line or 1) - 1, None)), HEAD_ROWS))
    if not head:
        raise source.error("there is no table here")
    try:
        separator, width = _shape(head)
        if width == 1 and _is_spaced(head):
            separator, width = "\t", len(head[-1].split())
            rows = Rows.of("\t".join(row.split()) if row[:1] != "#" else row for row in rows)
        lines = np.arange(len(rows)) + 1
        if b'"' in rows.data:
            rows, lines = _records(source, rows, separator)
        top = int(lines.searchsorted(header_line)) if header_line else _top(rows, separator, width)
        header = [cell.strip() for cell in split(rows[top], separator)]
        below = rows.between(top + 1, len(rows))
        sheet = Sheet(source.name, separator, header, below, lines[top + 1 :], decimal)
        if not header_line and _is_data(header):
            cause = "this row holds numbers, where the columns' names should be"
            raise source.error(f"{cause}; add them, or give --header-line", int(lines[top]))
        tidy(sheet, rows[top])
    except csv.Error as error:
        raise source.error(f"this is not a table ({error})") from error
    if not sheet.rows:
        raise source.error("the table has no rows below its header")
    return sheet


def _text(source: Source) -> bytes:
    """As UTF-8, with a further line break at the end."""
    if source.ending in (".xlsx", ".xls", ".ods", ".parquet"):
        raise source.error("only text can be read; save the table as CSV")
    limits = f"{MOST_BYTES / 1e9:g} GB and {MOST_LINES:,} lines"
    too_large = source.error(f"a table may have up to {limits}; split it")
    if source.path.is_file() and source.path.stat().st_size > MOST_BYTES:
        raise too_large
    data, lines = io.BytesIO(), 0
    with source.open() as file:
        while text := file.read(BLOCK_BYTES):
            if "\0" in text:
                raise source.error("this is not UTF-8 text; save the table as CSV in UTF-8")
            data.write(text.encode())
            if data.tell() > MOST_BYTES or (lines := lines + text.count("\n")) > MOST_LINES:
                raise too_large
    data.write(b"\n")
    return data.getvalue()


def _is_content(row: str) -> bool:
    return bool(row.strip(SEPARATORS + " ")) and not (row.startswith(("#", "sep=")) or is_rule(row))


def _shape(head: list[str]) -> tuple[str, int]:
    """The separator that splits the most rows, and their usual number of cells."""
    widths = {mark: [len(split(row, mark)) for row in head] for mark in SEPARATORS}
    separator = max(widths, key=lambda mark: sum(width > 1 for width in widths[mark]))
    several = [width for width in widths[separator] if width > 1]
    if len(several) < len(head) / 5 or not several:
        return ",", 1
    if widths[separator][0] == 1 and all(map(is_number, head[1:])):
        return ";", 1  # one column, with decimal commas
    return separator, Counter(several).most_common(1)[0][0]


def _is_spaced(head: list[str]) -> bool:
    """Every row has as many words, and the last has a number among them."""
    last = head[-1].split()
    is_even = all(len(row.split()) == len(last) > 1 and '"' not in row for row in head)
    return is_even and any(map(is_number, last))


def _records(source: Source, rows: Rows, separator: str) -> tuple[Rows, Any]:
    """Join the lines that a quoted cell spans. Returns the rows, and the line of each."""
    reader = csv.reader(chain(rows, ["end"]), delimiter=separator, skipinitialspace=True)
    ends = array("q", [0])
    try:
        ends.extend(reader.line_num for _ in reader)
    except csv.Error:
        ends.append(-1)
    if ends[-2] != len(rows):
        raise source.error("a quote opens here and is never closed", ends[-2] + 1)
    firsts = np.array(ends[:-1])
    return Rows(rows.data, rows.bounds[firsts]), firsts[:-1] + 1


def _top(rows: Rows, separator: str, width: int) -> int:
    """The header is the first row that is about as full as those below. Titles are not."""
    numbered = ((k, row) for k, row in enumerate(rows) if row.strip(separator + " "))
    head = {k: split(row, separator) for k, row in islice(numbered, HEAD_ROWS)}
    filled = {k: sum(bool(cell.strip()) for cell in cells) for k, cells in head.items()}
    usual = min(width, sorted(filled.values())[len(filled) // 2])
    fitting = [
        k
        for k, cells in head.items()
        if len(cells) >= width - 1
        and filled[k] + (not cells[0].strip()) >= max(usual - 1, min(usual, 2))
        and not (rows[k].startswith("sep=") or is_rule(rows[k]))
    ] or list(head)
    first = next((k for k in fitting if not rows[k].startswith("#")), fitting[0])
    # numpy.savetxt writes the names as a comment.
    return first - 1 if _is_data(head[first]) and first - 1 in fitting else first


def _is_data(cells: Sequence[str]) -> bool:
    if (
        list(filter(None, cells)) == [str(k) for k in range(sum(map(bool, cells)))]
        and len(cells) > 1
    ):
        return False  # as pandas names columns
    return any(map(is_number, cells))
