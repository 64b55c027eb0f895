"""What the model sees: a step from each CpG to the next. Both strands have the same steps."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from hmmapps.genome.cpg.model.repeats import Repeats
from hmmapps.genome.formats.batches import Batch
from hmmapps.genome.formats.intervals import Intervals, merged, runs
from hmmcore import Sequences

# A step's symbol joins two classes. These are the least values of each.
LENGTHS = np.array([2, 3, 5, 8, 12, 17, 24, 34, 48, 68, 100, 150, 250])
MATCHES = np.array([0, 1, 8, 15])  # of the 30 words at the step's two CpGs, those of a repeat
N_SYMBOLS = len(LENGTHS) * len(MATCHES)
BREAK = 255  # the step crosses a run of Ns or the end of a record; the engine takes it as missing

BASES_AT_ONCE = 2**18

_LENGTH_CLASS = (np.digitize(np.arange(LENGTHS[-1] + 1), LENGTHS[1:])).astype(np.uint8)
_MATCH_CLASS = (np.digitize(np.arange(MATCHES[-1] + 1), MATCHES[1:])).astype(np.uint8)


def cpg_places(batch: Batch) -> NDArray[np.int64]:
    """The position of each CpG's C."""
    found = [np.empty(0, np.int64)]
    for start, is_cpg in _pairs(batch, b"CG"):
        ends = batch.bounds[(batch.bounds > start) & (batch.bounds <= start + len(is_cpg))]
        is_cpg[ends - 1 - start] = False  # the G is in the next record
        found.append(np.flatnonzero(is_cpg) + start)
    return np.concatenate(found)


def n_runs(batch: Batch) -> Intervals:
    """Runs of two or more Ns."""
    found = [runs(is_pair) + start for start, is_pair in _pairs(batch, b"NN") if is_pair.any()]
    gaps = merged(np.concatenate([merged([]), *found]))
    gaps[:, 1] += 1  # n pairs span n + 1 bases
    return gaps


def step_symbols(batch: Batch, places: NDArray[np.int64], repeats: Repeats) -> NDArray[np.uint8]:
    """A symbol for the step from each of `places` to the next."""
    matches = repeats.matches(batch, places)
    symbols = _LENGTH_CLASS.take(np.diff(places), mode="clip") * np.uint8(len(MATCHES))
    symbols += _MATCH_CLASS.take(matches[:-1] + matches[1:], mode="clip")
    broken = places.searchsorted(np.concatenate([batch.bounds, n_runs(batch)[:, 0]])) - 1
    symbols[broken[(broken >= 0) & (broken < len(symbols))]] = BREAK
    return symbols


def split_at_breaks(symbols: NDArray[np.uint8]) -> Sequences:
    """Start a new sequence at each break, so that no evidence crosses it."""
    return Sequences(symbols, np.diff(np.r_[0, np.flatnonzero(symbols == BREAK), len(symbols)]))


def _pairs(batch: Batch, pair: bytes) -> Iterator[tuple[int, NDArray[np.bool_]]]:
    """Where the two letters stand, in pieces small enough to stay in the processor's cache."""
    for start in range(0, len(batch.ascii), BASES_AT_ONCE):
        piece = batch.ascii[start : start + BASES_AT_ONCE + 1]
        yield start, (piece[:-1] == pair[0]) & (piece[1:] == pair[1])
