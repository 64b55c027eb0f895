"""From a model's posterior to islands."""

from typing import NamedTuple

import numpy as np

from hmmapps.genome.batches import Batch
from hmmapps.genome.cpg.model import ISLAND
from hmmapps.genome.cpg.symbols import GAP, split_at_gaps, symbols_of
from hmmapps.genome.intervals import Intervals, merged, runs
from hmmcore import HMM

# The posterior takes 8 bytes a base, so it is found a window at a time. The margin read on each
# side is many times the longest stay in a state, and so further than any evidence reaches.
WINDOW = 2**21
MARGIN = 2**15

# The usual definition of an island (Gardiner-Garden and Frommer 1987).
LEAST_GC_SHARE = 0.5
LEAST_OBSERVED_TO_EXPECTED = 0.6


class Island(NamedTuple):
    """Positions are 0-based and half-open, in the whole of the named sequence."""

    sequence: str
    start: int
    end: int
    cpg_count: int
    gc_share: float
    observed_to_expected: float

    @property
    def length(self) -> int:
        return self.end - self.start


class Calls(NamedTuple):
    """The islands in a batch of records; `places` gives them in the batch's own positions."""

    batch: Batch
    islands: list[Island]
    places: Intervals


def find_islands(model: HMM, batch: Batch, min_length: int) -> Calls:
    islands, places = [], []
    for first, last in _likely_stretches(model, batch, min_length).tolist():
        start, end = batch.letters.find(b"CG", first, last), batch.letters.rfind(b"CG", first, last)
        end += len("CG")
        if start >= 0 and end - start >= min_length:
            island = _described(batch, start, end)
            if (
                island.gc_share >= LEAST_GC_SHARE
                and island.observed_to_expected > LEAST_OBSERVED_TO_EXPECTED
            ):
                islands.append(island)
                places.append((start, end))
    return Calls(batch, islands, np.array(places, dtype=np.int64).reshape(-1, 2))


def _likely_stretches(model: HMM, batch: Batch, min_length: int) -> Intervals:
    """Where the island state is more likely than not."""
    size = len(batch.letters)
    found = [merged([])]
    for start in range(0, size, WINDOW):
        left = max(start - MARGIN, 0)
        symbols = symbols_of(batch, left, min(start + WINDOW + MARGIN, size))
        posterior = np.asarray(model.smooth(split_at_gaps(symbols), states=[ISLAND]))
        inside = (posterior > 0.5) & (symbols != GAP)
        found.append(runs(inside[start - left :][:WINDOW]) + start)
    stretches = merged(np.concatenate(found))
    stretches[:, 1] += 1  # n pairs span n + 1 bases
    return stretches[stretches[:, 1] - stretches[:, 0] >= min_length]


def _described(batch: Batch, start: int, end: int) -> Island:
    index = batch.bounds.searchsorted(start, side="right") - 1
    record = batch.records[index]
    shift = record.offset - int(batch.bounds[index])
    c, g, cpg = (batch.letters.count(word, start, end) for word in (b"C", b"G", b"CG"))
    length = end - start
    return Island(
        record.name, start + shift, end + shift, cpg, (c + g) / length, cpg * length / (c * g)
    )
