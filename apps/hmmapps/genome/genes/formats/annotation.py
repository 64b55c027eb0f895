"""Read a reference annotation from GFF3, GTF, BED, GenBank or EMBL, as its content shows."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from Bio.SeqFeature import AfterPosition, BeforePosition, SeqFeature

from hmmapps import BadInputError, Source
from hmmapps.genome.formats.bed import BedRow, read_bed_rows
from hmmapps.genome.formats.gff import GffRow, is_gff_row, read_gff_rows, read_to_first_row
from hmmapps.genome.formats.intervals import merge_intervals
from hmmapps.genome.formats.sequences import FLAT_FILE_MARKS, read_first_line, read_flat_records
from hmmapps.genome.genes.data.gene import Parts

_STRANDS = {"+": 1, "-": -1}
_TRANSCRIPT_TYPES, _LOCUS_TYPES = ("mRNA", "transcript"), ("gene", "operon")
_ATTRIBUTE = re.compile(r'([^\s=;]+)\s*[= ]\s*"?([^;"]*)')  # GFF3's tag=value, or GTF's tag "value"


class AnnotatedCds(NamedTuple):
    """A coding sequence as its file gives it, before it is checked against the DNA.

    Attributes:
        sequence: The name of its record.
        parts: Its coding intervals.
        strand: 1 or -1.
        phase: The number of bases before its first whole codon.
        is_partial: Whether the file marks either end as incomplete.
        is_on_circle: Whether the file says that the record is circular.
        name: Its name in BED, which alone links the two rows of a gene across the origin.
    """

    sequence: str
    parts: Parts
    strand: int
    phase: int = 0
    is_partial: bool = False
    is_on_circle: bool = False
    name: str = ""


def read_annotation(source: Source) -> list[AnnotatedCds]:
    """Read the protein-coding genes, leaving out pseudogenes."""
    with source.open() as file:
        number, line = read_first_line(source, file, "genes")
        if line.startswith(FLAT_FILE_MARKS):
            annotation = [
                cds
                for _, record in read_flat_records(source, file, number, line, only_features=True)
                for cds in extract_cds(
                    record.features, record.name, source.name, record.is_circular
                )
            ]
        elif line.startswith(">"):
            raise source.error("this is FASTA; give the genes as GFF3, GenBank or BED", number)
        else:
            head = read_to_first_row(chain([line], file))
            lines = chain(head, file)
            if is_gff_row(head[-1]):
                annotation = list(_from_gff(source, read_gff_rows(source, lines, number)))
            else:
                annotation = list(
                    _from_bed(source, read_bed_rows(source, lines, number, stranded=True))
                )
    if not annotation:
        raise source.error("it holds no genes: no CDS that is not a pseudogene")
    return annotation


def extract_cds(
    features: Iterable[SeqFeature], sequence: str, origin: str, is_on_circle: bool = False
) -> Iterator[AnnotatedCds]:
    """Yield the CDS features among Biopython's, leaving out pseudogenes."""
    for feature in features:
        if feature.type != "CDS" or {"pseudo", "pseudogene"} & feature.qualifiers.keys():
            continue
        if feature.location is None:  # what Biopython leaves of one that it cannot parse
            raise BadInputError(f"{origin}: a CDS of {sequence!r} has an unreadable location")
        pieces = feature.location.parts
        if any(piece.ref for piece in pieces):  # it lies partly on another record
            continue
        phase = str(feature.qualifiers.get("codon_start", ["1"])[0])
        if phase not in ("1", "2", "3"):
            raise BadInputError(f"{origin}: a CDS of {sequence!r} has the codon_start {phase!r}")
        ends = [end for piece in pieces for end in (piece.start, piece.end)]
        yield AnnotatedCds(
            sequence,
            tuple(sorted((int(piece.start), int(piece.end)) for piece in pieces)),
            pieces[-1].strand or 1,
            int(phase) - 1,
            any(isinstance(end, BeforePosition | AfterPosition) for end in ends),
            is_on_circle,
        )


