"""Fit the prior's tables to annotated DNA: hexamers, proteins, start sites and distances."""

from collections import defaultdict
from dataclasses import replace
from functools import reduce
from typing import NamedTuple

import numpy as np

from hmmapps.genome.genes.data.genetic_codes import STOP_CODONS, TGA, TGG, USUAL_CODE
from hmmapps.genome.genes.finder.corpus import Specimen, cut_pieces, draw_spans, mix
from hmmapps.genome.genes.model.arrays import Array, normalise, sort_distinct
from hmmapps.genome.genes.model.kernels import proteins
from hmmapps.genome.genes.model.microbial.candidates import find_candidates, lay_out_records
from hmmapps.genome.genes.model.microbial.model import PriorModel
from hmmapps.genome.genes.model.microbial.pooling.features import N_FEATURES
from hmmapps.genome.genes.model.microbial.posteriors import shortlist_candidates
from hmmapps.genome.genes.model.microbial.scores.coding import (
    ARCHAEA,
    BACTERIA,
    GC_LEVELS,
    GcCodingModel,
    count_gene_hexamers,
    expand_gc,
    measure_local_gc,
    select_table,
)
from hmmapps.genome.genes.model.microbial.scores.lengths import count_distances, estimate_distances
from hmmapps.genome.genes.model.microbial.scores.proteins import (
    AMINO_ACIDS,
    PEPTIDE_SCORE_UNIT,
    SIMILAR_AMINO_ACIDS,
    ProteinModel,
    tabulate_letters,
)
from hmmapps.genome.genes.model.microbial.scores.start_sites import (
    StartSiteModel,
    make_shine_dalgarno_model,
)
from hmmapps.genome.genes.model.microbial.training import train_supervised
from hmmapps.genome.genes.model.network import Network
from hmmapps.genome.genes.model.strands import BothStrands

# So that no genome dominates: its codons at one GC level, its peptides, and its bases for starts.
_MAX_CODONS, _MAX_PEPTIDES, _MAX_BASES = 50_000, 800_000, 300_000
# For each term of `expand_gc`.
_USAGE_RIDGE, _HEXAMER_RIDGE, _DOMAIN_RIDGE = (0.1, 0.1, 900.0), (3.0, 30.0, 1e3), (30.0, 1e3, 1e6)
_PEPTIDE_PSEUDOCOUNT = 200.0
_SMALL_GENE = 210  # bases
_N_BLOCKS, _N_SHORT_BLOCKS = 1 << 18, 1 << 13  # of the Bloom filters
_MAX_CHANCE = 0.1  # A shared word is kept if chance would give it less often than this.
_UNFITTED = Network(())
_NO_EUKARYOTES = Network((np.append(np.zeros(N_FEATURES), -30).astype(np.float32)[None],))


class Counts(NamedTuple):
    """All that the tables need of one specimen.

    Attributes:
        specimen: The specimen.
        hexamers: In genes and in the background, by GC level: shape (levels, 2, 64, 64).
        peptides: In proteins, and in the other five frames of their genes: (2, 20, 20, 20, 20).
        words: The distinct words of its proteins.
        short_words: The distinct short words of its small proteins.
        distances: Those between neighbouring genes, shape (2, 2, N_DISTANCES).
    """

    specimen: Specimen
    hexamers: Array
    peptides: Array
    words: Array
    short_words: Array
    distances: Array


