"""Choosing the quickest form of the sweep that suits a chain. All give the same results."""

from hmmcore.inference.tiling.workspace import Workspace
from hmmcore.kernels.sweep.arithmetic import BEST, SCALED
from hmmcore.kernels.sweep.dominant import FEWEST_STATES
from hmmcore.kernels.sweep.recursion import sweep, sweep_few
from hmmcore.kernels.sweep.step import Sweep
from hmmcore.transitions.base import Transitions

_FEW_STATES = 16  # With more, compiling for their number gains little.


def swept(
    arithmetic: int, task: Sweep, moves: Transitions, n_scored: int, space: Workspace
) -> bool:
    """As `sweep`. `task` has the `weakest` link, if `moves` are a complete matrix."""
    n, is_complete = moves.n_inner, moves.weakest is not None
    is_few = n == n_scored <= _FEW_STATES
    if arithmetic == BEST and is_few and not task.weakest and moves.band:
        width, links = moves.band
        return sweep_few(BEST, task._replace(links=links), (0,) * n, (0,) * width)
    if arithmetic == BEST and is_few and is_complete:
        return sweep_few(BEST, task, (0,) * n, ())
    if arithmetic == SCALED and is_complete and n >= FEWEST_STATES:
        task = task._replace(transposed=moves.links(False, by_source=not task.backwards)[2])
    if arithmetic == SCALED and task.weakest:
        # This spares each step its bound on underflow, and gives up if it would need one.
        if is_few:
            is_done = sweep_few(SCALED, task, (0,) * n, ())
        else:
            is_done = sweep(SCALED, task, space.scratch, None)
        if is_done:
            return True
        task = task._replace(weakest=0.0)
    return sweep(arithmetic, task, space.scratch, space.origins if moves.has_silent else None)