def _from_gff(source: Source, rows: Iterable[GffRow]) -> Iterator[AnnotatedCds]:
    """Group CDS rows into transcripts."""
    cds_rows, circular_records, pseudogenes, loci = [], set(), set(), set()
    stops: dict[object, list[tuple[int, int]]] = defaultdict(list)
    transcripts: dict[tuple[str, str | None], str | None] = {}  # each one's parent
    for row in rows:
        sequence, feature_type = row.sequence, row.type
        tags = {tag: value.strip() for tag, value in _ATTRIBUTE.findall(row.attributes)}
        gtf_id = tags.get("transcript_id") or tags.get("gene_id")
        if gtf_id and not {"ID", "Parent"} & tags.keys():
            tags["Parent"] = gtf_id
        if tags.get("Is_circular", "").lower() == "true":
            circular_records.add(sequence)
        is_pseudo = (
            feature_type.startswith("pseudogen")
            or "pseudogene" in tags
            or tags.get("pseudo", "false").lower() != "false"
        )
        if feature_type.upper() == "CDS":
            cds_rows.append((row.line_number, _parse_cds_row(source, row, tags), tags, is_pseudo))
        elif feature_type == "stop_codon":  # which GTF leaves out of the CDS
            for parent in tags.get("Parent", "").split(","):
                stops[sequence, parent].append(row.parse_interval(source))
        elif is_pseudo:
            pseudogenes.add((sequence, tags.get("ID", "")))
        elif feature_type in _TRANSCRIPT_TYPES:
            transcripts[sequence, tags.get("ID", "")] = tags.get("Parent")
        elif feature_type in _LOCUS_TYPES:
            loci.add((sequence, tags.get("ID", "")))

    genes: dict[tuple[object, ...], list[AnnotatedCds]] = defaultdict(list)
    for number, cds, tags, is_pseudo in cds_rows:
        for parent in tags["Parent"].split(",") if "Parent" in tags else [None]:
            parent_key = cds.sequence, parent
            if is_pseudo or {parent_key, (cds.sequence, transcripts.get(parent_key))} & pseudogenes:
                continue
            # A transcript's CDS rows are one gene, whatever their ids. An id alone is not
            # enough, since RefSeq gives the same one to all the copies of a protein.
            is_transcript = parent_key in transcripts or (parent and parent_key not in loci)
            cds_id = None if is_transcript else tags.get("ID") or parent or number
            genes[parent_key, cds.strand, cds_id].append(cds)
    for (parent_of_gene, *_), pieces in genes.items():
        pieces.sort()
        five_prime = pieces[0 if pieces[0].strand > 0 else -1]
        yield five_prime._replace(
            parts=_add_stop_codon(
                [piece.parts[0] for piece in pieces], stops.get(parent_of_gene, [])
            ),
            is_partial=any(piece.is_partial for piece in pieces),
            is_on_circle=five_prime.sequence in circular_records,
        )


def _add_stop_codon(parts: list[tuple[int, int]], stops: list[tuple[int, int]]) -> Parts:
    """Merge GTF's stop codon into the CDS. An intron may split it, or come just before it."""
    if not stops:
        return tuple(dict.fromkeys(parts))
    return tuple((start, end) for start, end in merge_intervals(parts + stops).tolist())


def _parse_cds_row(source: Source, row: GffRow, tags: dict[str, str]) -> AnnotatedCds:
    interval, number = row.parse_interval(source), row.line_number
    if row.phase not in (".", "0", "1", "2"):
        raise source.error(f"the phase must be 0, 1 or 2, not {row.phase[:40]!r}", number)
    # NCBI writes partial=true, and Prodigal a digit for each end.
    is_partial = tags.get("partial", "").lower() in ("true", "01", "10", "11")
    strand, phase = _parse_strand(source, number, row.strand), int(row.phase.replace(".", "0"))
    return AnnotatedCds(row.sequence, (interval,), strand, phase, is_partial)


def _from_bed(source: Source, rows: Iterable[BedRow]) -> Iterator[AnnotatedCds]:
    """Take each row's blocks as exons, and its thick part as the coding region."""
    for number, sequence, start, end, (name, _, sign, *extra) in rows:
        if start == end:
            raise source.error(f"the start, {start}, must lie before the end, {end}", number)
        thick, blocks, parts = extra[:2], extra[3:6], [(start, end)]
        if len(blocks) == 3 and blocks[0].isdecimal():
            sizes, offsets = (field.strip(", ").split(",") for field in blocks[1:])
            if len(sizes) != len(offsets) or not all(map(str.isdecimal, sizes + offsets)):
                raise source.error("the blocks' sizes and starts do not fit together", number)
            parts = [
                (start + int(offset), start + int(offset) + int(size))
                for offset, size in zip(offsets, sizes, strict=True)
            ]
        if len(thick) == 2 and all(map(str.isdecimal, thick)):
            left, right = map(int, thick)
            parts = [
                (max(a, left), min(b, right)) for a, b in parts if max(a, left) < min(b, right)
            ]
        if parts:
            yield AnnotatedCds(
                sequence, tuple(parts), _parse_strand(source, number, sign), name=name
            )


def _parse_strand(source: Source, number: int, sign: str) -> int:
    if sign not in _STRANDS:
        raise source.error(f"a gene's strand must be + or -, not {sign[:40]!r}", number)
    return _STRANDS[sign]
