"""The best path, read back from the cells of a maximising sweep."""

from hmmcore.arrays import Bools, Floats, Ints
from hmmcore.kernels.jit import kernel
from hmmcore.kernels.profile.sweep import (
    DD,
    DELETE,
    DM,
    ENTRY,
    EXIT,
    FINISHED,
    II,
    IM,
    INSERT,
    LEAVING,
    MATCH,
    MD,
    MI,
    MM,
    WAITING,
    Cells,
)
from hmmcore.kernels.simd import LANES

_ALMOST = 1 - 1e-12  # Rescaling rounds the two sides of an equality apart.
_OUTSIDE = -1


@kernel
def trace(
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
    """For each step within a pass: its state, `2 * column` or one more for an insert, and
    whether it is the pass's first and its last."""
    top = -1
    for sequence in range(len(lengths)):
        bottom = top + 1
        top = bottom + lengths[sequence]
        row, state, k = top, _OUTSIDE, 0
        flank, share = FINISHED, 1.0
        while row > bottom:
            step = row - sequence - 1
            if state == _OUTSIDE:
                leaving = flanks[row, LEAVING] * share
                if leaving == 0.0 or leaving < flanks[row, flank] * _ALMOST:
                    row -= 1
                    continue
                best = 0.0
                for column in range(cells[MATCH].shape[1]):
                    way = cells[MATCH][row, column] * weights[column // LANES, EXIT, column % LANES]
                    if way > best:
                        best, k = way, column
                state, flank, share, closes[step] = MATCH, WAITING, repeat, True
            if state != DELETE:
                states[step] = 2 * k + state
                row -= 1
            entering = 0.0
            if state == MATCH:
                entering = flanks[row, WAITING] * (1.0 - loops[sequence])
                entering *= weights[k // LANES, ENTRY, k % LANES]
            if state != INSERT:
                k -= 1
            best, origin = entering, _OUTSIDE
            if k >= 0:
                links = (MM, IM, DM) if state == MATCH else (MI, II, -1)
                links = (MD, -1, DD) if state == DELETE else links
                for source in range(3):
                    if links[source] >= 0:
                        way = cells[source][row, k] * weights[k // LANES, links[source], k % LANES]
                        if way > best:
                            best, origin = way, source
            if origin == _OUTSIDE:
                opens[step] = True
            state = origin
