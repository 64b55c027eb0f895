"""A stretch of a chromosome with what is known of it, and the scores of calls in it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hmmapps import Metrics, Source, bootstrap_interval
from hmmapps.genome.cpg.evaluation import NEAR, score_islands
from hmmapps.genome.formats.batches import Batch
from hmmapps.genome.formats.bed import read_bed
from hmmapps.genome.formats.intervals import Intervals, merged, shared_lengths
from hmmapps.genome.formats.records import Record
from hmmapps.genome.formats.sequences import read_records
from hmmapps.io.sources import PathLike

BLOCK = 100_000  # neighbouring islands are alike, so the bootstrap draws blocks of DNA


@dataclass(frozen=True)
class Stretch:
    """Positions count from its own first base."""

    batch: Batch
    known: Intervals
    starts: Intervals
    """Of transcription. Those outside the stretch are kept, since they may be near it."""

    @classmethod
    def read(cls, dna: PathLike, islands: PathLike, starts: PathLike) -> "Stretch":
        [record] = read_records(Source(dna))
        beds = (read_bed(Source(bed), points=True)[record.name] for bed in (islands, starts))
        return cls(Batch([record]), *beds)

    def part(self, start: int, end: int) -> "Stretch":
        [record] = self.batch.records
        letters = bytes(record.letters[start:end])
        known = merged(self.known.clip(start, start + len(letters))) - start
        return Stretch(Batch([Record(record.name, letters)]), known, self.starts - start)

    def is_near_a_start(self, islands: Intervals) -> NDArray[np.bool_]:
        return shared_lengths(islands, merged(self.starts + np.array([-NEAR, NEAR]))) > 0

    def score(self, called: Intervals) -> Metrics:
        """What `hmm cpg evaluate` gives, with 95% intervals."""
        known, name = self.known, self.batch.records[0].name
        scores = score_islands([(self.batch, called, known)], {name: self.starts})
        shared, found = shared_lengths(called, known), shared_lengths(known, called) > 0

        def by_block(
            islands: Intervals, values: NDArray[np.generic] | None = None
        ) -> NDArray[np.float64]:
            blocks = len(self.batch.letters) // BLOCK + 1
            weights = None if values is None else values.astype(float)
            return np.bincount(islands[:, 0] // BLOCK, weights, blocks).astype(float)

        bases = sum(by_block(own, own[:, 1] - own[:, 0]) for own in (called, known))
        ratios = {
            "base_f1": (2 * by_block(called, shared), bases),
            "precision": (by_block(called, shared > 0), by_block(called)),
            "recall": (by_block(known, found), by_block(known)),
            "near_a_start": (by_block(called, self.is_near_a_start(called)), by_block(called)),
        }
        return {
            "islands": len(called),
            "base_f1": scores["base"]["f1"],
            **scores["island"],
            "near_a_start": scores["near_a_start"]["called"],
            "intervals": {key: bootstrap_interval(*pair) for key, pair in ratios.items()},
        }
