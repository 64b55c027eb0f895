"""Read intervals from BED, also as the UCSC table browser, R or a spreadsheet saves it."""

import csv
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from hmmapps import BadInputError, Source
from hmmapps.genome.formats.gff import POSITION, is_for_browser, position
from hmmapps.genome.formats.intervals import Intervals, merged

Columns = tuple[int, ...]  # where the name, the start and the end are

_HEADINGS = (
    {"chrom", "chr", "chromosome", "seqname", "seqnames", "seqid", "contig"},
    {"chromstart", "start"},
    {"chromend", "end", "stop"},
)


def read_bed(source: Source, points: bool = False) -> dict[str, Intervals]:
    """The intervals of each sequence, sorted, with those that overlap joined.

    With `points`, a row that ends where it starts stands for one base, and is not dropped.
    """
    with source.open() as file:
        return bed_intervals(source, file, points)


def bed_intervals(
    source: Source, lines: Iterable[str], points: bool = False
) -> dict[str, Intervals]:
    rows: dict[str, list[tuple[int, int]]] = defaultdict(list)
    columns: Columns | None = None
    fault = None  # a first line that is no row is a title, provided that a header follows
    for number, fields in _rows(source, lines):
        if (named := _named_columns(fields)) and (not rows or named == columns):
            columns, fault = named, None
        elif not fields[0].startswith("#") and not is_for_browser(fields[0]):
            try:
                name, start, end = _row(fields, columns)
            except ValueError as error:
                fault = fault or source.error(str(error), number)
            else:
                rows[name].append((start, max(end, start + 1) if points else end))
            if fault and (rows or columns):
                raise fault
    if fault or not rows:
        raise fault or source.error("it holds no intervals")
    return {name: merged(pairs) for name, pairs in rows.items()}


def bed_name(name: str) -> str:
    """A record's name, unless readers would skip the rows that start with it."""
    if name.startswith("#") or is_for_browser(name):
        raise BadInputError(f"in BED, {name!r} starts a comment; rename that record, or write GFF3")
    return name


def _rows(source: Source, lines: Iterable[str]) -> Iterator[tuple[int, list[str]]]:
    for number, line in enumerate(lines, start=1):
        try:
            fields = _fields(line.rstrip())
        except csv.Error as error:
            raise source.error(f"this is not BED ({error})", number) from error
        if any(fields):
            yield number, fields


def _fields(line: str) -> list[str]:
    words = line.split()
    if line.count("\t") < 2 and len(words) >= 3 and all(map(POSITION.fullmatch, words[1:3])):
        return [word.strip('"') for word in words]
    for separator in "\t", *sorted(";,", key=line.find):  # a later name may hold the other one
        if line.count(separator) >= 2:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            return [cell.strip() for cell in cells]
    return words


def _named_columns(fields: list[str]) -> Columns | None:
    titles = [re.sub(r"[#_ ]", "", field).lower() for field in fields]
    if _HEADINGS[0].isdisjoint(titles):
        return None
    found = [[at for at, title in enumerate(titles) if title in known] for known in _HEADINGS]
    return tuple(places[0] for places in found) if all(found) else None


def _row(fields: list[str], columns: Columns | None) -> tuple[str, int, int]:
    if columns is None:
        if len(fields) >= 8 and fields[3].isdigit() and fields[6] in ("+", "-", ".", "?"):
            raise ValueError("this looks like GFF, where BED is expected")
        # UCSC's database tables start with a bin number.
        is_binned = len(fields) > 3 and fields[0].isdigit() and fields[1].startswith("chr")
        columns = (1, 2, 3) if is_binned else (0, 1, 2)
    if len(fields) <= max(columns) or not fields[columns[0]]:
        raise ValueError("a BED row needs a sequence name, a start and an end")
    name, start, end = (fields[column] for column in columns)
    if position(start) > position(end):
        raise ValueError(f"the start, {start}, lies after the end, {end}")
    return name, position(start), position(end)
