"""Converters that select rows: of annotations, introns, CpG islands and transcription starts."""

from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from hmmdata.files import format_rows, read_bytes, write_gzip
from hmmdata.gff import GffRow, parse_gff
from hmmdata.sets.eukaryotes.sequences import Lengths

UCSC_NAMES = {"NC_000021.8": "chr21", "NC_000023.10": "chrX", "2L": "chr2L", "2R": "chr2R"}
"""The names that the DNA has, for those of NCBI's and Ensembl's annotations."""


def read_rows(records: Collection[str], path: Path) -> list[GffRow]:
    from xopen import xopen

    with xopen(path, "rb", threads=0) as file:  # The human annotation is too large to hold.
        return select_rows(records, file)


def select_rows(records: Collection[str], lines: Iterable[bytes]) -> list[GffRow]:
    """Return the rows of GFF that are on these records, each of which must have some."""
    wanted = []
    for line in lines:
        name = line.partition(b"\t")[0].decode(errors="replace")
        if UCSC_NAMES.get(name, name) in records:
            if not line.endswith(b"\n"):
                raise ValueError(f"a row of {name} is cut short")
            wanted.append(line)
    rows = [
        row._replace(record=UCSC_NAMES.get(row.record, row.record)) for row in parse_gff(wanted)
    ]
    if bare := set(records) - {row.record for row in rows}:
        raise ValueError(f"it has no rows of {min(bare)}")
    return rows


def cut_gff(records: Collection[str], source: Path, target: Path) -> None:
    _write_rows(target, read_rows(records, source))


def extract_introns(lengths: Lengths, source: Path, target: Path) -> None:
    """Keep the introns that reads show, which WormBase's and AUGUSTUS's source columns name."""
    rows = (row for row in read_rows(lengths, source) if row.end <= lengths[row.record])
    from_reads = (row for row in rows if row.source in ("RNASeq_splice", "b2h"))
    _write_rows(target, [row for row in from_reads if row.kind == "intron"])


def extract_islands(lengths: Lengths, source: Path, target: Path) -> None:
    """Write BED from UCSC's cpgIslandExt table, whose first column is a bin index."""
    islands = sorted(
        (record, int(start), int(end), name.replace(" ", ""))
        for _, record, start, end, name, *_ in _read_table(source, 5)
        if int(end) <= lengths.get(record, 0)
    )
    _write_rows(target, islands)


def extract_starts(lengths: Lengths, source: Path, target: Path) -> None:
    """Write BED from ChromHMM's anchors: a chromosome, a position from 0 and a strand."""
    starts = sorted(
        (record, int(position), int(position) + 1, ".", 0, strand)
        for record, position, strand in _read_table(source, 3)
        if int(position) < lengths.get(record, 0)
    )
    _write_rows(target, starts)


def _read_table(path: Path, n_columns: int) -> list[list[str]]:
    rows = [line.split("\t") for line in read_bytes(path).decode().splitlines()]
    if any(len(row) < n_columns for row in rows):
        raise ValueError(f"not a table with {n_columns} columns")
    return rows


def _write_rows(target: Path, rows: Sequence[Sequence[object]]) -> None:
    if not rows:
        raise ValueError("it has none of the rows that are wanted")
    write_gzip(target, format_rows(rows))
