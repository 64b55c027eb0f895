"""The generative HMM: states are tags or tag pairs, and symbols are words or word classes."""

from dataclasses import dataclass
from functools import cached_property
from itertools import repeat
from typing import Any, ClassVar

import numpy as np

from hmmapps.pos.data.sentence import to_nfc
from hmmapps.pos.model.scorer import check_names
from hmmapps.pos.model.textbook.sparse import SparseMatrix
from hmmapps.pos.model.textbook.symbols import ANY_WORD, Symbols
from hmmapps.pos.model.textbook.transitions import estimate_transitions
from hmmcore import Lattice, SecondOrder
from hmmcore.arrays import Bools, Floats, Ints

NAMES = {1: "first-order", 2: "trigram"}
PINNED_FLOOR = 1e-30  # replaces an emission probability of zero where a tag is pinned


@dataclass(frozen=True)
class TextbookHMM:
    """A `Scorer` in which a path scores log P(symbols, tags), including the sentence's end."""

    order: int
    tags: list[str]
    symbols: Symbols
    emissions: SparseMatrix
    """P(symbol | tag), as symbols x tags. Each column sums to one."""
    transition_counts: SparseMatrix
    """Contexts x tags, from which the transition probabilities are estimated."""
    legal: Bools
    """(n_tags + 1, n_tags + 1) the allowed transitions; the last index is the boundary."""
    was_tagged: Bools
    """For each word, whether it was in tagged text, and not just in raw text or a dictionary."""
    beam: float | None = None
    obeys_constraints: ClassVar[bool] = False

    @property
    def name(self) -> str:
        return NAMES[self.order]

    @property
    def n_words(self) -> int:
        return len(self.symbols.words)

    @cached_property
    def chain(self) -> SecondOrder:
        return estimate_transitions(self.transition_counts, self.legal, self.order)

    def lattice(self, words: list[str], lengths: Ints, pinned: Ints | None = None) -> Lattice:
        return self.lattice_from_symbols(self.symbols.encode(words, lengths), lengths, pinned)

    def lattice_from_symbols(self, symbols: Ints, lengths: Ints, pinned: Ints | None) -> Lattice:
        candidates = self.emissions.take(symbols)
        if pinned is not None and (pinned >= 0).any():
            candidates = self._pin(candidates, pinned)
        counts = np.bincount(candidates.rows, minlength=len(symbols))
        return Lattice(self.chain, lengths, counts, candidates.columns, np.log(candidates.values))

    def _pin(self, candidates: SparseMatrix, pinned: Ints) -> SparseMatrix:
        steps = np.flatnonzero(pinned >= 0)
        tags = pinned[steps]
        if not self.legal[:-1, :-1].all():  # I-X needs a B-X before it, however unlikely
            beside = np.setdiff1d(np.clip([steps - 1, steps + 1], 0, len(pinned) - 1), steps)
            tags = np.append(tags, np.tile(np.arange(len(self.tags)), len(beside)))
            steps = np.append(steps, np.repeat(beside, len(self.tags)))
        kept = candidates.where(
            (pinned[candidates.rows] < 0) | (pinned[candidates.rows] == candidates.columns)
        )
        return SparseMatrix.from_triplets(
            kept.to_triplets(), (steps, tags, np.full(len(steps), PINNED_FLOOR))
        )

    def confidences(self, lattice: Lattice, posteriors: Floats) -> Floats:
        return posteriors

    def knows(self, words: list[str]) -> Bools:
        ids = map(self.symbols.words.get, map(to_nfc, words), repeat(-1))
        return np.append(self.was_tagged, False)[np.fromiter(ids, np.int64, len(words))]

    def pack(self) -> dict[str, Any]:
        return {
            "order": self.order,
            "tags": self.tags,
            "words": list(self.symbols.words),
            "classes": list(self.symbols.classes),
            "emissions": self.emissions.pack(),
            "moves": self.transition_counts.pack(),
            "legal": self.legal,
            "was_tagged": self.was_tagged,
        }

    @classmethod
    def unpack(cls, content: dict[str, Any]) -> "TextbookHMM":
        order, tags, legal, was_tagged = map(
            content.__getitem__, ["order", "tags", "legal", "was_tagged"]
        )
        check_names(content, "tags", "words", "classes")
        symbols, width = Symbols(content["words"], content["classes"]), len(tags) + 1
        if type(order) is not int or order not in NAMES:
            raise ValueError("its order is neither 1 nor 2")
        if legal.dtype != bool or legal.shape != (width, width):
            raise ValueError("its BIO constraints do not match its tags")
        if not (legal[:-1].any(axis=1).all() and legal[-1, :-1].any()):
            raise ValueError("its BIO constraints leave a tag with no successor")
        if was_tagged.dtype != bool or was_tagged.shape != (len(symbols.words),):
            raise ValueError("its vocabulary is damaged")
        emissions = SparseMatrix.unpack(content["emissions"], len(symbols), len(tags))
        if ANY_WORD not in symbols.classes or not emissions.row_sums(len(symbols)).all():
            raise ValueError("it has no tag for some words")
        if not np.allclose(np.bincount(emissions.columns, emissions.values, len(tags)), 1):
            raise ValueError("its emissions are not probabilities")
        transition_counts = SparseMatrix.unpack(content["moves"], width**order, width)
        return cls(order, tags, symbols, emissions, transition_counts, legal, was_tagged)
