"""The entry and exit weights of a profile for local alignment (Eddy 2008)."""

from hmmcore.arrays import Floats
from hmmcore.kernels.jit import kernel
from hmmcore.kernels.profile.sweep import DD, DM, MD, MI, MM


@kernel
def weigh_ends(transitions: Floats, matched: Floats, exits: Floats) -> None:
    """Fill in `matched` from its first entry, and `exits` from its last. Both are (columns,).

    `matched` is the probability that a path through the whole profile matches each column.
    `exits` is 1 for leaving a match state itself, plus the weights of the delete states after it.
    """
    silent = 1.0
    for k in range(len(transitions)):
        staying = transitions[k, MM] + transitions[k, MI]
        matched[k + 1] = matched[k] * staying + (1 - matched[k]) * transitions[k, DM]
        j = len(transitions) - 1 - k
        exits[j], silent = 1 + transitions[j, MD] * silent, 1 + transitions[j, DD] * silent