def count_specimen(specimen: Specimen) -> Counts:
    dna = lay_out_records(specimen.records)
    genes = specimen.genes[specimen.genes[:, 2] <= dna.lengths[specimen.genes[:, 0]]]
    begins, ends = dna.locate_genes(genes)
    levels = select_table(0, measure_local_gc(dna, begins, ends))
    hexamers = count_gene_hexamers(dna, begins, ends, levels, len(GC_LEVELS))
    if TGA not in STOP_CODONS[specimen.code]:
        for coding in hexamers[:, 0], hexamers[:, 0].swapaxes(1, 2):
            coding[:, TGG] += coding[:, TGA]
            coding[:, TGA] = 0
    hexamers /= (hexamers.sum(axis=(2, 3), keepdims=True) / _MAX_CODONS).clip(min=1)

    letters = tabulate_letters(specimen.code, SIMILAR_AMINO_ACIDS)
    words, short_words = (
        sort_distinct(_list_words(dna, begins[kept], ends[kept], letters, proteins.WORD_BITS, n))
        for kept, n in [
            (ends > begins, proteins.WORD_LENGTH),
            (ends - begins <= _SMALL_GENE, proteins.SHORT_WORD_LENGTH),
        ]
    )
    lefts, rights, is_reverse = dna.to_forward(begins, ends)
    distances = count_distances(lefts, rights, is_reverse, genes[:, 0])
    peptides = _count_peptides(dna, begins, ends, specimen.code)
    return Counts(specimen, hexamers, peptides, words, short_words, distances)


def fit_tables(counts: list[Counts]) -> PriorModel:
    """Return a prior that has all but its networks, and takes all DNA as microbial."""
    prior = PriorModel(
        _fit_coding(counts),
        _fit_proteins(counts),
        (make_shine_dalgarno_model(),) * 2,
        estimate_distances(reduce(np.add, (each.distances for each in counts))),
        _UNFITTED,
        _UNFITTED,
        np.zeros(1, np.uint64),
        _NO_EUKARYOTES,
    )
    specimens = [each.specimen for each in counts]
    sites = tuple(_fit_start_sites(specimens, domain, prior) for domain in (BACTERIA, ARCHAEA))
    return replace(prior, start_sites=sites)


