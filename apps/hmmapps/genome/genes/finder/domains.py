"""Fit the network that tells eukaryotic from microbial DNA, on real and rewritten genomes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from hmmapps import Source
from hmmapps.genome.formats.sequences import read_records
from hmmapps.genome.genes.data.genome import build_genome
from hmmapps.genome.genes.data.reference import group_isoforms
from hmmapps.genome.genes.finder.corpus import Specimen
from hmmapps.genome.genes.finder.descent import Batch, differentiate_logistic, fit_network
from hmmapps.genome.genes.finder.simulation import build_compact_genome, decay_genes, extract_locus
from hmmapps.genome.genes.formats.matching import attach_reference
from hmmapps.genome.genes.model.arrays import Array, sort_distinct
from hmmapps.genome.genes.model.kernels.proteins import insert_words
from hmmapps.genome.genes.model.kernels.tallies import RNA_KMER_CODONS
from hmmapps.genome.genes.model.microbial.candidates import MARGIN
from hmmapps.genome.genes.model.microbial.model import PriorModel
from hmmapps.genome.genes.model.microbial.pooling.evidence import weigh_evidence
from hmmapps.genome.genes.model.microbial.pooling.features import (
    PROTEIN_FEATURES,
    REPEAT_FEATURES,
    SIZE_FEATURES,
    count_rna_kmers,
)
from hmmapps.genome.genes.model.microbial.pooling.sampling import (
    LONG_PIECE_LENGTH,
    PIECE_LENGTH,
    map_in_chunks,
    sample_dna,
)
from hmmapps.genome.genes.model.network import Network, use_one_blas_thread
from hmmapps.genome.genes.model.strands import ASSEMBLY_GAP, BothStrands
from hmmapps.reports import is_available

EUKARYOTES = {
    "human-chrX": "human",
    "fly-2L": "fly",
    "worm": "worm",
    "arabidopsis": "arabidopsis",
    "yeast": "yeasts",
    "pombe": "yeasts",
    "zymoseptoria": "zymoseptoria",
    "plasmodium": "plasmodium",
}
"""The data sets, and the groups that are left out together in validation."""

# The arguments of `build_compact_genome`, after some kinds of eukaryote that the data lack.
_COMPACT_KINDS = {
    "dense yeast": (200, 0.0, 0.5),
    "microsporidian": (45, 0.0, 0.5),
    "GC-rich alga": (150, 0.65, 0.5),
    "AT-rich protist": (100, -0.4, 0.5),
    "trypanosome": (400, 0.4, 0.03),
}
_COMPACT_GENES, _DECAYED_BASES, _DECAYED_FRACTION = 300, 400_000, 0.4
# How many examples each kind of DNA gives, relative to a microbial genome.
_WEIGHTS = {"genomes": 1.0, "phages": 0.15, "plasmids": 0.25, "decayed": 0.1, "rRNA": 0.05}
_REAL_WEIGHT, _COMPACT_WEIGHT = 2.2, 0.3
# The range of a sample's size, that of its pieces' length if it has pieces, and how many are drawn.
_DRAWS = [
    ((60, 1000), None, 500),
    ((1000, 8000), None, 400),
    ((8000, 100_000), None, 60),
    ((6000, 12_000), (PIECE_LENGTH, PIECE_LENGTH), 120),
    ((12_000, 100_000), (PIECE_LENGTH, PIECE_LENGTH), 30),
    ((40_000, 400_000), (LONG_PIECE_LENGTH, LONG_PIECE_LENGTH), 6),
    ((10_000, 60_000), (70, PIECE_LENGTH), 50),
]
_MIN_RNA_GENERA, _N_RNA_BLOCKS, _MIN_OPERON_LENGTH, _MIN_OPERON_KMERS = 3, 1 << 12, 1000, 30
_WIDTHS, _EPOCHS, _BATCH, _COPIES = (32, 16), 4, 512, 3
_NOISE, _SWAP_RATE = 0.3, 0.08  # The first is in standard deviations between microbial genomes.


class Organism(NamedTuple):
    """Some DNA of a known domain, real or rewritten.

    Attributes:
        name: The data set that it comes from.
        kind: `real` or one of `_COMPACT_KINDS` for a eukaryote, and otherwise one of `_WEIGHTS`.
        group: What is left out together in validation.
        letters: Its records, with gaps between them.
    """

    name: str
    kind: str
    group: str
    letters: bytes

    @property
    def is_eukaryote(self) -> bool:
        return self.kind not in _WEIGHTS


class Examples(NamedTuple):
    """An organism's samples, as features of shape (features, samples)."""

    organism: Organism
    features: Array


