"""Describe how the introns that RNA-seq shows agree with each exon, or speak against it."""

from collections.abc import Iterator

import numpy as np

from hmmapps.genome.genes.model.arrays import Array
from hmmapps.genome.genes.model.spliced.exons.candidates import ExonCandidates
from hmmapps.genome.genes.model.spliced.scores.signals import ACCEPTOR, DONOR, START, STOP

N_HINT_FEATURES = 20
_REACH = 1_000  # Reads this near an exon show that its gene is expressed.
_HINTED_END_SCORE = 3.0


class _Reads:
    """The reads of introns, by the position of one of their ends."""

    def __init__(self, positions: Array, reads: Array) -> None:
        order = positions.argsort()
        self._positions, self._totals = positions[order], np.append(0, reads[order].cumsum())

    def before(self, positions: Array) -> Array:
        return np.asarray(self._totals[self._positions.searchsorted(positions)])

    def within(self, first: Array, last: Array) -> Array:
        return np.asarray(self.before(last + 1) - self.before(first))


def reward_hinted_ends(introns: Array, exons: ExonCandidates) -> Array:
    """Return a plain reward for each exon, which the network of hints then corrects."""
    five_prime, three_prime = exons.five_prime, exons.three_prime
    has_acceptor = np.isin(five_prime.positions, introns[:, 1]) & (five_prime.signals == ACCEPTOR)
    has_donor = np.isin(three_prime.positions, introns[:, 0]) & (three_prime.signals == DONOR)
    return np.asarray(_HINTED_END_SCORE * (1.0 * has_acceptor + has_donor))


def describe_hints(introns: Array, exons: ExonCandidates) -> Array:
    """Return shape (N_HINT_FEATURES, exons). The first row says whether any hint is near."""
    return np.array(list(_list_features(introns, exons)), np.float32)


def _list_features(introns: Array, exons: ExonCandidates) -> Iterator[Array]:
    donors, acceptors = (_Reads(introns[:, k], introns[:, 2]) for k in range(2))
    begins, ends = exons.five_prime.positions, exons.three_prime.positions
    after_intron = exons.five_prime.signals == ACCEPTOR
    before_intron = exons.three_prime.signals == DONOR

    def count_spanning(positions: Array) -> Array:
        return np.asarray(donors.before(positions + 1) - acceptors.before(positions + 1))

    first, last = np.clip([begins - _REACH, ends + _REACH], *exons.bounds)
    nearby = np.log1p(donors.before(last) - acceptors.before(first))
    antisense = np.log1p(count_spanning(2 * exons.dna.size - 1 - (begins + ends) // 2))
    yield nearby + antisense > 0
    yield from (nearby, antisense)
    yield from (exons.five_prime.signals == START, exons.three_prime.signals == STOP)
    for reads, is_site, outside, inside in [
        (acceptors.within(begins, begins), after_intron, begins - 1, begins),
        (donors.within(ends, ends), before_intron, ends, ends - 1),
    ]:
        support, against = np.log1p(reads * is_site), np.log1p(count_spanning(inside))
        yield from (support > 0, support, (support - nearby) * is_site)
        yield (support - np.log1p(count_spanning(outside))) * is_site
        yield from (against, (against > 0) * np.exp(against - nearby))
    # An exon may also hold a whole intron, which its ends would not show.
    retained = np.log1p(donors.within(begins, ends - 1))
    yield from (retained, (retained > 0) * np.exp(retained - nearby), np.log(exons.lengths))
