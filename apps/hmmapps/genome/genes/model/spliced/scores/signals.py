"""Signals: start codons, splice acceptors, splice donors and stop codons.

Each has a position weight matrix (PWM) over 4-mers, which is fitted by logistic regression against
decoys: the other positions that have its consensus.
"""

import numpy as np

from hmmapps.genome.genes.model.arrays import Array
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
    STOP: ((b"TAA", b"TAG", b"TGA", b"TAR", b"TRA"), 3),
}
_MAX_DECOYS = 16_000
_KNOTS = [-80, -55, -38, -26, -17, -10, -4, 0, 3, 7, 13, 22, 35, 55, 80]
# Prior standard deviations for k-mers of one to four bases: at one position, and at one knot.
_POSITION_SDS, _KNOT_SDS = (0.3, 0.35, 0.4, 0.4), (0.015, 0.02, 0.04, 0.08)


def find_sites(signal: int, dna: BothStrands) -> Array:
    """Return the exon boundaries at which the DNA has the signal's consensus."""
    motifs, shift = _CONSENSUS[signal]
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


def fit_signal(signal: int, dna: BothStrands, sites: Array) -> Array:
    """Fit a signal's PWM to its true sites in this DNA."""
    positions = find_sites(signal, dna)
    is_true = np.isin(positions, sites)
    sites, decoys = positions[is_true], positions[~is_true]
    site_counts, decoy_counts = (
        _count_kmers(dna, group, np.ones(len(group))) for group in (sites, decoys)
    )
    basis = _Basis(site_counts, decoy_counts)
    decoys, decoy_weights = _sample_decoys(dna, decoys, site_counts, decoy_counts)
    examples, truth = np.append(sites, decoys), np.repeat([1, 0], [len(sites), len(decoys)])
    example_weights = np.append(np.ones(len(sites)), decoy_weights)
    offset = np.log(len(sites) / max(decoy_weights.sum(), 1))

    def build_pwm(weights: Array) -> Array:
        pwm = basis.build_pwm(weights[1:])
        pwm[0] += weights[0]
        return pwm

    def loss(weights: Array) -> tuple[float, Array]:
        odds = score_signal(build_pwm(weights), dna, examples) + offset
        errors = (_sigmoid(odds) - truth) * example_weights
        log_loss = np.logaddexp(0, odds) @ example_weights - odds @ truth
        gradient = basis.pull_back(_count_kmers(dna, examples, errors)) + weights[1:]
        return log_loss + weights[1:] @ weights[1:] / 2, np.append(errors.sum(), gradient)

    pwm = build_pwm(minimise(loss, 1 + basis.size))
    pwm[0] += np.log(2 * dna.lengths.sum() / len(positions))
    return pwm


def _sample_decoys(
    dna: BothStrands, decoys: Array, site_counts: Array, decoy_counts: Array
) -> tuple[Array, Array]:
    """Importance-sample the decoys that resemble true sites. Returns them and their weights."""
    if len(decoys) <= _MAX_DECOYS:
        return decoys, np.ones(len(decoys))
    n_true, background = site_counts[0].sum(), (decoy_counts + 1) / len(decoys)
    prior = 32 * np.sqrt(n_true)
    # The k-mers overlap, so their log odds are scaled down.
    rough_pwm = np.log((site_counts / background + prior) / (n_true + prior)) / 3
    odds = score_signal(rough_pwm, dna, decoys) + np.log(n_true / len(decoys))
    likeness = np.sqrt(_sigmoid(odds))
    rate = _MAX_DECOYS / len(decoys)
    inclusion = (rate * (0.75 * likeness / likeness.mean() + 0.25)).clip(max=1)
    is_drawn = np.diff(np.floor(inclusion.cumsum()), prepend=0) > 0
    return decoys[is_drawn], rate / inclusion[is_drawn]


def _sigmoid(log_odds: Array) -> Array:
    return np.asarray(np.exp(-np.logaddexp(0, -log_odds)))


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

    def __init__(self, site_counts: Array, decoy_counts: Array) -> None:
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
        self.size = int(self._cuts[-1])
        # Centred on the decoys, an ambiguous k-mer scores zero, and the fit converges sooner.
        unambiguous = decoy_counts[:, :-1]
        self._background = unambiguous / unambiguous.sum(axis=1, keepdims=True).clip(min=1)

    def build_pwm(self, weights: Array) -> Array:
        scores = np.zeros((2 * SIGNAL_FLANK, 1))
        for (size, sds, hats), block in zip(
            self._parts, np.split(weights, self._cuts[:-1]), strict=True
        ):
            by_position, by_knot = np.split(block.reshape(-1, 4**size), [2 * SIGNAL_FLANK])
            scores = np.tile(scores, 4) + sds * by_position + hats @ by_knot
        scores -= (scores * self._background).sum(axis=1, keepdims=True)
        return np.column_stack([scores, np.zeros(len(scores))])

    def pull_back(self, by_entry: Array) -> Array:
        """Turn a gradient by the PWM's entries into one by the weights."""
        centred = by_entry[:, :-1] - self._background * by_entry[:, :-1].sum(axis=1, keepdims=True)
        gradient = []
        for size, sds, hats in self._parts:
            by_kmer = _sum_by_suffix(centred, size)
            gradient += [sds * by_kmer, hats.T @ by_kmer]
        return np.concatenate(gradient, axis=None)
