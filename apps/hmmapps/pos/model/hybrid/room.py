"""The arrays that the kernels work in, kept because making them takes longer than a sentence."""

import threading

import numpy as np

from hmmapps.pos.model.hybrid.kernels.guessing import MOST_CANDIDATES
from hmmapps.pos.model.hybrid.kernels.spelling import MOST_CLUES, N_TRAITS

_KEPT_TOKENS, _KEPT_CHARACTERS = 32_000, 320_000


class Room:
    """Enough for the worst case: memory that is never written costs nothing."""

    def __init__(self, n: int, n_characters: int) -> None:
        """For `n` tokens."""
        self.numbers, firsts, starts, ends = np.empty((4, n + 1), np.int64)
        table = np.empty((3 * n + 2, 2), np.uint64)
        self.words = (starts, np.empty(n, np.uint64), table, self.numbers, firsts)
        self.guessing = (
            (ends, np.empty(n_characters, np.uint32), np.empty(n_characters, np.uint32)),
            np.empty((n, MOST_CLUES), np.uint32),
            np.empty(n, np.int64),
        )
        self.new = (
            np.empty((n, N_TRAITS), np.uint32),
            np.empty((n, MOST_CANDIDATES), np.int16),
            np.empty((n, MOST_CANDIDATES, 3), np.uint8),
        )

        most = n * (MOST_CANDIDATES + 1)
        self.counts, self.labels = np.empty(n, np.int64), np.empty(most, np.int32)
        traits, evidence = np.empty((n, N_TRAITS), np.uint32), np.empty((most, 3), np.uint8)
        self.tokens = (traits, self.counts, self.labels, evidence)


class _Kept(threading.local):
    def __init__(self) -> None:
        self.room = Room(_KEPT_TOKENS, _KEPT_CHARACTERS)


_kept = _Kept()


def room_for(n: int, n_characters: int = 0) -> Room:
    """What it holds is good until this thread asks again."""
    is_usual = n <= _KEPT_TOKENS and n_characters <= _KEPT_CHARACTERS
    return _kept.room if is_usual else Room(n, n_characters)
