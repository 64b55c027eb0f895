"""Island calling: decode the DNA, then filter the candidates by length and composition."""

import numpy as np

from hmmapps import BadInputError
from hmmapps.genome.cpg.data.islands import Calls, Island
from hmmapps.genome.cpg.model.island_model import IslandModel
from hmmapps.genome.cpg.model.textbook import TextbookModel
from hmmapps.genome.formats.batches import Batch
from hmmapps.genome.formats.intervals import total_length

Model = IslandModel | TextbookModel

MIN_LENGTH = 200


def find_islands(model: Model, batch: Batch, min_length: int) -> Calls:
    if min_length < 0:
        raise BadInputError(f"--min-length must be 0 or more, not {min_length}")
    candidates, track = model.decode(batch)
    long = candidates[candidates[:, 1] - candidates[:, 0] >= min_length]
    islands, intervals = [], []
    for (start, end), posterior in zip(long.tolist(), track.means(long).tolist(), strict=True):
        cpgs, gc_content, ratio = measure_composition(batch, start, end)
        if model.accepts(gc_content, ratio):
            record, shift = batch.record_at(start)
            span = start + shift, end + shift
            islands.append(Island(record.name, *span, cpgs, gc_content, ratio, posterior))
            intervals.append((start, end))
    rows = np.array(intervals, dtype=np.int64).reshape(-1, 2)
    return Calls(batch, islands, rows, track, total_length(candidates))


def measure_composition(batch: Batch, start: int, end: int) -> tuple[int, float, float]:
    """Return the number of CpGs, the GC content and the observed/expected CpG ratio."""
    c, g, cpgs = (batch.letters.count(motif, start, end) for motif in (b"C", b"G", b"CG"))
    length = end - start
    return cpgs, (c + g) / length, cpgs * length / (c * g) if cpgs else 0.0
