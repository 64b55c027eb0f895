"""Signals: start codons, splice acceptors, splice donors and stop codons.

Each has a position weight matrix (PWM) over 4-mers, which is fitted by logistic regression against
decoys: the other positions that have its consensus.
"""

import numpy as np

from hmmapps.genome.genes.data.translation import spell_stop_codons
from hmmapps.genome.genes.model.arrays import Array, sigmoid
from hmmapps.genome.genes.model.kernels.kmers import count_windows, sum_windows
from hmmapps.genome.genes.model.spliced.scores.optimiser import minimise
from hmmapps.genome.genes.model.strands import BothStrands, T

START, ACCEPTOR, DONOR, STOP = range(4)
SIGNAL_FLANK = 80
PWM_SHAPE = 2 * SIGNAL_FLANK, 4**4 + 1

# The motifs that a site needs, and how far the exon's boundary lies from their first base.
_CONSENSUS = {
    START: ((b"ATG",), 0),
    ACCEPTOR: ((b"AG",), 2),
    DONOR: ((b"GT", b"GC"), 0),
}
_MAX_DECOYS = 30_000
_KNOTS = [-80, -40, -22, -12, -4, 4, 12, 22, 40, 80]
# Prior standard deviations for k-mers of one to four bases: at one position, and at one knot.
_POSITION_SDS, _KNOT_SDS = (0.2, 0.2, 0.25, 0.3), (0.015, 0.03, 0.08, 0.14)
# The prior of the weights of other species' whole PWMs: their mean sum, and each one's deviation.
_TYPICAL_WEIGHT, _RELATIVE_SD = 0.6, 0.15


def find_sites(signal: int, dna: BothStrands, code: int) -> Array:
    """Return the exon boundaries at which the DNA has the signal's consensus."""
    motifs, shift = (spell_stop_codons(code), 3) if signal == STOP else _CONSENSUS[signal]
    positions = dna.find(*motifs) + shift
    if signal in (ACCEPTOR, DONOR):  # An ambiguous base in a split codon could hide a stop.
        inner = positions if signal == ACCEPTOR else positions - 2
        positions = positions[(dna.bases[inner] <= T) & (dna.bases[inner + 1] <= T)]
    return positions


def score_signal(pwm: Array, dna: BothStrands, positions: Array) -> Array:
    """Return each site's log odds against an arbitrary position in the DNA."""
    scores = np.empty(len(positions))
    sum_windows(dna.tetramers, positions - SIGNAL_FLANK, pwm, scores)
    return scores


def fit_signal(signal: int, dna: BothStrands, sites: Array, code: int, relatives: Array) -> Array:
    """Fit a signal's PWM to its true sites. It may borrow from other species' PWMs, `relatives`."""
    positions = find_sites(signal, dna, code)
    is_true = np.isin(positions, sites)
    sites, decoys = positions[is_true], positions[~is_true]
    site_counts, decoy_counts = (
        _count_kmers(dna, group, np.ones(len(group))) for group in (sites, decoys)
    )
    basis = _Basis(site_counts, decoy_counts, relatives)
    offset = np.log((len(sites) + 0.5) / (len(decoys) + 0.5))

    def build_pwm(weights: Array) -> Array:
        pwm = basis.build_pwm(weights[1:])
        pwm[0] += weights[0]
        return pwm

    def improve(start: Array, pwm: Array, max_iterations: int) -> Array:
        """Fit against a sample of the decoys, rich in those that `pwm` takes for sites."""
        drawn, counts = _sample_decoys(sigmoid(score_signal(pwm, dna, decoys) + offset))
        examples, counts = np.append(sites, decoys[drawn]), np.append(np.ones(len(sites)), counts)
        truth = np.arange(len(examples)) < len(sites)

        def loss(weights: Array) -> tuple[float, Array]:
            odds = score_signal(build_pwm(weights), dna, examples) + offset
            errors = (sigmoid(odds) - truth) * counts
            log_loss = np.logaddexp(0, odds) @ counts - odds @ truth
            gradient = basis.pull_back(_count_kmers(dna, examples, errors)) + weights[1:]
            return log_loss + weights[1:] @ weights[1:] / 2, np.append(errors.sum(), gradient)

        return minimise(loss, start, max_iterations)

    weights = improve(np.zeros(1 + basis.size), _guess_pwm(site_counts, decoy_counts), 15)
    pwm = build_pwm(improve(weights, build_pwm(weights), 25))
    pwm[0] += np.log(2 * dna.lengths.sum() / max(len(positions), 1))
    return pwm


