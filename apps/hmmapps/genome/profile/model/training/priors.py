"""Estimate probabilities from weighted counts, with Dirichlet mixture priors."""

import math
from typing import NamedTuple

import numpy as np

from hmmapps.genome.profile.data.alphabets import DNA, Alphabet
from hmmapps.genome.profile.data.family import DD, DM, MD, TRANSITION_GROUPS
from hmmapps.genome.profile.model.scoring import compute_entry_cost, relative_entropy
from hmmapps.lazy import lazy_imports
from hmmcore.arrays import Floats

with lazy_imports():
    from scipy import special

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
_TRANSITION_PRIOR = np.array([0.7939, 0.0278, 0.0135, 0.1551, 0.1331, 0.9002, 0.5630])

# Entropy weighting (Johnson 2006) with HMMER's targets: bits per column, and bits per profile.
_TARGET_COLUMN_BITS = {"protein": 0.59, "dna": 0.62}
_MIN_TOTAL_BITS = 45


class Counts(NamedTuple):
    """Weighted counts, with the shapes of a `Family`'s emissions and transitions."""

    emissions: Floats
    transitions: Floats


class Estimate(NamedTuple):
    """A profile's probabilities. `scale` is the effective sequence number over the actual one."""

    emissions: Floats
    transitions: Floats
    scale: float


def estimate_parameters(alphabet: Alphabet, counts: Counts) -> Estimate:
    """Estimate the probabilities with entropy weighting.

    Bisection finds the effective sequence number at which the mean relative entropy of the match
    states falls to the target, which makes the profile sensitive to remote homologues.
    """
    n = len(counts.emissions)
    target = max(_TARGET_COLUMN_BITS[alphabet.name], (_MIN_TOTAL_BITS + compute_entry_cost(n)) / n)

    def excess(log_scale: float) -> float:
        emissions = estimate_emissions(alphabet, counts.emissions * math.exp(log_scale))
        return float(relative_entropy(alphabet, emissions).mean()) - target

    low, high = -math.log(10 * counts.emissions.sum() / n + 1), 0.0
    if excess(high) > 0:
        while high - low > 0.002:
            middle = (low + high) / 2
            low, high = (low, middle) if excess(middle) > 0 else (middle, high)
    scale = math.exp(high)
    emissions = estimate_emissions(alphabet, counts.emissions * scale)
    return Estimate(emissions, estimate_transitions(counts.transitions * scale), scale)


def estimate_emissions(alphabet: Alphabet, counts: Floats) -> Floats:
    """Return each column's posterior mean emission probabilities under the Dirichlet mixture."""
    posterior, log_joint = _update_mixture(alphabet, counts)
    responsibilities = np.exp(log_joint - log_joint.max(axis=1, keepdims=True))
    means = np.einsum("kc,kcl->kl", responsibilities / posterior.sum(axis=2), posterior)
    return np.asarray(means / means.sum(axis=1, keepdims=True))


def log_bayes_factors(alphabet: Alphabet, counts: Floats) -> Floats:
    """Return each column's log Bayes factor for the mixture prior against the background."""
    marginal = np.logaddexp.reduce(_update_mixture(alphabet, counts)[1], axis=1)
    return np.asarray(marginal - counts @ np.log(alphabet.background))


def estimate_transitions(counts: Floats) -> Floats:
    """Return the posterior mean transition probabilities."""
    transitions: Floats = counts + _TRANSITION_PRIOR
    # There is no delete state before the first column, and none after the last.
    transitions[[0, -1], DM], transitions[[0, -1], DD], transitions[-1, MD] = 1, 0, 0
    for group in TRANSITION_GROUPS:
        transitions[:, group] /= transitions[:, group].sum(axis=1, keepdims=True)
    return transitions


def _update_mixture(alphabet: Alphabet, counts: Floats) -> tuple[Floats, Floats]:
    """Return the posterior Dirichlet parameters, and log P(counts, component).

    Their shapes are (n_columns, n_components, alphabet.size) and (n_columns, n_components).
    """
    mixture = _DNA_MIXTURE if alphabet is DNA else _PROTEIN_MIXTURE
    weights, prior = mixture[:, 0], mixture[:, 1:]
    posterior = counts[:, None] + prior
    return posterior, np.log(weights) + _log_beta(posterior) - _log_beta(prior)


def _log_beta(parameters: Floats) -> Floats:
    return np.asarray(
        special.gammaln(parameters).sum(axis=-1) - special.gammaln(parameters.sum(axis=-1))
    )
