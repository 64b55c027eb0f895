"""A table's rows as they were written, without the titles, notes and gaps around them."""

import csv
import io
import re
from array import array
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, islice, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hmmapps.errors import BadInputError
from hmmapps.messages import warn
from hmmapps.numerals import DecimalMark, is_missing, is_number
from hmmapps.printing import printable
from hmmapps.sheets.rows import BLOCK_BYTES, Rows
from hmmapps.sources import Source

MOST_BYTES = 1_000_000_000
MOST_LINES = 20_000_000
SEPARATORS = "\t;|,"  # the first wins a tie, since a comma may also be a decimal mark
HEAD_ROWS = 200
FEWEST_PLACES = 5  # to tell a count of the rows from a measurement
SAMPLE_ROWS = 500
SUMMARY = re.compile(r"(grand )?(totals?|sum|average|mean)\W*", re.IGNORECASE)
MOMENT = re.compile(r"\d{1,4}([-/.])\w{1,3}\1\d{2,4}\b|\d\d?:\d\d")


@dataclass(eq=False)
class Sheet:
    name: str
    separator: str
    header: list[str]
    rows: Rows
    """Unsplit, since most are only copied to the output. Each has a cell for each column."""
    lines: NDArray[np.int64]
    decimal: DecimalMark | None = None
    """The decimal mark, if the user named it."""

    def error(self, cause: str, row: int | None = None) -> BadInputError:
        place = self.name if row is None else f"{self.name}, line {self.lines[row]}"
        return BadInputError(f"{place}: {cause}")

    def find(self, name: str) -> int | None:
        """The place of a column. Case and spacing count only where they tell two apart."""
        exact = [k for k, own in enumerate(self.header) if own == name]
        found = exact or [k for k, own in enumerate(self.header) if plain(own) == plain(name)]
        if len(found) > 1:
            raise self.error(f"{len(found)} columns are named {name!r}; rename all but one")
        return found[0] if found else None

    def place(self, name: str) -> int:
        if (found := self.find(name)) is None:
            raise self.error(f"there is no column {name!r}; the columns are {listed(self.header)}")
        return found

    def sample(self) -> list[list[str]]:
        """The cells of some rows from all over."""
        places = range(0, len(self.rows), len(self.rows) // SAMPLE_ROWS + 1)
        return [split(self.rows[k], self.separator) for k in places]


def plain(name: str) -> str:
    return " ".join(name.casefold().replace("_", " ").split())


def listed(names: Iterable[str], most: int = 12) -> str:
    every = [printable(name)[:40] or "(unnamed)" for name in names]
    return ", ".join(every[:most]) + (f" and {len(every) - most} more" if len(every) > most else "")


def split(row: str, separator: str) -> list[str]:
    if '"' not in row:
        return row.split(separator)
    return next(csv.reader([row], delimiter=separator, skipinitialspace=True))


def joined(cells: Iterable[str], separator: str) -> str:
    return separator.join(
        '"' + cell.replace('"', '""') + '"'
        if separator in cell or '"' in cell or "\n" in cell
        else cell
        for cell in cells
    )


def sheet_of_frame(frame: Any) -> Sheet:
    """A named index counts as a column."""
    if any(name is not None for name in frame.index.names):
        frame = frame.reset_index()
    if frame.empty:
        raise BadInputError("the DataFrame is empty")
    end = "\r\n\0"  # A cell is quoted if it holds any of these.
    rows = Rows.of(frame.to_csv(index=False, header=False, lineterminator=end).split(end)[:-1])
    return Sheet("DataFrame", ",", list(map(str, frame)), rows, np.arange(len(rows)) + 1, "point")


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
        _tidy(sheet, rows[top])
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
    return bool(row.strip(SEPARATORS + " ")) and not row.startswith(("#", "sep="))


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
        and not rows[k].startswith("sep=")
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


def _tidy(sheet: Sheet, header_row: str) -> None:
    """Drop what is no row of the table, and give every other row the header's width."""
    separator, rows = sheet.separator, sheet.rows
    if sheet.header[0].startswith("# "):
        sheet.header[0] = sheet.header[0][2:]
    while len(sheet.header) > 1 and not sheet.header[-1]:
        if any(any(cells[len(sheet.header) - 1 :]) for cells in sheet.sample()):
            break
        sheet.header.pop()
    width, blank = len(sheet.header), separator + " "
    is_kept, is_uneven = np.ones(len(rows), bool), np.zeros(len(rows), bool)
    odd_starts = "#" + blank
    odd = (
        (k, row)
        for k, row in enumerate(rows)
        if row.count(separator) != width - 1
        or '"' in row
        or row == header_row
        or row[:1] in odd_starts
    )
    for k, row in odd:
        cells = split(row, separator)
        is_comment = row.startswith("# ") or (row.startswith(("#", "```")) and len(cells) < width)
        if is_comment or not row.strip(blank + '"' * (width > 1)):
            is_kept[k] = False
        elif row == header_row:
            if not any(any(map(is_number, cells)) for cells in sheet.sample()):
                raise sheet.error("the first row comes again; does it name the columns?", k)
            is_kept[k] = False
        elif any(cell.strip() for cell in cells[width:]):
            raise sheet.error(f"{len(cells)} cells, but the header has {width}", k)
        elif len(cells) != width:
            is_uneven[k] = True
    if is_uneven.any():
        sheet.rows = rows = Rows.of(
            joined((split(row, separator) + [""] * width)[:width], separator) if uneven else row
            for row, uneven in zip(rows, is_uneven.tolist(), strict=True)
        )
    kept = np.flatnonzero(is_kept)
    if len(kept) > 1 and _is_units(*(split(rows[k], separator) for k in kept[:2])):
        warn(f"{sheet.name}, line {sheet.lines[kept[0]]}: left out, as a row of units")
        kept = kept[1:]
    while len(kept) > 1 and _is_footer(sheet, kept[-1], kept[:-1]):
        warn(f"{sheet.name}, line {sheet.lines[kept[-1]]}: left out, as a total or a note")
        kept = kept[:-1]
    sheet.rows, sheet.lines = rows.at(kept), sheet.lines[kept]


def _is_units(row: list[str], below: list[str]) -> bool:
    """Only dashes; or no number, and words above two numbers or more."""
    if set("".join(row)) - {" "} == {"-"} and "" in row:
        return True
    words = [cell.strip() for cell, next_ in zip(row, below, strict=False) if is_number(next_)]
    return not any(map(is_number, row)) and sum(not is_missing(word) for word in words) > 1


def _is_footer(sheet: Sheet, row: int, above: NDArray[np.intp]) -> bool:
    """Its first cell is new, and is a word like Total, a lone phrase, or a word under dates."""
    first, *rest = _stripped(sheet, row)
    is_note = rest and not any(rest) and re.search(r"[^\W\d]{3}\W* \S", first)
    is_word = re.fullmatch(r"\D*[^\W\d]\D*", first) and not is_missing(first)
    if not (is_note or SUMMARY.fullmatch(first) or (is_word and _starts_with_places(sheet, above))):
        return False
    return not any(sheet.rows[k].lstrip('"').startswith(first) for k in above[-HEAD_ROWS:])


def _starts_with_places(sheet: Sheet, rows: NDArray[np.intp]) -> bool:
    """The first column holds dates or times, or counts the rows."""
    cells = [_stripped(sheet, row)[0] for row in rows[:FEWEST_PLACES]]
    if len(cells) == FEWEST_PLACES and all(map(str.isdecimal, cells)):
        return all(int(b) - int(a) == 1 for a, b in pairwise(cells))
    return all(map(MOMENT.match, cells))


def _stripped(sheet: Sheet, row: int) -> list[str]:
    return [cell.strip() for cell in split(sheet.rows[row], sheet.separator) or [""]]
