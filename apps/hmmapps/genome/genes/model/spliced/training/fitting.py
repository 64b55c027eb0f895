"""Fit a species' model: the tables on all its genes, and the weights by cross-validation."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hmmapps import BadInputError, say, track, warn
from hmmapps.genome.formats.records import Record
from hmmapps.genome.genes.data.reference import ReferenceGene
from hmmapps.genome.genes.model.spliced.features import classify_exons
from hmmapps.genome.genes.model.spliced.model import SplicedModel
from hmmapps.genome.genes.model.spliced.scores.content import fit_content
from hmmapps.genome.genes.model.spliced.scores.lengths import (
    fit_exon_lengths,
    fit_intergenic_lengths,
    fit_intron_lengths,
)
from hmmapps.genome.genes.model.spliced.scores.signals import DONOR, STOP, fit_signal
from hmmapps.genome.genes.model.spliced.storage import round_as_stored
from hmmapps.genome.genes.model.spliced.training.loci import Locus, select_loci
from hmmapps.genome.genes.model.spliced.training.training_set import TrainingSet
from hmmapps.genome.genes.model.spliced.training.weights import HeldOutFold, fit_weights
from hmmapps.genome.genes.model.strands import C

MIN_GENES, MIN_SPLICED_GENES, ENOUGH_GENES = 20, 8, 200
# More DNA than this would cost time and memory, and add little.
_MAX_BASES, _MAX_HELD_OUT_BASES = 16_000_000, 1_000_000
_N_FOLDS = 4


def train_spliced(records: Sequence[Record], reference: Sequence[ReferenceGene]) -> SplicedModel:
    """Train a model on the valid transcripts, and say which were left out."""
    loci, distances, left_out = select_loci(records, reference)
    reasons = "; ".join(f"{count:,} {reason}" for reason, count in left_out.most_common())
    omitted = f"left out {left_out.total():,} of the {len(reference):,} transcripts: {reasons}"
    n_spliced = sum(len(locus.exons) > 1 for locus in loci)
    if len(loci) < MIN_GENES or n_spliced < MIN_SPLICED_GENES:
        raise BadInputError(
            f"a model with introns needs {MIN_GENES} whole genes, {MIN_SPLICED_GENES} of them "
            f"with introns, but there are {len(loci):,} and {n_spliced:,}"
            + (f"; {omitted}" if left_out else "")
        )
    if left_out:
        warn(omitted)
    if len(loci) < ENOUGH_GENES:
        warn(f"{len(loci)} genes make a weak model; {ENOUGH_GENES} or more are better")
    used = _subsample(loci, _MAX_BASES)
    if len(used) < len(loci):
        say(f"taking {len(used):,} of the {len(loci):,} genes, evenly spread, which is enough")

    weights = fit_weights([_hold_out(used, fold) for fold in track(range(_N_FOLDS), "folds")])
    training_set = TrainingSet(used)
    model = replace(
        _fit_tables(training_set),
        introns=fit_intron_lengths(np.hstack([locus.intron_lengths for locus in loci])),
        intergenic=fit_intergenic_lengths(np.append(training_set.distances, distances)),
        weights=weights,
    )
    introns = training_set.dna.bases[training_set.sites[DONOR] + 1]
    say(
        f"learnt a model with introns from {len(used):,} known genes and their {len(introns):,} "
        f"introns, of which {np.count_nonzero(introns == C):,} are GC-AG"
    )
    return round_as_stored(model)


def _hold_out(loci: Sequence[Locus], fold: int) -> HeldOutFold:
    """Hold out one fold. Tables overfit their own genes, so the weights are fitted on others."""
    # Neighbours are often copies of each other, so they share a fold.
    folds = np.empty(len(loci), int)
    has_introns = np.array([len(locus.exons) > 1 for locus in loci])
    for group in has_introns, ~has_introns:
        size = int(group.sum())
        folds[group] = np.arange(size) // max(size // (5 * _N_FOLDS), 1) % _N_FOLDS
    held, rest = (
        [loci[int(k)] for k in np.flatnonzero(mask)] for mask in (folds == fold, folds != fold)
    )
    return HeldOutFold(
        _fit_tables(TrainingSet(rest)), TrainingSet(_subsample(held, _MAX_HELD_OUT_BASES))
    )


def _subsample(loci: Sequence[Locus], max_bases: int) -> list[Locus]:
    """Return evenly spaced loci with about `max_bases` in all."""
    fraction = min(max_bases / sum(len(locus.letters) for locus in loci), 1)
    indices = np.linspace(0, len(loci) - 1, max(int(fraction * len(loci)), 1))
    return [loci[k] for k in indices.round().astype(int)]


def _fit_tables(training_set: TrainingSet) -> SplicedModel:
    """Estimate everything but the feature weights."""
    dna = training_set.dna
    five_prime, three_prime = training_set.five_prime, training_set.three_prime
    types = classify_exons(five_prime.signals, three_prime.signals)
    sizes = three_prime.positions - five_prime.positions
    signals = [fit_signal(signal, dna, sites) for signal, sites in enumerate(training_set.sites)]
    ends_without_stop = three_prime.positions - 3 * (three_prime.signals == STOP)
    n_genes = len(training_set.sites[STOP])
    return SplicedModel(
        np.array(signals),
        fit_content(dna, five_prime.positions, ends_without_stop, five_prime.frames),
        fit_exon_lengths([sizes[types == k] for k in range(4)]),
        fit_intron_lengths(training_set.intron_lengths),
        fit_intergenic_lengths(training_set.distances),
        np.zeros(0),
        n_genes,
    )