def _guess_pwm(site_counts: Array, decoy_counts: Array) -> Array:
    n_sites, background = site_counts[0].sum(), (decoy_counts + 1) / (decoy_counts[0].sum() + 1)
    prior = 32 * np.sqrt(n_sites + 1)
    # The k-mers overlap, so their log odds are scaled down.
    return np.asarray(np.log((site_counts / background + prior) / (n_sites + prior)) / 3)


def _sample_decoys(probabilities: Array) -> tuple[Array, Array]:
    """Importance-sample the decoys. Returns their indices, and how many each stands for."""
    likeness = probabilities**0.6
    inclusion = (0.9 * likeness / likeness.sum() + 0.1 / max(len(likeness), 1)) * _MAX_DECOYS
    inclusion = inclusion.clip(max=1)
    drawn = np.flatnonzero(np.diff(np.floor(inclusion.cumsum()), prepend=0))
    return drawn, 1 / inclusion[drawn]


def _count_kmers(dna: BothStrands, positions: Array, weights: Array) -> Array:
    counts = np.zeros(PWM_SHAPE)
    count_windows(dna.tetramers, positions - SIGNAL_FLANK, weights, counts)
    return counts


def _sum_by_suffix(by_kmer: Array, size: int) -> Array:
    """Sum over the k-mers that share their last `size` bases."""
    return np.asarray(by_kmer.reshape(len(by_kmer), -1, 4**size).sum(axis=1))


class _Basis:
    """A linear map to a PWM from weights that have a standard normal prior.

    A k-mer has a weight at each position, whose prior is wider where that position is conserved.
    It also has a linear spline along the window, as a branch point or a pyrimidine tract needs.
    """

    def __init__(self, site_counts: Array, decoy_counts: Array, relatives: Array) -> None:
        sites, decoys = (
            _sum_by_suffix(counts[:, :-1], 1) + 1 for counts in (site_counts, decoy_counts)
        )
        sites, decoys = (counts / counts.sum(axis=1, keepdims=True) for counts in (sites, decoys))
        conserved = np.sqrt(((sites - decoys) * np.log(sites / decoys)).sum(axis=1))
        conserved = conserved.clip(max=1)
        positions = np.arange(-SIGNAL_FLANK, SIGNAL_FLANK)
        hats = np.transpose([np.interp(positions, _KNOTS, row) for row in np.eye(len(_KNOTS))])
        self._parts = []
        for size, (position_sd, knot_sd) in enumerate(
            zip(_POSITION_SDS, _KNOT_SDS, strict=True), start=1
        ):
            sds = position_sd * np.convolve(conserved, np.ones(size) / size)[: len(positions)]
            self._parts.append((size, sds[:, None], knot_sd * hats))
        self._cuts = np.cumsum([sum(hats.shape) * 4**size for size, _, _ in self._parts])
        self._relatives = _RELATIVE_SD * relatives[:, :, :-1].reshape(-1, 2 * SIGNAL_FLANK * 4**4)
        self._typical = _TYPICAL_WEIGHT / _RELATIVE_SD / max(len(relatives), 1)
        self.size = int(self._cuts[-1]) + len(relatives)
        # Centred on the decoys, an ambiguous k-mer scores zero, and the fit converges sooner.
        unambiguous = decoy_counts[:, :-1]
        self._background = unambiguous / unambiguous.sum(axis=1, keepdims=True).clip(min=1)

    def build_pwm(self, weights: Array) -> Array:
        scores = np.zeros((2 * SIGNAL_FLANK, 1))
        *blocks, borrowed = np.split(weights, self._cuts)
        for (size, sds, hats), block in zip(self._parts, blocks, strict=True):
            by_position, by_knot = np.split(block.reshape(-1, 4**size), [2 * SIGNAL_FLANK])
            scores = np.tile(scores, 4) + sds * by_position + hats @ by_knot
        scores += ((borrowed + self._typical) @ self._relatives).reshape(scores.shape)
        scores -= (scores * self._background).sum(axis=1, keepdims=True)
        return np.column_stack([scores, np.zeros(len(scores))])

    def pull_back(self, by_entry: Array) -> Array:
        """Turn a gradient by the PWM's entries into one by the weights."""
        centred = by_entry[:, :-1] - self._background * by_entry[:, :-1].sum(axis=1, keepdims=True)
        gradient = []
        for size, sds, hats in self._parts:
            by_kmer = _sum_by_suffix(centred, size)
            gradient += [sds * by_kmer, hats.T @ by_kmer]
        return np.concatenate([*gradient, self._relatives @ centred.ravel()], axis=None)
