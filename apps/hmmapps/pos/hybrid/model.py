"""The trained hybrid model, as a scorer."""

import unicodedata
from dataclasses import dataclass
from functools import partial
from itertools import repeat
from typing import Any, ClassVar

import numpy as np

from hmmapps.pos.hybrid.calibration import Calibration
from hmmapps.pos.hybrid.context import Context, lead_ins, tokens_of
from hmmapps.pos.hybrid.kernels.context import Views
from hmmapps.pos.hybrid.lexicon import Guesser, Lexicon
from hmmapps.pos.scorer import Bools, Floats, Ints
from hmmcore import Lattice

_composed = partial(unicodedata.normalize, "NFC")


@dataclass(frozen=True)
class Hybrid:
    name: ClassVar[str] = "hybrid"
    beam: ClassVar[float | None] = 14.0

    tags: list[str]
    lexicon: Lexicon
    known: Views
    guesser: Guesser
    context: Context
    lead_in: Ints
    """For each tag, one that may stand before it after anything, or -1 if it needs none."""
    calibration: Calibration

    def lattice(self, words: list[str], lengths: Ints, pinned: Ints | None = None) -> Lattice:
        lengths = np.array(lengths, np.int64)
        if lengths.sum() != len(words) or lengths.min(initial=0) < 0:
            raise ValueError("the sentences' lengths do not add up to the words")
        numbers, new_words = self._numbers(words)
        new = self.known
        if new_words:
            new = self.guesser.views(self.guesser.numbered(self.lexicon.describe(new_words)))
        if pinned is None or not words:
            return self.context.lattice(tokens_of(numbers, lengths, self.known, new))
        pinned = np.array(pinned, np.int64)
        if pinned.shape != numbers.shape or pinned.max() >= len(self.tags):
            raise ValueError("there must be a pinned tag of the model, or -1, for each word")
        extra = lead_ins(pinned, lengths, self.lead_in)
        return self.context.lattice(tokens_of(numbers, lengths, self.known, new, pinned, extra))

    def confidences(self, lattice: Lattice, posteriors: Floats) -> Floats:
        return self.calibration.apply(lattice, posteriors)

    def knows(self, words: list[str]) -> Bools:
        return self._numbers(words)[0] >= 0

    def _numbers(self, words: list[str]) -> tuple[Ints, list[str]]:
        """Each word's number in the lexicon, or `~k` for the `k`th of the distinct new words."""
        known = self.lexicon.numbers.get
        numbers = np.fromiter(map(known, words, repeat(-1)), np.int64, len(words))
        places = np.flatnonzero(numbers < 0)
        missed = list(map(words.__getitem__, places.tolist()))
        new_words = list(dict.fromkeys(missed))
        found: Any = range(-1, ~len(new_words), -1)
        distinct = new_words
        if not "".join(new_words).isascii():
            new_words = list(map(_composed, new_words))
            found = map(known, new_words, found)
        numbers[places] = list(map(dict(zip(distinct, found, strict=True)).__getitem__, missed))
        return numbers, new_words

    def pack(self) -> dict[str, Any]:
        from hmmapps.pos.hybrid.storage import packed

        return packed(self)

    @classmethod
    def unpack(cls, content: dict[str, Any]) -> "Hybrid":
        from hmmapps.pos.hybrid.storage import unpacked

        return unpacked(content)
