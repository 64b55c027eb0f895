"""The M-step of categorical distributions: from expected counts to probabilities."""

from hmmcore.arrays import Bools, Floats, Ints
from hmmcore.kernels.jit import brief_kernel


@brief_kernel
def normalise_rows(
    counts: Floats,
    free: Bools,
    offsets: Ints,
    free_mass: Floats,
    min_total: float,
    probabilities: Floats,
) -> None:
    """Normalise the free entries of each row, leaving the fixed ones as they are.

        probabilities[k] = free_mass[row] * counts[k] / (the sum of the row's free counts)

    A row whose free counts sum to `min_total` or less is left alone. `counts`, `free` and
    `probabilities` are (entries,), and row r spans `offsets[r]:offsets[r + 1]` of them.
    `free_mass` (rows,) is the probability that each row's fixed entries leave over.
    """
    for row in range(len(free_mass)):
        total = 0.0
        for entry in range(offsets[row], offsets[row + 1]):
            total += counts[entry] if free[entry] else 0.0
        for entry in range(offsets[row], offsets[row + 1]):
            if free[entry] and total > min_total:
                probabilities[entry] = counts[entry] / total * free_mass[row]
