"""Group the rows of GFF3 or GTF into transcripts, in the dialects of the large databases."""

import re
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from hmmapps import Source
from hmmapps.genome.formats.gff import GffRow
from hmmapps.genome.genes.data.gene import Parts
from hmmapps.genome.genes.data.reference import AnnotatedCds

UNUSED_TYPES = frozenset(
    {"exon", "intron", "start_codon", "UTR", "biological_region", "match", "cDNA_match"}
    | {f"{end}_prime_{utr}" for end in ("five", "three") for utr in ("UTR", "utr")}
)
"""The commonest rows that say nothing of a CDS, which need not be parsed."""

_STRANDS = {"+": 1, "-": -1}
_TRANSCRIPT_TYPES, _LOCUS_TYPES = ("mRNA", "transcript"), ("gene", "operon")
_ATTRIBUTE = re.compile(r'([^\s=;]+)\s*[=\s]\s*("[^"]*"|[^;]*)')  # tag=value, or tag "value"
_PER_EXON = re.compile(r"exon(?:_number|_id|_version|Number)[ =][^;]*")
_BIOTYPE_TAGS = ("biotype", "transcript_biotype", "transcript_type", "gene_biotype", "gene_type")
# Feature types and biotypes that have CDS rows, though they are no whole, working gene.
_NOT_A_GENE = re.compile(
    r".*pseudogen.*"
    r"|(nc|lnc_?|linc|t|r|sn|sno|sc|mi|pi|tm|misc_|antisense_|SRP_|telomerase_|RNase_\w+_)RNA"
    r"|nonsense_mediated_decay|non_stop_decay|NMD_transcript_variant|protein_coding_LoF"
    r"|(IG|TR)_\w+_gene|[CDJV]_(gene_)?segment|C_region"  # of antibodies and T-cell receptors
)
_OPEN_END = re.compile(r"cds_(start|end)_NF")  # GENCODE's and Ensembl's "not found"

Key = tuple[str, str]  # a sequence's name and an id there; copies on X and Y may share ids


class _Tags(NamedTuple):
    """What a row's attributes say."""

    id: str
    parents: tuple[str, ...]
    gene: str  # as GTF names it
    is_excluded: bool
    is_partial: bool
    is_circular: bool
    has_biotype: bool


class _Piece(NamedTuple):
    """Consecutive CDS rows with the same attributes."""

    tags: _Tags
    sequence: str
    strand: int
    line_number: int
    rows: "array[int]"  # each one's start, end and phase; a mammal has a million


class _Features:
    """What the rows other than CDS say, by id."""

    def __init__(self) -> None:
        self.circular_records: set[str] = set()
        self.excluded: set[Key] = set()
        self.loci: set[Key] = set()
        self.transcripts: dict[Key, _Tags] = {}
        self.stops: dict[Key, list[tuple[int, int]]] = defaultdict(list)

    def add(self, source: Source, row: GffRow, tags: _Tags) -> None:
        key = row.sequence, tags.id
        if tags.is_circular:
            self.circular_records.add(row.sequence)
        if row.type == "stop_codon":  # which GTF leaves out of the CDS
            for parent in tags.parents:
                self.stops[row.sequence, parent].append(row.parse_interval(source))
        elif tags.is_excluded or _is_no_gene(row.type):
            if name := tags.id or (tags.gene if row.type == "gene" else ""):
                self.excluded.add((row.sequence, name))
        elif tags.id and row.type in _TRANSCRIPT_TYPES:
            self.transcripts[key] = tags
        elif tags.id and row.type in _LOCUS_TYPES:
            self.loci.add(key)

    def find_gene(self, parent: Key, tags: _Tags) -> str:
        """Return the id of the gene of a CDS's transcript, or nothing."""
        transcript = self.transcripts.get(parent)
        return transcript.parents[0] if transcript and transcript.parents else tags.gene


def group_transcripts(source: Source, rows: Iterable[GffRow]) -> list[AnnotatedCds]:
    """Return the coding sequences. A fragment is left out if its gene has a whole transcript."""
    features, pieces = _Features(), list[_Piece]()
    for row in rows:
        tags = _parse_tags(_PER_EXON.sub("", row.attributes))
        if row.type.upper() != "CDS":
            features.add(source, row, tags)
        elif not _is_no_gene(row.program):  # where Ensembl's older GTF has the biotype
            strand = parse_strand(source, row.line_number, row.strand)
            has_id = tags.id or tags.parents
            if not (pieces and has_id and pieces[-1][:3] == (tags, row.sequence, strand)):
                pieces.append(_Piece(tags, row.sequence, strand, row.line_number, array("q")))
            pieces[-1].rows.extend((*row.parse_interval(source), _parse_phase(source, row)))
    found = [_join_pieces(features, *group) for group in _group_pieces(features, pieces)]
    complete = {(cds.sequence, gene) for cds, gene, is_fragment in found if not is_fragment}
    return [
        cds
        for cds, gene, is_fragment in found
        if not (is_fragment and gene and (cds.sequence, gene) in complete)
    ]


