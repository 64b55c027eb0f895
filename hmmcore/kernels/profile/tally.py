"""Expected counts, from the cells of a forward sweep and of a sweep through the mirror."""

import math

from hmmcore.arrays import Bytes, Floats, Ints
from hmmcore.kernels.jit import kernel, unsigned
from hmmcore.kernels.profile.sweep import (
    DD,
    DELETE,
    DM,
    II,
    IM,
    INSERT,
    LOG_SCALE,
    MATCH,
    MD,
    MI,
    MM,
    Cells,
)


@kernel
def tally_matches(
    inverse_odds: Floats,
    symbols: Bytes,
    begins: Ints,
    lengths: Ints,
    log_factors: Floats,
    forward: tuple[Cells, Floats],
    backward: tuple[Cells, Floats],
    by_symbol: bool,
    counts: Floats,
) -> None:
    """Add each match state's posterior to the row of `counts` for the symbol, or the sequence."""
    (ahead, flanks), (behind, mirrored_flanks) = forward, backward
    n, bottom = counts.shape[1], 0
    for sequence in range(len(lengths)):
        for step in range(lengths[sequence]):
            row, mirrored = unsigned(bottom + step + 1), unsigned(bottom + lengths[sequence] - step)
            scales = flanks[row, LOG_SCALE] + mirrored_flanks[mirrored, LOG_SCALE]
            factor = math.exp(scales + log_factors[sequence])
            symbol = symbols[begins[sequence] + step]
            into = unsigned(symbol) if by_symbol else unsigned(sequence)
            for column in range(n):
                k, j = unsigned(column), unsigned(n - 1 - column)
                both = ahead[MATCH][row, k] * behind[MATCH][mirrored, j]
                counts[into, k] += both * inverse_odds[symbol, k] * factor
        bottom += lengths[sequence] + 1


@kernel
def tally_links(
    lengths: Ints,
    log_factors: Floats,
    forward: tuple[Cells, Floats],
    backward: tuple[Cells, Floats],
    counts: Floats,
) -> None:
    """Add to `counts`, (7, columns - 1), what each link's count is once multiplied by its weight.

    The mirror's insert state after its column `j` is the one before that column here.
    """
    (ahead, flanks), (behind, mirrored_flanks) = forward, backward
    n, bottom = counts.shape[1], 0
    for sequence in range(len(lengths)):
        for step in range(1, lengths[sequence]):
            row, mirrored = unsigned(bottom + step), unsigned(bottom + lengths[sequence] - step)
            scales = flanks[row, LOG_SCALE] + mirrored_flanks[mirrored, LOG_SCALE]
            factor = math.exp(scales + log_factors[sequence])
            for column in range(n):
                k, j = unsigned(column), unsigned(n - 1 - column)
                match, insert = ahead[MATCH][row, k] * factor, ahead[INSERT][row, k] * factor
                delete = ahead[DELETE][row, k] * factor
                to_match, to_insert = behind[MATCH][mirrored, j], behind[INSERT][mirrored, j]
                to_delete = behind[DELETE][mirrored, j]
                counts[MM, k] += match * to_match
                counts[MI, k] += match * to_insert
                counts[MD, k] += match * to_delete
                counts[IM, k] += insert * to_match
                counts[II, k] += insert * to_insert
                counts[DM, k] += delete * to_match
                counts[DD, k] += delete * to_delete
        bottom += lengths[sequence] + 1
