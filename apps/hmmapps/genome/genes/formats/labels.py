"""Read known genes from GFF3, GTF, BED, GenBank or EMBL, whichever the content turns out to be."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple
from urllib.parse import unquote

from Bio.SeqFeature import AfterPosition, BeforePosition, SeqFeature

from hmmapps import BadInputError, Source
from hmmapps.genome.formats.gff import Rows, is_gff, rows_from, span
from hmmapps.genome.formats.intervals import merged
from hmmapps.genome.formats.sequences import FLAT_FILE_MARKS, first_content, flat_records
from hmmapps.genome.genes.formats.gene import Parts

_STRANDS = {"+": 1, "-": -1}
_TRANSCRIPTS, _WIDER = ("mRNA", "transcript"), ("gene", "operon")
_TAG = re.compile(r'([^\s=;]+)\s*[= ]\s*"?([^;"]*)')  # GFF3's tag=value, or GTF's tag "value"


class Label(NamedTuple):
    """A known gene, as its file gives it."""

    sequence: str
    parts: Parts
    strand: int
    phase: int = 0  # bases before its first whole codon
    is_partial: bool = False
    is_on_circle: bool = False  # by the labels' own account
    name: str = ""  # only from BED, where it alone links the two ends of a gene across the origin


def read_labels(source: Source) -> list[Label]:
    """The coding genes; pseudogenes are left out."""
    with source.open() as file:
        number, line = first_content(source, file, "genes")
        if line.startswith(FLAT_FILE_MARKS):
            labels = [
                label
                for _, record in flat_records(source, file, number, line, only_features=True)
                for label in labels_among(
                    record.features, record.name, source.name, record.is_circular
                )
            ]
        elif line.startswith(">"):
            raise source.error("this is FASTA; give the genes as GFF3, GenBank or BED", number)
        else:
            rows = rows_from(file, number, line)
            first = list(islice(rows, 1))
            read = _gff if first and is_gff(first[0][1]) else _bed
            labels = list(read(source, chain(first, rows)))
    if not labels:
        raise source.error("it holds no genes: no CDS that is not a pseudogene")
    return labels


def labels_among(
    features: Iterable[SeqFeature], sequence: str, origin: str, is_on_circle: bool = False
) -> Iterator[Label]:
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
        yield Label(
            sequence,
            tuple(sorted((int(piece.start), int(piece.end)) for piece in pieces)),
            pieces[-1].strand or 1,
            int(phase) - 1,
            any(isinstance(end, BeforePosition | AfterPosition) for end in ends),
            is_on_circle,
        )


def _gff(source: Source, rows: Rows) -> Iterator[Label]:
    coding, circles, pseudogenes, wider = [], set(), set(), set()
    stops: dict[object, list[tuple[int, int]]] = defaultdict(list)
    transcripts: dict[tuple[str, str | None], str | None] = {}  # each one's parent
    for number, cells in rows:
        if len(cells) < 8:
            raise source.error(f"a GFF3 row has nine columns, not {len(cells)}", number)
        text, sequence, kind = " ".join(cells[8:]), unquote(cells[0]), cells[2]
        tags = {tag: value.strip() for tag, value in _TAG.findall(text)}
        in_gtf = tags.get("transcript_id") or tags.get("gene_id")
        if in_gtf and not {"ID", "Parent"} & tags.keys():
            tags["Parent"] = in_gtf
        if tags.get("Is_circular", "").lower() == "true":
            circles.add(sequence)
        is_pseudo = (
            kind.startswith("pseudogen")
            or "pseudogene" in tags
            or tags.get("pseudo", "false").lower() != "false"
        )
        if kind == "CDS":
            coding.append((number, _gff_row(source, number, cells, tags), tags, is_pseudo))
        elif kind == "stop_codon":  # which GTF leaves out of the CDS
            for parent in tags.get("Parent", "").split(","):
                stops[sequence, parent].append(span(source, number, cells[3], cells[4], first=1))
        elif is_pseudo:
            pseudogenes.add((sequence, tags.get("ID", "")))
        elif kind in _TRANSCRIPTS:
            transcripts[sequence, tags.get("ID", "")] = tags.get("Parent")
        elif kind in _WIDER:
            wider.add((sequence, tags.get("ID", "")))

    genes: dict[tuple[object, ...], list[Label]] = defaultdict(list)
    for number, row, tags, is_pseudo in coding:
        for parent in tags["Parent"].split(",") if "Parent" in tags else [None]:
            link = row.sequence, parent
            if is_pseudo or {link, (row.sequence, transcripts.get(link))} & pseudogenes:
                continue
            # A transcript's CDS rows are one gene, whatever their ids. An id alone is not
            # enough, since RefSeq gives the same one to all the copies of a protein.
            is_transcript = link in transcripts or (parent and link not in wider)
            own = None if is_transcript else tags.get("ID") or parent or number
            genes[link, row.strand, own].append(row)
    for (owner, *_), pieces in genes.items():
        pieces.sort()
        first_read = pieces[0 if pieces[0].strand > 0 else -1]
        yield first_read._replace(
            parts=_with_stop([piece.parts[0] for piece in pieces], stops.get(owner, [])),
            is_partial=any(piece.is_partial for piece in pieces),
            is_on_circle=first_read.sequence in circles,
        )


def _with_stop(parts: list[tuple[int, int]], stops: list[tuple[int, int]]) -> Parts:
    """An intron may cut the stop codon, or come just before it."""
    if not stops:
        return tuple(dict.fromkeys(parts))
    return tuple((start, end) for start, end in merged(parts + stops).tolist())


def _gff_row(source: Source, number: int, cells: list[str], tags: dict[str, str]) -> Label:
    start, end = span(source, number, cells[3], cells[4], first=1)
    if cells[7] not in (".", "0", "1", "2"):
        raise source.error(f"the phase must be 0, 1 or 2, not {cells[7][:40]!r}", number)
    # NCBI writes partial=true, and Prodigal a digit for each end.
    is_partial = tags.get("partial", "").lower() in ("true", "01", "10", "11")
    strand, phase = _strand(source, number, cells[6]), int(cells[7].replace(".", "0"))
    return Label(unquote(cells[0]), ((start, end),), strand, phase, is_partial)


def _bed(source: Source, rows: Rows) -> Iterator[Label]:
    for number, cells in rows:
        if cells[0].lower() in ("chrom", "chr") and not "".join(cells[1:2]).isdecimal():
            continue
        if len(cells) < 6:
            cause = "expected GFF3, GenBank, or BED with six columns, the last of them the strand"
            raise source.error(cause, number)
        start, end = span(source, number, cells[1], cells[2])
        parts = [(start, end)]
        if len(cells) >= 12 and cells[9].isdecimal():
            sizes, offsets = (cell.strip(", ").split(",") for cell in cells[10:12])
            if len(sizes) != len(offsets) or not all(map(str.isdecimal, sizes + offsets)):
                raise source.error("the blocks' sizes and starts do not fit together", number)
            parts = [
                (start + int(offset), start + int(offset) + int(size))
                for offset, size in zip(offsets, sizes, strict=True)
            ]
        if len(cells) >= 8 and cells[6].isdecimal() and cells[7].isdecimal():
            left, right = int(cells[6]), int(cells[7])  # the thick part is the coding one
            parts = [
                (max(a, left), min(b, right)) for a, b in parts if max(a, left) < min(b, right)
            ]
        if parts:
            yield Label(cells[0], tuple(parts), _strand(source, number, cells[5]), name=cells[3])


def _strand(source: Source, number: int, sign: str) -> int:
    if sign not in _STRANDS:
        raise source.error(f"a gene's strand must be + or -, not {sign[:40]!r}", number)
    return _STRANDS[sign]
