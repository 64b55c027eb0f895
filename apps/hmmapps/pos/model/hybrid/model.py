"""The trained hybrid model, as a scorer."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from hmmapps.pos.model.hybrid.calibration import Calibration
from hmmapps.pos.model.hybrid.context import NO_TAGS, Context, lead_ins
from hmmapps.pos.model.hybrid.kernels.tokens import Views
from hmmapps.pos.model.hybrid.lexicon import Guesser, Lexicon
from hmmapps.pos.model.scorer import Bools, Floats, Ints
from hmmcore import Lattice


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

    @property
    def keeps_grammar(self) -> bool:
        return self.guesser.of_spans

    def lattice(self, words: list[str], lengths: Ints, pinned: Ints | None = None) -> Lattice:
        lengths, sizes = np.array(lengths, np.int64), lengths.tolist()
        if sum(sizes) != len(words) or (sizes and min(sizes) < 0):
            raise ValueError("the sentences' lengths do not add up to the words")
        extra = NO_TAGS
        if pinned is None or not words:
            pinned = NO_TAGS
        else:
            pinned = np.array(pinned, np.int64)
            if pinned.shape != (len(words),) or pinned.max() >= len(self.tags):
                raise ValueError("there must be a pinned tag of the model, or -1, for each word")
            extra = lead_ins(pinned, lengths, self.lead_in)
        room = self.guesser.view_new(words, self.lexicon)
        text = (lengths, room.numbers[: len(words)], pinned, extra)
        return self.context.lattice(text, self.known, room.new, room)

    def confidences(self, lattice: Lattice, posteriors: Floats) -> Floats:
        return self.calibration.apply(lattice, posteriors)

    def knows(self, words: list[str]) -> Bools:
        return self.lexicon.knows(words)

    def pack(self) -> dict[str, Any]:
        from hmmapps.pos.model.hybrid.storage import packed

        return packed(self)

    @classmethod
    def unpack(cls, content: dict[str, Any]) -> "Hybrid":
        from hmmapps.pos.model.hybrid.storage import unpacked

        return unpacked(content)
