"""Fit the shipped `PriorModel`: `python -m hmmapps.genome.genes.finder.rebuild OUTPUT`."""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hmmapps import Source
from hmmapps.genome.formats.records import Record
from hmmapps.genome.formats.sequences import read_records
from hmmapps.genome.genes.data.genetic_codes import STOP_CODONS, TGA, TGG
from hmmapps.genome.genes.data.genome import build_genome
from hmmapps.genome.genes.data.reference import as_rows
from hmmapps.genome.genes.formats.matching import attach_reference
from hmmapps.genome.genes.model.arrays import Array, normalise
from hmmapps.genome.genes.model.microbial.calling import apply_model
from hmmapps.genome.genes.model.microbial.candidates import lay_out_records
from hmmapps.genome.genes.model.microbial.confidence import (
    N_CONFIDENCE_FEATURES,
    compute_confidence_features,
    select_orfs,
)
from hmmapps.genome.genes.model.microbial.finder import (
    MAX_MICROBIAL_BASES,
    PRIOR_FILE,
    prepare_candidates,
)
from hmmapps.genome.genes.model.microbial.model import PriorModel
from hmmapps.genome.genes.model.microbial.scores.coding import (
    GC_LEVELS,
    GcCodingModel,
    count_gene_hexamers,
    expand_gc,
    measure_local_gc,
    to_gc_level,
)
from hmmapps.genome.genes.model.microbial.scores.lengths import count_distances, estimate_distances
from hmmapps.genome.genes.model.microbial.scores.start_sites import (
    StartSiteModel,
    make_shine_dalgarno_model,
)
from hmmapps.genome.genes.model.microbial.storage import PRIOR_KIND, pack_prior
from hmmapps.genome.genes.model.microbial.training import self_train, train_supervised
from hmmapps.io.model_files import write_model

CODES = {"ecoli": 11, "bsub": 11, "mtb": 11, "mgen": 4}

_MAX_CODONS = 50_000  # Of one genome at one GC level, so that no genome dominates.
_USAGE_RIDGE, _HEXAMER_RIDGE = (0.1, 0.1, 900.0), (3.0, 30.0, 1e6)  # for each term of `expand_gc`
_CONTIG_LENGTH, _SHORT_INPUTS = 4_000, [(4_000, 80), (40_000, 8)]


class AnnotatedGenome(NamedTuple):
    """A finished genome with its genes, as rows of record, start, end and strand."""

    record: Record
    genes: Array
    code: int


def fit_prior(genomes: list[AnnotatedGenome]) -> PriorModel:
    records, starts, ends, strands = _pool_genes(genomes).T
    shifts = records * MAX_MICROBIAL_BASES
    distances = count_distances(starts + shifts, ends + shifts, strands < 0, records)
    coding = _fit_coding(genomes)
    prior = PriorModel(
        coding,
        make_shine_dalgarno_model(),
        estimate_distances(distances),
        np.zeros(N_CONFIDENCE_FEATURES),
    )
    prior = replace(prior, start_sites=_fit_start_sites(genomes, prior))
    examples = [
        _collect_examples(pieces, genome, prior)
        for genome in genomes
        for pieces in _cut_inputs(genome)
    ]
    return replace(
        prior, confidence_weights=_fit_logistic(*map(np.concatenate, zip(*examples, strict=True)))
    )


def _fit_start_sites(genomes: list[AnnotatedGenome], prior: PriorModel) -> StartSiteModel:
    candidates, code = prepare_candidates([genome.record for genome in genomes], 11, prior)
    return train_supervised(
        candidates, candidates.is_among(_pool_genes(genomes)), code, prior
    ).start_sites


def _pool_genes(genomes: list[AnnotatedGenome]) -> Array:
    """Pool the genes, with each genome as one record."""
    return np.concatenate([np.insert(g.genes[:, 1:], 0, k, axis=1) for k, g in enumerate(genomes)])


