"""Match known islands to the records that they lie on."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from hmmapps import BadInputError, Source, warn
from hmmapps.genome.cpg.formats.labels import read_islands
from hmmapps.genome.formats.batches import Batch
from hmmapps.genome.formats.intervals import Intervals, merged
from hmmapps.genome.formats.records import Record


def with_known_islands(batches: Iterable[Batch], labels: Any) -> Iterator[tuple[Batch, Intervals]]:
    """Each batch, with the known islands in its own positions.

    `labels` is a file, or a mapping from names to (start, end) pairs.
    """
    origin, known = _loaded(labels)
    matched: set[str] = set()
    first_name, is_region = None, False
    for batch in batches:
        first_name = first_name or batch.records[0].name
        is_region = not batch.records[0].is_whole
        places = [merged([])]
        for record, bound in zip(batch.records, batch.bounds, strict=False):
            if record.name in matched:
                raise BadInputError(f"duplicate id {record.name!r}: it is in two of the inputs")
            if record.name in known:
                matched.add(record.name)
                places.append(_within(record, known[record.name], origin) + bound)
        yield batch, np.concatenate(places)
    unmatched = [name for name in known if name not in matched]
    if not matched:
        raise BadInputError(
            f"{origin}: its sequence names, such as {unmatched[0]!r}, "
            f"match none of the DNA's, such as {first_name!r}"
        )
    if unmatched and not is_region:
        warn(
            f"{origin}: the DNA lacks {len(unmatched):,} of its sequences, "
            f"such as {unmatched[0]!r}; their islands are left out"
        )


def _loaded(labels: Any) -> tuple[str, dict[str, Intervals]]:
    if isinstance(labels, Source):
        return labels.name, read_islands(labels)
    if not isinstance(labels, Mapping) or not labels:
        raise BadInputError("labels must be a file, or map names to (start, end) pairs")
    for name, pairs in labels.items():
        if not all(0 <= start <= end for start, end in pairs):
            raise BadInputError(f"labels: an island of {name!r} has a negative start or length")
    return "labels", {name: merged(pairs) for name, pairs in labels.items()}


def _within(record: Record, islands: Intervals, origin: str) -> Intervals:
    size = len(record.letters)
    if record.is_whole and islands.max(initial=0) > size:
        raise BadInputError(
            f"{origin}: an island ends at {islands.max():,}, but {record.name} has {size:,} bases; "
            f"is it another assembly? If the DNA was cut short, add --region {record.name}:1-{size}"
        )
    return merged(np.clip(islands - record.offset, 0, size))
