"""The Viterbi traceback of a profile."""

from hmmcore.arrays import Bools, Floats, Ints
from hmmcore.kernels.jit import kernel
from hmmcore.kernels.profile.sweep import (
    AFTER,
    BEFORE,
    DD,
    DELETE,
    DM,
    ENTRY,
    EXIT,
    EXITING,
    II,
    IM,
    INSERT,
    MATCH,
    MD,
    MI,
    MM,
    Cells,
)
from hmmcore.kernels.simd import LANES

_ALMOST = 1 - 1e-12  # Rescaling rounds the two sides of an equality apart.
_OUTSIDE = -1


@kernel
def trace_back(
    weights: Floats,
    lengths: Ints,
    loops: Floats,
    repeat: float,
    cells: Cells,
    flanks: Floats,
    states: Ints,
    opens: Bools,
    closes: Bools,
) -> None:
    """Trace the best paths back through the cells of a `VITERBI` sweep, which keeps no pointers.

        the state before Y = argmax over X of cells[X] * weight(X -> Y), or the profile's entry

    The outputs are (steps,), for the sequences laid end to end. At each step inside the profile,
    `states` gets `2 * column` for a match or one more for an insert. `opens` and `closes` mark the
    first and last step of each pass. The other arrays are those of `sweep`.
    """
    last_row = -1
    for sequence in range(len(lengths)):
        first_row = last_row + 1
        last_row = first_row + lengths[sequence]
        row, state, k = last_row, _OUTSIDE, 0
        flank, exit_weight = AFTER, 1.0
        while row > first_row:
            step = row - sequence - 1
            if state == _OUTSIDE:
                exiting = flanks[row, EXITING] * exit_weight
                if exiting == 0.0 or exiting < flanks[row, flank] * _ALMOST:
                    row -= 1
                    continue
                best = 0.0
                for column in range(cells[MATCH].shape[1]):
                    score = (
                        cells[MATCH][row, column] * weights[column // LANES, EXIT, column % LANES]
                    )
                    if score > best:
                        best, k = score, column
                state, flank, exit_weight, closes[step] = MATCH, BEFORE, repeat, True
            if state != DELETE:
                states[step] = 2 * k + state
                row -= 1
            entering = 0.0
            if state == MATCH:
                entering = flanks[row, BEFORE] * (1.0 - loops[sequence])
                entering *= weights[k // LANES, ENTRY, k % LANES]
            if state != INSERT:
                k -= 1
            best, origin = entering, _OUTSIDE
            if k >= 0:
                transitions = (MM, IM, DM) if state == MATCH else (MI, II, -1)
                transitions = (MD, -1, DD) if state == DELETE else transitions
                for source in range(3):
                    if transitions[source] >= 0:
                        score = (
                            cells[source][row, k]
                            * weights[k // LANES, transitions[source], k % LANES]
                        )
                        if score > best:
                            best, origin = score, source
            if origin == _OUTSIDE:
                opens[step] = True
            state = origin
