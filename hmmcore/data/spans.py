"""Sequences as stretches of one array, so that choosing among them copies no symbol."""

from copy import copy

import numpy as np
from numpy.typing import ArrayLike

from hmmcore.arrays import Array, Ints, read_only, require
from hmmcore.errors import InputError
from hmmcore.validation import whole_numbers


class Spans:
    """Sequences that are stretches of one array of symbols.

    Sequence `s` is `symbols[begins[s]:ends[s]]`. Symbols are below 256; spans may overlap.
    """

    def __init__(self, symbols: ArrayLike, begins: ArrayLike, ends: ArrayLike) -> None:
        self.symbols = read_only(whole_numbers("symbols", symbols, 0, 255).astype(np.uint8))
        self.n_symbols = int(self.symbols.max(initial=0)) + 1
        self._place(begins, ends)

    @classmethod
    def packed(cls, symbols: ArrayLike, lengths: ArrayLike) -> "Spans":
        """Sequences of these lengths, laid end to end."""
        sizes = whole_numbers("lengths", lengths, 0, np.size(symbols)).astype(np.int64)
        return cls(symbols, np.cumsum(sizes) - sizes, np.cumsum(sizes))

    def __len__(self) -> int:
        return len(self.begins)

    def __getitem__(self, chosen: Array | slice) -> "Spans":
        return self.at(self.begins[chosen], self.ends[chosen])

    def at(self, begins: ArrayLike, ends: ArrayLike) -> "Spans":
        """Other stretches of the same symbols."""
        spans = copy(self)
        spans._place(begins, ends)
        return spans

    def steps(self) -> Ints:
        """Where each step of the sequences, laid end to end, lies among the symbols."""
        shifts = self.ends - np.cumsum(self.lengths)
        return np.repeat(shifts, self.lengths) + np.arange(self.lengths.sum())

    def locate(self, steps: Ints) -> tuple[Ints, Ints]:
        """The sequence of each of these steps, and its place among the symbols."""
        bounds = np.cumsum(self.lengths)
        sequences = bounds.searchsorted(steps, "right")
        return sequences, steps + (self.ends - bounds)[sequences]

    def _place(self, begins: ArrayLike, ends: ArrayLike) -> None:
        size = len(self.symbols)
        self.begins = read_only(whole_numbers("begins", begins, 0, size).astype(np.int64))
        self.ends = read_only(whole_numbers("ends", ends, 0, size).astype(np.int64))
        if len(self.begins) != len(self.ends):
            raise InputError("begins and ends must have an entry for each sequence")
        self.lengths: Ints = read_only(self.ends - self.begins)
        require("ends", self.ends, self.lengths >= 0, "no less than its begin")
