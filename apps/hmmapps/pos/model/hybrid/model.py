"""The trained hybrid model, which builds the lattice of a batch of sentences."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from hmmapps.pos.model.hybrid.context import NO_TAGS, find_begin_tags
from hmmapps.pos.model.hybrid.parameters import HybridParameters
from hmmapps.pos.model.hybrid.respelling import respell
from hmmcore import Lattice
from hmmcore.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class HybridModel(HybridParameters):
    """A `Scorer` whose scores are those of a conditional model, not likelihoods."""

    name: ClassVar[str] = "hybrid"
    beam: ClassVar[float | None] = 14.0

    @property
    def n_words(self) -> int:
        return len(self.lexicon.words)

    @property
    def obeys_constraints(self) -> bool:
        return self.unknown_word_model.marks_spans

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
            extra = find_begin_tags(pinned, lengths, self.begin_tags)
        if self.respells:
            words = respell(words, sizes, self.lexicon.knows)
        buffers = self.unknown_word_model.analyse_unknown(words, self.lexicon)
        text = (lengths, buffers.ids[: len(words)], pinned, extra)
        return self.context.lattice(text, self.known, buffers.unknown, buffers)

    def confidences(self, lattice: Lattice, posteriors: Floats) -> Floats:
        in_span: Bools | bool = False
        if self.calibration.span_shift:
            in_span = lattice.viterbi(self.beam).states != self.unknown_word_model.outside
        return self.calibration.apply(lattice, posteriors, in_span)

    def knows(self, words: list[str]) -> Bools:
        return self.lexicon.knows(words)
