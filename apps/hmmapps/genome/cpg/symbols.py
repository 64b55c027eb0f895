"""What the model sees: for each base, whether a CpG starts there. Both strands read alike."""

import numpy as np
from numpy.typing import NDArray

from hmmapps.genome.batches import Batch
from hmmcore import Sequences

OTHER, CPG = 0, 1
UNKNOWN = 254  # one of the two bases is ambiguous; the engine takes it as missing
GAP = 255  # inside a run of Ns, or the last base of a record

_KINDS = "ACGTN?"  # ? stands for the other IUPAC codes
_KIND_OF_LETTER = bytes(_KINDS.index(c if c in _KINDS else "?") for c in map(chr, range(256)))
_SYMBOL_OF_PAIR = bytes(
    {"CG": CPG, "NN": GAP}.get(a + b, OTHER if a in "ACGT" and b in "ACGT" else UNKNOWN)
    for a in _KINDS
    for b in _KINDS
).ljust(256)


def symbols_of(batch: Batch, start: int, end: int) -> NDArray[np.uint8]:
    """A symbol for each of the batch's bases from `start` to `end`."""
    letters = bytearray(batch.letters[start : end + 1]).ljust(end + 1 - start, b"N")
    kinds = np.frombuffer(letters.translate(_KIND_OF_LETTER), np.uint8)
    pairs = kinds[:-1] * np.uint8(len(_KINDS)) + kinds[1:]
    symbols = np.frombuffer(bytearray(pairs.data).translate(_SYMBOL_OF_PAIR), np.uint8)
    record_ends = batch.bounds[(batch.bounds > start) & (batch.bounds <= end)]
    symbols[record_ends - 1 - start] = GAP
    return symbols


def split_at_gaps(symbols: NDArray[np.uint8]) -> Sequences:
    """Start a new sequence at each gap, so that no evidence crosses it."""
    is_gap = symbols == GAP
    cuts = np.flatnonzero(is_gap[1:] > is_gap[:-1]) + 1
    return Sequences(symbols, np.diff(np.r_[0, cuts, len(symbols)]))
