"""Choosing the quickest form of the sweep kernel for a model. All give the same results."""

from hmmcore.inference.tiling.workspace import Workspace
from hmmcore.kernels.sweep.arithmetic import SCALED, VITERBI
from hmmcore.kernels.sweep.dominant import MIN_STATES
from hmmcore.kernels.sweep.recursion import constant, sweep, sweep_small
from hmmcore.kernels.sweep.step import SweepTask
from hmmcore.transitions.prepared import PreparedTransitions

_MAX_SMALL_STATES = 16  # With more, compiling for their number gains little.
_MIN_SPARING_STATES = 24  # With fewer, the traceback loses more than the sweep gains.
_MIN_TRANSITION = 1e-120  # Its square is the least that a step can leave of an entry.


def is_small_and_dense(transitions: PreparedTransitions) -> bool:
    """Whether `sweep_small` takes every sweep, unless the first step of a sequence underflows."""
    is_small = transitions.n_states == transitions.n_expanded <= _MAX_SMALL_STATES
    return is_small and (transitions.min_probability or 0.0) > _MIN_TRANSITION


def spares_pointers(transitions: PreparedTransitions) -> bool:
    """Whether finding only the path's own back pointers is quicker than keeping them all."""
    return transitions.min_probability is not None and transitions.n_expanded >= _MIN_SPARING_STATES


def run_sweep(
    arithmetic: int,
    task: SweepTask,
    transitions: PreparedTransitions,
    n_scored: int,
    workspace: Workspace,
) -> bool:
    """Run `sweep`, or a special form of it. `n_scored` states have emissions of their own."""
    n, is_complete = transitions.n_expanded, transitions.min_probability is not None
    is_small = n == n_scored <= _MAX_SMALL_STATES
    if arithmetic == VITERBI and is_small and not task.min_transition and transitions.band:
        width, edges = transitions.band
        return sweep_small(VITERBI, task._replace(edges=edges), constant(n), constant(width))
    if arithmetic == VITERBI and is_small and is_complete:
        return sweep_small(VITERBI, task, constant(n), constant(0))
    if arithmetic == SCALED and is_complete and n >= MIN_STATES:
        task = task._replace(transposed=transitions.edges(False, by_source=not task.backwards)[2])
    if arithmetic == SCALED and task.min_transition:
        # This spares each step its bound on underflow, and gives up if it would need one.
        if is_small:
            is_done = sweep_small(SCALED, task, constant(n), constant(0))
        else:
            is_done = sweep(SCALED, task, workspace.scratch, None)
        if is_done:
            return True
        task = task._replace(min_transition=0.0)
    return sweep(
        arithmetic, task, workspace.scratch, workspace.origins if transitions.has_silent else None
    )