def _fit_coding(genomes: list[AnnotatedGenome]) -> GcCodingModel:
    counts = np.zeros((len(GC_LEVELS), 2, 64, 64))
    for genome in genomes:
        dna = lay_out_records([genome.record])
        begins, ends = dna.locate_genes(genome.genes[genome.genes[:, 2] <= dna.lengths[0]])
        levels = to_gc_level(measure_local_gc(dna, begins, ends))
        genome_counts = count_gene_hexamers(dna, begins, ends, levels, len(GC_LEVELS))
        if TGA not in STOP_CODONS[genome.code]:
            for coding in genome_counts[:, 0], genome_counts[:, 0].swapaxes(1, 2):
                coding[:, TGG] += coding[:, TGA]
                coding[:, TGA] = 0
        counts += genome_counts / (
            genome_counts.sum(axis=(2, 3), keepdims=True) / _MAX_CODONS
        ).clip(min=1)
    usage = _fit_log_linear(
        counts.sum(axis=2, keepdims=True), np.zeros((3, 2, 1, 64)), _USAGE_RIDGE
    )
    weights = _fit_log_linear(counts, np.broadcast_to(usage, (3, 2, 64, 64)), _HEXAMER_RIDGE)
    return GcCodingModel(weights.astype(np.float32))


def _fit_log_linear(counts: Array, centre: Array, ridge: tuple[float, ...]) -> Array:
    """Fit a log-linear model in GC content by damped Newton steps, shrinking to `centre`."""
    basis, change = expand_gc(GC_LEVELS), np.zeros(centre.shape)
    squares = basis[:, :, None] * basis[:, None]
    for _ in range(30):
        expected = normalise(np.exp(np.tensordot(basis, centre + change, 1)))
        expected *= counts.sum(axis=-1, keepdims=True)
        gradients = (
            np.tensordot(counts - expected, basis, (0, 0)) - np.moveaxis(change, 0, -1) * ridge
        )
        hessians = np.tensordot(expected, squares, (0, 0)) + np.diag(ridge)
        steps = np.linalg.solve(hessians, gradients[..., None])[..., 0]
        change += 0.7 * np.moveaxis(steps, -1, 0).clip(-0.5, 0.5)
    return np.asarray(centre + change)


def _cut_inputs(genome: AnnotatedGenome) -> Iterator[list[tuple[int, int]]]:
    """Yield inputs as lists of intervals: the whole genome, a draft assembly, and short pieces."""
    size = len(genome.record.letters)
    yield [(0, size)]
    yield [(start, start + _CONTIG_LENGTH) for start in range(0, size, _CONTIG_LENGTH)]
    for length, count in _SHORT_INPUTS:
        for start in np.linspace(0, size - length, count, dtype=int):
            yield [(start, start + length)]


def _collect_examples(
    pieces: list[tuple[int, int]], genome: AnnotatedGenome, prior: PriorModel
) -> tuple[Array, Array]:
    """Return each ORF's confidence features, and whether it is an annotated gene."""
    records = [Record("", genome.record.letters[start:end]) for start, end in pieces]
    candidates, code = prepare_candidates(records, genome.code, prior)
    posteriors = apply_model(self_train(candidates, code, prior), candidates)
    chosen, dna = select_orfs(posteriors), candidates.dna
    lefts, rights, is_reverse = dna.to_forward(
        posteriors.candidates.begins[chosen], posteriors.candidates.ends[chosen]
    )
    shifts = (np.array(pieces)[:, 0] - dna.offsets)[dna.find_sequence(lefts)]
    last_codons = np.where(is_reverse, lefts, rights - 3) + shifts

    is_gene = np.zeros((2, len(genome.record.letters)), bool)
    for _, start, end, strand in genome.genes.tolist():
        is_gene[int(strand < 0), start:end:3] = True
    return compute_confidence_features(posteriors, chosen), is_gene[
        is_reverse.astype(int), last_codons
    ]


def _fit_logistic(inputs: Array, truth: Array) -> Array:
    """Fit a ridge logistic regression by Newton's method."""
    weights = np.zeros(inputs.shape[1])
    for _ in range(20):
        probabilities = 1 / (1 + np.exp(-inputs @ weights))
        hessian = (inputs.T * probabilities * (1 - probabilities)) @ inputs + 0.1 * np.eye(
            len(weights)
        )
        weights += np.linalg.solve(hessian, (truth - probabilities) @ inputs - 0.1 * weights)
    return weights


def from_catalogue(name: str) -> AnnotatedGenome:
    genome = build_genome(name, read_records(Source(name)))
    [(_, reference)] = attach_reference([genome], Source(f"{name}-genes"))
    [record] = genome.records
    return AnnotatedGenome(record, as_rows(reference), CODES[name])


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description="Fit the gene finder's prior.")
    parser.add_argument("output", type=Path, help=f"the shipped file is {PRIOR_FILE}")
    output = parser.parse_args(arguments).output
    prior = fit_prior([from_catalogue(name) for name in CODES])
    write_model(output, PRIOR_KIND, pack_prior(prior))


if __name__ == "__main__":
    main()
