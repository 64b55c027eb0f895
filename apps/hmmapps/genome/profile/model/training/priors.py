"""From weighted counts to probabilities, by Dirichlet priors."""

import math
from typing import NamedTuple

import numpy as np

from hmmapps.genome.profile.model.alphabets import DNA, Alphabet, Floats
from hmmapps.genome.profile.model.family import CHOICES, DD, DM, MD, information

# Blocks9 (Sjolander, Karplus, Brown, Hughey, Krogh, Mian and Haussler 1996, CABIOS 12:327).
# Each component's weight, and then its parameters in the order of the protein alphabet.
_BLOCKS9 = """
.178091  .270671 .039848 .017576 .016415 .014268 .131916 .012391 .022599 .020358 .030727
         .015315 .048298 .053803 .020662 .023612 .216147 .147226 .065438 .003758 .009621
.056591  .021465 .010300 .011741 .010883 .385651 .016416 .076196 .035329 .013921 .093517
         .022034 .028593 .013086 .023011 .018866 .029156 .018153 .036100 .071770 .419641
.096019  .561459 .045448 .438366 .764167 .087364 .259114 .214940 .145928 .762204 .247320
         .118662 .441564 .174822 .530840 .465529 .583402 .445586 .227050 .029510 .121090
.078123  .070143 .011140 .019479 .094657 .013162 .048038 .077000 .032939 .576639 .072293
         .028240 .080372 .037661 .185037 .506783 .073732 .071587 .042532 .011254 .028723
.083498  .041103 .014794 .005610 .010216 .153602 .007797 .007175 .299635 .010849 .999446
         .210189 .006127 .013021 .019798 .014509 .012049 .035799 .180085 .012744 .026466
.090412  .115607 .037381 .012414 .018179 .051778 .017255 .004911 .796882 .017074 .285858
         .075811 .014548 .015092 .011382 .012696 .027535 .088333 .944340 .004373 .016741
.114468  .093461 .004737 .387252 .347841 .010822 .105877 .049776 .014963 .094276 .027761
         .010040 .187869 .050018 .110039 .038668 .119471 .065802 .025430 .003215 .018742
.068213  .452171 .114613 .062460 .115702 .284246 .140204 .100358 .550230 .143995 .700649
         .276580 .118569 .097470 .126673 .143634 .278983 .358482 .661750 .061533 .199373
.234585  .005193 .004039 .006722 .006121 .003468 .016931 .003647 .002184 .005019 .005990
         .001473 .004158 .009055 .003630 .006583 .003172 .003690 .002967 .002772 .002686
"""
_PROTEIN_MIXTURE = np.array(_BLOCKS9.split(), float).reshape(9, 21)
_DNA_MIXTURE = np.array([[1, 0.5, 0.5, 0.5, 0.5]])  # Jeffreys'
# Graeme Mitchison's estimates from Pfam, which are HMMER's defaults.
_LINK_PRIOR = np.array([0.7939, 0.0278, 0.0135, 0.1551, 0.1331, 0.9002, 0.5630])

# Entropy weighting (Johnson 2006) with HMMER's targets: bits in a column, and in a whole hit.
_COLUMN_BITS = {"protein": 0.59, "dna": 0.62}
_HIT_BITS = 45


class Counts(NamedTuple):
    emissions: Floats
    links: Floats


class Estimate(NamedTuple):
    emissions: Floats
    links: Floats
    share: float
    """Of its full weight, how much each sequence was given."""


def estimated(alphabet: Alphabet, counts: Counts) -> Estimate:
    """Scale the counts down until the columns hold no more information than remote kin share."""
    n = len(counts.emissions)
    target = max(_COLUMN_BITS[alphabet.name], (_HIT_BITS + math.log2(n * (n + 1) / 2)) / n)

    def excess(log_share: float) -> float:
        emissions = mean_emissions(alphabet, counts.emissions * math.exp(log_share))
        return float(information(alphabet, emissions).mean()) - target

    low, high = -math.log(10 * counts.emissions.sum() / n + 1), 0.0
    if excess(high) > 0:
        while high - low > 0.002:
            middle = (low + high) / 2
            low, high = (low, middle) if excess(middle) > 0 else (middle, high)
    share = math.exp(high)
    emissions = mean_emissions(alphabet, counts.emissions * share)
    return Estimate(emissions, mean_links(counts.links * share), share)


def mean_emissions(alphabet: Alphabet, counts: Floats) -> Floats:
    posterior, evidence = _updated(alphabet, counts)
    shares = np.exp(evidence - evidence.max(axis=1, keepdims=True))
    means = np.einsum("kc,kcl->kl", shares / posterior.sum(axis=2), posterior)
    return np.asarray(means / means.sum(axis=1, keepdims=True))


def conservation(alphabet: Alphabet, counts: Floats) -> Floats:
    """Each column's log odds of having its own distribution, against having the background."""
    own = np.logaddexp.reduce(_updated(alphabet, counts)[1], axis=1)
    return np.asarray(own - counts @ np.log(alphabet.background))


def mean_links(counts: Floats) -> Floats:
    links: Floats = counts + _LINK_PRIOR
    # There is no delete state before the first column, and none after the last.
    links[[0, -1], DM], links[[0, -1], DD], links[-1, MD] = 1, 0, 0
    for choice in CHOICES:
        links[:, choice] /= links[:, choice].sum(axis=1, keepdims=True)
    return links


def _updated(alphabet: Alphabet, counts: Floats) -> tuple[Floats, Floats]:
    """For each column and component: the posterior's parameters, and the log evidence."""
    mixture = _DNA_MIXTURE if alphabet is DNA else _PROTEIN_MIXTURE
    weights, prior = mixture[:, 0], mixture[:, 1:]
    posterior = counts[:, None] + prior
    return posterior, np.log(weights) + _log_beta(posterior) - _log_beta(prior)


def _log_beta(parameters: Floats) -> Floats:
    from scipy.special import gammaln

    return np.asarray(gammaln(parameters).sum(axis=-1) - gammaln(parameters.sum(axis=-1)))
