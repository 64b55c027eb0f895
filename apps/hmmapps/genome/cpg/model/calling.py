"""Island calling: decode the DNA, then filter the candidates by length and composition."""

import numpy as np

from hmmapps import BadInputError
from hmmapps.genome.cpg.data.islands import NO_STRAYS, Calls, Island
from hmmapps.genome.cpg.model.island_model import IslandModel
from hmmapps.genome.cpg.model.suitability import judge_records
from hmmapps.genome.cpg.model.textbook import TextbookModel
from hmmapps.genome.formats.batches import Batch
from hmmapps.genome.formats.intervals import Intervals, count_overlaps

Model = IslandModel | TextbookModel


def find_islands(model: Model, batch: Batch, min_length: int, force: bool) -> Calls:
    """Call a batch's islands. Without `force`, records that the model does not suit get none."""
    if min_length < 0:
        raise BadInputError(f"--min-length must be 0 or more, not {min_length}")
    candidates, track = model.decode(batch)
    verdict = NO_STRAYS if force else judge_records(model, batch, candidates)
    if len(verdict.strays):
        spans = batch.bounds[verdict.strays[:, None] + np.array([0, 1])]
        candidates, track = candidates[count_overlaps(candidates, spans) == 0], track.erase(spans)
    rows, compositions = filter_candidates(model, batch, candidates, min_length)
    islands = []
    for (start, end), composition, posterior in zip(
        rows.tolist(), compositions, track.means(rows).tolist(), strict=True
    ):
        record, shift = batch.record_at(start)
        islands.append(Island(record.name, start + shift, end + shift, *composition, posterior))
    return Calls(batch, islands, rows, track, verdict)


def filter_candidates(
    model: Model, batch: Batch, candidates: Intervals, min_length: int
) -> tuple[Intervals, list[tuple[int, float, float]]]:
    """Return the candidates that are islands, and the composition of each."""
    long = candidates[candidates[:, 1] - candidates[:, 0] >= min_length]
    compositions = [measure_composition(batch, start, end) for start, end in long.tolist()]
    kept = [i for i, (_, gc, ratio) in enumerate(compositions) if model.accepts(gc, ratio)]
    return long[kept], [compositions[i] for i in kept]


def measure_composition(batch: Batch, start: int, end: int) -> tuple[int, float, float]:
    """Return the number of CpGs, the GC content and the observed/expected CpG ratio."""
    c, g, cpgs = (batch.letters.count(motif, start, end) for motif in (b"C", b"G", b"CG"))
    length = end - start
    return cpgs, (c + g) / length, cpgs * length / (c * g) if cpgs else 0.0
