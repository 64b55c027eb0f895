"""The features from which a network tells a eukaryote's DNA from a microbe's.

Microbes pack genes into operons, start them at ribosome-binding sites, and avoid simple repeats,
in DNA and in proteins. No feature is a table of k-mers, which would only recognise the species that
it was fitted to. Each is shrunk by a pseudocount, so that little DNA says little.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hmmapps.genome.genes.model.arrays import Array, normalise
from hmmapps.genome.genes.model.kernels import tallies
from hmmapps.genome.genes.model.microbial.model import PriorModel
from hmmapps.genome.genes.model.microbial.pooling.parsing import Parse
from hmmapps.genome.genes.model.microbial.scores.coding import BACTERIA
from hmmapps.genome.genes.model.microbial.scores.proteins import AMINO_ACIDS, tabulate_letters
from hmmapps.genome.genes.model.strands import BothStrands

N_FEATURES, SIZE_FEATURES = 68, slice(0, 2)
REPEAT_FEATURES, PROTEIN_FEATURES = slice(5, 13), slice(13, 36)

_DISTANCE_EDGES = np.array([-20, -5, 1, 20, 50, 120, 300, 700])
_LENGTH_EDGES = np.array([300, 600, 1200, 2400])
# Rough frequencies of `AMINO_ACIDS`, towards which those of a short protein are shrunk.
_PER_MILLE = [83, 10, 55, 65, 40, 70, 20, 65, 55, 100, 23, 40, 43, 36, 54, 63, 53, 70, 12, 32]
_USUAL_RESIDUES = normalise(np.array(_PER_MILLE, np.float32))[:, None]
_REPEAT_PSEUDOCOUNTS = np.array([[2], [0.5], [1], [0.5], [0.5]], np.float32)
_RESIDUE_REPEAT_PSEUDOCOUNTS = np.array([[10], [20], [3]], np.float32)


class _GeneTallies(NamedTuple):
    """Sums over each record's probable genes. The first axis of each is the record.

    Attributes:
        residues: As `count_residues` gives them.
        starts: As `weigh_starts` gives them.
        neighbours: As `count_neighbours` gives them.
        lengths: The bases in genes of each class of length.
        scores: The log total of all paths, the genes' coding scores, and their number.
    """

    residues: Array
    starts: Array
    neighbours: Array
    lengths: Array
    scores: Array


def describe_records(parses: Sequence[Parse], chosen: Array, prior: PriorModel) -> Array:
    """Return each record's features under `parses[chosen[record]]`: (features, records).

    The first parse is that of the usual code. The last feature is what the chosen one gains on it.
    """
    dna, n_records = parses[0].candidates.dna, len(chosen)
    genes = _GeneTallies(
        np.zeros((n_records, tallies.N_RESIDUE_TALLIES), np.int32),
        np.zeros((n_records, tallies.N_START_TALLIES), np.float32),
        np.zeros((n_records, 3, len(_DISTANCE_EDGES) + 1), np.float32),
        np.zeros((n_records, len(_LENGTH_EDGES) + 1), np.float32),
        np.zeros((n_records, 3), np.float32),
    )
    for index, parse in enumerate(parses):
        if (is_chosen := chosen == index).any():
            genes.scores[is_chosen, 0] = parse.totals[is_chosen]
            _tally(parse.select((parse.posteriors > 0.5) & is_chosen[parse.records]), prior, genes)
    counts = np.empty((n_records, tallies.N_REPEAT_TALLIES), np.float32)
    tallies.count_repeats(dna.codons, dna.bounds, counts)
    (n_bases, n_gc, n_pieces), repeats = counts.T[:3], counts.T[3:]
    gc = (n_gc + 50) / (n_bases + 100)
    rna = np.log1p(count_rna_kmers(dna, prior.rna_kmers) * 1000 / (n_bases + 100))
    gain = np.log1p((genes.scores[:, 0] - parses[0].totals).clip(min=0) * 1000 / (n_bases + 1000))
    rows = [
        np.array([np.log(n_bases + 30), np.log(n_pieces.clip(min=1)), gc, (gc - 0.5) ** 2, rna]),
        *_describe_repeats(repeats, n_bases, gc),
        *_describe_proteins(genes.residues.T.astype(np.float32, order="C")),
        *_describe_genes(genes, n_bases, gc),
        gain[None],
    ]
    return np.concatenate(rows, dtype=np.float32)


def count_rna_kmers(dna: BothStrands, kmers: Array) -> Array:
    """Count each sequence's conserved k-mers of ribosomal and transfer RNA."""
    counts = np.empty(len(dna.lengths), np.float32)
    tallies.count_rna_kmers(dna.codons, dna.bounds, kmers, counts)
    return counts


