"""Predicted genes: one `Gene`, and the `Annotation` of a whole genome."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby

from Bio.Seq import Seq
from Bio.SeqFeature import (
    AfterPosition,
    BeforePosition,
    CompoundLocation,
    SeqFeature,
    SimpleLocation,
)
from Bio.SeqRecord import SeqRecord

from hmmapps.genome.formats.records import Record
from hmmapps.genome.genes.data.genome import Genome
from hmmapps.genome.genes.data.translation import reverse_complement, translate_dna

Parts = tuple[tuple[int, int], ...]
"""A gene's coding intervals, left to right: 0-based, half-open, and with the stop codon.

Across the origin of a circular record, positions go on past the record's length.
"""


@dataclass(frozen=True, slots=True)
class Gene:
    """A predicted protein-coding gene.

    A partial gene ends at a whole codon, unless its model has introns.

    Attributes:
        id: The record's name and the gene's number there, as in `contig1_7`.
        record: The record that it lies on.
        parts: Its coding exons as (start, end), left to right, with the stop codon.
        strand: 1 for the forward strand, -1 for the reverse.
        lacks_start: Whether it is partial at its 5' end.
        lacks_stop: Whether it is partial at its 3' end.
        confidence: The probability that the gene is real. From a model with introns, the mean
            posterior probability that its bases code in its reading frame.
        start_confidence: The posterior probability of its start.
        code: The genetic code, as the number of an NCBI translation table.
        phase: The number of bases before its first whole codon, as in GFF3.
        exon_confidences: From a model with introns, each part's posterior probability of being
            an exon with exactly these ends.
    """

    id: str
    record: Record = field(repr=False, hash=False)
    parts: Parts
    strand: int
    lacks_start: bool
    lacks_stop: bool
    confidence: float
    start_confidence: float
    code: int
    phase: int = 0
    exon_confidences: tuple[float, ...] = ()

    @property
    def sequence(self) -> str:
        """The name of its record."""
        return self.record.name

    @property
    def start(self) -> int:
        """The left end, 0-based, on either strand."""
        return self.parts[0][0]

    @property
    def end(self) -> int:
        """The position after the right end."""
        return self.parts[-1][1]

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
        letters = b"".join([self.record.letters[start:end] for start, end in self.pieces])
        return (letters if self.strand > 0 else reverse_complement(letters)).decode()

    @property
    def protein(self) -> str:
        """The translation, without the stop. Any start codon gives M."""
        protein = translate_dna(self.nucleotides[self.phase :].encode(), self.code)
        protein = protein if self.lacks_stop else protein[:-1]
        return protein if self.lacks_start else "M" + protein[1:]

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


@dataclass(frozen=True)
class Annotation:
    """The predicted genes of one genome.

    Attributes:
        genome: The input.
        code: The genetic code, as the number of an NCBI translation table.
        genes: The genes, sorted by record and start.
        shared_name: The name of one of its records, if an earlier genome of the run has it too.
        is_spliced: Whether the model has introns.
    """

    genome: Genome
    code: int
    genes: list[Gene] = field(repr=False)
    shared_name: str | None = None
    is_spliced: bool = False

    def by_record(self) -> Iterator[tuple[Record, list[Gene]]]:
        """Yield each record with its genes."""
        genes = {
            name: list(group) for name, group in groupby(self.genes, lambda gene: gene.sequence)
        }
        return ((record, genes.get(record.name, [])) for record in self.genome.records)

    def features(self) -> list[SeqFeature]:
        """Return each gene as a Biopython CDS feature."""
        return [gene.feature for gene in self.genes]

    def proteins(self) -> list[SeqRecord]:
        """Return each gene's protein, under the gene's id."""
        return [SeqRecord(Seq(gene.protein), gene.id, description="") for gene in self.genes]

    def nucleotides(self) -> list[SeqRecord]:
        """Return each gene's coding sequence, under the gene's id."""
        return [SeqRecord(Seq(gene.nucleotides), gene.id, description="") for gene in self.genes]

    def records(self) -> list[SeqRecord]:
        """Return the input's records, with these genes as their only features."""
        return [
            SeqRecord(
                Seq(bytes(record.letters)),
                record.name,
                record.name,
                description=record.description,
                features=[gene.feature for gene in genes],
                annotations={
                    "molecule_type": "DNA",
                    "source": record.organism or ".",
                    "organism": record.organism or ".",
                    "topology": "circular" if record.is_circular else "linear",
                },
            )
            for record, genes in self.by_record()
        ]
