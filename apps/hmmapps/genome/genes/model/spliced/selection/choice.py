"""Choose the model of a eukaryote's DNA: a shipped species', or one that is trained on it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from hmmapps import BadInputError
from hmmapps.genome.formats.records import Record
from hmmapps.genome.genes.model.arrays import Array, normalise
from hmmapps.genome.genes.model.spliced.calling import call_spliced_genes
from hmmapps.genome.genes.model.spliced.contigs import cut_at_gaps
from hmmapps.genome.genes.model.spliced.model import SplicedModel
from hmmapps.genome.genes.model.spliced.scores.composition import (
    RELATED_SPECIES,
    SAME_SPECIES,
    count_composition,
    score_composition,
)
from hmmapps.genome.genes.model.spliced.scores.repeats import measure_transposon_cover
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

_COMPOSITION_BASES, _RECORD_BASES = 2_000_000, 300_000
_MIN_OWN_CHOICE = 100_000  # A shorter record follows the rest of its input.
# DNA that strays from the likeliest species by under this fraction of its distance from the next.
_NEAR_FRACTION, _NEAR_MARGIN = 1 / 3, 3.0
# From so many genes, self-training beats another species' model, or nearly equals the species' own.
_TRUSTED_GENES, _TRUSTED_GENES_IF_NEAR = 30, 150
_TELLING_COVER = 0.1  # Other species' repeats cover under 0.03.


class Choice(NamedTuple):
    """A model, what it is in the words of the message, and the species that it was chosen among."""

    model: SplicedModel
    description: str
    library: Library


def choose_model(records: Sequence[Record], code: int | None, library: Library) -> Choice:
    """Take the species whose composition is likeliest, unless a rival finds better proteins."""
    contigs = cut_at_gaps(records)
    glimpse = sample_contigs(contigs, _COMPOSITION_BASES)
    counts = _count(glimpse)
    best = _find_likeliest(counts, library)
    models = {name: model.with_code(code) for name, model in library.items()}
    has_same_stops = models[best].stop_codons == library[best].stop_codons
    if has_same_stops and (
        _is_same_kind(counts, models[best]) or _has_its_transposons(glimpse, models[best])
    ):
        return Choice(models[best], f"the {best} model, which fits this DNA", library)

    sample, repeats = sample_contigs(contigs, SAMPLE_BASES), find_repeats(contigs)
    drop_repeats = RepeatFilter(sample, repeats, library.values())

    def weigh(model: SplicedModel) -> ProteinEvidence:
        return weigh_proteins(drop_repeats(call_spliced_genes(model, sample).genes))

    is_near, genes = _is_near(counts, library), call_spliced_genes(models[best], sample).genes
    margin, trusted = (_NEAR_MARGIN, _TRUSTED_GENES_IF_NEAR) if is_near else (1, _TRUSTED_GENES)
    evidence = weigh_proteins(drop_repeats(genes))
    # Self-training serves any compact genome. A sparse one is better off with a vertebrate's model.
    for name in (name for name, model in library.items() if model.has_islands and name != best):
        if (rival := weigh(models[name])).beats(evidence, margin):
            best, evidence = name, rival
    # A few genes cannot beat what is probably the species' own model, unless their code differs.
    own = self_train(
        sample, repeats, code, list(library.values()), is_near and len(genes) < trusted
    )
    # Proteins hardly show wrong introns, so a well-trained model need only tie.
    if own and weigh(own).beats(evidence, -1 if own.n_genes >= trusted else margin):
        words = f"a model self-trained on {own.n_genes:,} genes, as no shipped one suits"
        return Choice(own, words, library)
    return Choice(models[best], f"the {best} model, the best fit that was found", library)


def divide_records(records: Sequence[Record], choice: Choice) -> list[tuple[Choice, list[Record]]]:
    """Give a long record that is clearly of another shipped species, such as a host, that model."""
    groups = defaultdict[str | None, list[Record]](list)
    for record in records:
        has_a_say = len(records) > 1 and len(record.letters) >= _MIN_OWN_CHOICE
        groups[_find_own_species(record, choice) if has_a_say else None].append(record)
    return [
        (
            choice._replace(
                model=choice.library[name].with_code(choice.model.code),
                description=f"the {name} model for the records that it fits better",
            )
            if name
            else choice,
            members,
        )
        for name, members in groups.items()
    ]


def _find_own_species(record: Record, choice: Choice) -> str | None:
    sample = sample_contigs(cut_at_gaps([record]), _RECORD_BASES)
    counts = _count(sample)
    name = _find_likeliest(counts, {"": choice.model, **choice.library})
    if not name or not _is_same_kind(counts, rival := choice.library[name]):
        return None
    theirs, ours = (_weigh_model(each, sample) for each in (rival, choice.model))
    # A mammal's record may have too few genes to win by its proteins.
    is_better = theirs.beats(ours) or (rival.has_islands and not ours.beats(theirs))
    return name if is_better else None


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
    theirs, ours = (_weigh_model(each, sample) for each in (rival, model))
    return favourite if theirs.beats(ours) else None


def _weigh_model(model: SplicedModel, sample: Sequence[Record]) -> ProteinEvidence:
    return weigh_proteins(call_spliced_genes(model, sample).genes)


def _has_its_transposons(sample: Sequence[Record], model: SplicedModel) -> bool:
    """Heterochromatin has an odd composition, but its transposons give its species away."""
    return measure_transposon_cover(model.repeats, [r.letters for r in sample]) > _TELLING_COVER


def _is_near(counts: Array, library: Library) -> bool:
    """Whether the DNA is far nearer to one species than to any other, as its odd regions are."""
    own = np.log(normalise(counts + 1))
    nearest, second, *_ = sorted(
        (counts * (own - np.log(normalise(model.composition + 1)))).sum()
        for model in library.values()
    )
    return bool(nearest < _NEAR_FRACTION * second)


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
