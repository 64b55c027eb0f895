"""The M-step of categorical distributions: from expected counts to probabilities."""

from hmmcore.arrays import Bools, Floats, Ints
from hmmcore.kernels.jit import brief_kernel


@brief_kernel
def normalise_rows(
    counts: Floats, free: Bools, offsets: Ints, min_total: float, probabilities: Floats
) -> None:
    """Normalise the free entries of each row, in what the fixed ones leave over.

        probabilities[k] = (the row's free probability) * counts[k] / (the row's free counts)

    A row whose free counts sum to `min_total` or less is left alone. `counts`, `free` and
    `probabilities` are (entries,), and row r spans `offsets[r]:offsets[r + 1]` of them.
    """
    for row in range(len(offsets) - 1):
        total = free_mass = fixed_mass = 0.0
        for entry in range(offsets[row], offsets[row + 1]):
            total += counts[entry] if free[entry] else 0.0
            free_mass += probabilities[entry] if free[entry] else 0.0
            fixed_mass += 0.0 if free[entry] else probabilities[entry]
        free_mass = free_mass if fixed_mass else 1.0
        for entry in range(offsets[row], offsets[row + 1]):
            if free[entry] and total > min_total:
                probabilities[entry] = counts[entry] / total * free_mass
