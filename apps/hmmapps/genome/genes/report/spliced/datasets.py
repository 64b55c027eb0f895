"""The fly's annotated genes, in the forms and folds that finders are compared on."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from hmmapps import Source
from hmmapps.genome.formats.records import Record
from hmmapps.genome.genes import adapter
from hmmapps.genome.genes.data.genome import Genome
from hmmapps.genome.genes.data.reference import ReferenceGene
from hmmapps.genome.genes.formats.matching import attach_reference

FOLDS, CONTIG = 5, 10_000
# Neighbours are often copies of each other, so this many records share a fold.
_RECORDS_PER_BLOCK = 25


class Dataset(NamedTuple):
    """A genome and its reference annotation."""

    genome: Genome
    reference: list[ReferenceGene]

    def select(self, numbers: Iterable[int]) -> "Dataset":
        """Keep only the records with these indices."""
        indices = {old: new for new, old in enumerate(numbers)}
        records = [self.genome.records[old] for old in indices]
        reference = [
            gene._replace(record=indices[gene.record])
            for gene in self.reference
            if gene.record in indices
        ]
        return Dataset(self.genome._replace(records=records), reference)

    def cut(self, length: int | None = None) -> "Dataset":
        """Join the records into one, and cut that into contigs of `length` bases if it is given."""
        letters, offsets = b"", []
        for record in self.genome.records:
            offsets.append(len(letters))
            letters += record.letters
        length, records, reference = length or len(letters), list[Record](), []
        for left in range(0, len(letters), length):
            for gene in self.reference:
                shift = offsets[gene.record] - left
                parts = [(max(a + shift, 0), min(b + shift, length)) for a, b in gene.exons]
                if inside := tuple((a, b) for a, b in parts if a < b):
                    reference.append(ReferenceGene(len(records), inside, gene.strand))
            records.append(Record(f"contig{len(records)}", letters[left : left + length]))
        return Dataset(self.genome._replace(records=records), reference)


@cache
def load_dataset(name: str, labels: str | None = None) -> Dataset:
    [pair] = attach_reference(adapter.read(Source(name)), Source(labels or f"{name}-genes"))
    return Dataset(*pair)


def split_folds(dataset: Dataset) -> Iterator[tuple[Dataset, Dataset]]:
    """Yield the training set and the held-out set of each fold."""
    numbers = range(len(dataset.genome.records))
    for fold in range(FOLDS):
        held = [k for k in numbers if k // _RECORDS_PER_BLOCK % FOLDS == fold]
        yield dataset.select(k for k in numbers if k not in held), dataset.select(held)
