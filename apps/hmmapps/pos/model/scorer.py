"""What a tagging model is to the rest of the app, and what one is trained on."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from hmmcore import Lattice

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]


class Scorer(Protocol):
    """Turns words into a lattice of candidate tags. The engine does every search on it."""

    @property
    def name(self) -> str: ...

    @property
    def tags(self) -> list[str]:
        """The lattice's labels are positions in this list."""

    @property
    def beam(self) -> float | None: ...

    @property
    def keeps_grammar(self) -> bool:
        """Whether a lattice without pins has only paths that make spans, and one at least."""

    def lattice(self, words: list[str], lengths: Ints, pinned: Ints | None = None) -> Lattice:
        """`words` are sentences end to end, as written. `pinned` is a tag for each word, or -1."""

    def confidences(self, lattice: Lattice, posteriors: Floats) -> Floats:
        """How likely each word's chosen tag is to be right, given its posterior in the lattice."""

    def knows(self, words: list[str]) -> Bools:
        """Whether each word was in the tagged training text."""

    def pack(self) -> dict[str, Any]: ...


@dataclass(frozen=True)
class Corpus:
    """Sentences end to end, none of them empty."""

    vocabulary: list[str]
    """The distinct words, with composed accents."""
    tags: list[str]
    word_numbers: Ints
    tag_numbers: Ints
    """-1 for a word without a tag."""
    lengths: Ints


@dataclass(frozen=True)
class Grammar:
    """What a tag set for spans (O, B-X, I-X) allows."""

    legal: Bools
    """Whether a tag (column) may follow another (row). The last of each is the sentence's edge."""
    families: Ints
    """For each tag, a number that B-X and I-X share."""
    outside: int
    """O, which may follow any tag and which every word must have among its candidates."""
