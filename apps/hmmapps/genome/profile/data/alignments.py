"""Make rectangular multiple alignments from state paths, or from A2M and A3M rows."""

import re
from collections.abc import Sequence
from string import ascii_lowercase

import numpy as np

from hmmapps.genome.profile.data.alphabets import GAP
from hmmapps.genome.profile.data.sequences import SequenceBatch
from hmmcore.arrays import Array, Ints

_WITH_INSERT = re.compile(rb"[a-z]*[^a-z]")


def align_paths(
    n_columns: int, symbols: Sequence[Array], paths: Sequence[Ints]
) -> tuple[Array, Array]:
    """Align sequences by their state paths through a profile, with insertions left-justified.

    Returns the rows, of shape (n_sequences, width), and a mask of the match columns.
    """
    widths = np.tile([1, 0], n_columns)
    for states in paths:
        widths = np.maximum(widths, np.bincount(states, minlength=len(widths)))
    firsts = np.cumsum(widths) - widths
    rows = np.full((len(paths), widths.sum()), GAP, np.uint8)
    for row, letters, states in zip(rows, symbols, paths, strict=True):
        row[firsts[states] + np.arange(len(states)) - states.searchsorted(states)] = letters
    return rows, np.repeat(np.arange(len(widths)) % 2 == 0, widths)


def pad_insertions(batch: SequenceBatch) -> list[bytes]:
    """Add the gaps that A2M and A3M leave out opposite their lower-case insertions.

    Rows in any other layout are returned unchanged.
    """
    rows, lower = batch.letters, ascii_lowercase.encode()
    if len(set(map(len, rows))) == 1 or any(map(bytes.islower, rows)):
        return rows
    if len({len(row.translate(None, lower)) for row in rows}) > 1:
        return rows
    widths = np.zeros(1, np.int64)  # of each column and the insertion before it; $ ends the row
    for row in rows:
        widths = np.maximum(widths, list(map(len, _WITH_INSERT.findall(row + b"$"))))
    batch.check_size(len(rows) * int(widths.sum()))
    return [
        b"".join(
            piece.rjust(width, b"-")
            for piece, width in zip(_WITH_INSERT.findall(row + b"$"), widths.tolist(), strict=True)
        )[:-1]
        for row in rows
    ]
