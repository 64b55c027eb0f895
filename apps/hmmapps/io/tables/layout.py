"""Finds the table among a file's rows: its header, and the titles, rules and totals around it."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import dropwhile, islice, pairwise, takewhile

import numpy as np

from hmmapps.console.messages import say, warn
from hmmapps.errors import BadInputError
from hmmapps.io.tables.dialect import DASHES, RULE_MARKS, Records, is_content, is_rule, is_value
from hmmapps.io.tables.numerals import is_missing, is_number, mostly
from hmmapps.io.tables.options import TableOptions
from hmmapps.io.tables.rows import join_cells, split_cells
from hmmapps.io.tables.sheet import Sheet
from hmmapps.io.tables.times import is_time, is_time_name

MAX_COLUMNS = 100_000
MAX_TITLE_ROWS = 1000
ROWS_ABOVE_A_FOOTER = 200  # among which its first cell must be new
_SUMMARY = re.compile(r"(grand )?(totals?|sum|average|mean)\W*", re.IGNORECASE)
_PHRASE = re.compile(r"[^\W\d]{3}\W* \S")


class Layout:
    """Rows of data are known by their numbers and dates, in the columns that mostly hold those."""

    def __init__(self, name: str, records: Records) -> None:
        self.name, self.rows, self.lines = name, records.rows, records.lines
        self.separator, self.records = records.separator, records
        self.widths = self.rows.count_cells(self.separator)
        if self.widths.max() > MAX_COLUMNS:
            raise self._error(f"a row has over {MAX_COLUMNS:,} cells", int(self.widths.argmax()))
        self.is_kept = np.ones(len(self.rows), bool)
        self.sample = [self._split(row) for row in self.rows.sample() if is_content(row)]
        if not self.sample:
            raise BadInputError(f"{name}: there is no table here")
        self.width = Counter(map(len, self.sample[::-1])).most_common(1)[0][0]
        self.tests = _choose_tests(self.sample)
        self.dates = [k for k, test in self.tests.items() if test is is_time]

    def find_sheet(self, options: TableOptions, is_expected: Callable[[str], bool]) -> Sheet:
        """`is_expected` knows likely column names, which tell a header from a title."""
        head = dict(self._read_head(options.header_line or 0))
        if options.header_line is None:
            top = self._choose_header(head, is_expected)
        elif (top := int(self.lines.searchsorted(options.header_line))) >= len(self.rows):
            raise BadInputError(f"{self.name}: there is no line {options.header_line}")
        first = max(head) if top is None else top + 1
        while top is None and first - 1 in head and self._is_mistyped_record(head[first - 1]):
            first -= 1
        self.is_kept[:first] = False
        self._drop([k for k in head if k < (top or first)], "a title", say)
        header = self._read_header(top, head) if top else [str(k + 1) for k in range(self.width)]
        self._drop_footer()
        self._drop_marks(top, len(header))
        self._tell(self.records.stray_quotes, "a stray quotation mark is read as text", warn)
        return self._make_sheet(header, top, options)

    def _split(self, row: str) -> list[str]:
        return [cell.strip() for cell in split_cells(row, self.separator)]

    def _tally(self, cells: list[str]) -> tuple[int, int]:
        """How many cells fit their column of numbers or dates, and how many do not."""
        fits = [test(cells[k]) for k, test in self.tests.items() if not _is_gap(cells, k)]
        return sum(fits), len(fits) - sum(fits)

    def _read_head(self, header_line: int) -> Iterator[tuple[int, list[str]]]:
        """The rows and their cells, down to the first that is surely data."""
        content = (k for k in range(len(self.rows)) if is_content(self.rows[k]))
        for k in islice(content, header_line + MAX_TITLE_ROWS):
            yield k, (cells := self._split(self.rows[k]))
            fits, misfits = self._tally(cells)
            is_full = _count_filled(cells) >= min(self.width, 2) and not _is_range(cells)
            needed = min(1 + bool(self.dates), len(self.tests) or 1)  # Titles have dates too.
            if fits >= needed and not misfits and is_full and self.lines[k] > header_line:
                return

    def _choose_header(
        self, head: dict[int, list[str]], is_expected: Callable[[str], bool]
    ) -> int | None:
        if not self.tests:  # Of a table of text, it is the first row that is about as full as any.
            usual = sorted(map(_count_filled, self.sample))[len(self.sample) // 2]
            full = [k for k in head if _count_filled(head[k]) >= max(usual - 1, min(usual, 2))]
            return next((k for k in full if not self.rows[k].startswith("# ")), min(head))
        numbers = [k for k, test in self.tests.items() if test is is_number] or self.dates

        def could_name(cells: list[str]) -> bool:
            """Beside dates, a name may be a number, as Tokyo's tickers are."""
            is_full = 2 * sum(bool(_cell(cells, k)) for k in numbers) >= len(numbers)
            is_full &= _count_filled(cells) >= min(self.width, 2)
            if self.dates:
                day = _cell(cells, self.dates[0])
                is_date = is_time(day) or (re.search(r"\d{2}\W\d", day) and not is_time_name(day))
                return is_full and not is_date
            fits, misfits = self._tally(cells)
            return is_full and (misfits > fits == 0 or _is_range(cells))

        def rank(k: int) -> tuple[int, ...]:
            cells, gaps = head[k], max(head) - k - sum(other > k for other in head)
            is_title = cells[0].endswith(":") or (self.width == 1 and " " in cells[0])
            return (
                not self.rows[k].startswith("# "),
                not any(map(is_value, cells)),
                any(map(is_expected, cells)) + any(map(is_time_name, cells)),
                len(set(cells[1:]) - {""}) - is_title,
                -gaps,
                -k,
            )

        return max((k for k in list(head)[:-1] if could_name(head[k])), key=rank, default=None)

    def _is_mistyped_record(self, cells: list[str]) -> bool:
        """Such a row at either end is taken in and reported, and not dropped as a note."""
        key = _cell(cells, min(self.tests, default=0))
        return sum(map(str.isdigit, key)) >= 4 and self._tally(cells)[0] > 0

    def _read_header(self, top: int, head: dict[int, list[str]]) -> list[str]:
        """A name that repeats, as Close does for several tickers, gains the one below or above."""
        header = self._split(self.rows[top].removeprefix("# "))
        below = takewhile(lambda k: self._is_subheading(head[k]), (k for k in head if k > top))
        units = [k for k in below if self._tally(head[k])[1] and self.rows[k][0] != "#"]
        is_sure = self.dates and not any(self._tally(head[k])[0] for k in units)
        self._drop(units, "a row of units or of further names", say if is_sure else warn)
        above = [*head.get(top - 1, ()), *[""] * len(header)]
        for k in range(1, len(above)):  # A merged cell spans the empty ones after it.
            above[k] = above[k] or above[k - 1]
        beside = [*(head[k] for k in units), above]
        uses = Counter(header)
        for k, name in enumerate(header):
            if name and uses[name] > 1:
                second = next(filter(None, (_cell(cells, k) for cells in beside)), "")
                header[k] = f"{name} {second}".strip()
        return [""] * self._has_row_names(header, max(head)) + header

    def _is_subheading(self, cells: list[str]) -> bool:
        """Whether it has no value, or a word for a date, as in `Decimals,4`."""
        is_word = self.dates and re.fullmatch(r"[^\W\d]\D*", _cell(cells, self.dates[0]))
        return len(self.tests) > 1 and bool(is_word or not self._tally(cells)[0])

    def _has_row_names(self, header: list[str], row: int) -> bool:
        """R names no column for them. A comma that ends a row or splits a number looks alike."""
        if len(header) != self.width - 1 or (self.separator == "," and self.rows[row][0] != '"'):
            return False
        is_index = not is_time_name(header[0]) if 0 in self.dates else self._has_row_numbers()
        return is_index and self._has_cells_in(len(header))

    def _has_row_numbers(self) -> bool:
        """Whether the first column holds row numbers, or others that only rise."""
        numbers = [float(cells[0]) for cells in self.sample if cells[0].isdecimal()]
        is_rising = all(a < b for a, b in pairwise(numbers))
        return 0 in self.tests and 2 * len(numbers) > max(len(self.sample), 4) and is_rising

    def _drop_footer(self) -> None:
        """A footer starts with a word like Total, a lone phrase, or a word under the dates."""
        keys = [0] * self._has_row_numbers() + self.dates[:1]
        footer, odd = None, []
        for k in np.flatnonzero(self.is_kept)[:0:-1]:
            if not is_content(row := self.rows[k]):
                continue
            first, *rest = cells = self._split(row)
            is_note = self.width > 1 and not any(rest) and _PHRASE.search(first)
            under = next((cells[key] for key in keys if not _is_gap(cells, key)), "")
            is_word = re.search(r"[^\W\d]{3}", under) and not is_value(under)
            is_word = is_word and not self._is_mistyped_record(cells)
            is_total = _SUMMARY.fullmatch(first) and not is_time(under)
            if is_word or ((is_note or is_total) and self._is_new(first, k)):
                footer = k
            elif not self._tally(cells)[1]:
                break
            odd.append(k)
        if footer is not None:
            self.is_kept[footer:] = False
            self._drop([k for k in odd[::-1] if k >= footer], "a total or a note", warn)

    def _is_new(self, first_cell: str, row: int) -> bool:
        above = range(max(row - ROWS_ABOVE_A_FOOTER, 0), row)
        return not any(self.rows[k].lstrip('"').startswith(first_cell) for k in above)

    def _drop_marks(self, top: int | None, width: int) -> None:
        """Drop blank lines, comments, rules and repeated headers. Empty cells are a missing row."""
        header_row = self.rows[top] if top else "\n"
        marks = re.escape(RULE_MARKS.encode())
        start = b"[%s]*\n|#|```|%s\n" % (marks, re.escape(header_row.encode()))
        # In a table of symbols a dash may be one, and in a lone column of numbers it marks a gap.
        dashes = self.separator + ' "' + DASHES * (bool(self.tests) and width > 1)
        found = defaultdict[str, list[int]](list)
        for k in filter(self.is_kept.__getitem__, self.rows.find(start).tolist()):
            row = self.rows[k]
            if not row.strip(self.separator + ' "'):
                found["empty" if self.separator in row or '"' in row else "blank"].append(k)
            elif is_rule(row) or not row.strip(dashes):
                found["a row of dashes"].append(k)
            elif row == header_row and not self.tests:
                raise self._error("the first row comes again; does it name the columns?", k)
            elif row == header_row:
                found["a repeated header"].append(k)
            elif row[0] in "#`" and (self.widths[k] != width or self._tally(self._split(row))[1]):
                found["a comment"].append(k)
        gaps = found.pop("empty", []), found.pop("blank", [])
        self.is_kept[gaps[0] + gaps[1]] = False
        for kind, rows in found.items():
            self._drop(rows, kind, say if kind == "a repeated header" else warn)
        if not len(data := np.flatnonzero(self.is_kept)):
            raise BadInputError(f"{self.name}: the table has no rows below its header")
        empty, blank = ([k for k in rows if data[0] < k < data[-1]] for rows in gaps)
        # A spreadsheet writes the empty cell of a lone column as a blank line.
        self.is_kept[empty + blank * (width == 1 and 2 * len(blank) <= len(data))] = True

    def _make_sheet(self, header: list[str], top: int | None, options: TableOptions) -> Sheet:
        """Give every row the header's width, without nameless last columns that are empty."""
        written = width = len(header)
        while width > 1 and not header[width - 1] and not self._has_cells_in(width - 1):
            width -= 1
        resized = {}
        for k in np.flatnonzero(self.is_kept & (self.widths != width)).tolist():
            cells = split_cells(self.rows[k], self.separator)
            cause = f"{len(cells)} cells in a table of {width} columns"
            if self.records.is_spaced:
                raise self._error(f"{cause}; quote any text with spaces, and write NA for a gap", k)
            if any(cell.strip() for cell in cells[width:]):
                raise self._error(f"{cause}; is a comma in a number or a text unquoted?", k)
            resized[k] = join_cells((cells + [""] * width)[:width], self.separator)
        uneven = {
            int(self.lines[k]): int(self.widths[k]) for k in resized if self.widths[k] != written
        }
        rows, lines = self.rows.replace(resized).select(self.is_kept), self.lines[self.is_kept]
        return Sheet(
            self.name, self.separator, header[:width], rows, lines, options, bool(top), uneven
        )

    def _has_cells_in(self, column: int) -> bool:
        rows = np.flatnonzero(self.is_kept & (self.widths > column)).tolist()
        return any(split_cells(self.rows[k], self.separator)[column].strip() for k in rows)

    def _drop(self, rows: list[int], kind: str, tell: Callable[[str], None]) -> None:
        self.is_kept[rows] = False
        self._tell(self.lines[rows].tolist(), f"left out, as {kind}", tell)

    def _tell(self, lines: Sequence[int], news: str, tell: Callable[[str], None]) -> None:
        if lines:
            others = f" and {len(lines) - 1:,} more" * (len(lines) > 1)
            tell(f"{self.name}, line {lines[0]}{others}: {news}")

    def _error(self, cause: str, row: int) -> BadInputError:
        return BadInputError(f"{self.name}, line {self.lines[row]}: {cause}")


def _choose_tests(sample: list[list[str]]) -> dict[int, Callable[[str], bool]]:
    """For each column that mostly holds dates or numbers, the test that its cells pass."""
    rows = list(dropwhile(lambda cells: not any(map(is_value, cells)), sample))
    valued = [cells for cells in rows if any(map(is_value, cells))]
    tests: dict[int, Callable[[str], bool]] = {}
    for k in range(max(map(len, valued)) if 2 * len(valued) > len(rows) else 0):
        filled = [cells[k] for cells in valued if not _is_gap(cells, k)]
        for test in is_time, is_number:
            if filled and mostly(test, filled):
                tests[k] = test
                break
    return tests


def _cell(cells: list[str], column: int) -> str:
    return cells[column] if column < len(cells) else ""


def _is_gap(cells: list[str], column: int) -> bool:
    return is_missing(_cell(cells, column))


def _count_filled(cells: list[str]) -> int:
    """An empty first cell counts, since it stands over an index."""
    return 1 + sum(map(bool, cells[1:]))


def _is_range(cells: list[str]) -> bool:
    """Whether these are the names 0, 1, 2 that pandas gives columns."""
    names = list(filter(None, cells))
    return len(cells) > 1 and names == [str(k) for k in range(len(names))]
