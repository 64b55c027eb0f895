"""Take samples from all over records, and lay them out a few at a time."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from hmmapps.genome.genes.model.arrays import Array
from hmmapps.genome.genes.model.microbial.candidates import MARGIN
from hmmapps.genome.genes.model.strands import ASSEMBLY_GAP, BothStrands
from hmmcore import map_in_threads

PIECE_LENGTH, LONG_PIECE_LENGTH = 1500, 10_000
_CHUNK_BASES = 1_000_000
_N = ASSEMBLY_GAP[0]


def sample_dna(letters: bytes | bytearray, n_pieces: int, length: int = PIECE_LENGTH) -> bytes:
    """Join evenly spaced pieces of some DNA, with gaps between them. Short DNA stays whole.

    The pieces avoid runs of N.
    """
    step = len(letters) // n_pieces
    if step <= length:
        return bytes(letters)
    starts: Sequence[int] = range((step - length) // 2, step * n_pieces, step)
    if any(letters[start] == _N or letters[start + length - 1] == _N for start in starts):
        starts = _avoid_gaps(letters, n_pieces, length) or starts
    return ASSEMBLY_GAP.join(letters[start : start + length] for start in starts)


def _avoid_gaps(letters: bytes | bytearray, n_pieces: int, length: int) -> list[int]:
    """Return evenly spaced starts among those of the tiles that have the fewest Ns at a glance."""
    n_tiles = len(letters) // length
    tiles = np.frombuffer(letters, np.uint8, n_tiles * length).reshape(n_tiles, length)
    n_known = sum(tiles[:, column] != _N for column in (0, length // 2, -1))
    usable = np.flatnonzero(n_known >= np.clip(np.sort(n_known)[-n_pieces], 1, None))
    n_pieces = min(n_pieces, len(usable))
    chosen = usable[(2 * np.arange(n_pieces) + 1) * len(usable) // max(2 * n_pieces, 1)]
    return [tile * length for tile in chosen.tolist()]


def map_in_chunks(
    function: Callable[[BothStrands], tuple[Array, ...]], sequences: Sequence[bytes | bytearray]
) -> list[Array]:
    """Apply a function that returns arrays with a row for each sequence, in bounded memory."""
    sizes = np.fromiter(map(len, sequences), np.int64, len(sequences)) + MARGIN
    chunks = (sizes.cumsum() - sizes) // _CHUNK_BASES
    bounds = [0, *(np.flatnonzero(chunks[1:] != chunks[:-1]) + 1).tolist(), len(sequences)]
    results = map_in_threads(
        lambda span: function(BothStrands(sequences[slice(*span)], MARGIN)), list(pairwise(bounds))
    )
    return [np.concatenate(parts) for parts in zip(*results, strict=True)]