@use_one_blas_thread()
def add_eukaryote_model(
    prior: PriorModel, corpus: Sequence[Specimen], eukaryotes: list[Organism]
) -> PriorModel:
    """Return a microbial prior with the two parts that tell which DNA it is for."""
    prior = replace(prior, rna_kmers=filter_rna_kmers(corpus))
    organisms = [*eukaryotes, *list_microbes(corpus, prior.rna_kmers)]
    return replace(prior, eukaryote=fit_eukaryote_network(draw_examples(organisms, prior)))


def load_eukaryotes() -> list[Organism]:
    """Read the eukaryotes, and build compact genomes from the genes of each."""
    rng, organisms = np.random.default_rng(0), []
    for name, group in EUKARYOTES.items():
        if not is_available(name, f"{name}-genes"):
            continue
        genome = build_genome(name, read_records(Source(name)))
        [(_, reference)] = attach_reference([genome], Source(f"{name}-genes"))
        sequences = [record.letters for record in genome.records]
        letters = ASSEMBLY_GAP.join(each.replace(b"N", b"") for each in sequences)
        organisms.append(Organism(name, "real", group, letters))
        genes = [isoforms[0] for isoforms in group_isoforms(reference)]
        for kind, arguments in _COMPACT_KINDS.items():
            drawn = (genes[k] for k in rng.permutation(len(genes))[:_COMPACT_GENES])
            loci = [extract_locus(sequences[gene.record], gene) for gene in drawn]
            letters = build_compact_genome(loci, *arguments, rng)
            organisms.append(Organism(name, kind, group, letters))
    return organisms


def list_microbes(corpus: Sequence[Specimen], rna_kmers: Array) -> Iterator[Organism]:
    """Yield each specimen and, for a genome, its DNA that is poor in genes: decayed, or rRNA."""
    rng = np.random.default_rng(0)
    for each in corpus:
        variants = {each.kind: ASSEMBLY_GAP.join(record.letters for record in each.records)}
        if each.kind == "genomes":
            longest = int(np.argmax([len(record.letters) for record in each.records]))
            letters = bytes(each.records[longest].letters[:_DECAYED_BASES])
            genes = each.genes[each.genes[:, 0] == longest, 1:3]
            variants["decayed"] = decay_genes(letters, genes, _DECAYED_FRACTION, rng)
            spacers = _list_spacers(each, _MIN_OPERON_LENGTH)
            is_rna = count_rna_kmers(BothStrands(spacers, MARGIN), rna_kmers) > _MIN_OPERON_KMERS
            variants["rRNA"] = ASSEMBLY_GAP.join(spacers[k] for k in np.flatnonzero(is_rna))
        for kind, letters in variants.items():
            if letters:
                yield Organism(each.name, kind, each.genus, letters)


def filter_rna_kmers(corpus: Sequence[Specimen]) -> Array:
    """Return a Bloom filter of the intergenic k-mers that several genera share, on either strand.

    These are nearly all from ribosomal and transfer RNA.
    """
    by_genus = defaultdict[str, list[bytes]](list)
    for each in corpus:
        by_genus[each.genus] += _list_spacers(each, 300)
    kmers = np.concatenate([_list_kmers(spacers) for spacers in by_genus.values()])
    kmers.sort()
    later, earlier = kmers[_MIN_RNA_GENERA - 1 :], kmers[: 1 - _MIN_RNA_GENERA]
    bloom_filter = np.zeros(_N_RNA_BLOCKS, np.uint64)
    insert_words(later[later == earlier], bloom_filter)
    return bloom_filter


