"""Read the rows of GFF3 and GTF, and escape the names that are written in them."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple
from urllib.parse import quote, unquote

from hmmapps import Source
from hmmapps.genome.formats.fields import (
    POSITION,
    is_comment,
    parse_position,
    split_csv,
    strip_quotes,
)

STRAND_SIGNS = ("+", "-", ".", "?")

# The usual row, which has no quotes, spaces or escapes before its attributes.
_PLAIN_ROW = re.compile(r'(?!track\t|browser\t)(?:[^\s"#%]+\t){8}[^"]')
_CSV_ROW = re.compile(r"[^\s,;]*([,;]).*\1")


class GffRow(NamedTuple):
    """One feature. Its columns stay text, so that errors in rows that nobody uses do no harm."""

    line_number: int
    sequence: str
    program: str  # the `source` column
    type: str
    start: str
    end: str
    score: str
    strand: str
    phase: str
    attributes: str

    def parse_interval(self, source: Source) -> tuple[int, int]:
        """Convert the row's 1-based, closed coordinates to 0-based, half-open ones."""
        try:
            start, end = parse_position(self.start, 1) - 1, parse_position(self.end, 1)
        except ValueError as error:
            raise source.error(str(error), self.line_number) from error
        if start >= end:
            cause = f"the start, {self.start}, must lie before the end, {self.end}"
            raise source.error(cause, self.line_number)
        return start, end


def read_gff_rows(
    source: Source,
    lines: Iterable[str],
    first_number: int = 1,
    may_skip: Callable[[str, str], bool] | None = None,
) -> Iterator[GffRow]:
    """Yield each feature, up to the FASTA section that GFF3 may end in.

    To save time, a row is passed over if `may_skip` says so of its first and third columns.
    """
    for number, line in enumerate(lines, first_number):
        if line.startswith(("##FASTA", ">")):
            return
        columns = line.split("\t")
        if len(columns) == 9 and _PLAIN_ROW.match(line):
            if not (may_skip and may_skip(columns[0], columns[2])):
                columns[8] = columns[8].strip()
                yield GffRow._make([number, *columns])
            continue
        fields = _split_fields(line)
        if _is_row(fields):
            if len(fields) < 8:
                raise source.error(f"a GFF3 row has nine columns, not {len(fields)}", number)
            yield GffRow._make([number, unquote(fields[0]), *fields[1:8], " ".join(fields[8:])])


def read_to_first_row(lines: Iterable[str]) -> list[str]:
    """Read the leading comments and the first row after them, which tells the file's format."""
    head = []
    for line in lines:
        head.append(line)
        if _is_row(_split_fields(line)):
            break
    return head


def is_gff_row(line: str, needs_strand: bool = False) -> bool:
    """Whether a line looks like GFF, not BED. `needs_strand` rules out BED with moved columns."""
    fields = _split_fields(line)
    if len(fields) < 5 or POSITION.fullmatch(fields[2]):
        return False
    has_strand = len(fields) >= 8 and fields[6] in STRAND_SIGNS
    if has_strand and not POSITION.fullmatch(fields[1]):  # A bad start is then reported as such.
        return bool(POSITION.fullmatch(fields[3]) or POSITION.fullmatch(fields[4]))
    return bool(POSITION.fullmatch(fields[3])) and (has_strand or not needs_strand)


def escape_seqid(name: str) -> str:
    """Percent-encode what GFF3 forbids in its first column. `quote` would let a tilde pass."""
    return quote(name, safe=":^*$@!+?|").replace("~", "%7E")


def _is_row(fields: list[str]) -> bool:
    return any(fields) and not is_comment(fields[0])


def _split_fields(line: str) -> list[str]:
    """Attributes hold commas and semicolons, so a line is CSV only if its first word has one."""
    if "\t" not in line and (match := _CSV_ROW.match(line)) and len(line) < csv.field_size_limit():
        return strip_quotes(split_csv(line, match[1]))
    return strip_quotes(line.split("\t") if line.count("\t") >= 2 else line.split(maxsplit=11))
