"""The rows of GFF3, and of tables laid out like it."""

from collections.abc import Iterator
from itertools import chain
from typing import TextIO

from hmmapps import Source

Rows = Iterator[tuple[int, list[str]]]


def rows_from(file: TextIO, start: int, first_line: str) -> Rows:
    """Each row's cells after its line's number, up to the FASTA that GFF3 may end in."""
    for number, line in enumerate(chain([first_line], file), start):
        if line.startswith(("##FASTA", ">")):
            return
        cells = cells_of(line)
        if any(cells) and not cells[0].startswith("#") and not is_for_browser(cells[0]):
            yield number, cells


def cells_of(line: str) -> list[str]:
    cells = line.split("\t") if line.count("\t") >= 2 else line.split(maxsplit=11)
    return [cell.strip().removeprefix('"').removesuffix('"') for cell in cells]


def is_for_browser(line: str) -> bool:
    return line.split()[:1] in (["track"], ["browser"])


def is_gff(cells: list[str]) -> bool:
    return len(cells) >= 5 and not cells[2].isdecimal() and cells[3].isdecimal()


def span(source: Source, number: int, start: str, end: str, first: int = 0) -> tuple[int, int]:
    """0-based and half-open, from positions that count from `first`."""
    for text in start, end:
        if not text.isdecimal() or len(text) > 15 or int(text) < first:
            cause = f"{text[:40]!r} is not a position: write a whole number, {first} or more"
            raise source.error(cause, number)
    if int(start) - first >= int(end):
        raise source.error(f"the start, {start}, must lie before the end, {end}", number)
    return int(start) - first, int(end)
