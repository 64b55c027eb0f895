"""Learning a species' model from its known genes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hmmapps import BadInputError, say, track, warn
from hmmapps.genome.formats.records import Record
from hmmapps.genome.genes.formats.known import Known
from hmmapps.genome.genes.model.spliced import lengths
from hmmapps.genome.genes.model.spliced.content import learnt_content
from hmmapps.genome.genes.model.spliced.evidence import exon_types
from hmmapps.genome.genes.model.spliced.loci import Locus, surveyed
from hmmapps.genome.genes.model.spliced.model import SplicedModel
from hmmapps.genome.genes.model.spliced.signals import DONOR, STOP, learnt_signal
from hmmapps.genome.genes.model.spliced.storage import as_stored
from hmmapps.genome.genes.model.spliced.strands import C
from hmmapps.genome.genes.model.spliced.training_set import Lesson
from hmmapps.genome.genes.model.spliced.weighing import Trial, best_weights

FEWEST_GENES, FEWEST_WITH_INTRONS, ENOUGH_GENES = 20, 8, 200
# More DNA than this would cost time and memory, and add little.
MOST_BASES, _MOST_IN_A_TRIAL = 16_000_000, 1_000_000
_FOLDS = 4


def trained(records: Sequence[Record], known: Sequence[Known]) -> SplicedModel:
    loci, distances, left_out = surveyed(records, known)
    reasons = "; ".join(f"{count:,} {reason}" for reason, count in left_out.most_common())
    omitted = f"left out {left_out.total():,} of the {len(known):,} transcripts: {reasons}"
    n_spliced = sum(len(locus.exons) > 1 for locus in loci)
    if len(loci) < FEWEST_GENES or n_spliced < FEWEST_WITH_INTRONS:
        raise BadInputError(
            f"a model with introns needs {FEWEST_GENES} whole genes, {FEWEST_WITH_INTRONS} of them "
            f"with introns, but there are {len(loci):,} and {n_spliced:,}"
            + (f"; {omitted}" if left_out else "")
        )
    if left_out:
        warn(omitted)
    if len(loci) < ENOUGH_GENES:
        warn(f"{len(loci)} genes make a weak model; {ENOUGH_GENES} or more are better")
    used = _thinned(loci, MOST_BASES)
    if len(used) < len(loci):
        say(f"taking {len(used):,} of the {len(loci):,} genes, evenly spread, which is enough")

    weights = best_weights([_trial(used, fold) for fold in track(range(_FOLDS), "folds")])
    lesson = Lesson(used)
    model = replace(
        _tables(lesson),
        introns=lengths.intron_lengths(np.hstack([locus.intron_lengths for locus in loci])),
        intergenic=lengths.intergenic_lengths(np.append(lesson.distances, distances)),
        weights=weights,
    )
    introns = lesson.dna.bases[lesson.sites[DONOR] + 1]
    say(
        f"learnt a model with introns from {len(used):,} known genes and their {len(introns):,} "
        f"introns, of which {np.count_nonzero(introns == C):,} are GC-AG"
    )
    return as_stored(model)


def _trial(loci: Sequence[Locus], fold: int) -> Trial:
    """Tables flatter the genes that they were counted on, so the weights are fitted on others."""
    # Neighbours are often copies of each other, so they share a fold.
    folds = np.empty(len(loci), int)
    has_introns = np.array([len(locus.exons) > 1 for locus in loci])
    for group in has_introns, ~has_introns:
        size = int(group.sum())
        folds[group] = np.arange(size) // max(size // (5 * _FOLDS), 1) % _FOLDS
    held, rest = (
        [loci[int(k)] for k in np.flatnonzero(own)] for own in (folds == fold, folds != fold)
    )
    return Trial(_tables(Lesson(rest)), Lesson(_thinned(held, _MOST_IN_A_TRIAL)))


def _thinned(loci: Sequence[Locus], most_bases: int) -> list[Locus]:
    share = min(most_bases / sum(len(locus.letters) for locus in loci), 1)
    return [
        loci[k]
        for k in np.linspace(0, len(loci) - 1, max(int(share * len(loci)), 1)).round().astype(int)
    ]


def _tables(lesson: Lesson) -> SplicedModel:
    """All but the weights."""
    dna, heads, tails = lesson.dna, lesson.heads, lesson.tails
    types, sizes = exon_types(heads.signals, tails.signals), tails.places - heads.places
    n_genes = len(lesson.sites[STOP])
    return SplicedModel(
        np.array([learnt_signal(signal, dna, own) for signal, own in enumerate(lesson.sites)]),
        learnt_content(dna, heads.places, tails.places - 3 * (tails.signals == STOP), heads.frames),
        lengths.exon_lengths([sizes[types == own] for own in range(4)]),
        lengths.intron_lengths(lesson.intron_lengths),
        lengths.intergenic_lengths(lesson.distances),
        np.zeros(0),
        n_genes,
    )
