"""The fly's genes, in the forms and parts that finders are compared on."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from hmmapps import Source
from hmmapps.genome.formats.records import Record
from hmmapps.genome.genes import adapter
from hmmapps.genome.genes.formats.genome import Genome
from hmmapps.genome.genes.formats.known import Known, with_known_genes

FOLDS, CONTIG = 5, 10_000
_RUN = 25  # Neighbours are often copies of each other, so this many records share a fold.


class Case(NamedTuple):
    genome: Genome
    known: list[Known]

    def among(self, numbers: Iterable[int]) -> "Case":
        """Only these records."""
        places = {old: new for new, old in enumerate(numbers)}
        records = [self.genome.records[old] for old in places]
        known = [
            own._replace(record=places[own.record]) for own in self.known if own.record in places
        ]
        return Case(self.genome._replace(records=records), known)

    def cut(self, length: int | None = None) -> "Case":
        """The records joined into one, which is then cut at even steps if `length` is given."""
        letters, offsets = b"", []
        for record in self.genome.records:
            offsets.append(len(letters))
            letters += record.letters
        length, records, known = length or len(letters), list[Record](), []
        for left in range(0, len(letters), length):
            for gene in self.known:
                shift = offsets[gene.record] - left
                parts = [(max(a + shift, 0), min(b + shift, length)) for a, b in gene.exons]
                if inside := tuple((a, b) for a, b in parts if a < b):
                    known.append(Known(len(records), inside, gene.strand))
            records.append(Record(f"contig{len(records)}", letters[left : left + length]))
        return Case(self.genome._replace(records=records), known)


@cache
def load(name: str, labels: str | None = None) -> Case:
    [pair] = with_known_genes(adapter.read(Source(name)), Source(labels or f"{name}-genes"))
    return Case(*pair)


def folds(case: Case) -> Iterator[tuple[Case, Case]]:
    """What to train on, and what to score."""
    numbers = range(len(case.genome.records))
    for fold in range(FOLDS):
        held = [k for k in numbers if k // _RUN % FOLDS == fold]
        yield case.among(k for k in numbers if k not in held), case.among(held)
