"""The genes of some DNA under a model."""

from typing import NamedTuple

import numpy as np

from hmmapps.genome.genes.model.microbial.candidates import Candidates
from hmmapps.genome.genes.model.microbial.confidence import evidence, worth_judging
from hmmapps.genome.genes.model.microbial.kernels.orfs import Array
from hmmapps.genome.genes.model.microbial.model import GeneModel
from hmmapps.genome.genes.model.microbial.parsing import Parse, parsed, plausible
from hmmapps.genome.genes.model.microbial.spacing import OVERLAP

_START_WEIGHT = 1e-3  # A gene gives up its best start rather than push out a neighbour.


class Found(NamedTuple):
    """Arrays with an entry for each gene, in the order of record and start."""

    records: Array
    starts: Array
    ends: Array
    """0-based and half-open, with the stop codon. Past the record's length if across its origin."""
    strands: Array
    """1 or -1."""
    lacks_start: Array
    lacks_stop: Array
    """The gene runs into its record's end, or into a run of Ns."""
    confidences: Array
    start_confidences: Array
    """The posterior of this start among those of the gene."""


def parse_under(model: GeneModel, candidates: Candidates) -> Parse:
    return parsed(*plausible(candidates.with_own_odds(model.coding)), model.sites, model.gaps)


def coding_share(model: GeneModel, candidates: Candidates) -> float:
    """How much of the DNA its likely genes cover."""
    found = called(model, candidates, 0.5)
    return float((found.ends - found.starts).sum() / max(candidates.dna.n_known, 1))


def called(model: GeneModel, candidates: Candidates, least_confidence: float) -> Found:
    parse = parse_under(model, candidates)
    judged, confidences = worth_judging(parse), np.zeros(len(parse.starts))
    confidences[judged] = 1 / (1 + np.exp(-evidence(parse, judged) @ model.typical.judgement))
    confidences = parse.candidates.by_frame(np.maximum, confidences)

    kept = np.flatnonzero((confidences > least_confidence) & (parse.starts > 0.01 * parse.frames))
    genes, confidences = parse.candidates[kept], confidences[kept]
    start_confidences = (parse.starts[kept] / parse.frames[kept]).clip(max=1)
    gains = (confidences - least_confidence) * (1 + _START_WEIGHT * start_confidences)
    chosen = genes.trellis(np.zeros((3, 3, OVERLAP + 1))).viterbi(gains).states

    dna = genes.dna
    chosen = chosen[~dna.is_repeated(genes.begins[chosen], genes.ends[chosen])]
    genes = genes[chosen]
    lefts, rights, is_reverse = dna.on_one_strand(genes.begins, genes.ends)
    records = dna.record_of(lefts)
    return Found(
        records,
        lefts - dna.offsets[records],
        rights - dna.offsets[records],
        np.where(is_reverse, -1, 1),
        genes.lacks_start,
        genes.lacks_stop,
        confidences[chosen],
        start_confidences[chosen],
    )
