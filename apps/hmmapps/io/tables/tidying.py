"""Drops what stands among a table's rows but is none: comments, rules, units and totals."""

import re
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from hmmapps.console.messages import warn
from hmmapps.io.tables.numerals import is_missing, is_number
from hmmapps.io.tables.rows import Rows
from hmmapps.io.tables.sheet import Sheet, joined, split

FEWEST_PLACES = 5  # to tell a count of the rows from a measurement
ROWS_ABOVE_A_FOOTER = 200  # among which its first cell must be new
SUMMARY = re.compile(r"(grand )?(totals?|sum|average|mean)\W*", re.IGNORECASE)
MOMENT = re.compile(r"\d{1,4}([-/.])\w{1,3}\1\d{2,4}\b|\d\d?:\d\d")
DASHES = "-\N{EN DASH}\N{EM DASH}"
STROKES = DASHES + "=_\N{BOX DRAWINGS LIGHT HORIZONTAL}"
RULE_MARKS = STROKES + '+:\N{BOX DRAWINGS LIGHT VERTICAL AND HORIZONTAL}\t;|," '
LONG_STROKE = re.compile(f"[{STROKES}]{{3}}|:-|-:")  # the last two are Markdown's


def is_rule(row: str) -> bool:
    """A line that is drawn across the table, as `---,---` or `====+====` is."""
    return not row.strip(RULE_MARKS) and LONG_STROKE.search(row) is not None


def tidy(sheet: Sheet, header_row: str) -> None:
    """Drop what is no row of the table, and give every other row the header's width."""
    _trim_header(sheet)
    kept, is_uneven = _sorted_out(sheet, header_row)
    separator, width, rows = sheet.separator, len(sheet.header), sheet.rows
    if is_uneven.any():
        sheet.rows = rows = Rows.of(
            joined((split(row, separator) + [""] * width)[:width], separator) if uneven else row
            for row, uneven in zip(rows, is_uneven.tolist(), strict=True)
        )
    if len(kept) > 1 and _is_units(*(split(rows[k], separator) for k in kept[:2])):
        warn(f"{sheet.name}, line {sheet.lines[kept[0]]}: left out, as a row of units")
        kept = kept[1:]
    while len(kept) > 1 and _is_footer(sheet, kept[-1], kept[:-1]):
        warn(f"{sheet.name}, line {sheet.lines[kept[-1]]}: left out, as a total or a note")
        kept = kept[:-1]
    sheet.rows, sheet.lines = rows.at(kept), sheet.lines[kept]


def _trim_header(sheet: Sheet) -> None:
    """Of a comment's mark, and of nameless last columns that are empty."""
    sheet.header[0] = sheet.header[0].removeprefix("# ")
    while len(sheet.header) > 1 and not sheet.header[-1]:
        if any(any(cells[len(sheet.header) - 1 :]) for cells in sheet.sample()):
            break
        sheet.header.pop()


def _sorted_out(sheet: Sheet, header_row: str) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    """The places of the table's own rows, and for every row whether its width must be mended."""
    separator, width, rows = sheet.separator, len(sheet.header), sheet.rows
    blank = separator + " " + '"' * (width > 1)
    has_numbers = any(any(map(is_number, cells)) for cells in sheet.sample())
    # In a table of symbols a dash may be one, and in a lone column of numbers it marks a gap.
    dashes = blank + DASHES * (has_numbers and width > 1)
    is_kept, is_uneven, ruled = np.ones(len(rows), bool), np.zeros(len(rows), bool), []
    odd_starts = "#" + RULE_MARKS
    odd = (
        (k, row)
        for k, row in enumerate(rows)
        if row.count(separator) != width - 1
        or '"' in row
        or row == header_row
        or (row[:1] in odd_starts and not row[1:2].isdigit())  # -1.5 starts an ordinary row
    )
    for k, row in odd:
        cells = split(row, separator)
        is_comment = row.startswith("# ") or (row.startswith(("#", "```")) and len(cells) < width)
        if is_comment or not row.strip(blank):
            is_kept[k] = False
        elif is_rule(row) or not row.strip(dashes):
            ruled.append(k)
        elif row == header_row:
            if not has_numbers:
                raise sheet.error("the first row comes again; does it name the columns?", k)
            is_kept[k] = False
        elif any(cell.strip() for cell in cells[width:]):
            raise sheet.error(f"{len(cells)} cells, but the header has {width}", k)
        elif len(cells) != width:
            is_uneven[k] = True
    if ruled:
        is_kept[ruled] = False
        others = f" and {len(ruled) - 1:,} more" * (len(ruled) > 1)
        warn(f"{sheet.name}, line {sheet.lines[ruled[0]]}{others}: left out, as a row of dashes")
    return np.flatnonzero(is_kept), is_uneven


def _is_units(row: list[str], below: list[str]) -> bool:
    """No number, and words above two numbers or more."""
    words = [cell.strip() for cell, next_ in zip(row, below, strict=False) if is_number(next_)]
    return not any(map(is_number, row)) and sum(not is_missing(word) for word in words) > 1


def _is_footer(sheet: Sheet, row: int, above: NDArray[np.intp]) -> bool:
    """Its first cell is new, and is a word like Total, a lone phrase, or a word under dates."""
    first, *rest = _stripped(sheet, row)
    is_note = rest and not any(rest) and re.search(r"[^\W\d]{3}\W* \S", first)
    is_word = re.fullmatch(r"\D*[^\W\d]\D*", first) and not is_missing(first)
    if not (is_note or SUMMARY.fullmatch(first) or (is_word and _starts_with_places(sheet, above))):
        return False
    return not any(
        sheet.rows[k].lstrip('"').startswith(first) for k in above[-ROWS_ABOVE_A_FOOTER:]
    )


def _starts_with_places(sheet: Sheet, rows: NDArray[np.intp]) -> bool:
    """The first column holds dates or times, or counts the rows."""
    cells = [_stripped(sheet, row)[0] for row in rows[:FEWEST_PLACES]]
    if len(cells) == FEWEST_PLACES and all(map(str.isdecimal, cells)):
        return all(int(b) - int(a) == 1 for a, b in pairwise(cells))
    return all(map(MOMENT.match, cells))


def _stripped(sheet: Sheet, row: int) -> list[str]:
    return [cell.strip() for cell in split(sheet.rows[row], sheet.separator) or [""]]
