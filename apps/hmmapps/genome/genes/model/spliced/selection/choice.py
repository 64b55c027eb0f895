"""Choose the model of a eukaryote's DNA: a shipped species', or one that is trained on it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from hmmapps import BadInputError
from hmmapps.genome.formats.records import Record
from hmmapps.genome.genes.model.arrays import Array
from hmmapps.genome.genes.model.spliced.calling import call_spliced_genes
from hmmapps.genome.genes.model.spliced.contigs import cut_at_gaps
from hmmapps.genome.genes.model.spliced.model import SplicedModel
from hmmapps.genome.genes.model.spliced.scores.composition import (
    RELATED_SPECIES,
    SAME_SPECIES,
    count_composition,
    score_composition,
)
from hmmapps.genome.genes.model.spliced.selection.proteins import (
    ProteinEvidence,
    RepeatFilter,
    weigh_proteins,
)
from hmmapps.genome.genes.model.spliced.selection.sampling import sample_contigs
from hmmapps.genome.genes.model.spliced.selection.self_training import (
    SAMPLE_BASES,
    find_repeats,
    self_train,
)

Library = Mapping[str, SplicedModel]

_COMPOSITION_BASES = 2_000_000
_TRIAL_STEP = 4  # All the shipped models are tried on only one piece of the sample in this many.
_MIN_TRIAL_PIECES = 10


class Choice(NamedTuple):
    """A model, and what it is in the words of the message."""

    model: SplicedModel
    description: str


def choose_model(records: Sequence[Record], code: int | None, library: Library) -> Choice:
    """Take the species whose composition is likeliest, unless a rival finds better proteins."""
    contigs = cut_at_gaps(records)
    counts = _count(sample_contigs(contigs, _COMPOSITION_BASES))
    favourite = _find_likeliest(counts, library)
    models = {name: model.with_code(code) for name, model in library.items()}
    has_same_stops = models[favourite].stop_codons == library[favourite].stop_codons
    if has_same_stops and _is_same_kind(counts, models[favourite]):
        return Choice(models[favourite], f"the {favourite} model, which fits this DNA")

    sample, repeats = sample_contigs(contigs, SAMPLE_BASES), find_repeats(contigs)
    drop_repeats = RepeatFilter(sample, repeats)

    def weigh(model: SplicedModel, pieces: Sequence[Record]) -> ProteinEvidence:
        return weigh_proteins(drop_repeats(call_spliced_genes(model, pieces).genes))

    trial = sample[:: min(len(sample) // _MIN_TRIAL_PIECES + 1, _TRIAL_STEP)]
    evidence = {name: weigh(model, trial) for name, model in models.items()}
    best = max(evidence, key=evidence.__getitem__)
    best = best if evidence[best].beats(evidence[favourite]) else favourite
    own = self_train(sample, repeats, code, list(library.values()))
    if own and weigh(own, sample).beats(weigh(models[best], sample)):
        return Choice(
            own, f"a model self-trained on {own.n_genes:,} genes, as no shipped one suits"
        )
    return Choice(models[best], f"the {best} model, the best fit that was found")


def train_unlabelled(records: Sequence[Record], code: int | None, library: Library) -> SplicedModel:
    contigs = cut_at_gaps(records)
    sample = sample_contigs(contigs, SAMPLE_BASES)
    favourite = _find_likeliest(_count(sample), library)
    if library[favourite].has_islands:
        raise BadInputError(
            "this DNA is like a vertebrate's, whose genes are too sparse for self-training; "
            f"use -m {favourite}, or train with --labels"
        )
    if model := self_train(sample, find_repeats(contigs), code, list(library.values())):
        return model
    raise BadInputError("this eukaryotic DNA shows too few genes to learn from; give more of it")


def find_better_species(
    records: Sequence[Record], model: SplicedModel, library: Library
) -> str | None:
    """Name the species that beats `model` both in composition and in proteins, if one does."""
    if not model.composition.any():
        return None
    sample = sample_contigs(cut_at_gaps(records), _COMPOSITION_BASES)
    counts = _count(sample)
    favourite = _find_likeliest(counts, {"": model, **library})
    if not favourite or (_is_same_kind(counts, model) and not model.has_islands):
        return None
    rival = library[favourite].with_code(model.code)
    if _is_same_kind(counts, rival) and not (rival.has_islands and model.has_islands):
        return favourite
    theirs, ours = (
        weigh_proteins(call_spliced_genes(each, sample).genes) for each in (rival, model)
    )
    return favourite if theirs.beats(ours) else None


def _count(sample: Sequence[Record]) -> Array:
    return count_composition(record.letters for record in sample)


def _find_likeliest(counts: Array, library: Library) -> str:
    return max(
        library,
        key=lambda name: score_composition(counts, library[name].composition, RELATED_SPECIES),
    )


def _is_same_kind(counts: Array, model: SplicedModel) -> bool:
    """Whether DNA that is likest this species is its own. Any vertebrate's counts as the human's.

    A vertebrate's composition varies along its chromosomes, and it could not be self-trained on.
    """
    same, related = (
        score_composition(counts, model.composition, each)
        for each in (SAME_SPECIES, RELATED_SPECIES)
    )
    return model.has_islands or same > related
