"""Fits the shipped `Typical`: `python -m hmmapps.genome.genes.finder.rebuild OUTPUT`."""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hmmapps import Source
from hmmapps.genome.formats.records import Record
from hmmapps.genome.formats.sequences import read_records
from hmmapps.genome.genes.formats.codes import STOPS, TGA, TGG, shares
from hmmapps.genome.genes.formats.genome import gathered
from hmmapps.genome.genes.formats.known import as_rows, with_known_genes
from hmmapps.genome.genes.model.microbial.calling import parse_under
from hmmapps.genome.genes.model.microbial.coding import (
    GC_LEVELS,
    TypicalCoding,
    gc_level,
    gc_powers,
)
from hmmapps.genome.genes.model.microbial.confidence import N_EVIDENCE, evidence, worth_judging
from hmmapps.genome.genes.model.microbial.dna import Dna
from hmmapps.genome.genes.model.microbial.finder import (
    MOST_BASES,
    TYPICAL_FILE,
    TYPICAL_KIND,
    packed,
    prepared,
)
from hmmapps.genome.genes.model.microbial.kernels.orfs import Array
from hmmapps.genome.genes.model.microbial.model import Typical
from hmmapps.genome.genes.model.microbial.sites import Sites, shine_dalgarno
from hmmapps.genome.genes.model.microbial.spacing import gap_counts, gap_shares
from hmmapps.genome.genes.model.microbial.training import self_trained, trained_on
from hmmapps.io.model_files import write_model

CODES = {"ecoli": 11, "bsub": 11, "mtb": 11, "mgen": 4}

_MOST_CODONS = 50_000  # Of one genome at one level of G + C, so that no genome dominates.
_USAGE_RIDGE, _PAIR_RIDGE = (0.1, 0.1, 900.0), (3.0, 30.0, 1e6)  # For each of `gc_powers`.
_CONTIG, _SHORT_INPUTS = 4_000, [(4_000, 80), (40_000, 8)]


class Annotated(NamedTuple):
    record: Record
    genes: Array
    """Rows of record, start, end and strand."""
    code: int


def fit_typical(genomes: list[Annotated]) -> Typical:
    records, starts, ends, strands = _numbered(genomes).T
    apart = records * MOST_BASES
    gaps = gap_counts(starts + apart, ends + apart, strands < 0, records)
    coding = _fit_coding(genomes)
    typical = Typical(coding, shine_dalgarno(), gap_shares(gaps), np.zeros(N_EVIDENCE))
    typical = replace(typical, sites=_fit_sites(genomes, typical))
    examples = [
        _examples(pieces, genome, typical) for genome in genomes for pieces in _inputs(genome)
    ]
    return replace(typical, judgement=_logistic(*map(np.concatenate, zip(*examples, strict=True))))


def _fit_sites(genomes: list[Annotated], typical: Typical) -> Sites:
    candidates, code = prepared([genome.record for genome in genomes], 11, typical)
    return trained_on(candidates, candidates.among(_numbered(genomes)), code, typical).sites


def _numbered(genomes: list[Annotated]) -> Array:
    """All genes, with each genome as one record."""
    return np.concatenate([np.insert(g.genes[:, 1:], 0, k, axis=1) for k, g in enumerate(genomes)])


def _fit_coding(genomes: list[Annotated]) -> TypicalCoding:
    counts = np.zeros((len(GC_LEVELS), 2, 64, 64))
    for genome in genomes:
        dna = Dna([genome.record])
        begins, ends = dna.stretches_of(genome.genes[genome.genes[:, 2] <= dna.lengths[0]])
        own = dna.pair_counts(begins, ends, gc_level(dna.gc_around(begins, ends)), len(GC_LEVELS))
        if TGA not in STOPS[genome.code]:
            for coding in own[:, 0], own[:, 0].swapaxes(1, 2):
                coding[:, TGG] += coding[:, TGA]
                coding[:, TGA] = 0
        counts += own / (own.sum(axis=(2, 3), keepdims=True) / _MOST_CODONS).clip(min=1)
    usage = _log_linear(counts.sum(axis=2, keepdims=True), np.zeros((3, 2, 1, 64)), _USAGE_RIDGE)
    weights = _log_linear(counts, np.broadcast_to(usage, (3, 2, 64, 64)), _PAIR_RIDGE)
    return TypicalCoding(weights.astype(np.float32))


