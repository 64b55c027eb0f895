"""Predicted genes: one `Gene`, and the `Annotation` of a whole genome."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from Bio.Seq import Seq
from Bio.SeqFeature import (
    AfterPosition,
    BeforePosition,
    CompoundLocation,
    SeqFeature,
    SimpleLocation,
)
from Bio.SeqRecord import SeqRecord

from hmmapps.genome.formats.intervals import Intervals
from hmmapps.genome.formats.records import Record
from hmmapps.genome.genes.data.genome import Genome
from hmmapps.genome.genes.data.translation import reverse_complement, translate_dna

Parts = tuple[tuple[int, int], ...]
"""A gene's coding intervals, left to right: 0-based, half-open, and with the stop codon.

Across the origin of a circular record, positions go on past the record's length.
"""

_GENES_TRANSLATED_AT_ONCE = 256


class Gene(NamedTuple):
    """A predicted protein-coding gene.

    A partial gene ends at a whole codon, unless its model has introns.

    Attributes:
        id: The record's name and the gene's number there, as in `contig1_7`.
        record: The record that it lies on.
        parts: Its coding exons as (start, end), left to right, with the stop codon. They count
            from the start of the record's letters, as `start` and `end` do.
        strand: 1 for the forward strand, -1 for the reverse.
        lacks_start: Whether it is partial at its 5' end.
        lacks_stop: Whether it is partial at its 3' end.
        confidence: The probability that the gene is real. From a model with introns, that most
            of its coding bases code on its strand.
        start_confidence: The probability that it starts at this codon. From a model without
            introns, given that the gene is real.
        code: The genetic code, as the number of an NCBI translation table.
        phase: The number of bases before its first whole codon, as in GFF3.
        exon_confidences: From a model with introns, each part's probability of being an exon
            with exactly these ends.
        coding_score: From a model without introns, its log score without the start site.
        site_score: From such a model, the log score of its start site.
        rbs_spacer: The number of bases between its ribosome-binding site and its start codon, or
            -1 if none was found.
    """

    id: str
    record: Record
    parts: Parts
    strand: int
    lacks_start: bool
    lacks_stop: bool
    confidence: float
    start_confidence: float
    code: int
    phase: int = 0
    exon_confidences: tuple[float, ...] = ()
    coding_score: float = 0.0
    site_score: float = 0.0
    rbs_spacer: int = -1

    def __repr__(self) -> str:
        shown = (f"{name}={value!r}" for name, value in self._asdict().items() if name != "record")
        return f"Gene({', '.join(shown)})"

    def __hash__(self) -> int:
        return hash((self.id, self.parts, self.strand))

    @property
    def sequence(self) -> str:
        """The name of its record."""
        return self.record.name

    @property
    def is_spliced(self) -> bool:
        """Whether it comes from a model with introns, even if it has none."""
        return bool(self.exon_confidences)

    @property
    def start(self) -> int:
        """The left end, 0-based, on either strand."""
        return self.parts[0][0]

    @property
    def end(self) -> int:
        """The position after the right end."""
        return self.parts[-1][1]

    @property
    def span(self) -> tuple[int, int]:
        """Its start and end in the whole sequence, of which its record may be a region."""
        return self.start + self.record.offset, self.end + self.record.offset

    @property
    def open_ends(self) -> tuple[bool, bool]:
        """Whether it is partial at its left end, and at its right end."""
        if self.strand > 0:
            return self.lacks_start, self.lacks_stop
        return self.lacks_stop, self.lacks_start

    @property
    def pieces(self) -> Parts:
        """The parts, cut at the origin so that each lies within the record."""
        size, pieces = len(self.record.letters), []
        for start, end in self.parts:
            if start < size:
                pieces.append((start, min(end, size)))
            if end > size:
                pieces.append((max(start - size, 0), end - size))
        return tuple(pieces)

    @property
    def nucleotides(self) -> str:
        """The coding sequence from 5' to 3', with the stop codon."""
        return _extract_dna(self).decode()

    @property
    def protein(self) -> str:
        """The translation, without the stop. Any start codon gives M."""
        return next(translate_genes([self]))

    @property
    def feature(self) -> SeqFeature:
        """The gene as a Biopython CDS feature."""
        bounds = [list(piece) for piece in self.pieces]
        open_left, open_right = self.open_ends
        if open_left:
            bounds[0][0] = BeforePosition(bounds[0][0])
        if open_right:
            bounds[-1][1] = AfterPosition(bounds[-1][1])
        # Biopython wants the pieces in the order in which they are read.
        pieces = [SimpleLocation(start, end, self.strand) for start, end in bounds[:: self.strand]]
        start_note = "" if self.lacks_start else f"; start_confidence {self.start_confidence:.3f}"
        qualifiers = {
            "locus_tag": [self.id],
            "codon_start": [str(self.phase + 1)],
            "transl_table": [str(self.code)],
            "note": [f"confidence {self.confidence:.3f}{start_note}"],
            "translation": [self.protein],
        }
        location = pieces[0] if len(pieces) == 1 else CompoundLocation(pieces)
        return SeqFeature(location, "CDS", self.id, qualifiers)


def _extract_dna(gene: Gene) -> bytes:
    letters, (start, end) = gene.record.letters, gene.parts[0]
    if len(gene.parts) == 1 and end <= len(letters):
        dna = bytes(letters[start:end])
    else:
        dna = b"".join([letters[start:end] for start, end in gene.pieces])
    return dna if gene.strand > 0 else reverse_complement(dna)


def number_genes(genome: Genome, genes: Sequence[Gene]) -> list[Gene]:
    """Give the genes consecutive ids."""
    ids = genome.make_gene_ids(gene.sequence for gene in genes)
    return [gene._replace(id=gene_id) for gene, gene_id in zip(genes, ids, strict=True)]


def translate_genes(genes: Sequence[Gene]) -> Iterator[str]:
    """Yield each gene's protein. Many are translated in one call, which is several times faster."""
    for first in range(0, len(genes), _GENES_TRANSLATED_AT_ONCE):
        chunk = genes[first : first + _GENES_TRANSLATED_AT_ONCE]
        # Among reads the code may change at every gene, so each has one call for the whole chunk.
        proteins = {
            code: _translate_alike([gene for gene in chunk if gene.code == code], code)
            for code in {gene.code for gene in chunk}
        }
        yield from [next(proteins[gene.code]) for gene in chunk]