def draw_examples(organisms: list[Organism], prior: PriorModel, scale: float = 1) -> list[Examples]:
    """Describe DNA of all lengths, whole and sampled as `assign_records` samples it."""
    rng, examples = np.random.default_rng(0), []
    for organism in organisms:
        weight = _WEIGHTS.get(
            organism.kind, _REAL_WEIGHT if organism.kind == "real" else _COMPACT_WEIGHT
        )
        samples = [
            _draw_sample(organism.letters, sizes, piece_lengths, rng)
            for sizes, piece_lengths, count in _DRAWS
            for _ in range(round(count * weight * scale))
        ]
        [features] = map_in_chunks(lambda dna: (weigh_evidence(dna, prior).features,), samples)
        examples.append(Examples(organism, features.T))
    return examples


def fit_eukaryote_network(examples: list[Examples]) -> Network:
    """Fit log odds, with both classes of equal weight.

    The species are few, so each example is moved at random, as if it were another species'. A few
    get any other example's repeats or proteins, so that no one kind of evidence can decide.
    """
    rng = np.random.default_rng(0)
    features = np.concatenate([each.features for each in examples], axis=1)
    truth = np.concatenate([np.full(f.shape[1], each.is_eukaryote) for each, f in examples])
    typical = [
        f[:, f[0] >= np.quantile(f[0], 0.95)].mean(axis=1)  # The first feature is the length.
        for each, f in examples
        if each.kind == "genomes"
    ]
    spreads = _NOISE * np.std(typical, axis=0)[:, None]
    spreads[SIZE_FEATURES] = 0
    order, batches = np.concatenate([rng.permutation(len(truth)) for _ in range(_COPIES)]), []
    for rows in np.array_split(order, len(order) // _BATCH + 1):
        moved = features[:, rows]
        for kind in REPEAT_FEATURES, PROTEIN_FEATURES:
            is_swapped = rng.random(len(rows)) < _SWAP_RATE
            moved[kind, is_swapped] = features[kind, rng.choice(len(truth), is_swapped.sum())]
        moved += spreads * rng.standard_normal(moved.shape, np.float32)
        batches.append(Batch(moved, partial(differentiate_logistic, truth[rows])))
    network = fit_network(batches, _WIDTHS, _EPOCHS)
    network.layers[-1][0, -1] -= np.log(truth.sum() / (~truth).sum())
    return network


def _draw_sample(
    letters: bytes,
    sizes: tuple[int, int],
    piece_lengths: tuple[int, int] | None,
    rng: np.random.Generator,
) -> bytes:
    """Take a stretch of a log-uniform size, or pieces that add up to it from a longer stretch."""
    size, piece_length = (
        round(low * (high / low) ** rng.random()) for low, high in (sizes, piece_lengths or sizes)
    )
    span = 4 * size if piece_lengths else size
    start = rng.integers(max(len(letters) - span, 0) + 1)
    drawn = letters[start : start + span]
    return sample_dna(drawn, size // piece_length, piece_length) if piece_lengths else drawn


def _list_spacers(specimen: Specimen, min_length: int) -> list[bytes]:
    """Return the long stretches between consecutive genes."""
    records, _, ends, _ = specimen.genes[:-1].T
    next_records, starts, _, _ = specimen.genes[1:].T
    is_long = (records == next_records) & (starts - ends >= min_length)
    spans = np.column_stack([records, ends, starts])[is_long].tolist()
    return [bytes(specimen.records[record].letters[left:right]) for record, left, right in spans]


def _list_kmers(sequences: list[bytes]) -> Array:
    """Return the distinct k-mers of both strands whose G + C is too even to be shared by chance."""
    codons, length = BothStrands(sequences, MARGIN).codons, 3 * RNA_KMER_CODONS
    parts = [codons[k : k - length] for k in range(0, length, 3)]
    kmers = np.zeros(len(parts[0]), np.int64)
    for part in parts:
        kmers = kmers << 6 | part
    n_gc = np.bitwise_count((kmers ^ kmers >> 1) & int("01" * length, 2))
    is_even = (np.max(parts, axis=0) < 64) & (3 * n_gc >= length) & (4 * n_gc <= 3 * length)
    return sort_distinct(kmers[is_even])
