"""Describe each likely exon by what lies in and around it.

Nothing beyond an exon's own sequence counts, so that neighbouring records change nothing.
"""

from collections.abc import Iterator

import numpy as np

from hmmapps.genome.formats.intervals import Intervals, count_overlaps
from hmmapps.genome.genes.model.arrays import Array
from hmmapps.genome.genes.model.kernels.kmers import sum_windows
from hmmapps.genome.genes.model.spliced.contigs import Layout
from hmmapps.genome.genes.model.spliced.exons.candidates import EDGE, ExonCandidates
from hmmapps.genome.genes.model.spliced.exons.features import compute_exon_features
from hmmapps.genome.genes.model.spliced.model import SplicedModel
from hmmapps.genome.genes.model.spliced.scores import context
from hmmapps.genome.genes.model.spliced.scores.lengths import LOG_LENGTHS
from hmmapps.genome.genes.model.spliced.scores.repeats import locate_repeats
from hmmapps.genome.genes.model.spliced.scores.signals import SIGNAL_FLANK, START, STOP, find_sites

N_SURROUNDINGS, N_GENERAL = 94, 88
"""The first `N_GENERAL` features mean the same in any species."""

_LONG_REPEAT = 100  # Shorter lower-case runs are of low complexity, which proteins can have too.
_ISLAND_REACH, _ORF_REACH, _LONGEST_FLANK = 25_000, 3_000, 15_000
_SIGNAL_PARTS = (-SIGNAL_FLANK, -24), (-24, -6), (8, SIGNAL_FLANK)
_ALL = list(range(context.SENSE + 1))
# How far a flank reaches from the exon, and the columns that are averaged over it.
_FLANKS = [
    (0, 100, _ALL),
    (100, 500, _ALL),
    (500, 2_500, [context.LEADER, context.GC, context.CPG, context.SENSE]),
    (0, _LONGEST_FLANK, [context.GC, context.SENSE]),
]


def describe_surroundings(
    model: SplicedModel, layout: Layout, exons: ExonCandidates, scores: Array
) -> Array:
    """Return the input of the correction network: shape (N_SURROUNDINGS, exons)."""
    rows = [
        *_describe_scores(model, exons, scores),
        *_describe_orfs(model, exons),
        *_describe_composition(model, exons),
        *_describe_repeats(model, layout, exons),
        *_describe_islands(layout.islands, exons),
        *(np.full(len(scores), value) for value in _describe_species(model)),
        *_describe_signals(model, exons),
    ]
    return np.array(rows, np.float32)


def _squash(values: Array) -> Array:
    """Sums over a long exon are huge, so they enter by their logarithm."""
    return np.asarray(np.arcsinh(values))


def _describe_scores(model: SplicedModel, exons: ExonCandidates, scores: Array) -> Iterator[Array]:
    five_prime, three_prime = exons.five_prime.signals, exons.three_prime.signals
    yield from (2 * _squash(feature / 2) for _, feature in compute_exon_features(model, exons))
    yield from (five_prime == START, three_prime == STOP)
    yield (five_prime == EDGE) | (three_prime == EDGE)
    yield from (np.log(exons.lengths), _squash(scores))
    yield from 10 * exons.content.T / (exons.lengths + 20)


def _describe_signals(model: SplicedModel, exons: ExonCandidates) -> Iterator[Array]:
    """The parts of a signal on the exon's side repeat its content, and the others do not."""
    for ends in exons.five_prime, exons.three_prime:
        for first, last in _SIGNAL_PARTS:
            sums = np.zeros(len(ends.positions))
            for signal, pwm in enumerate(model.signals):
                positions = ends.positions[ends.signals == signal]
                part, found = pwm[SIGNAL_FLANK + first : SIGNAL_FLANK + last], 0.0 * positions
                sum_windows(exons.dna.tetramers, positions + first, part, found)
                sums[ends.signals == signal] = found - (first == -SIGNAL_FLANK) * pwm[0, -1]
            yield sums


