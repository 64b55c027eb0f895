"""Count bases and CpGs in consecutive pieces of DNA."""

import numpy as np
from numpy.typing import NDArray

from hmmcore import kernel

_C, _G, _N = b"CGN"


@kernel
def count_bases(
    letters: NDArray[np.uint8], edges: NDArray[np.int64], counts: NDArray[np.int64]
) -> None:
    """Set counts[i] = (Cs, Gs, CpGs, bases other than N) of letters[edges[i] : edges[i + 1]].

    Args:
        letters: (n_bases,) ASCII codes.
        edges: (n_pieces + 1,) ascending.
        counts: (n_pieces, 4) output.
    """
    for row in range(len(counts)):
        piece = letters[edges[row] : edges[row + 1]]
        following = piece[1:]
        c = g = cpgs = known = 0
        for at in range(len(piece)):
            c += piece[at] == _C
            g += piece[at] == _G
            known += piece[at] != _N
        for at in range(len(following)):
            cpgs += (piece[at] == _C) & (following[at] == _G)
        counts[row, 0], counts[row, 1], counts[row, 2], counts[row, 3] = c, g, cpgs, known
