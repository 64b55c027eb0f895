"""Score calls against known islands, by base and by island, and against transcription starts."""

from collections import Counter
from collections.abc import Iterable, Mapping

import numpy as np

from hmmapps import BadInputError, Metrics, precision_recall_f1, ratio
from hmmapps.genome.formats.batches import Batch
from hmmapps.genome.formats.intervals import Intervals, shared_lengths, total_length

NEAR = 1_000  # bases from an island to a transcription start


def score_islands(
    results: Iterable[tuple[Batch, Intervals, Intervals]],
    starts: Mapping[str, Intervals] | None = None,
) -> Metrics:
    """`results` holds each batch with its called and known islands, in its own positions.

    An island matches if it overlaps one of the other kind.
    """
    n: Counter[str] = Counter()
    for batch, called, known in results:
        shared = shared_lengths(called, known)
        n.update(
            called=len(called),
            known=len(known),
            right=int((shared > 0).sum()),
            found=int((shared_lengths(known, called) > 0).sum()),
            called_bases=total_length(called),
            known_bases=total_length(known),
            shared_bases=int(shared.sum()),
        )
        if starts is not None:
            n.update(
                named=sum(record.name in starts for record in batch.records),
                called_near=_count_near(batch, called, starts),
                known_near=_count_near(batch, known, starts),
            )
    scores: Metrics = {
        "called_islands": n["called"],
        "known_islands": n["known"],
        "base": precision_recall_f1(n["shared_bases"], n["called_bases"], n["known_bases"]),
        "island": precision_recall_f1(n["right"], n["called"], n["known"], found=n["found"]),
    }
    if starts is not None:
        if not n["named"]:
            name = next(iter(starts))
            raise BadInputError(f"--tss: its names, such as {name!r}, match none of the DNA's")
        scores["near_a_start"] = {k: ratio(n[f"{k}_near"], n[k]) for k in ("called", "known")}
    return scores


def _count_near(batch: Batch, islands: Intervals, starts: Mapping[str, Intervals]) -> int:
    """A start counts even if it lies just outside the region that was read."""
    count = 0
    for start, end in islands.tolist():
        record, shift = batch.record_at(start)
        if (sites := starts.get(record.name)) is not None:
            begun = np.searchsorted(sites[:, 0], end + shift + NEAR)
            count += bool(begun and sites[begun - 1, 1] > start + shift - NEAR)
    return count
