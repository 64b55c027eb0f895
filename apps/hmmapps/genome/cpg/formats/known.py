"""Match known islands to the records that they lie on."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from hmmapps import BadInputError, Source, warn
from hmmapps.genome.cpg.formats.labels import read_islands
from hmmapps.genome.formats.batches import Batch
from hmmapps.genome.formats.intervals import Intervals, crop_intervals, merge_intervals
from hmmapps.genome.formats.records import Record
from hmmapps.genome.formats.seen_names import describe_shared


def attach_known_islands(
    batches: Iterable[Batch], labels: Any
) -> Iterator[tuple[Batch, Intervals]]:
    """Yield each batch with its known islands, in the coordinates of the batch.

    `labels` is a `Source`, or a mapping from record names to (start, end) pairs.
    """
    origin, known = _load_islands(labels)
    matched: set[str] = set()
    first_name, is_region = None, False
    for batch in batches:
        first_name = first_name or batch.records[0].name
        is_region = not batch.records[0].is_whole
        intervals = [merge_intervals([])]
        for record, bound in zip(batch.records, batch.bounds, strict=False):
            if record.name in matched:
                raise BadInputError(describe_shared(record.name))
            if record.name in known:
                matched.add(record.name)
                intervals.append(_clip_to_record(record, known[record.name], origin) + bound)
        yield batch, np.concatenate(intervals)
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


def _load_islands(labels: Any) -> tuple[str, dict[str, Intervals]]:
    """Return the labels' name for error messages, and the islands of each record."""
    if isinstance(labels, Source):
        return labels.name, read_islands(labels)
    if not isinstance(labels, Mapping) or not labels:
        raise BadInputError("labels must be a file, or map names to (start, end) pairs")
    for name, pairs in labels.items():
        if not all(0 <= start <= end for start, end in pairs):
            raise BadInputError(f"labels: an island of {name!r} has a negative start or length")
    return "labels", {name: merge_intervals(pairs) for name, pairs in labels.items()}


def _clip_to_record(record: Record, islands: Intervals, origin: str) -> Intervals:
    size = len(record.letters)
    if record.is_whole and islands.max(initial=0) > size:
        raise BadInputError(
            f"{origin}: an island ends at {islands.max():,}, but {record.name} has {size:,} bases; "
            f"is it another assembly? If the DNA was cut short, add --region {record.name}:1-{size}"
        )
    return crop_intervals(islands, record.offset, record.offset + size)
