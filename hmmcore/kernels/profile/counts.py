"""A profile's expected counts, from a forward sweep and a sweep through the mirrored profile.

`forward` and `backward` are the cells and flanks of those sweeps. `log_factors` (sequences,) turns
a product of their cells into a posterior probability, times the sequence's weight.
"""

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
def count_matches(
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
    """Add the posteriors of the match states to `counts`.

        gamma_t(M_k) = alpha_t(M_k) beta_t(M_k) / odds[x_t, k] * factor

    The division is there because both sweeps include the emission. `inverse_odds` is
    (symbols, width). `counts` is (symbols, columns) if `by_symbol`, or else (sequences, columns).
    """
    (alpha, flanks), (beta, mirrored_flanks) = forward, backward
    n, first_row = counts.shape[1], 0
    for sequence in range(len(lengths)):
        for step in range(lengths[sequence]):
            row = unsigned(first_row + step + 1)
            mirrored = unsigned(first_row + lengths[sequence] - step)
            scales = flanks[row, LOG_SCALE] + mirrored_flanks[mirrored, LOG_SCALE]
            factor = math.exp(scales + log_factors[sequence])
            symbol = symbols[begins[sequence] + step]
            target_row = unsigned(symbol) if by_symbol else unsigned(sequence)
            for column in range(n):
                k, j = unsigned(column), unsigned(n - 1 - column)
                product = alpha[MATCH][row, k] * beta[MATCH][mirrored, j]
                counts[target_row, k] += product * inverse_odds[symbol, k] * factor
        first_row += lengths[sequence] + 1


@kernel
def count_transitions(
    lengths: Ints,
    log_factors: Floats,
    forward: tuple[Cells, Floats],
    backward: tuple[Cells, Floats],
    counts: Floats,
) -> None:
    """Add the expected transition counts, each still to be multiplied by its weight, to `counts`.

        counts[XY, k] += sum_t alpha_t(X_k) beta(the state Y that follows X_k) * factor

    Here beta includes Y's emission, and `counts` is (7, columns - 1). The mirror's insert state
    after its column j is the one before that column here.
    """
    (alpha, flanks), (beta, mirrored_flanks) = forward, backward
    n, first_row = counts.shape[1], 0
    for sequence in range(len(lengths)):
        for step in range(1, lengths[sequence]):
            row = unsigned(first_row + step)
            mirrored = unsigned(first_row + lengths[sequence] - step)
            scales = flanks[row, LOG_SCALE] + mirrored_flanks[mirrored, LOG_SCALE]
            factor = math.exp(scales + log_factors[sequence])
            for column in range(n):
                k, j = unsigned(column), unsigned(n - 1 - column)
                match, insert = alpha[MATCH][row, k] * factor, alpha[INSERT][row, k] * factor
                delete = alpha[DELETE][row, k] * factor
                to_match, to_insert = beta[MATCH][mirrored, j], beta[INSERT][mirrored, j]
                to_delete = beta[DELETE][mirrored, j]
                counts[MM, k] += match * to_match
                counts[MI, k] += match * to_insert
                counts[MD, k] += match * to_delete
                counts[IM, k] += insert * to_match
                counts[II, k] += insert * to_insert
                counts[DM, k] += delete * to_match
                counts[DD, k] += delete * to_delete
        first_row += lengths[sequence] + 1
