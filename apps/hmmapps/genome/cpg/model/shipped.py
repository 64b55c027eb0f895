"""The shipped human model, and its islands for callers that need nothing else."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from hmmapps.genome.cpg.data.definition import MIN_LENGTH
from hmmapps.genome.cpg.model.calling import Model, find_islands
from hmmapps.genome.cpg.model.storage import unpack
from hmmapps.genome.formats.batches import batch_records
from hmmapps.genome.formats.intervals import Intervals
from hmmapps.genome.formats.records import Record
from hmmapps.io.model_files import read_model

# Made by the command under "The shipped model" in docs/cpg.md.
HUMAN_MODEL = Path(__file__).parents[1] / "human.hmmz"


@cache
def load_human_model() -> Model:
    return read_model(HUMAN_MODEL, "cpg", unpack)


def locate_islands(records: Sequence[Record]) -> list[Intervals]:
    """Find each record's islands with the human model, whether or not it suits the DNA.

    Returns:
        One array of shape (n_islands, 2) for each record, in the coordinates of its letters.
    """
    located = []
    for batch in batch_records(records):
        intervals = find_islands(load_human_model(), batch, MIN_LENGTH, force=True).intervals
        firsts = intervals[:, 0].searchsorted(batch.bounds)
        for first, last, bound in zip(firsts, firsts[1:], batch.bounds, strict=False):
            located.append(intervals[first:last] - bound)
    return located
