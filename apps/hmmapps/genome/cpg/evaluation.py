"""Score calls against known islands, by base and by island."""

from collections import Counter
from collections.abc import Iterable

from hmmapps import Metrics, precision_recall_f1
from hmmapps.genome.intervals import Intervals, shared_lengths, total_length


def score_islands(pairs: Iterable[tuple[Intervals, Intervals]]) -> Metrics:
    """`pairs` holds (called, known). An island matches if it overlaps one of the other kind."""
    n: Counter[str] = Counter()
    for called, known in pairs:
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
    return {
        "called_islands": n["called"],
        "known_islands": n["known"],
        "base": precision_recall_f1(n["shared_bases"], n["called_bases"], n["known_bases"]),
        "island": precision_recall_f1(n["right"], n["called"], n["known"], found=n["found"]),
    }
