"""Read just enough of a gene annotation to draw it: GFF3, GTF or BED, told by the content."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple
from urllib.parse import unquote

from hmmapps import Source
from hmmapps.genome.formats.bed import BedRow, parse_blocks, read_bed_rows
from hmmapps.genome.formats.gff import GffRow, is_gff_row, read_gff_rows, read_to_first_row

_ATTRIBUTE = re.compile(r"""(\w+)(?:=|\s+)"?([^;"]*)""")  # GFF3's key=value, or GTF's key "value"
_EXON_TYPES = ("exon", "cds")
_NAME_KEYS = ("gene_name", "gene", "Name", "gene_id", "ID")


class Transcript(NamedTuple):
    """A transcript, with its exons as (start, end), 0-based and half-open. They may overlap."""

    name: str
    is_reverse: bool
    exons: list[tuple[int, int]]

    @property
    def start(self) -> int:
        return min(start for start, _ in self.exons)

    @property
    def end(self) -> int:
        return max(end for _, end in self.exons)


def read_transcripts(source: Source, sequence: str) -> list[Transcript]:
    """Read the transcripts that lie on one sequence."""
    with source.open() as file:
        head = read_to_first_row(file)
        if head and is_gff_row(head[-1], needs_strand=True):
            rows = read_gff_rows(source, chain(head, file))
            return list(_group_exons(source, (row for row in rows if row.sequence == sequence)))
        lines = read_bed_rows(source, chain(head, file), stranded=True)
        return [_convert_bed_row(source, row) for row in lines if row.sequence == sequence]


def _group_exons(source: Source, rows: Iterable[GffRow]) -> Iterator[Transcript]:
    exons: dict[tuple[str, bool], list[tuple[int, int]]] = defaultdict(list)
    names, parents, genes = dict[str, str](), dict[str, str](), list[Transcript]()
    for row in rows:
        values = dict(_ATTRIBUTE.findall(row.attributes))
        name = unquote(next((values[key] for key in _NAME_KEYS if key in values), ""))
        name = name.removeprefix("gene:")  # as in Ensembl's ids
        if row.type.lower() in _EXON_TYPES:
            owners = values.get("Parent") or values.get("transcript_id") or values.get("ID")
            for owner in (owners or f"line {row.line_number}").split(","):
                exons[owner, row.strand == "-"].append(row.parse_interval(source))
                names.setdefault(owner, name)
        elif "ID" in values:
            names[values["ID"]], parents[values["ID"]] = name, values.get("Parent", "")
        if row.type.lower() == "gene":
            genes.append(Transcript(name, row.strand == "-", [row.parse_interval(source)]))
    for (owner, is_reverse), spans in exons.items():
        yield Transcript(names.get(parents.get(owner, "")) or names[owner], is_reverse, spans)
    if not exons:
        yield from genes


def _convert_bed_row(source: Source, row: BedRow) -> Transcript:
    name, _, strand, *rest = row.optional
    exons = [(row.start, row.end)]
    if len(rest) >= 6 and rest[3].isdigit():  # BED12
        try:
            exons = parse_blocks(row.start, *rest[4:6])
        except ValueError as error:
            raise source.error(str(error), row.line_number) from error
    return Transcript(name, strand == "-", exons)
