"""Reference genes: the annotation that models are trained on and scored against."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hmmapps.genome.genes.data.gene import Parts

SPLICE_SITES = {1: (b"GTAG", b"GCAG"), -1: (b"CTAC", b"CTGC")}  # GT-AG and GC-AG, by strand
_MIN_INTRON_LENGTH = 15  # Annotations bridge frameshifts with shorter ones.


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


class ReferenceGene(NamedTuple):
    """An annotated transcript in the form of a prediction: whole codons, unbroken at the origin.

    Attributes:
        record: The index of its record in the genome.
        parts: Its coding intervals.
        strand: 1 or -1.
        trimmed: How many bases of incomplete codons were cut off, left and right.
    """

    record: int
    parts: Parts
    strand: int
    trimmed: tuple[int, int] = (0, 0)

    @property
    def exons(self) -> Parts:
        """The parts as annotated, with any incomplete codons."""
        return trim_parts(self.parts, -self.trimmed[0], -self.trimmed[1])


def trim_parts(parts: Parts, left: int, right: int) -> Parts:
    """Cut bases off the outer ends. A negative number extends that end."""
    bounds = [list(part) for part in parts]
    bounds[0][0] += left
    bounds[-1][1] -= right
    return tuple((start, end) for start, end in bounds)


def is_intron(letters: bytes | bytearray, begin: int, end: int, strand: int) -> bool:
    """Whether an interval has the length and the splice sites of a spliceosomal intron."""
    ends = letters[begin : begin + 2] + letters[end - 2 : end]
    return end - begin >= _MIN_INTRON_LENGTH and ends in SPLICE_SITES[strand]


def as_rows(genes: Iterable[ReferenceGene]) -> NDArray[np.int64]:
    """Return a sorted row of record, start, end and strand for each part: shape (parts, 4)."""
    rows = [(gene.record, *part, gene.strand) for gene in genes for part in gene.parts]
    return np.array(sorted(rows), np.int64).reshape(-1, 4)


def group_isoforms(transcripts: Sequence[ReferenceGene]) -> list[list[ReferenceGene]]:
    """Group into genes the transcripts that share coding bases on a strand, whatever their ids."""
    parents = list(range(len(transcripts)))  # a union-find forest

    def find_root(index: int) -> int:
        while parents[index] != index:
            parents[index] = parents[parents[index]]
            index = parents[index]
        return index

    exons = [
        ((transcript.record, transcript.strand), *part, k)
        for k, transcript in enumerate(transcripts)
        for part in transcript.parts
    ]
    last_strand, reach, last = None, 0, 0
    for strand, start, end, index in sorted(exons):
        if strand == last_strand and start < reach:
            parents[find_root(index)], reach = find_root(last), max(reach, end)
        else:
            last_strand, reach, last = strand, end, index
    genes = defaultdict(list)
    for index, transcript in enumerate(transcripts):
        genes[find_root(index)].append(transcript)
    return list(genes.values())