@lru_cache(maxsize=8)  # The rows of a transcript follow each other, and most are alike.
def _parse_tags(attributes: str) -> _Tags:
    tags = {tag: value.strip().strip('"') for tag, value in _ATTRIBUTE.findall(attributes)}
    gene, transcript = tags.get("gene_id", ""), tags.get("transcript_id", "")
    if "Parent" in tags:
        parents = tuple(tags["Parent"].split(","))
    elif "ID" in tags:
        parents = ()
    elif transcript.startswith("unknown_transcript"):  # RefSeq gives many genes this one id.
        parents = (f"{gene} {tags.get('protein_id')}",)
    else:  # GTF, or the JGI's GFF, whose names need not be unique
        parents = tuple(filter(None, [transcript or gene or tags.get("proteinId")]))
    biotypes = [tags[tag] for tag in _BIOTYPE_TAGS if tag in tags]
    exception = tags.get("exception", "")
    is_excluded = (
        "pseudogene" in tags
        or tags.get("pseudo", "false").lower() != "false"
        or "rearrangement required" in exception
        or any(map(_is_no_gene, biotypes))
    )
    is_partial = (
        tags.get("partial", "").lower() in ("true", "01", "10", "11")  # Prodigal's digits
        or "trans-splicing" in exception  # Each strand has only a part.
        or _OPEN_END.search(attributes) is not None
    )
    is_circular = tags.get("Is_circular", "").lower() == "true"
    return _Tags(
        tags.get("ID", ""), parents, gene, is_excluded, is_partial, is_circular, bool(biotypes)
    )


@lru_cache(maxsize=256)
def _is_no_gene(kind: str) -> bool:
    return _NOT_A_GENE.fullmatch(kind) is not None


def _group_pieces(features: _Features, pieces: list[_Piece]) -> Iterator[tuple[Key, list[_Piece]]]:
    """Yield the parent and the pieces of each coding sequence."""
    groups: dict[tuple[Key, int, object], list[_Piece]] = defaultdict(list)
    for piece in pieces:
        for name in piece.tags.parents or [""]:
            parent = piece.sequence, name
            gene = piece.sequence, features.find_gene(parent, piece.tags)
            if piece.tags.is_excluded or not features.excluded.isdisjoint([parent, gene]):
                continue
            # A transcript's CDS rows are one gene, whatever their ids. An id alone is not
            # enough, since RefSeq gives the same one to all the copies of a protein.
            is_transcript = parent in features.transcripts or (name and parent not in features.loci)
            cds_id = None if is_transcript else piece.tags.id or name or piece.line_number
            groups[parent, piece.strand, cds_id].append(piece)
    return ((parent, group) for (parent, _, _), group in groups.items())


def _join_pieces(
    features: _Features, parent: Key, pieces: list[_Piece]
) -> tuple[AnnotatedCds, str, bool]:
    """Return the coding sequence, its gene's id, and whether it is a fragment."""
    tags, sequence, strand, _, _ = pieces[0]
    numbers = chain.from_iterable(piece.rows for piece in pieces)
    rows = sorted(zip(numbers, numbers, numbers, strict=True))
    parts = _add_stop_codon([row[:2] for row in rows], features.stops.get(parent, []))
    phase = rows[0 if strand > 0 else -1][2]
    is_partial = any(piece.tags.is_partial for piece in pieces)
    if (transcript := features.transcripts.get(parent)) and transcript.has_biotype:
        # Ensembl's GFF3 marks an open end on the transcript's row, or not at all.
        has_broken_codon = phase > 0 or sum(end - start for start, end in parts) % 3 > 0
        is_partial = is_partial or transcript.is_partial or has_broken_codon
    is_on_circle = sequence in features.circular_records
    cds = AnnotatedCds(sequence, parts, strand, phase, is_partial, is_on_circle)
    return cds, features.find_gene(parent, tags), is_partial


def _add_stop_codon(parts: list[tuple[int, int]], stops: list[tuple[int, int]]) -> Parts:
    """Merge GTF's stop codon into the CDS. An intron may split it, or come just before it."""
    parts = list(dict.fromkeys(parts))
    for start, end in stops:  # Other parts stay apart, as they may overlap at a frameshift.
        touching = [part for part in parts if part[0] <= end and start <= part[1]]
        bounds = [start, end, *(bound for part in touching for bound in part)]
        parts = sorted([(min(bounds), max(bounds)), *(p for p in parts if p not in touching)])
    return tuple(parts)


def _parse_phase(source: Source, row: GffRow) -> int:
    if row.phase not in (".", "0", "1", "2"):
        raise source.error(f"the phase must be 0, 1 or 2, not {row.phase[:40]!r}", row.line_number)
    return 0 if row.phase == "." else int(row.phase)


def parse_strand(source: Source, number: int, sign: str) -> int:
    if sign not in _STRANDS:
        raise source.error(f"a gene's strand must be + or -, not {sign[:40]!r}", number)
    return _STRANDS[sign]
