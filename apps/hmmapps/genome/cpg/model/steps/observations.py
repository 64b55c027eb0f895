"""Encode DNA as the default model's observations: one symbol per step from a CpG to the next.

A symbol combines the distance between the two CpGs with how many of their k-mers belong to repeats.
Both are the same on either strand.
"""

from collections.abc import Iterator
from itertools import pairwise, product

import numpy as np
from numpy.typing import NDArray

from hmmapps.genome.cpg.model.kernels.composition import count_bases
from hmmapps.genome.formats.batches import Batch
from hmmapps.genome.formats.intervals import Intervals, find_runs, merge_intervals
from hmmcore import Sequences

# The lower edges of the bins. A step's symbol is distance_bin * len(REPEAT_BINS) + repeat_bin.
DISTANCE_BINS = np.array([2, 3, 5, 8, 12, 17, 24, 34, 48, 68, 100, 150, 250])
REPEAT_BINS = np.array([0, 1, 8, 15])  # repeat k-mers among the 30 at the step's two CpGs
N_SYMBOLS = len(DISTANCE_BINS) * len(REPEAT_BINS)
LEAST_DISTANCES = DISTANCE_BINS.repeat(len(REPEAT_BINS))  # of each symbol
BREAK = 255  # a step across a run of Ns or the end of a record, treated as a missing value

CHUNK_BASES = 2**18
# In a record with more lower case than this, case marks exons or nothing, but not repeats.
MAX_MASKED_FRACTION = 0.9

_DISTANCE_BIN_OF = (np.digitize(np.arange(DISTANCE_BINS[-1] + 1), DISTANCE_BINS[1:])).astype(
    np.uint8
)
_REPEAT_BIN_OF = (np.digitize(np.arange(REPEAT_BINS[-1] + 1), REPEAT_BINS[1:])).astype(np.uint8)


def name_symbols() -> list[str]:
    """Say what each symbol stands for, as in `3-4 bp, 1-7 repeat k-mers`."""
    pairs = product(_name_bins(DISTANCE_BINS), _name_bins(REPEAT_BINS))
    return [f"{distance} bp, {count} repeat k-mers" for distance, count in pairs]


def _name_bins(edges: NDArray[np.int64]) -> list[str]:
    closed = [f"{low}-{end - 1}" if end - low > 1 else str(low) for low, end in pairwise(edges)]
    return [*closed, f"{edges[-1]}+"]


def find_cpgs(batch: Batch) -> NDArray[np.int64]:
    """Return the position of the C of each CpG."""
    found = [np.empty(0, np.int64)]
    for start, is_cpg in _scan_dinucleotide(batch, b"CG"):
        ends = batch.bounds[(batch.bounds > start) & (batch.bounds <= start + len(is_cpg))]
        is_cpg[ends - 1 - start] = False  # the G is in the next record
        found.append(np.flatnonzero(is_cpg) + start)
    return np.concatenate(found)


def find_n_runs(batch: Batch) -> Intervals:
    """Return the runs of two or more Ns."""
    found = [
        find_runs(is_pair) + start
        for start, is_pair in _scan_dinucleotide(batch, b"NN")
        if is_pair.any()
    ]
    gaps = merge_intervals(np.concatenate([merge_intervals([]), *found]))
    gaps[:, 1] += 1  # n pairs span n + 1 bases
    return gaps


def find_breaks(batch: Batch) -> NDArray[np.int64]:
    """Return the sorted positions at which a record or a run of Ns starts."""
    return np.sort(np.concatenate([batch.bounds, find_n_runs(batch)[:, 0]]))


def measure_pieces(batch: Batch, edges: NDArray[np.int64]) -> NDArray[np.int64]:
    """Return the Cs, Gs, CpGs and known bases between each two edges, shape (n_edges - 1, 4)."""
    counts = np.empty((len(edges) - 1, 4), np.int64)
    count_bases(batch.ascii, edges, counts)
    return counts


def drop_masked_cpgs(batch: Batch, positions: NDArray[np.int64]) -> NDArray[np.int64]:
    """Leave out the CpGs that have a base in a soft-masked repeat."""
    masked = [index for index, record in enumerate(batch.records) if len(record.repeats)]
    if not masked:
        return positions
    runs = np.concatenate([batch.records[i].repeats + batch.bounds[i] for i in masked])
    owners = batch.bounds.searchsorted(runs[:, 0], side="right") - 1
    # Ns may be of either case, so they count as neither.
    known = measure_pieces(batch, np.r_[runs.ravel(), len(batch.letters)])[::2, 3]
    lower = np.bincount(owners, known, len(batch.records))
    is_mask = lower <= MAX_MASKED_FRACTION * measure_pieces(batch, batch.bounds)[:, 3]
    hidden = positions.searchsorted(runs[is_mask[owners]] - np.array([1, 0]))
    depths = np.zeros(len(positions) + 1, np.int8)
    np.add.at(depths, hidden[:, 0], 1)
    np.add.at(depths, hidden[:, 1], -1)
    return np.asarray(positions[depths.cumsum(dtype=np.int8)[:-1] == 0])


def encode_steps(
    positions: NDArray[np.int64], matches: NDArray[np.uint8], breaks: NDArray[np.int64]
) -> NDArray[np.uint8]:
    """Return the symbol of each step between CpGs, shape (n_cpgs - 1,).

    Args:
        positions: The position of each CpG's C.
        matches: The number of each CpG's k-mers that belong to repeats.
        breaks: The positions that no step may cross.
    """
    symbols = _DISTANCE_BIN_OF.take(np.diff(positions), mode="clip") * np.uint8(len(REPEAT_BINS))
    symbols += _REPEAT_BIN_OF.take(matches[:-1] + matches[1:], mode="clip")
    broken = positions.searchsorted(breaks) - 1
    symbols[broken[(broken >= 0) & (broken < len(symbols))]] = BREAK
    return symbols


def split_at_breaks(symbols: NDArray[np.uint8]) -> Sequences:
    """Start a new sequence at each break, so that the two sides are decoded independently."""
    return Sequences(symbols, np.diff(np.r_[0, np.flatnonzero(symbols == BREAK), len(symbols)]))


def _scan_dinucleotide(batch: Batch, pair: bytes) -> Iterator[tuple[int, NDArray[np.bool_]]]:
    """Yield each cache-sized chunk's start, and a mask of where the dinucleotide begins in it."""
    for start in range(0, len(batch.ascii), CHUNK_BASES):
        chunk = batch.ascii[start : start + CHUNK_BASES + 1]
        yield start, (chunk[:-1] == pair[0]) & (chunk[1:] == pair[1])
