"""Read BED, also as the UCSC table browser, R or a spreadsheet saves it."""

import csv
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from hmmapps import BadInputError, Source
from hmmapps.genome.formats.fields import (
    POSITION,
    is_comment,
    parse_position,
    split_csv,
    strip_quotes,
)
from hmmapps.genome.formats.gff import STRAND_SIGNS
from hmmapps.genome.formats.intervals import Intervals, merge_intervals

Columns = tuple[int, ...]  # the indices of the sequence name, the start and the end

BAD_BLOCKS = "the blocks' sizes and starts do not fit together"
_STANDARD_COLUMNS, _COLUMNS_AFTER_BIN = (0, 1, 2), (1, 2, 3)
_COLUMN_NAMES = (
    {"chrom", "chr", "chromosome", "seqname", "seqnames", "seqid", "contig"},
    {"chromstart", "start"},
    {"chromend", "end", "stop"},
)


class BedRow(NamedTuple):
    """One row, with 0-based, half-open coordinates."""

    line_number: int
    sequence: str
    start: int
    end: int
    optional: list[str]  # the fields after those: name, score, strand, thickStart and so on


def read_bed(source: Source, points: bool = False) -> dict[str, Intervals]:
    """Read the intervals of each sequence, sorted, with overlapping ones merged.

    With `points`, a row that ends where it starts stands for one base, and is not dropped.
    """
    with source.open() as file:
        return read_bed_intervals(source, file, points)


def read_bed_intervals(
    source: Source, lines: Iterable[str], points: bool = False
) -> dict[str, Intervals]:
    """Do as `read_bed` does, on the lines of a file that is already open."""
    intervals: dict[str, list[tuple[int, int]]] = defaultdict(list)
    for _, sequence, start, end, _ in read_bed_rows(source, lines):
        intervals[sequence].append((start, max(end, start + 1) if points else end))
    if not intervals:
        raise source.error("it holds no intervals")
    return {sequence: merge_intervals(pairs) for sequence, pairs in intervals.items()}


def read_bed_rows(
    source: Source, lines: Iterable[str], first_number: int = 1, stranded: bool = False
) -> Iterator[BedRow]:
    """Yield each row. A header may give the columns another order.

    With `stranded`, rows need six columns, and a valid BED6 row is one whatever the header says.
    """
    columns: Columns | None = None
    has_rows = False
    pending_error = None  # an invalid first line is a title, provided that a header follows
    for number, fields in _split_lines(source, lines, first_number):
        if (named := _parse_header(fields)) and (not has_rows or named == columns):
            columns, pending_error = named, None
        elif not is_comment(fields[0]):
            try:
                row = _parse_row(number, fields, columns, stranded)
            except ValueError as error:
                if has_rows and fields[0].startswith(">"):  # appended FASTA
                    break
                if _is_other_header(fields):
                    continue
                pending_error = pending_error or source.error(str(error), number)
            else:
                has_rows = True
                yield row
            if pending_error and (has_rows or columns):
                break
    if pending_error:
        raise pending_error


def parse_blocks(start: int, sizes: str, offsets: str) -> list[tuple[int, int]]:
    """Return the intervals of BED12's last two columns, or raise ValueError."""
    try:
        pairs = zip(*(text.strip(", ").split(",") for text in (offsets, sizes)), strict=True)
        numbers = [(parse_position(a.strip()), parse_position(b.strip())) for a, b in pairs]
    except ValueError as error:
        raise ValueError(BAD_BLOCKS) from error
    return [(start + offset, start + offset + size) for offset, size in numbers]


def check_bed_name(name: str) -> str:
    """Return a record's name for BED's first column, or refuse one that readers would skip."""
    if is_comment(name):
        raise BadInputError(f"in BED, {name!r} starts a comment; rename that record, or write GFF3")
    return name


def _split_lines(
    source: Source, lines: Iterable[str], first_number: int
) -> Iterator[tuple[int, list[str]]]:
    for number, line in enumerate(lines, first_number):
        if line.startswith("##FASTA"):
            return
        try:
            fields = split_bed_fields(line.rstrip())
        except csv.Error as error:
            raise source.error(f"this is not BED ({error})", number) from error
        if any(fields):
            yield number, fields


def split_bed_fields(line: str) -> list[str]:
    """Split at tabs, or else at whichever of spaces, commas and semicolons gives a row."""
    if line.count("\t") >= 2:
        is_quoted = '"' in line and line.count('"') % 2 == 0
        return strip_quotes(split_csv(line, "\t") if is_quoted else line.split("\t"))
    words = [word.strip('"') for word in line.split()]
    if not _has_positions(words) or words[0].count(",") + words[0].count(";") >= 3:
        for separator in sorted(";,", key=line.find):  # a later field may hold the other one
            if line.count(separator) >= 2:
                return strip_quotes(split_csv(line, separator))
    return words


def _has_positions(fields: list[str]) -> bool:
    return len(fields) >= 3 and bool(
        POSITION.fullmatch(fields[1]) and POSITION.fullmatch(fields[2])
    )


def _parse_header(fields: list[str]) -> Columns | None:
    if _has_positions(fields):
        return None
    titles = [re.sub(r"[#_ ]", "", field).lower() for field in fields]
    if _COLUMN_NAMES[0].isdisjoint(titles):
        return None
    matches = [[k for k, title in enumerate(titles) if title in names] for names in _COLUMN_NAMES]
    return tuple(indices[0] for indices in matches) if all(matches) else None


def _is_other_header(fields: list[str]) -> bool:
    """Whether it is a header with unknown names for the coordinates, such as `chrom from to`."""
    return fields[0].lower() in ("chrom", "chr") and "".join(fields[1:2])[:1].isalpha()


def _parse_row(number: int, fields: list[str], columns: Columns | None, stranded: bool) -> BedRow:
    if stranded and len(fields) >= 6 and fields[5] in STRAND_SIGNS and _has_positions(fields):
        columns = _STANDARD_COLUMNS
    columns = columns or _guess_columns(fields)
    optional = fields[max(columns) + 1 :]
    if stranded and len(optional) < 3:
        raise ValueError(
            "expected GFF3, GenBank, or BED with six columns, the last of them the strand"
        )
    if len(fields) <= max(columns) or not fields[columns[0]]:
        raise ValueError("a BED row needs a sequence name, a start and an end")
    sequence, start, end = (fields[column] for column in columns)
    row = BedRow(number, sequence, parse_position(start), parse_position(end), optional)
    if row.start > row.end:
        raise ValueError(f"the start, {start}, lies after the end, {end}")
    return row


def _guess_columns(fields: list[str]) -> Columns:
    has_gff_columns = len(fields) >= 8 and fields[3].isdigit() and fields[6] in STRAND_SIGNS
    if has_gff_columns and not _has_positions(fields):
        raise ValueError("this looks like GFF, where BED is expected")
    # UCSC's database tables start with a bin number.
    has_bin = len(fields) > 3 and fields[0].isdigit() and fields[1].startswith("chr")
    return _COLUMNS_AFTER_BIN if has_bin else _STANDARD_COLUMNS
