"""Pick the few sequences that deserve to be split into domains."""

import numpy as np

from hmmapps.genome.profile.model.alphabets import Floats
from hmmapps.genome.profile.model.family import (
    BIT,
    Family,
    chance_of_best,
    diagonal_bits,
    information,
    least_sum,
)
from hmmcore import Profile, Spans

# The shares of random sequences that pass by their best stretch without gaps, and by all paths.
_BY_DIAGONAL, _BY_FORWARD = 0.02, 0.003
_LEAST_SCALE = 0.5


def promising(family: Family, trellis: Profile, x: Spans, most: float) -> tuple[Spans, Floats]:
    """The sequences that may have a P-value up to `most`, and the bits that each still needs."""
    tails = family.tails
    # In a small database weak hits count, and there is time for them.
    share = max(_BY_DIAGONAL, 10 * most)
    # A stretch's own score has to pay for the many places in which it could lie.
    costs = -diagonal_bits(np.zeros(len(x)), trellis.n_columns, x.lengths)
    stretches = trellis.best_diagonals(x) / BIT
    passed = chance_of_best(tails.diagonal, stretches - costs) <= share
    x, costs = x[passed], costs[passed]
    scales = _scales(family, trellis, x)
    passed = chance_of_best(tails.diagonal, stretches[passed] * scales - costs) <= share
    x, costs, scales = x[passed], costs[passed], scales[passed]
    scaled = (least_sum(tails.forward, max(_BY_FORWARD, most)) + costs) / scales - costs
    return x, np.maximum(scaled, least_sum(tails.forward, most))


def _scales(family: Family, trellis: Profile, x: Spans) -> Floats:
    """What a score is worth in letters that the profile favours wherever they stand.

    This is Karlin and Altschul's lambda for each sequence's own composition, to first order.
    """
    odds = trellis.odds.mean(axis=0).take(x.symbols.take(x.steps()))
    means = np.add.reduceat(odds, np.cumsum(x.lengths) - x.lengths) / x.lengths
    entropy = max(information(family.alphabet, family.emissions).mean() * BIT, 1e-6)
    return np.asarray(np.clip(1 - np.log(means) / entropy, _LEAST_SCALE, 1))
