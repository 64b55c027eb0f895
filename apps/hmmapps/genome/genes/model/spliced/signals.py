"""The sites at an exon's ends, each scored by a logistic regression on the words round it."""

import numpy as np

from hmmapps.genome.genes.model.spliced.kernels.kmers import Array, count_windows, sum_windows
from hmmapps.genome.genes.model.spliced.optimising import minimum
from hmmapps.genome.genes.model.spliced.strands import Strands, T

START, ACCEPTOR, DONOR, STOP = range(4)
REACH = 80
TABLE_SHAPE = 2 * REACH, 4**4 + 1

# The words that a site needs, and how far the exon's edge lies from their first base.
_CONSENSUS = {
    START: ((b"ATG",), 0),
    ACCEPTOR: ((b"AG",), 2),
    DONOR: ((b"GT", b"GC"), 0),
    STOP: ((b"TAA", b"TAG", b"TGA", b"TAR", b"TRA"), 3),
}
_DECOYS = 16_000
_KNOTS = [-80, -55, -38, -26, -17, -10, -4, 0, 3, 7, 13, 22, 35, 55, 80]
# The prior's spread for words of one to four bases: at one place, and smoothly over the window.
_AT_A_PLACE, _SMOOTH = (0.3, 0.35, 0.4, 0.4), (0.015, 0.02, 0.04, 0.08)


def places_of(signal: int, dna: Strands) -> Array:
    """Where the signal's consensus allows an exon's edge."""
    words, shift = _CONSENSUS[signal]
    places = dna.find(*words) + shift
    if signal in (ACCEPTOR, DONOR):  # An unknown base in a split codon could hide a stop.
        inner = places if signal == ACCEPTOR else places - 2
        places = places[(dna.bases[inner] <= T) & (dna.bases[inner + 1] <= T)]
    return places


def scored(table: Array, dna: Strands, places: Array) -> Array:
    """Log odds against any other place in the DNA."""
    scores = np.empty(len(places))
    sum_windows(dna.tetramers, places - REACH, table, scores)
    return scores


def learnt_signal(signal: int, dna: Strands, true: Array) -> Array:
    """The table for `scored`."""
    places = places_of(signal, dna)
    is_true = np.isin(places, true)
    true, decoys = places[is_true], places[~is_true]
    of_true, of_decoys = (_counts(dna, own, np.ones(len(own))) for own in (true, decoys))
    basis = _Basis(of_true, of_decoys)
    decoys, stand_for = _telling_decoys(dna, decoys, of_true, of_decoys)
    examples, truth = np.append(true, decoys), np.repeat([1, 0], [len(true), len(decoys)])
    counted = np.append(np.ones(len(true)), stand_for)
    offset = np.log(len(true) / max(stand_for.sum(), 1))

    def table_of(weights: Array) -> Array:
        table = basis.table(weights[1:])
        table[0] += weights[0]
        return table

    def loss(weights: Array) -> tuple[float, Array]:
        odds = scored(table_of(weights), dna, examples) + offset
        errors = (_chances(odds) - truth) * counted
        misfit = np.logaddexp(0, odds) @ counted - odds @ truth
        slopes = basis.slopes(_counts(dna, examples, errors)) + weights[1:]
        return misfit + weights[1:] @ weights[1:] / 2, np.append(errors.sum(), slopes)

    table = table_of(minimum(loss, 1 + basis.size))
    table[0] += np.log(2 * dna.lengths.sum() / len(places))
    return table


def _telling_decoys(
    dna: Strands, decoys: Array, of_true: Array, of_decoys: Array
) -> tuple[Array, Array]:
    """A sample that favours those like true sites, and weights that undo the favour."""
    if len(decoys) <= _DECOYS:
        return decoys, np.ones(len(decoys))
    n_true, usual = of_true[0].sum(), (of_decoys + 1) / len(decoys)
    prior = 32 * np.sqrt(n_true)
    rough = np.log((of_true / usual + prior) / (n_true + prior)) / 3  # since the words overlap
    odds = scored(rough, dna, decoys) + np.log(n_true / len(decoys))
    likeness = np.sqrt(_chances(odds))
    share = _DECOYS / len(decoys)
    chances = (share * (0.75 * likeness / likeness.mean() + 0.25)).clip(max=1)
    is_drawn = np.diff(np.floor(chances.cumsum()), prepend=0) > 0
    return decoys[is_drawn], share / chances[is_drawn]


def _chances(log_odds: Array) -> Array:
    return np.asarray(np.exp(-np.logaddexp(0, -log_odds)))


def _counts(dna: Strands, places: Array, weights: Array) -> Array:
    counts = np.zeros(TABLE_SHAPE)
    count_windows(dna.tetramers, places - REACH, weights, counts)
    return counts


def _by_ending(by_word: Array, size: int) -> Array:
    """Sums over the words that share their last `size` bases."""
    return np.asarray(by_word.reshape(len(by_word), -1, 4**size).sum(axis=1))


class _Basis:
    """Builds a table from weights whose prior is the standard normal.

    A word has a weight of its own at each place, as free as that place is conserved, and weights
    that change smoothly along the window, as a branch point or a pyrimidine tract needs.
    """

    def __init__(self, of_true: Array, of_decoys: Array) -> None:
        true, decoys = (_by_ending(counts[:, :-1], 1) + 1 for counts in (of_true, of_decoys))
        true, decoys = (counts / counts.sum(axis=1, keepdims=True) for counts in (true, decoys))
        conserved = np.sqrt(((true - decoys) * np.log(true / decoys)).sum(axis=1))
        conserved = conserved.clip(max=1)
        places = np.arange(-REACH, REACH)
        hats = np.transpose([np.interp(places, _KNOTS, row) for row in np.eye(len(_KNOTS))])
        self._parts = []
        for size, (own, smooth) in enumerate(zip(_AT_A_PLACE, _SMOOTH, strict=True), start=1):
            spreads = own * np.convolve(conserved, np.ones(size) / size)[: len(places)]
            self._parts.append((size, spreads[:, None], smooth * hats))
        self._cuts = np.cumsum([sum(hats.shape) * 4**size for size, _, _ in self._parts])
        self.size = int(self._cuts[-1])
        # Centred on the decoys, an unknown word scores zero, and the fit converges sooner.
        self._usual = of_decoys[:, :-1] / of_decoys[:, :-1].sum(axis=1, keepdims=True).clip(min=1)

    def table(self, weights: Array) -> Array:
        known = np.zeros((2 * REACH, 1))
        for (size, spreads, hats), own in zip(
            self._parts, np.split(weights, self._cuts[:-1]), strict=True
        ):
            by_place, by_knot = np.split(own.reshape(-1, 4**size), [2 * REACH])
            known = np.tile(known, 4) + spreads * by_place + hats @ by_knot
        known -= (known * self._usual).sum(axis=1, keepdims=True)
        return np.column_stack([known, np.zeros(len(known))])

    def slopes(self, by_entry: Array) -> Array:
        """By weight, from those by the table's entries."""
        known = by_entry[:, :-1] - self._usual * by_entry[:, :-1].sum(axis=1, keepdims=True)
        slopes = []
        for size, spreads, hats in self._parts:
            by_word = _by_ending(known, size)
            slopes += [spreads * by_word, hats.T @ by_word]
        return np.concatenate(slopes, axis=None)
