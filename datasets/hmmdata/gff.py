"""Reads and writes the rows of GFF."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from hmmdata.files import format_rows, read_bytes, write_gzip


class GffRow(NamedTuple):
    """The nine columns. `start` and `end` count from 1, and both are included."""

    record: str
    source: str
    kind: str
    start: int
    end: int
    score: str
    strand: str
    phase: str
    attributes: str

    def parse_attributes(self) -> dict[str, str]:
        return dict(pair.partition("=")[::2] for pair in self.attributes.split(";"))


def read_gff(path: Path) -> Iterator[GffRow]:
    return parse_gff(read_bytes(path).splitlines())


def parse_gff(lines: Iterable[bytes]) -> Iterator[GffRow]:
    for line in lines:
        if not line.strip() or line.startswith(b"#"):
            continue
        text = line.decode(errors="replace").rstrip("\r\n")
        try:
            record, source, kind, start, end, score, strand, phase, attributes = text.split("\t")
            span = int(start), int(end)
        except ValueError:
            raise ValueError(f"the line {text[:80]!r} is not GFF") from None
        yield GffRow(record, source, kind, *span, score, strand, phase, attributes)


def write_gff(target: Path, rows: Iterable[GffRow]) -> None:
    write_gzip(target, b"##gff-version 3\n" + format_rows(rows))