def _describe_orfs(model: SplicedModel, exons: ExonCandidates) -> Iterator[Array]:
    """How far the reading frame stays open, and the ATGs that a ribosome would meet first."""
    dna, begins, ends = exons.dna, exons.five_prime.positions, exons.three_prime.positions
    stride, is_first = 2 * dna.size + _ORF_REACH, exons.five_prime.signals == START
    reach_before = (begins - exons.bounds[0]).clip(1, _ORF_REACH)
    reach_after = (exons.bounds[1] - ends).clip(1, _ORF_REACH)
    stops, atgs = find_sites(STOP, dna, model.code) - 3, find_sites(START, dna, model.code)

    def measure(sites: Array, positions: Array, period: int) -> tuple[Array, Array]:
        """Return the distances back and on to the nearest sites in the exon's frame, if any."""
        keys = np.r_[-stride, np.sort(sites % period * stride + sites), 4 * stride]
        positions = exons.five_prime.frames % period * stride + positions
        after = keys.searchsorted(positions)
        return np.minimum(positions - keys[after - 1], reach_before), keys[after] - positions

    to_stop, to_atg = measure(stops, begins, 3)[0], measure(atgs, begins, 3)[0]
    yield np.log(to_stop)
    yield np.log1p(np.minimum(measure(stops, ends, 3)[1], reach_after))
    yield is_first & (to_atg >= to_stop)
    yield is_first * np.log(np.minimum(to_atg, to_stop))
    yield is_first * np.log(measure(atgs, begins, 1)[0])
    yield np.log1p(np.minimum(measure(atgs, begins + 1, 3)[1], exons.lengths))


def _describe_composition(model: SplicedModel, exons: ExonCandidates) -> Iterator[Array]:
    sums = context.ContextSums(model.context, exons.dna)
    begins, ends = exons.five_prime.positions, exons.three_prime.positions
    inside = [context.INTRON, context.LEADER, context.CPG]
    yield from 10 * sums.average(begins, ends)[inside]
    # A contig's end hides flanks.
    for distance in begins - exons.bounds[0], exons.bounds[1] - ends:
        yield np.log((_LONGEST_FLANK + 100) / (np.minimum(distance, _LONGEST_FLANK) + 100))
    for near, far, columns in _FLANKS:
        for flank in (begins - far, begins - near), (ends + near, ends + far):
            yield from 10 * sums.average(*np.clip(flank, *exons.bounds))[columns]


def _describe_repeats(
    model: SplicedModel, layout: Layout, exons: ExonCandidates
) -> Iterator[Array]:
    masked = layout.repeats
    long = masked[masked[:, 1] - masked[:, 0] >= _LONG_REPEAT]
    begins, ends = exons.five_prime.positions, exons.three_prime.positions
    yield _measure_cover(masked, exons, begins, ends)
    yield _measure_cover(long, exons, begins, ends)
    yield _measure_cover(long, exons, begins - 300, ends + 300)
    centres = locate_repeats(model.repeats, exons.dna)
    for span in (begins, ends), (begins - 150, begins), (ends, ends + 150):
        first, last = np.clip(span, *exons.bounds)
        yield np.sqrt(
            4 * (centres.searchsorted(last) - centres.searchsorted(first)) / (last - first + 10)
        )


def _describe_islands(islands: Intervals, exons: ExonCandidates) -> Iterator[Array]:
    begins, ends = exons.five_prime.positions, exons.three_prime.positions
    yield _measure_cover(islands, exons, begins, ends)
    yield _measure_cover(islands, exons, begins - 500, begins + 500)
    before = np.append(-1, islands[:, 1])[islands[:, 0].searchsorted(begins)]
    after = np.append(islands[:, 0], 2 * exons.dna.size)[islands[:, 1].searchsorted(ends)]
    for island, distances in (before, begins - before), (after, after - ends):
        closeness = 1 - np.log1p(distances.clip(0, _ISLAND_REACH)) / np.log1p(_ISLAND_REACH)
        yield closeness * (island >= exons.bounds[0]) * (island <= exons.bounds[1])


def _describe_species(model: SplicedModel) -> list[float]:
    """The fractions of short and of very long introns, and that of genes without introns."""
    long_introns = model.introns.survival().tails[2:].sum()
    single = np.exp(model.exon_lengths[0] + LOG_LENGTHS).sum() * LOG_LENGTHS[1] / 3
    return [model.introns.near.sum(), np.log(long_introns + 0.01), np.log(single + 0.05)]


def _measure_cover(
    intervals: Intervals, exons: ExonCandidates, begins: Array, ends: Array
) -> Array:
    spans = np.clip([begins, ends], *exons.bounds).T
    return np.asarray(count_overlaps(spans, intervals) / (ends - begins))
