"""BIO constraints on decoding. Models work in IOB2, and output is in the corpus's own scheme."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from hmmapps.pos.spans import OUTSIDE, PREFIXES, Scheme, join_tag, split_tag
from hmmcore import Lattice
from hmmcore.arrays import Bools, Ints

FALLBACK_PENALTY = 20.0  # how far an added candidate scores below the worst of the model's own


@dataclass(frozen=True)
class BioConstraints:
    """The constraints on a sequence of IOB2 tags: I-X must follow B-X or I-X.

    Attributes:
        legal: (n_tags + 1, n_tags + 1) whether the column's tag may follow the row's. The last
            index is the sentence boundary.
        span_types: (n_tags,) an id of each tag's entity type, which B-X and I-X share.
        outside: The id of O, which may follow any tag and is a candidate for every token.
    """

    legal: Bools
    span_types: Ints
    outside: int


class BioTagset:
    """A model's IOB2 tag set, with its constraints and its conversion to the user's scheme.

    Args:
        tags: The model's tags, in IOB2.
        scheme: The scheme to write.

    Attributes:
        constraints: The allowed transitions between the model's tags.
        names: The tag set in `scheme`.
    """

    def __init__(self, tags: list[str], scheme: Scheme) -> None:
        parts = [*map(split_tag, tags), (OUTSIDE, "")]  # the boundary counts as O
        if OUTSIDE not in tags or any(prefix not in "BIO" for prefix, _ in parts):
            raise ValueError("its tags are not IOB2")
        prefixes, type_names = np.array(parts).T
        _, span_types = np.unique(
            np.where(prefixes == OUTSIDE, "", "-" + type_names), return_inverse=True
        )
        same_type = (span_types[:, None] == span_types) & (prefixes != OUTSIDE)
        legal = same_type | (prefixes != "I")
        if scheme == "IO":  # which cannot write adjacent spans of one type
            legal &= ~(same_type & (prefixes == "B"))
        self.constraints = BioConstraints(legal, span_types[:-1], tags.index(OUTSIDE))
        self.boundary = len(tags)

        # How a tag (row) is written depends on one neighbour (column).
        self.looks_back = scheme == "IOB1"
        written = np.full((len(tags), len(parts)), OUTSIDE, object)
        first, inner, last, only = list(PREFIXES[scheme])
        for tag, other in product(range(len(tags)), range(len(parts))):
            prefix, span_type = parts[tag]
            continues = same_type[tag, other] and parts[other][0] == "I"
            if prefix == "I":
                written[tag, other] = join_tag(inner if continues else last, span_type)
            elif prefix == "B" and self.looks_back and same_type[tag, other]:
                written[tag, other] = join_tag("B", span_type)
            elif prefix == "B":
                written[tag, other] = join_tag(first if continues else only, span_type)
        names, ids = np.unique(written, return_inverse=True)
        self.names: list[str] = names.tolist()
        self._scheme_tags = ids.reshape(written.shape)
        self._is_context_free = bool((self._scheme_tags == self._scheme_tags[:, :1]).all())

    def to_scheme(self, path: Ints, lengths: Ints) -> Ints:
        """Convert a path of IOB2 tag ids to indices into `names`. No sentence may be empty."""
        if self._is_context_free:
            return self._scheme_tags[:, 0].take(path)
        ends, neighbours = lengths.cumsum(), np.empty_like(path)
        if self.looks_back:
            neighbours[1:], neighbours[ends - lengths] = path[:-1], self.boundary
        else:
            neighbours[:-1], neighbours[ends - 1] = path[1:], self.boundary
        return self._scheme_tags[path, neighbours]

    def constrain(self, lattice: Lattice, pinned: Ints | None) -> Lattice:
        """Restrict a lattice to the valid paths that agree with `pinned` (ids in `names`, or -1).

        So that such a path exists, O is added as a candidate everywhere, and every tag next to a
        pinned token.
        """
        n_steps = len(lattice.offsets) - 1
        steps = np.repeat(np.arange(n_steps), np.diff(lattice.offsets))
        old = np.full((n_steps, self.boundary), -1, np.int32)
        old[steps, lattice.labels] = np.arange(len(steps))
        wanted = old >= 0
        wanted[:, self.constraints.outside] = True
        if pinned is not None:
            is_pinned = pinned >= 0
            wanted[np.roll(is_pinned, 1) | np.roll(is_pinned, -1)] = True
            wanted[is_pinned] = self._iob2_options[pinned[is_pinned]]
        steps, labels = wanted.nonzero()
        origins, counts = old[steps, labels], wanted.sum(axis=1)
        possible = np.where(np.isfinite(lattice.scores), lattice.scores, 0)
        floors = np.minimum.reduceat(possible, lattice.offsets[:-1]) - FALLBACK_PENALTY
        scores = np.maximum(np.where(origins >= 0, lattice.scores[origins], -np.inf), floors[steps])

        is_first = np.zeros(n_steps + 1, bool)
        is_first[lattice.bounds] = True
        step, earlier, later = _enumerate_pairs(counts, is_first[:-1])
        first, after = is_first[step], labels[later]
        before = np.where(first, self.boundary, labels[earlier])
        allowed = self.constraints.legal[before, after]
        if pinned is not None and self.looks_back:
            allowed &= self._matches_pins(pinned[step], after, before)
        elif pinned is not None:
            allowed &= first | self._matches_pins(pinned[step - 1], labels[earlier], after)
            allowed &= ~is_first[step + 1] | self._matches_pins(pinned[step], after, self.boundary)
        pair_scores = np.where(allowed, 0.0, -np.inf)
        if len(lattice.pair_scores):
            kept = (origins[later] >= 0) & (first | (origins[earlier] >= 0))
            row = np.where(first, 0, origins[earlier] - lattice.offsets[step - 1])
            column = origins[later] - lattice.offsets[step]
            indices = lattice.pair_offsets[step] + row * np.diff(lattice.offsets)[step] + column
            pair_scores[kept] += lattice.pair_scores[indices[kept]]
        return Lattice(lattice.chain, np.diff(lattice.bounds), counts, labels, scores, pair_scores)

    @cached_property
    def _iob2_options(self) -> Bools:
        """(n_names, n_tags) whether each tag of the scheme can stand for each IOB2 tag."""
        options = np.zeros((len(self.names), self.boundary), bool)
        options[self._scheme_tags, np.arange(self.boundary)[:, None]] = True
        return options

    def _matches_pins(self, pins: Ints, tags: Ints, neighbours: Ints | int) -> Bools:
        return np.asarray((pins < 0) | (self._scheme_tags[tags, neighbours] == pins))


def _enumerate_pairs(counts: Ints, is_first: Bools) -> tuple[Ints, Ints, Ints]:
    """Return the step and both candidates of every adjacent pair, in the lattice's order.

    At the start of a sentence the earlier candidate is meaningless.
    """
    offsets = counts.cumsum() - counts
    sizes = counts * np.where(is_first, 1, np.roll(counts, 1))
    step = np.repeat(np.arange(len(counts)), sizes)
    row, column = np.divmod(np.arange(len(step)) - (sizes.cumsum() - sizes)[step], counts[step])
    return step, offsets[step - 1] + row, offsets[step] + column
