"""Cut a large input into batches, which are labelled one at a time, and join them again."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain

from hmmapps.genome.formats.records import Record
from hmmapps.genome.genes.data.gene import Annotation
from hmmapps.genome.genes.data.genome import Genome, build_genome

BATCH_BASES, BATCH_RECORDS = 32_000_000, 100_000
MIN_LAST_BATCH = 0.25
"""A smaller fraction of a batch would train poorly, so it joins the batch before it."""


def cut_into_batches(origin: str, records: Iterable[Record]) -> Iterator[Genome]:
    """Yield an input's batches. They depend on the records' lengths alone."""

    def take(fraction: float, taken: list[Record]) -> bool:
        """Read on until `taken` holds this fraction of a batch. Returns False at the end."""
        bases_left = fraction * BATCH_BASES - sum(len(record.letters) for record in taken)
        max_records = fraction * BATCH_RECORDS
        while bases_left > 0 and len(taken) < max_records:
            if (record := next(unread, None)) is None:
                return False
            taken.append(record)
            bases_left -= len(record.letters)
        return True

    unread, n_earlier = iter(records), 0
    batch, following = list[Record](), list[Record]()
    while take(1, batch) and take(MIN_LAST_BATCH, following):
        yield Genome(origin, batch, n_earlier=n_earlier, is_first=not n_earlier, is_last=False)
        batch, following, n_earlier = following, [], n_earlier + len(batch)
    yield Genome(origin, batch + following, n_earlier=n_earlier, is_first=not n_earlier)


def join_batches(batches: Iterable[Genome]) -> Iterator[Genome]:
    """Yield each whole input."""

    def list_records(batch: Genome) -> Iterator[Record]:
        yield from batch.records
        while not batch.is_last:
            batch = next(unread)
            yield from batch.records

    def join(first: Genome) -> Genome:
        records = build_genome(first.origin, list_records(first)).records
        return first._replace(records=records, is_last=True)

    unread = iter(batches)
    return map(join, unread)


def join_by_input(annotations: Iterable[Annotation]) -> Iterator[Annotation]:
    """Yield the annotation of each whole input, given those of its batches."""
    parts = []
    for annotation in annotations:
        parts.append(annotation)
        if annotation.genome.is_last:
            yield join_annotations(parts)
            parts = []


def join_annotations(parts: Sequence[Annotation]) -> Annotation:
    """Merge the annotations of consecutive batches of one input."""
    first, last = parts[0], parts[-1]
    if len(parts) == 1:
        return first
    records = list(chain.from_iterable(part.genome.records for part in parts))
    codes = dict(chain.from_iterable(part.codes.items() for part in parts))
    n_spliced = sum(part.genome.n_bases for part in parts if part.is_spliced)
    return replace(
        first,
        genome=first.genome._replace(records=records, is_last=last.genome.is_last),
        code=find_main_code(records, codes),
        genes=list(chain.from_iterable(part.genes for part in parts)),
        shared_name=next(filter(None, (part.shared_name for part in parts)), None),
        is_spliced=2 * n_spliced > sum(part.genome.n_bases for part in parts),
        codes=codes,
        n_assumed=sum(part.n_assumed for part in parts),
        islands=dict(chain.from_iterable(part.islands.items() for part in parts)),
        model_source=join_phrases(part.model_source for part in parts),
    )


def join_phrases(phrases: Iterable[str]) -> str:
    """List the distinct phrases, some of which may be such lists already."""
    distinct = dict.fromkeys(part for phrase in phrases for part in phrase.split("; "))
    return "; ".join(filter(None, distinct))


def find_main_code(records: Iterable[Record], codes: dict[str, int]) -> int:
    """Return the genetic code of the most bases."""
    n_bases = Counter[int]()
    for record in records:
        n_bases[codes[record.name]] += len(record.letters)
    return n_bases.most_common(1)[0][0]
