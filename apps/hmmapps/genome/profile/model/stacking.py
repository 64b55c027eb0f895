"""Line up stretches of sequences by the states that emit their letters."""

from collections.abc import Sequence

import numpy as np

from hmmapps.genome.profile.model.alphabets import GAP, Array, Ints


def stacked(n_columns: int, symbols: Sequence[Array], paths: Sequence[Ints]) -> tuple[Array, Array]:
    """An alignment's rows, and which of its columns are the profile's. Inserts keep to the left."""
    widths = np.tile([1, 0], n_columns)
    for states in paths:
        widths = np.maximum(widths, np.bincount(states, minlength=len(widths)))
    firsts = np.cumsum(widths) - widths
    rows = np.full((len(paths), widths.sum()), GAP, np.uint8)
    for row, letters, states in zip(rows, symbols, paths, strict=True):
        row[firsts[states] + np.arange(len(states)) - states.searchsorted(states)] = letters
    return rows, np.repeat(np.arange(len(widths)) % 2 == 0, widths)
