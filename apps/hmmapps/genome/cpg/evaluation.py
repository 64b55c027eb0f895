"""Score called islands against known ones, and against transcription start sites (TSSs)."""

from collections import Counter
from collections.abc import Iterable, Mapping

import numpy as np

from hmmapps import BadInputError, Metrics, precision_recall_f1, ratio
from hmmapps.genome.formats.batches import Batch
from hmmapps.genome.formats.intervals import Intervals, count_overlaps, total_length

TSS_DISTANCE = 1_000  # an island is near a TSS if one lies within this many bases


def score_islands(
    results: Iterable[tuple[Batch, Intervals, Intervals]],
    tss: Mapping[str, Intervals] | None = None,
) -> Metrics:
    """Compute precision, recall and F1 by base and by island, where any overlap is a match.

    Args:
        results: Each batch with its called and known islands, in the coordinates of the batch.
        tss: The TSSs of each record. If given, the fraction of islands near one is added.
    """
    n: Counter[str] = Counter()
    for batch, called, known in results:
        shared = count_overlaps(called, known)
        n.update(
            called=len(called),
            known=len(known),
            correct=int((shared > 0).sum()),
            found=int((count_overlaps(known, called) > 0).sum()),
            called_bases=total_length(called),
            known_bases=total_length(known),
            shared_bases=int(shared.sum()),
        )
        if tss is not None:
            n.update(
                named=sum(record.name in tss for record in batch.records),
                called_near=_count_near_tss(batch, called, tss),
                known_near=_count_near_tss(batch, known, tss),
            )
    scores: Metrics = {
        "called_islands": n["called"],
        "known_islands": n["known"],
        "base": precision_recall_f1(n["shared_bases"], n["called_bases"], n["known_bases"]),
        "island": precision_recall_f1(n["correct"], n["called"], n["known"], found=n["found"]),
    }
    if tss is not None:
        if not n["named"]:
            name = next(iter(tss))
            raise BadInputError(f"--tss: its names, such as {name!r}, match none of the DNA's")
        scores["near_a_start"] = {k: ratio(n[f"{k}_near"], n[k]) for k in ("called", "known")}
    return scores


def _count_near_tss(batch: Batch, islands: Intervals, tss: Mapping[str, Intervals]) -> int:
    """Count the islands near a TSS, which may lie just outside the region that was read."""
    count = 0
    for start, end in islands.tolist():
        record, shift = batch.record_at(start)
        if (sites := tss.get(record.name)) is not None:
            begun = np.searchsorted(sites[:, 0], end + shift + TSS_DISTANCE)
            count += bool(begun and sites[begun - 1, 1] > start + shift - TSS_DISTANCE)
    return count
