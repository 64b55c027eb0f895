"""What the app labels at once: all the records of one genome."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import count
from typing import NamedTuple

from hmmapps import BadInputError
from hmmapps.genome.formats.records import Record
from hmmapps.genome.formats.seen_names import SeenNames

MOST_BASES, MOST_RECORDS = 1_000_000_000, 1_000_000


class Genome(NamedTuple):
    """The records of one input."""

    origin: str  # the input's name, for messages
    records: list[Record]
    shared_name: str | None = None  # of a record, if an earlier genome of the run has it too
    suffix: str = ""  # which then keeps its genes' ids apart

    def __repr__(self) -> str:
        return f"<genome {self.origin}: {len(self.records):,} records, {self.n_bases:,} bases>"

    @property
    def n_bases(self) -> int:
        return sum(len(record.letters) for record in self.records)


def gathered(origin: str, records: Iterable[Record], circular: bool | None = None) -> Genome:
    """`circular`, if given, overrules what each record says of itself."""
    kept, bases = [], 0
    for record in records:
        if len(record.name.split()) != 1:
            raise BadInputError(f"{origin}: the id {record.name!r} must be one word")
        kept.append(record if circular is None else record._replace(is_circular=circular))
        bases += len(record.letters)
        if bases > MOST_BASES or len(kept) > MOST_RECORDS:
            raise BadInputError(
                f"{origin}: an input may have at most {MOST_BASES:,} bases in {MOST_RECORDS:,} "
                "records; give each genome, or each chromosome, a file of its own"
            )
    if bases == 0:
        raise BadInputError(f"{origin}: it holds no bases")
    return Genome(origin, kept)


def told_apart(genomes: Iterable[Genome]) -> Iterator[Genome]:
    def marked(genome: Genome, number: int) -> Genome:
        shared = [record.name for record in genome.records if seen.add([record.name]) is not None]
        return genome._replace(shared_name=shared[0], suffix=f".{number}") if shared else genome

    with closing(SeenNames()) as seen:
        yield from map(marked, genomes, count(1))  # a loop would hold two genomes at once