def _log_linear(counts: Array, centre: Array, ridge: tuple[float, ...]) -> Array:
    """Damped Newton steps for each cell's weights, which the `ridge` draws towards `centre`."""
    powers, change = gc_powers(GC_LEVELS), np.zeros(centre.shape)
    squares = powers[:, :, None] * powers[:, None]
    for _ in range(30):
        expected = shares(np.exp(np.tensordot(powers, centre + change, 1)))
        expected *= counts.sum(axis=-1, keepdims=True)
        slopes = (
            np.tensordot(counts - expected, powers, (0, 0)) - np.moveaxis(change, 0, -1) * ridge
        )
        curvatures = np.tensordot(expected, squares, (0, 0)) + np.diag(ridge)
        steps = np.linalg.solve(curvatures, slopes[..., None])[..., 0]
        change += 0.7 * np.moveaxis(steps, -1, 0).clip(-0.5, 0.5)
    return np.asarray(centre + change)


def _inputs(genome: Annotated) -> Iterator[list[tuple[int, int]]]:
    """The genome whole, as a draft, and in pieces that are each an input of their own."""
    size = len(genome.record.letters)
    yield [(0, size)]
    yield [(start, start + _CONTIG) for start in range(0, size, _CONTIG)]
    for length, count in _SHORT_INPUTS:
        for start in np.linspace(0, size - length, count, dtype=int):
            yield [(start, start + length)]


def _examples(
    pieces: list[tuple[int, int]], genome: Annotated, typical: Typical
) -> tuple[Array, Array]:
    """The evidence for each frame, and whether it is that of a known gene."""
    records = [Record("", genome.record.letters[start:end]) for start, end in pieces]
    candidates, code = prepared(records, genome.code, typical)
    parse = parse_under(self_trained(candidates, code, typical), candidates)
    chosen, dna = worth_judging(parse), candidates.dna
    lefts, rights, is_reverse = dna.on_one_strand(
        parse.candidates.begins[chosen], parse.candidates.ends[chosen]
    )
    shifts = (np.array(pieces)[:, 0] - dna.offsets)[dna.record_of(lefts)]
    last_codons = np.where(is_reverse, lefts, rights - 3) + shifts

    is_gene = np.zeros((2, len(genome.record.letters)), bool)
    for _, start, end, strand in genome.genes.tolist():
        is_gene[int(strand < 0), start:end:3] = True
    return evidence(parse, chosen), is_gene[is_reverse.astype(int), last_codons]


def _logistic(inputs: Array, truth: Array) -> Array:
    weights = np.zeros(inputs.shape[1])
    for _ in range(20):
        guesses = 1 / (1 + np.exp(-inputs @ weights))
        curvature = (inputs.T * guesses * (1 - guesses)) @ inputs + 0.1 * np.eye(len(weights))
        weights += np.linalg.solve(curvature, (truth - guesses) @ inputs - 0.1 * weights)
    return weights


def from_catalogue(name: str) -> Annotated:
    genome = gathered(name, read_records(Source(name)))
    [(_, known)] = with_known_genes([genome], Source(f"{name}-genes"))
    [record] = genome.records
    return Annotated(record, as_rows(known), CODES[name])


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description="Fit the gene finder's starting values.")
    parser.add_argument("output", type=Path, help=f"the shipped file is {TYPICAL_FILE}")
    output = parser.parse_args(arguments).output
    typical = fit_typical([from_catalogue(name) for name in CODES])
    write_model(output, TYPICAL_KIND, packed(typical))


if __name__ == "__main__":
    main()
