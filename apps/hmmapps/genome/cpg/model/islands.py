"""From a model's likely stretches to described islands."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from hmmapps.genome.cpg.model.island_model import IslandModel
from hmmapps.genome.cpg.model.textbook import TextbookModel
from hmmapps.genome.cpg.model.track import Track
from hmmapps.genome.formats.batches import Batch
from hmmapps.genome.formats.intervals import Intervals, total_length

if TYPE_CHECKING:
    from Bio.SeqFeature import SeqFeature

Model = IslandModel | TextbookModel


class Island(NamedTuple):
    """A CpG island that was found.

    Positions are 0-based and half-open, in the whole of the named sequence.
    """

    sequence: str
    start: int
    end: int
    cpg_count: int
    gc_share: float
    observed_to_expected: float
    posterior: float  # the mean over its bases

    @property
    def length(self) -> int:
        return self.end - self.start

    def qualifiers(self) -> dict[str, str]:
        """Its measures, as they are written in files."""
        return {
            "length": str(self.length),
            "cpgs": str(self.cpg_count),
            "gc": f"{self.gc_share:.3f}",
            "obs_exp": f"{self.observed_to_expected:.3f}",
            "posterior": f"{self.posterior:.3f}",
        }

    def to_feature(self) -> "SeqFeature":
        from Bio.SeqFeature import SeqFeature, SimpleLocation

        location = SimpleLocation(self.start, self.end)  # type: ignore[no-untyped-call]
        qualifiers = {key: [value] for key, value in self.qualifiers().items()}
        return SeqFeature(location, "CpG_island", qualifiers=qualifiers)  # type: ignore[no-untyped-call]


@dataclass(frozen=True, repr=False)
class Calls:
    """The islands in a batch of records. `places` and `track` use the batch's own positions."""

    batch: Batch
    islands: list[Island]
    places: Intervals
    track: Track
    likely_bases: int  # in the model's stretches, before any is dropped as no island

    def __repr__(self) -> str:
        return f"<Calls: {len(self.islands):,} islands in {len(self.batch.letters):,} bases>"


def find_islands(model: Model, batch: Batch, min_length: int) -> Calls:
    stretches, track = model.decode(batch)
    long = stretches[stretches[:, 1] - stretches[:, 0] >= min_length]
    islands, places = [], []
    for (start, end), posterior in zip(long.tolist(), track.means(long).tolist(), strict=True):
        cpgs, gc_share, ratio = composition(batch, start, end)
        if model.accepts(gc_share, ratio):
            record, shift = batch.record_at(start)
            span = start + shift, end + shift
            islands.append(Island(record.name, *span, cpgs, gc_share, ratio, posterior))
            places.append((start, end))
    rows = np.array(places, dtype=np.int64).reshape(-1, 2)
    return Calls(batch, islands, rows, track, total_length(stretches))


def composition(batch: Batch, start: int, end: int) -> tuple[int, float, float]:
    """The count of CpGs, the GC share, and observed over expected CpGs."""
    c, g, cpgs = (batch.letters.count(word, start, end) for word in (b"C", b"G", b"CG"))
    length = end - start
    return cpgs, (c + g) / length, cpgs * length / (c * g) if cpgs else 0.0
