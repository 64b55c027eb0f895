"""A genome: all the records of one input, which are annotated together."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import count
from typing import NamedTuple

from hmmapps import BadInputError
from hmmapps.genome.formats.records import Record
from hmmapps.genome.formats.seen_names import SeenNames

MAX_BASES, MAX_RECORDS = 1_000_000_000, 1_000_000


class Genome(NamedTuple):
    """The records of one input.

    Attributes:
        origin: The input's name, for messages.
        records: Its chromosomes, plasmids or contigs.
        shared_name: The name of one of them, if an earlier genome of the run has it too.
        suffix: What is then appended to gene ids to keep them unique.
    """

    origin: str
    records: list[Record]
    shared_name: str | None = None
    suffix: str = ""

    def __repr__(self) -> str:
        return f"<genome {self.origin}: {len(self.records):,} records, {self.n_bases:,} bases>"

    @property
    def n_bases(self) -> int:
        return sum(len(record.letters) for record in self.records)


def build_genome(origin: str, records: Iterable[Record], circular: bool | None = None) -> Genome:
    """Collect and check the records. `circular`, if given, overrules each one's topology."""
    kept, n_bases = [], 0
    for record in records:
        if len(record.name.split()) != 1:
            raise BadInputError(f"{origin}: the id {record.name!r} must be one word")
        kept.append(record if circular is None else record._replace(is_circular=circular))
        n_bases += len(record.letters)
        if n_bases > MAX_BASES or len(kept) > MAX_RECORDS:
            raise BadInputError(
                f"{origin}: an input may have at most {MAX_BASES:,} bases in {MAX_RECORDS:,} "
                "records; give each genome, or each chromosome, a file of its own"
            )
    if n_bases == 0:
        raise BadInputError(f"{origin}: it holds no bases")
    return Genome(origin, kept)


def mark_shared_names(genomes: Iterable[Genome]) -> Iterator[Genome]:
    """Yield the genomes, marking those that reuse a record name of an earlier one."""

    def mark(genome: Genome, number: int) -> Genome:
        shared = [record.name for record in genome.records if seen.add([record.name]) is not None]
        return genome._replace(shared_name=shared[0], suffix=f".{number}") if shared else genome

    with closing(SeenNames()) as seen:
        yield from map(mark, genomes, count(1))  # a loop would hold two genomes at once