def _translate_alike(genes: list[Gene], code: int) -> Iterator[str]:
    sequences = []
    for gene in genes:
        dna = _extract_dna(gene)[gene.phase :]
        sequences.append(dna[: len(dna) // 3 * 3])
    amino_acids, end = translate_dna(b"".join(sequences), code), 0
    for gene, sequence in zip(genes, sequences, strict=True):
        start, end = end, end + len(sequence) // 3
        protein = amino_acids[start : end if gene.lacks_stop else max(end - 1, start)]
        yield protein if gene.lacks_start else "M" + protein[1:]


@dataclass(frozen=True)
class Annotation:
    """The predicted genes of one input. A writer gets one for each batch of a large input.

    Attributes:
        genome: The input.
        code: The genetic code of most of its bases, as the number of an NCBI translation table.
        genes: The genes, sorted by record and start.
        shared_name: The name of one of its records, if an earlier genome of the run has it too.
        is_spliced: Whether a model with introns labelled most of its bases.
        codes: Each record's genetic code, by its name.
        code_source: Where the codes come from, in the words of the message.
        n_assumed: For how many records code 11 was assumed, as the evidence was weak.
        islands: The CpG islands that were found on the way, as rows (start, end) by record name.
        model_source: Which model was used and why, in the words of the message.
    """

    genome: Genome
    code: int
    genes: list[Gene] = field(repr=False)
    shared_name: str | None = None
    is_spliced: bool = False
    codes: dict[str, int] = field(default_factory=dict, repr=False)
    code_source: str = field(default="as given", repr=False)
    n_assumed: int = 0
    islands: dict[str, Intervals] = field(default_factory=dict, repr=False, compare=False)
    model_source: str = field(default="", repr=False)

    def __post_init__(self) -> None:
        if not self.codes:
            self.codes.update((record.name, self.code) for record in self.genome.records)

    def by_record(self) -> Iterator[tuple[Record, list[Gene]]]:
        """Yield each record with its genes."""
        groups = groupby(self.genes, attrgetter("record.name"))
        genes = {name: list(group) for name, group in groups}
        return ((record, genes.get(record.name, [])) for record in self.genome.records)

    def features(self) -> list[SeqFeature]:
        """Return each gene as a Biopython CDS feature."""
        return [gene.feature for gene in self.genes]

    def proteins(self) -> list[SeqRecord]:
        """Return each gene's protein, under the gene's id."""
        pairs = zip(self.genes, translate_genes(self.genes), strict=True)
        return [SeqRecord(Seq(protein), gene.id, description="") for gene, protein in pairs]

    def nucleotides(self) -> list[SeqRecord]:
        """Return each gene's coding sequence, under the gene's id."""
        return [SeqRecord(Seq(gene.nucleotides), gene.id, description="") for gene in self.genes]

    def records(self) -> list[SeqRecord]:
        """Return the input's records, with a `source` and these genes as their only features."""
        return [build_seqrecord(record, genes) for record, genes in self.by_record()]


def build_seqrecord(record: Record, genes: list[Gene], with_letters: bool = True) -> SeqRecord:
    """Make the Biopython record that GenBank is written from. A region is a record of its own."""
    size = len(record.letters)
    name = (
        record.name
        if record.is_whole
        else f"{record.name}:{record.offset + 1}-{record.offset + size}"
    )
    qualifiers = {"organism": [record.organism or "unidentified"], "mol_type": ["genomic DNA"]}
    source = SeqFeature(SimpleLocation(0, size, 1), "source", qualifiers=qualifiers)
    return SeqRecord(
        Seq(bytes(record.letters)) if with_letters else Seq(None, size),
        name,
        name,
        description=record.description,
        features=[source, *(gene.feature for gene in genes)] if record.letters else [],
        annotations={
            "molecule_type": "DNA",
            "source": record.organism or ".",
            "organism": record.organism or ".",
            "topology": "circular" if record.is_circular else "linear",
        },
    )
