"""A gene that was found, and all those of a genome."""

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
from hmmapps.genome.genes.formats.genome import Genome
from hmmapps.genome.genes.formats.translation import reverse_complement, translated

Parts = tuple[tuple[int, int], ...]
"""A gene's coding stretches, left to right: 0-based, half-open, and with the stop codon.

Across the origin of a circular record, positions go on past the record's length.
"""


@dataclass(frozen=True, slots=True)
class Gene:
    """A protein-coding gene that was found.

    If partial, it ends at a whole codon, unless its model has introns.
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
    """How many bases come before its first whole codon."""
    exon_confidences: tuple[float, ...] = ()
    """From a model with introns: for each part, the chance that it is exactly an exon."""

    @property
    def sequence(self) -> str:
        """The name of its record."""
        return self.record.name

    @property
    def start(self) -> int:
        return self.parts[0][0]

    @property
    def end(self) -> int:
        return self.parts[-1][1]

    @property
    def open_ends(self) -> tuple[bool, bool]:
        """Whether it goes on beyond its left end, and beyond its right."""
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
        """As it is read, with the stop codon."""
        letters = b"".join([self.record.letters[start:end] for start, end in self.pieces])
        return (letters if self.strand > 0 else reverse_complement(letters)).decode()

    @property
    def protein(self) -> str:
        """Without the stop. Any start codon gives M."""
        protein = translated(self.nucleotides[self.phase :].encode(), self.code)
        protein = protein if self.lacks_stop else protein[:-1]
        return protein if self.lacks_start else "M" + protein[1:]

    @property
    def feature(self) -> SeqFeature:
        bounds = [list(piece) for piece in self.pieces]
        open_left, open_right = self.open_ends
        if open_left:
            bounds[0][0] = BeforePosition(bounds[0][0])
        if open_right:
            bounds[-1][1] = AfterPosition(bounds[-1][1])
        # Biopython wants the pieces in the order in which they are read.
        pieces = [SimpleLocation(start, end, self.strand) for start, end in bounds[:: self.strand]]
        of_start = "" if self.lacks_start else f"; start_confidence {self.start_confidence:.3f}"
        qualifiers = {
            "locus_tag": [self.id],
            "codon_start": [str(self.phase + 1)],
            "transl_table": [str(self.code)],
            "note": [f"confidence {self.confidence:.3f}{of_start}"],
            "translation": [self.protein],
        }
        location = pieces[0] if len(pieces) == 1 else CompoundLocation(pieces)
        return SeqFeature(location, "CDS", self.id, qualifiers)


@dataclass(frozen=True)
class Annotation:
    """The genes of one genome, in the order of record and start."""

    genome: Genome
    code: int
    """NCBI's number for the genetic code."""
    genes: list[Gene] = field(repr=False)
    shared_name: str | None = None
    """The name of one of its records, if an earlier genome of the same run has it too."""
    is_spliced: bool = False
    """Whether the model has introns."""

    def by_record(self) -> Iterator[tuple[Record, list[Gene]]]:
        genes = {name: list(own) for name, own in groupby(self.genes, lambda gene: gene.sequence)}
        return ((record, genes.get(record.name, [])) for record in self.genome.records)

    def features(self) -> list[SeqFeature]:
        return [gene.feature for gene in self.genes]

    def proteins(self) -> list[SeqRecord]:
        return [SeqRecord(Seq(gene.protein), gene.id, description="") for gene in self.genes]

    def nucleotides(self) -> list[SeqRecord]:
        return [SeqRecord(Seq(gene.nucleotides), gene.id, description="") for gene in self.genes]

    def records(self) -> list[SeqRecord]:
        """The input's records, with these genes as their only features."""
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