def _tally(parse: Parse, prior: PriorModel, sums: _GeneTallies) -> None:
    (dna, begins, ends), records, every = parse.locate(), parse.records, parse.candidates
    letters, sites = tabulate_letters(parse.code, AMINO_ACIDS), prior.start_sites[BACTERIA]
    tallies.count_residues(dna.codons, begins, ends, records, letters, sums.residues)
    starts = every.begins, every.ends, parse.scores, parse.genes, records
    tallies.weigh_starts(dna.codons, *starts, sites.rbs_odds, sites.spacers, sums.starts)
    spans = dna.to_forward(begins, ends)
    order = np.argsort(spans[0], kind="stable")
    lefts, rights, is_reverse = (each[order] for each in spans)
    tallies.count_neighbours(
        dna.codons, lefts, rights, is_reverse, records[order], _DISTANCE_EDGES, sums.neighbours
    )
    lengths = (ends - begins).astype(np.float32)
    np.add.at(sums.lengths, (records, _LENGTH_EDGES.searchsorted(lengths)), lengths)
    sums.scores[:, 1] += np.bincount(records, every.prior_coding[parse.genes], len(parse.totals))
    sums.scores[:, 2] += np.bincount(records, minlength=len(parse.totals))


def _describe_repeats(repeats: Array, n_bases: Array, gc: Array) -> list[Array]:
    """Compare the simple repeats with what chance would give, and with the length."""
    weak, strong = (1 - gc) / 2, gc / 2
    match = 2 * (weak**2 + strong**2)
    expected = [
        repeats[0] * weak**2,
        repeats[0] * weak**5,
        2 * n_bases * strong**6,
        2 * n_bases * match**7,
        8 * n_bases * match**9,
    ]
    return [
        _compare(repeats[1:], np.array(expected), _REPEAT_PSEUDOCOUNTS),
        np.log1p(repeats[[2, 4, 5]] * 10_000 / (n_bases + 1000)),
    ]


def _describe_proteins(residues: Array) -> list[Array]:
    """Give the amino acids' frequencies, and compare their repeats with what chance would give."""
    total = residues[1:21].sum(axis=0)
    frequencies = (residues[1:21] + 200 * _USUAL_RESIDUES) / (total + 200)
    match = (frequencies**2).sum(axis=0)
    expected = np.array([residues[22] / 2, total * match, 1.3 * total * match**2])
    return [
        np.log(frequencies / _USUAL_RESIDUES).clip(-1.2, 1.2),  # Some proteins are one long repeat.
        _compare(residues[21:], expected, _RESIDUE_REPEAT_PSEUDOCOUNTS),
    ]


def _describe_genes(genes: _GeneTallies, n_bases: Array, gc: Array) -> list[Array]:
    """Describe the genes' starts, their spacing and strands, their lengths and their density."""
    (n_starts, rbs, atg, kozak), (total, coding, n_genes) = genes.starts.T, genes.scores.T
    neighbours, lengths = genes.neighbours.transpose(1, 2, 0).copy(), genes.lengths.T.copy()
    in_tandem, opposed = neighbours[0], neighbours[1:].reshape(6, 3, -1).sum(axis=1)
    n_tandem, n_opposed, n_coding = (each.sum(axis=0) for each in (in_tandem, opposed, lengths))
    n_pairs, n_close = n_tandem + n_opposed, in_tandem[:4].sum(axis=0)
    overall = [
        np.log((n_tandem + 3) / (n_opposed + 2)),
        _compare(n_close, n_bases / 5000, 0.5),
        _compare(n_close, 0.15 * n_pairs, 0.7),
        np.log(1.05 - ((n_coding + 200) / (n_bases + 300)).clip(max=1)),
        np.log((n_coding + 2000) / (n_genes + 2)),
        1000 * (n_genes + 1) / (n_bases + 1000),
        30 * total / (n_bases + 300),
        3 * coding / (n_coding + 300),
    ]
    return [
        np.array([rbs, atg - 0.7 * n_starts, kozak - atg * (1 - gc) / 2]) / (n_starts + 3),
        (np.concatenate([in_tandem, opposed]) + 0.2) / (n_pairs + 3),
        (lengths + 50) / (n_bases + 400),
        np.array(overall),
    ]


def _compare(observed: Array, expected: Array, pseudocounts: Array | float) -> Array:
    return np.asarray(np.log((observed + pseudocounts) / (expected + pseudocounts)))
