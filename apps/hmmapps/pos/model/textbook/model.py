"""An HMM whose states are tags, or pairs of tags, and whose symbols are words and classes."""

from dataclasses import dataclass
from functools import cached_property
from itertools import repeat
from typing import Any, ClassVar

import numpy as np

from hmmapps.pos.model.corpus import composed
from hmmapps.pos.model.scorer import Bools, Floats, Ints
from hmmapps.pos.model.textbook.sparse import Sparse
from hmmapps.pos.model.textbook.symbols import ANY_WORD, Symbols
from hmmapps.pos.model.textbook.transitions import chain_of
from hmmcore import Lattice, SecondOrder

NAMES = {1: "first-order", 2: "trigram"}
FORCED = 1e-30  # in place of an emission of zero, where a pinned tag demands it


@dataclass(frozen=True)
class Textbook:
    """A `Scorer` whose paths score log P(symbols, tags), the end of the sentence included."""

    order: int
    tags: list[str]
    symbols: Symbols
    emissions: Sparse
    """Symbols x tags. Each column sums to one."""
    moves: Sparse
    """The counts that the transitions are estimated from."""
    legal: Bools
    was_tagged: Bools
    """For each word, whether it was in tagged text, and not just in raw text or a dictionary."""
    beam: float | None = None
    keeps_grammar: ClassVar[bool] = False

    @property
    def name(self) -> str:
        return NAMES[self.order]

    @cached_property
    def chain(self) -> SecondOrder:
        return chain_of(self.moves, self.legal, self.order)

    def lattice(self, words: list[str], lengths: Ints, pinned: Ints | None = None) -> Lattice:
        return self.lattice_of_symbols(self.symbols.of(words, lengths), lengths, pinned)

    def lattice_of_symbols(self, symbols: Ints, lengths: Ints, pinned: Ints | None) -> Lattice:
        found = self.emissions.take(symbols)
        if pinned is not None and (pinned >= 0).any():
            found = self._pin(found, pinned)
        counts = np.bincount(found.rows, minlength=len(symbols))
        return Lattice(self.chain, lengths, counts, found.columns, np.log(found.values))

    def _pin(self, found: Sparse, pinned: Ints) -> Sparse:
        steps = np.flatnonzero(pinned >= 0)
        tags = pinned[steps]
        if not self.legal[:-1, :-1].all():  # I-X needs a B-X before it, however unlikely
            beside = np.setdiff1d(np.clip([steps - 1, steps + 1], 0, len(pinned) - 1), steps)
            tags = np.append(tags, np.tile(np.arange(len(self.tags)), len(beside)))
            steps = np.append(steps, np.repeat(beside, len(self.tags)))
        kept = found.where((pinned[found.rows] < 0) | (pinned[found.rows] == found.columns))
        return Sparse.summing(kept.times(), (steps, tags, np.full(len(steps), FORCED)))

    def confidences(self, lattice: Lattice, posteriors: Floats) -> Floats:
        return posteriors

    def knows(self, words: list[str]) -> Bools:
        numbers = map(self.symbols.words.get, map(composed, words), repeat(-1))
        return np.append(self.was_tagged, False)[np.fromiter(numbers, np.int64, len(words))]

    def pack(self) -> dict[str, Any]:
        return {
            "order": self.order,
            "tags": self.tags,
            "words": list(self.symbols.words),
            "classes": list(self.symbols.classes),
            "emissions": self.emissions.pack(),
            "moves": self.moves.pack(),
            "legal": self.legal,
            "was_tagged": self.was_tagged,
        }

    @classmethod
    def unpack(cls, content: dict[str, Any]) -> "Textbook":
        order, tags, legal, was_tagged = map(
            content.__getitem__, ["order", "tags", "legal", "was_tagged"]
        )
        symbols, width = Symbols(content["words"], content["classes"]), len(tags) + 1
        if order not in NAMES or not all(isinstance(tag, str) for tag in tags):
            raise ValueError("its order or its tags are damaged")
        if legal.dtype != bool or legal.shape != (width, width):
            raise ValueError("its grammar does not match its tags")
        if not (legal[:-1].any(axis=1).all() and legal[-1, :-1].any()):
            raise ValueError("its grammar has a dead end")
        if was_tagged.dtype != bool or was_tagged.shape != (len(symbols.words),):
            raise ValueError("its vocabulary is damaged")
        emissions = Sparse.unpack(content["emissions"], len(symbols), len(tags))
        if ANY_WORD not in symbols.classes or not emissions.row_sums(len(symbols)).all():
            raise ValueError("it has no tag for some words")
        if not np.allclose(np.bincount(emissions.columns, emissions.values, len(tags)), 1):
            raise ValueError("its emissions are not probabilities")
        moves = Sparse.unpack(content["moves"], width**order, width)
        return cls(order, tags, symbols, emissions, moves, legal, was_tagged)
