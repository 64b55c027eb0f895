"""From counts to probabilities."""

from hmmcore.arrays import Bools, Floats, Ints
from hmmcore.kernels.jit import brief_kernel


@brief_kernel
def share_out(
    counts: Floats, free: Bools, offsets: Ints, room: Floats, least: float, shares: Floats
) -> None:
    """Divide each row's `room` among its free entries by their counts, if those exceed `least`."""
    for row in range(len(room)):
        total = 0.0
        for entry in range(offsets[row], offsets[row + 1]):
            total += counts[entry] if free[entry] else 0.0
        for entry in range(offsets[row], offsets[row + 1]):
            if free[entry] and total > least:
                shares[entry] = counts[entry] / total * room[row]
