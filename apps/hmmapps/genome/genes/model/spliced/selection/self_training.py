"""Train a model with introns on unlabelled DNA, by labelling and fitting in turn.

It starts from the content of the DNA's own long ORFs, and from the average of other species'
signals and lengths. Each half of a sample is labelled by tables from the other half, so that a
wrong gene cannot vouch for itself.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from hmmapps import say, track
from hmmapps.genome.formats.intervals import NO_INTERVALS
from hmmapps.genome.formats.records import Record
from hmmapps.genome.genes.data.gene import Gene
from hmmapps.genome.genes.data.genome import Genome
from hmmapps.genome.genes.data.reference import ReferenceGene
from hmmapps.genome.genes.model.arrays import Array
from hmmapps.genome.genes.model.microbial.calling import build_genes
from hmmapps.genome.genes.model.microbial.finder import find_genes
from hmmapps.genome.genes.model.network import use_one_blas_thread
from hmmapps.genome.genes.model.spliced.calling import call_spliced_genes
from hmmapps.genome.genes.model.spliced.contigs import MARGIN, Contig
from hmmapps.genome.genes.model.spliced.model import STANDARD_CODE, SplicedModel
from hmmapps.genome.genes.model.spliced.scores import content
from hmmapps.genome.genes.model.spliced.scores.composition import count_composition
from hmmapps.genome.genes.model.spliced.scores.lengths import LengthDistribution
from hmmapps.genome.genes.model.spliced.scores.repeats import learn_repeats
from hmmapps.genome.genes.model.spliced.selection.proteins import RepeatFilter, weigh_proteins
from hmmapps.genome.genes.model.spliced.selection.sampling import sample_contigs
from hmmapps.genome.genes.model.spliced.storage import round_as_stored
from hmmapps.genome.genes.model.spliced.training import fitting, loci, tables
from hmmapps.genome.genes.model.strands import BothStrands

SAMPLE_BASES, _REPEAT_SAMPLE_BASES = 4_000_000, 60_000_000
_N_ROUNDS, _WEIGHTS_ROUND = 8, 5  # The weights are set free once the tables have settled.
_MIN_ORF_LENGTH, _MIN_GENES_IN_HALF = 450, 5
_CILIATE_CODES = 6, 10  # TAA and TAG code for glutamine in one, and TGA for cysteine in the other.
_EXTRA_COPIES = 2  # With no labels to exempt them, the 16-mers of gene families look repeated too.


def find_repeats(contigs: Sequence[Contig]) -> Array:
    sample = sample_contigs(contigs, _REPEAT_SAMPLE_BASES)
    return learn_repeats(((record.letters, NO_INTERVALS) for record in sample), _EXTRA_COPIES)


@use_one_blas_thread()
def self_train(
    sample: list[Record],
    repeats: Array,
    code: int | None,
    relatives: Sequence[SplicedModel],
    skip_standard_code: bool = False,
) -> SplicedModel | None:
    """Return a model of the sample's genes, or None if it shows too few. `code` may be detected.

    With `skip_standard_code`, DNA with the standard genetic code gives None too.
    """
    drop_repeats, halves = RepeatFilter(sample, repeats, relatives), (sample[::2], sample[1::2])
    orfs = _find_long_orfs(sample, code, drop_repeats)
    if len(orfs) < fitting.MIN_GENES or (skip_standard_code and orfs[0].code == STANDARD_CODE):
        return None
    say(f"self-training on {sum(len(each.letters) for each in sample):,} bases, for up to a minute")

    def label(model: SplicedModel, records: Sequence[Record]) -> loci.LocusSelection:
        genes = drop_repeats(call_spliced_genes(model, records).genes)
        return loci.select_loci(sample, _as_reference(genes), model.code)

    def fit(selection: loci.LocusSelection, weights: Array) -> SplicedModel:
        fitted = tables.fit_tables(selection.loci, orfs[0].code, relatives)
        fitted = fitting.adopt_second_pass(tables.use_true_lengths(fitted, selection), relatives)
        return replace(fitted, weights=weights, repeats=repeats, has_islands=False)

    models, selections = [_make_first_model(sample, orfs, relatives)], list[loci.LocusSelection]()
    weights = models[0].weights
    for number in track(range(_N_ROUNDS), "self-training"):
        selections.append(label(models[-1], halves[number % 2]))
        if len(selections[-1].loci) < _MIN_GENES_IN_HALF:
            return None
        if number == _WEIGHTS_ROUND:
            weights = fitting.fit_fold_weights(models[-2:], [each.loci for each in selections[-2:]])
        is_last = number == _N_ROUNDS - 1
        models.append(fit(loci.join_selections(selections[-1 - is_last :]), weights))
    composition = count_composition(record.letters for record in sample)
    return round_as_stored(replace(models[-1], composition=composition))


def _find_long_orfs(
    sample: list[Record], code: int | None, drop_repeats: RepeatFilter
) -> list[Gene]:
    """Return those of the microbial finder, under the genetic code that gives the best proteins."""

    def find(code: int) -> list[Gene]:
        calls = find_genes(sample, code=code, force=True).calls
        return drop_repeats(build_genes(Genome("", sample), calls, code))

    best = find(code or STANDARD_CODE)
    for rival in () if code else map(find, _CILIATE_CODES):
        best = rival if weigh_proteins(rival).beats(weigh_proteins(best)) else best
    return [gene for gene in best if gene.end - gene.start >= _MIN_ORF_LENGTH]


def _as_reference(genes: Sequence[Gene]) -> list[ReferenceGene]:
    whole = (gene for gene in genes if not any(gene.open_ends))
    return [ReferenceGene(int(gene.sequence), gene.parts, gene.strand) for gene in whole]


def _make_first_model(
    sample: list[Record], orfs: Sequence[Gene], relatives: Sequence[SplicedModel]
) -> SplicedModel:
    def average(parts: Iterable[Array]) -> Array:
        return np.asarray(np.mean(list(parts), axis=0))

    def average_lengths(distributions: Iterable[LengthDistribution]) -> LengthDistribution:
        return LengthDistribution(*map(average, zip(*distributions, strict=True)))

    dna = BothStrands([record.letters for record in sample], MARGIN)
    rows = [(int(orf.sequence), orf.start, orf.end, orf.strand) for orf in orfs]
    begins, ends = dna.locate_genes(np.array(rows))
    coding = content.count_coding_hexamers(dna, begins, ends - 3, begins % 3)
    noncoding = content.count_noncoding_hexamers(dna, begins, ends)
    return SplicedModel(
        average(relative.signals for relative in relatives),
        content.fit_content(coding, noncoding),
        np.log(average(np.exp(relative.exon_lengths) for relative in relatives)),
        average_lengths(relative.introns for relative in relatives),
        average_lengths(relative.intergenic for relative in relatives),
        average(relative.weights for relative in relatives),
        len(orfs),
        orfs[0].code,
    )
