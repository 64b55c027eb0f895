"""Estimate a species' tables from its genes: signals, content, context and lengths."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hmmapps.genome.formats.intervals import Intervals
from hmmapps.genome.genes.model.arrays import Array
from hmmapps.genome.genes.model.spliced.exons.features import classify_exons
from hmmapps.genome.genes.model.spliced.model import SplicedModel
from hmmapps.genome.genes.model.spliced.scores import content
from hmmapps.genome.genes.model.spliced.scores.composition import count_composition
from hmmapps.genome.genes.model.spliced.scores.context import fit_context
from hmmapps.genome.genes.model.spliced.scores.lengths import (
    fit_exon_lengths,
    fit_intergenic_lengths,
    fit_intron_lengths,
)
from hmmapps.genome.genes.model.spliced.scores.optimiser import use_one_blas_thread_in_scipy
from hmmapps.genome.genes.model.spliced.scores.repeats import learn_repeats
from hmmapps.genome.genes.model.spliced.scores.signals import PWM_SHAPE, STOP, fit_signal
from hmmapps.genome.genes.model.spliced.training.loci import Locus, LocusSelection, subsample_loci
from hmmapps.genome.genes.model.spliced.training.training_set import TrainingSet
from hmmapps.genome.genes.model.strands import C, G
from hmmcore import map_in_threads

MAX_BASES = 16_000_000  # More would cost time and memory, and add little.
_DEPLETED_CPG_RATIO = 0.5  # observed to expected; mammals have 0.25, and flies and fungi about 0.9


@use_one_blas_thread_in_scipy()
def fit_tables(loci: Sequence[Locus], code: int, relatives: Sequence[SplicedModel]) -> SplicedModel:
    """Estimate the tables. Lengths are those of the loci as they were cut out."""
    training_set = TrainingSet(subsample_loci(loci, MAX_BASES))
    dna, sites = training_set.dna, training_set.sites
    five_prime, three_prime = training_set.five_prime, training_set.three_prime
    begins, ends = five_prime.positions, three_prime.positions - 3 * (three_prime.signals == STOP)
    coding = content.count_coding_hexamers(dna, begins, ends, five_prime.frames)
    noncoding = content.count_noncoding_hexamers(dna, begins, ends)
    borrowed = np.reshape([relative.signals for relative in relatives], (-1, 4, *PWM_SHAPE))
    types = classify_exons(five_prime.signals, three_prime.signals)

    def fit_one_signal(signal: int) -> Array:
        return fit_signal(signal, dna, sites[signal], code, borrowed[:, signal])

    dna.tetramers  # noqa: B018 (once, and not in each thread)
    return SplicedModel(
        np.array(list(map_in_threads(fit_one_signal, range(4))), np.float32),
        content.fit_content(coding, noncoding),
        fit_exon_lengths([(three_prime.positions - begins)[types == k] for k in range(4)]),
        fit_intron_lengths(training_set.intron_lengths),
        fit_intergenic_lengths(training_set.distances),
        np.zeros(0),
        len(sites[STOP]),
        code,
        fit_context(dna, begins, ends, sites),
        has_islands=_is_depleted_of_cpg(noncoding),
    )


def use_true_lengths(model: SplicedModel, selection: LocusSelection) -> SplicedModel:
    """Fit the lengths of introns and intergenic DNA as they are in the genome."""
    loci = selection.loci
    # Where each record has one gene, its flanks are all that is known of the distances.
    flanks = [len(locus.letters) - np.ptp(locus.exons) for locus in subsample_loci(loci, MAX_BASES)]
    return replace(
        model,
        introns=fit_intron_lengths(np.hstack([locus.intron_lengths for locus in loci])),
        intergenic=fit_intergenic_lengths(np.append(flanks, selection.distances)),
    )


def learn_from_dna(
    model: SplicedModel, sequences: Sequence[tuple[bytes | bytearray, Intervals]]
) -> SplicedModel:
    """Add the repeats and the composition of whole sequences, given their coding intervals."""
    composition = count_composition(letters for letters, _ in sequences)
    return replace(model, repeats=learn_repeats(sequences), composition=composition)


def _is_depleted_of_cpg(hexamers: Array) -> bool:
    pairs = hexamers.reshape(-1, 4, 4).sum(axis=0) + 1
    return bool(pairs[C, G] * pairs.sum() < _DEPLETED_CPG_RATIO * pairs[C].sum() * pairs[G].sum())
