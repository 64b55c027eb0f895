"""An MSV-like prefilter: discard sequences whose best ungapped segment scores poorly."""

import numpy as np

from hmmapps.genome.profile.data.alphabets import Floats
from hmmapps.genome.profile.data.family import Family
from hmmapps.genome.profile.model.calibration import forward_threshold, gumbel_pvalue
from hmmapps.genome.profile.model.scoring import LN2, relative_entropy, to_msv_bit_scores
from hmmcore import Profile, Spans

# The fractions of random sequences that pass the ungapped filter and the forward filter.
_MSV_PVALUE, _FORWARD_PVALUE = 0.02, 0.003
_MIN_SCALE = 0.5


def apply_prefilter(
    family: Family, profile: Profile, x: Spans, max_pvalue: float
) -> tuple[Spans, Floats]:
    """Return the sequences that may reach `max_pvalue`, and the forward score that each needs."""
    tails = family.evalue_parameters
    # In a small database weak hits count, and there is time for them.
    threshold = max(_MSV_PVALUE, 10 * max_pvalue)
    # A segment's bit score is its raw score less the cost of choosing its position.
    costs = -to_msv_bit_scores(np.zeros(len(x)), profile.n_columns, x.lengths)
    segments = profile.best_diagonals(x) / LN2
    passed = gumbel_pvalue(tails.msv, segments - costs) <= threshold
    x, costs = x[passed], costs[passed]
    scales = _estimate_composition_scales(family, profile, x)
    passed = gumbel_pvalue(tails.msv, segments[passed] * scales - costs) <= threshold
    x, costs, scales = x[passed], costs[passed], scales[passed]
    needed = forward_threshold(tails.forward, max(_FORWARD_PVALUE, max_pvalue))
    scaled = (needed + costs) / scales - costs
    return x, np.maximum(scaled, forward_threshold(tails.forward, max_pvalue))


def _estimate_composition_scales(family: Family, profile: Profile, x: Spans) -> Floats:
    """Return a factor that shrinks the scores of sequences whose composition the profile favours.

    It is Karlin and Altschul's lambda for each sequence's own composition, to first order.
    """
    odds = profile.odds.mean(axis=0).take(x.symbols.take(x.steps()))
    means = np.add.reduceat(odds, np.cumsum(x.lengths) - x.lengths) / x.lengths
    entropy = max(relative_entropy(family.alphabet, family.emissions).mean() * LN2, 1e-6)
    return np.asarray(np.clip(1 - np.log(means) / entropy, _MIN_SCALE, 1))
