"""A genome: the records of one input, or a batch of them, which are annotated together."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import groupby
from typing import Any, NamedTuple

from hmmapps import BadInputError
from hmmapps.genome.formats.records import Record
from hmmapps.genome.formats.seen_names import SeenNames, rename_mates

MAX_BASES, MAX_RECORDS = 1_000_000_000, 1_000_000


class Genome(NamedTuple):
    """The records of one input, or a batch of consecutive ones.

    Attributes:
        origin: The input's name, for messages.
        records: Its chromosomes, plasmids or contigs.
        shared_name: The name of one of them, if an earlier genome of the run has it too.
        suffix: What is then appended to gene ids to keep them unique.
        n_earlier: How many records of the run come before these.
        is_first: Whether these records start their input.
        is_last: Whether they end it.
        choice: The model that an earlier step chose for the whole input's eukaryotic records.
    """

    origin: str
    records: list[Record]
    shared_name: str | None = None
    suffix: str = ""
    n_earlier: int = 0
    is_first: bool = True
    is_last: bool = True
    choice: Any = None

    def __repr__(self) -> str:
        return f"<genome {self.origin}: {len(self.records):,} records, {self.n_bases:,} bases>"

    @property
    def n_bases(self) -> int:
        return sum(len(record.letters) for record in self.records)

    def make_gene_ids(self, record_names: Iterable[str]) -> list[str]:
        """Number the genes within each record. The ids are unique: a number has no underscore."""
        return [
            f"{name}_{number}{self.suffix}"
            for _, names in groupby(record_names)
            for number, name in enumerate(names, start=1)
        ]


def check_records(
    origin: str, records: Iterable[Record], circular: bool | None = None
) -> Iterator[Record]:
    """Yield an input's records, checked. `circular`, if given, overrules each one's topology."""
    has_bases = False
    for record in records:
        if len(record.name.split()) != 1:
            raise BadInputError(f"{origin}: the id {record.name!r} must be one word")
        has_bases = has_bases or bool(record.letters)
        is_overruled = circular is not None and circular != record.is_circular and record.is_whole
        yield record._replace(is_circular=not record.is_circular) if is_overruled else record
    if not has_bases:
        raise BadInputError(f"{origin}: it holds no bases")


def build_genome(origin: str, records: Iterable[Record]) -> Genome:
    """Collect and check all the records, for work that needs them at once."""
    kept, n_bases = [], 0
    for record in check_records(origin, records):
        kept.append(record)
        n_bases += len(record.letters)
        if n_bases > MAX_BASES or len(kept) > MAX_RECORDS:
            raise BadInputError(
                f"{origin}: this training takes at most {MAX_BASES:,} bases in "
                f"{MAX_RECORDS:,} records at once; give a part of them"
            )
    return Genome(origin, kept)


def tell_inputs_apart(batches: Iterable[Genome]) -> Iterator[Genome]:
    """Yield the batches of several inputs, with records numbered on and reused names marked.

    A read whose mate is in an earlier input is renamed instead.
    """
    n_inputs = n_records = 0

    def mark(batch: Genome) -> Genome:
        nonlocal n_inputs, n_records
        records = list(batch.records)
        repeats = rename_mates(records, seen)
        batch = batch._replace(records=records, n_earlier=n_records)
        n_inputs, n_records = n_inputs + batch.is_first, n_records + len(records)
        if not repeats:
            return batch
        return batch._replace(shared_name=records[repeats[0]].name, suffix=f".{n_inputs}")

    with closing(SeenNames()) as seen:
        yield from map(mark, batches)  # a loop would hold two batches at once
