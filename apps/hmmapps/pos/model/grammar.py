"""Keeps the search to tags that make spans. Models see IOB2, and users their own scheme."""

from functools import cached_property
from itertools import product

import numpy as np

from hmmapps.pos.model.scorer import Bools, Grammar, Ints
from hmmapps.pos.spans import OUTSIDE, PREFIXES, Scheme, join_tag, split_tag
from hmmcore import Lattice

LAST_RESORT = 20.0  # how far an added candidate scores below the worst of the model's own


class SpanRules:
    def __init__(self, tags: list[str], scheme: Scheme) -> None:
        """`tags` are the model's, in IOB2."""
        parts = [*map(split_tag, tags), (OUTSIDE, "")]  # the sentence's edge is outside
        if OUTSIDE not in tags or any(prefix not in "BIO" for prefix, _ in parts):
            raise ValueError("its tags are not IOB2")
        prefixes, kinds = np.array(parts).T
        _, families = np.unique(np.where(prefixes == OUTSIDE, "", "-" + kinds), return_inverse=True)
        alike = (families[:, None] == families) & (prefixes != OUTSIDE)
        legal = alike | (prefixes != "I")
        if scheme == "IO":  # which cannot write two touching spans of a kind
            legal &= ~(alike & (prefixes == "B"))
        self.grammar = Grammar(legal, families[:-1], tags.index(OUTSIDE))
        self.edge = len(tags)

        # How a tag (row) is written depends on one neighbour (column).
        self.looks_back = scheme == "IOB1"
        written = np.full((len(tags), len(parts)), OUTSIDE, object)
        first, inner, last, only = list(PREFIXES[scheme])
        for tag, other in product(range(len(tags)), range(len(parts))):
            prefix, kind = parts[tag]
            goes_on = alike[tag, other] and parts[other][0] == "I"
            if prefix == "I":
                written[tag, other] = join_tag(inner if goes_on else last, kind)
            elif prefix == "B" and self.looks_back and alike[tag, other]:
                written[tag, other] = join_tag("B", kind)
            elif prefix == "B":
                written[tag, other] = join_tag(first if goes_on else only, kind)
        names, numbers = np.unique(written, return_inverse=True)
        self.names: list[str] = names.tolist()
        self._written = numbers.reshape(written.shape)
        self._stands_alone = bool((self._written == self._written[:, :1]).all())

    def written(self, path: Ints, lengths: Ints) -> Ints:
        """The model's tags as positions in `names`. No sentence is empty."""
        if self._stands_alone:
            return self._written[:, 0].take(path)
        ends, neighbours = lengths.cumsum(), np.empty_like(path)
        if self.looks_back:
            neighbours[1:], neighbours[ends - lengths] = path[:-1], self.edge
        else:
            neighbours[:-1], neighbours[ends - 1] = path[1:], self.edge
        return self._written[path, neighbours]

    def enforced(self, lattice: Lattice, pinned: Ints | None) -> Lattice:
        """The lattice with only legal paths that are written as `pinned` (in `names`, or -1).

        Candidates are added so that one exists: O everywhere, and every tag beside a pin.
        """
        n_steps = len(lattice.offsets) - 1
        steps = np.repeat(np.arange(n_steps), np.diff(lattice.offsets))
        old = np.full((n_steps, self.edge), -1, np.int32)
        old[steps, lattice.labels] = np.arange(len(steps))
        wanted = old >= 0
        wanted[:, self.grammar.outside] = True
        if pinned is not None:
            is_pinned = pinned >= 0
            wanted[np.roll(is_pinned, 1) | np.roll(is_pinned, -1)] = True
            wanted[is_pinned] = self._may_be[pinned[is_pinned]]
        steps, labels = wanted.nonzero()
        origins, counts = old[steps, labels], wanted.sum(axis=1)
        possible = np.where(np.isfinite(lattice.scores), lattice.scores, 0)
        floors = np.minimum.reduceat(possible, lattice.offsets[:-1]) - LAST_RESORT
        scores = np.maximum(np.where(origins >= 0, lattice.scores[origins], -np.inf), floors[steps])

        is_first = np.zeros(n_steps + 1, bool)
        is_first[lattice.bounds] = True
        step, earlier, later = _pairs(counts, is_first[:-1])
        first, after = is_first[step], labels[later]
        before = np.where(first, self.edge, labels[earlier])
        allowed = self.grammar.legal[before, after]
        if pinned is not None and self.looks_back:
            allowed &= self._fits(pinned[step], after, before)
        elif pinned is not None:
            allowed &= first | self._fits(pinned[step - 1], labels[earlier], after)
            allowed &= ~is_first[step + 1] | self._fits(pinned[step], after, self.edge)
        pair_scores = np.where(allowed, 0.0, -np.inf)
        if len(lattice.pair_scores):
            kept = (origins[later] >= 0) & (first | (origins[earlier] >= 0))
            row = np.where(first, 0, origins[earlier] - lattice.offsets[step - 1])
            column = origins[later] - lattice.offsets[step]
            places = lattice.pair_offsets[step] + row * np.diff(lattice.offsets)[step] + column
            pair_scores[kept] += lattice.pair_scores[places[kept]]
        return Lattice(lattice.chain, np.diff(lattice.bounds), counts, labels, scores, pair_scores)

    @cached_property
    def _may_be(self) -> Bools:
        """For each of `names`, the model's tags that can be written so."""
        may_be = np.zeros((len(self.names), self.edge), bool)
        may_be[self._written, np.arange(self.edge)[:, None]] = True
        return may_be

    def _fits(self, pins: Ints, tags: Ints, neighbours: Ints | int) -> Bools:
        return np.asarray((pins < 0) | (self._written[tags, neighbours] == pins))


def _pairs(counts: Ints, is_first: Bools) -> tuple[Ints, Ints, Ints]:
    """Each pair's step and two candidates, in a lattice's order. At a start, ignore the earlier."""
    offsets = counts.cumsum() - counts
    sizes = counts * np.where(is_first, 1, np.roll(counts, 1))
    step = np.repeat(np.arange(len(counts)), sizes)
    row, column = np.divmod(np.arange(len(step)) - (sizes.cumsum() - sizes)[step], counts[step])
    return step, offsets[step - 1] + row, offsets[step] + column
