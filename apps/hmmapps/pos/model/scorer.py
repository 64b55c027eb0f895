"""The interface that the hybrid and the textbook models offer to the `Tagger`."""

from typing import Any, Protocol

from hmmcore import Lattice
from hmmcore.arrays import Bools, Floats, Ints


class Scorer(Protocol):
    """Turns tokens into a lattice of scored candidate tags, which the engine decodes."""

    @property
    def name(self) -> str:
        """The value of `--method` that trains such a model."""

    @property
    def tags(self) -> list[str]:
        """The tag set. The lattice's labels are indices into it."""

    @property
    def n_words(self) -> int:
        """The size of the vocabulary."""

    @property
    def beam(self) -> float | None:
        """The beam width in log score, or None for exact decoding."""

    @property
    def obeys_constraints(self) -> bool:
        """Whether a lattice without pinned tags always has a path, and only BIO-valid ones."""

    def lattice(self, words: list[str], lengths: Ints, pinned: Ints | None = None) -> Lattice:
        """Build the lattice of a batch of sentences.

        Args:
            words: The tokens of all the sentences, concatenated.
            lengths: (n_sentences,) the number of tokens in each sentence.
            pinned: (n_tokens,) the tag id that each token must have, or -1 if it is free.
        """

    def confidences(self, lattice: Lattice, posteriors: Floats) -> Floats:
        """Convert the chosen tags' posteriors, (n_tokens,), to probabilities of being correct."""

    def knows(self, words: list[str]) -> Bools:
        """Whether each word was in the tagged training text."""

    def pack(self) -> dict[str, Any]:
        """Return the model's content for a model file."""


def check_names(content: dict[str, Any], *keys: str) -> None:
    """Check lists of a model file whose positions are ids, which a repeated name would shift."""
    for key in keys:
        names = content[key]
        if not isinstance(names, list) or not set(map(type, names)) <= {str}:
            raise ValueError(f"its {key} are not text")
        if len(set(names)) != len(names):
            raise ValueError(f"some of its {key} are listed twice")