def _list_words(
    dna: BothStrands, begins: Array, ends: Array, letters: Array, bits: int, length: int
) -> Array:
    words = np.empty(np.sum(ends - begins) // 3 + len(begins) + 1, np.int64)
    return words[: proteins.list_words(dna.codons, begins, ends, letters, bits, length, words)]


def _count_peptides(dna: BothStrands, begins: Array, ends: Array, code: int) -> Array:
    def count(begins: Array, ends: Array) -> Array:
        shape = proteins.PEPTIDE_BITS, proteins.PEPTIDE_LENGTH
        peptides = _list_words(dna, begins, ends, tabulate_letters(code, AMINO_ACIDS), *shape)
        counts = np.bincount(peptides, minlength=proteins.N_PEPTIDES)
        return counts.reshape(32, 32, 32, 32)[1:21, 1:21, 1:21, 1:21].astype(np.float32)

    opposite = dna.flip(begins, ends, np.ones(len(begins), bool))
    frames = [((begins, ends), 1), ((begins, ends), 2), (opposite, 0), (opposite, 1), (opposite, 2)]
    real = count(begins + 3, ends)
    false = reduce(np.add, (count(a + shift, b - 3 + shift) for (a, b), shift in frames))
    return np.asarray(np.array([real, false]) / max(real.sum() / _MAX_PEPTIDES, 1))


def _fit_peptides(counts: Array) -> tuple[Array, Array]:
    """Estimate two Markov chains, each order shrunk to the one below, and return both log odds."""
    probabilities = np.full((2, 1, 1, 1, 20), 1 / 20)
    for n_ignored in reversed(range(proteins.PEPTIDE_LENGTH)):
        seen = counts.sum(axis=tuple(range(1, 1 + n_ignored)), keepdims=True)
        probabilities = normalise(seen + _PEPTIDE_PSEUDOCOUNT * probabilities)
    (real, false), frequencies = probabilities, normalise(counts[0].sum(axis=(0, 1, 2)) + 1)
    scores = np.zeros((2, 32, 32, 32, 32), np.int8)
    log_odds = np.log([real / false, real / frequencies]) / PEPTIDE_SCORE_UNIT
    scores[:, 1:21, 1:21, 1:21, 1:21] = np.rint(log_odds).clip(-127, 127)
    return scores[0].ravel(), scores[1].ravel()


def _fit_proteins(counts: list[Counts]) -> ProteinModel:
    genera = [each.specimen.genus for each in counts]
    words, short_words = [each.words for each in counts], [each.short_words for each in counts]
    return ProteinModel(
        *_fit_peptides(reduce(np.add, (each.peptides for each in counts))),
        _filter_shared(genera, words, proteins.WORD_LENGTH, _N_BLOCKS),
        _filter_shared(genera, short_words, proteins.SHORT_WORD_LENGTH, _N_SHORT_BLOCKS),
    )


def _filter_shared(genera: list[str], lists: list[Array], length: int, n_blocks: int) -> Array:
    """Return a Bloom filter of the words that two genera or more share, and not by chance."""
    by_genus = defaultdict(list)
    for genus, words in zip(genera, lists, strict=True):
        by_genus[genus].append(words)
    words = np.concatenate([sort_distinct(np.concatenate(each)) for each in by_genus.values()])
    shifts = proteins.WORD_BITS * np.arange(length)
    mask = (1 << proteins.WORD_BITS) - 1
    frequencies = normalise(np.bincount(words & mask, minlength=mask + 1) + 1)
    words.sort()
    shared = sort_distinct(words[1:][words[1:] == words[:-1]])
    chances = len(words) * frequencies[shared[:, None] >> shifts & mask].prod(axis=1)
    bloom_filter = np.zeros(n_blocks, np.uint64)
    proteins.insert_words(shared[chances < _MAX_CHANCE], bloom_filter)
    return bloom_filter


def _fit_coding(counts: list[Counts]) -> GcCodingModel:
    """Fit codon usage, then hexamers, then each domain's departure from those."""
    total = reduce(np.add, (each.hexamers for each in counts))
    usage = _fit_log_linear(total.sum(axis=2, keepdims=True), np.zeros((3, 2, 1, 64)), _USAGE_RIDGE)
    common = _fit_log_linear(total, np.broadcast_to(usage, (3, 2, 64, 64)), _HEXAMER_RIDGE)
    archaeal = reduce(np.add, (each.hexamers * each.specimen.is_archaeon for each in counts))
    weights = [
        _fit_log_linear(part, common, _DOMAIN_RIDGE) for part in (total - archaeal, archaeal)
    ]
    return GcCodingModel(np.array(weights, np.float32))


def _fit_log_linear(counts: Array, centre: Array, ridge: tuple[float, ...]) -> Array:
    """Fit a log-linear model in GC content by damped Newton steps, shrinking to `centre`."""
    basis, change = expand_gc(GC_LEVELS), np.zeros(centre.shape)
    squares = basis[:, :, None] * basis[:, None]
    for _ in range(20):
        expected = normalise(np.exp(np.tensordot(basis, centre + change, 1)))
        expected *= counts.sum(axis=-1, keepdims=True)
        gradients = (
            np.tensordot(counts - expected, basis, (0, 0)) - np.moveaxis(change, 0, -1) * ridge
        )
        hessians = np.tensordot(expected, squares, (0, 0)) + np.diag(ridge)
        steps = np.linalg.solve(hessians, gradients[..., None])[..., 0]
        change += 0.7 * np.moveaxis(steps, -1, 0).clip(-0.5, 0.5)
    return np.asarray(centre + change)


def _fit_start_sites(specimens: list[Specimen], domain: int, prior: PriorModel) -> StartSiteModel:
    rng = np.random.default_rng(0)
    pieces = [
        cut_pieces(each, draw_spans(each, 5_000, 20_000, _MAX_BASES, rng))
        for each in specimens
        if (each.is_archaeon, each.code, each.kind) == (domain == ARCHAEA, USUAL_CODE, "genomes")
    ]
    if not pieces:
        return prior.start_sites[domain]
    mixture = mix(pieces, rng)
    dna = lay_out_records(mixture.records)
    candidates = find_candidates(dna, USUAL_CODE, prior.coding, domain)
    genes = candidates[candidates.is_among(mixture.genes)]
    shortlist = shortlist_candidates(dna, USUAL_CODE, prior, domain)
    return train_supervised(genes, shortlist, USUAL_CODE, prior, domain).start_sites
