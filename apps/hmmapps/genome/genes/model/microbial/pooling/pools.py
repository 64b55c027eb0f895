"""Give each record a genetic code and a domain, with help from the records that are like it."""

from typing import NamedTuple

import numpy as np

from hmmapps.genome.formats.records import Record
from hmmapps.genome.genes.data.genetic_codes import DETECTABLE_CODES
from hmmapps.genome.genes.model.arrays import Array
from hmmapps.genome.genes.model.microbial.candidates import MARGIN
from hmmapps.genome.genes.model.microbial.model import PriorModel
from hmmapps.genome.genes.model.microbial.pooling.composition import cluster_records
from hmmapps.genome.genes.model.microbial.pooling.evidence import weigh_evidence
from hmmapps.genome.genes.model.strands import ASSEMBLY_GAP, BothStrands

# The prior of each cluster's proportions is a Dirichlet that is as strong as this many records.
_CODE_PRIOR, _DOMAIN_PRIOR = np.array([0.975, 0.015, 0.005, 0.005]), np.array([0.8, 0.2])
_PRIOR_STRENGTH, _EM_ITERATIONS = 2.0, 25
_BASES_PER_VOTE = 2_500  # A longer record counts as several.
_MIN_UNUSUAL, _MIN_USUAL = 0.6, 0.99  # posteriors at which a code counts as detected
_RULED_OUT = 1e-6
_SAMPLE_BASES, _MIN_PIECES, _PIECE_LENGTH = 100_000, 4, 1500


class Assignment(NamedTuple):
    """What is known of each record before its genes are.

    Attributes:
        lengths: Each record's length, shape (records,).
        clusters: The indices of the records of each composition.
        code_posteriors: Those of `DETECTABLE_CODES`, shape (records, 4).
        domains: `BACTERIA` or `ARCHAEA`, shape (records,).
    """

    lengths: Array
    clusters: list[Array]
    code_posteriors: Array
    domains: Array

    def choose_codes(self) -> tuple[Array, Array]:
        """Return each record's code, and whether the DNA shows it. If not, it is the usual one."""
        usual, unusual = self.code_posteriors[:, 0], self.code_posteriors[:, 1:]
        is_unusual = unusual.sum(axis=1) > _MIN_UNUSUAL
        codes = np.take(DETECTABLE_CODES, is_unusual * (1 + unusual.argmax(axis=1)))
        return codes, is_unusual | (usual > _MIN_USUAL)

    def rules_out(self, code: int) -> Array:
        """Whether each record's DNA shows that it has another genetic code."""
        if code not in DETECTABLE_CODES:
            return np.zeros(len(self.lengths), bool)
        return np.asarray(self.code_posteriors[:, DETECTABLE_CODES.index(code)] < _RULED_OUT)

    def find_rival_code(self, code: int) -> int | None:
        """Return the code of most of the DNA if that rules out `code`, and otherwise None."""
        return find_commonest(self.lengths, self.choose_codes()[0] * self.rules_out(code)) or None

    def list_pools(self, codes: Array) -> list[Array]:
        """Return the indices of the records that share a cluster and a code."""
        return [
            members[codes[members] == code]
            for members in self.clusters
            for code in np.unique(codes[members])
        ]


def assign_records(records: list[Record], prior: PriorModel) -> Assignment:
    lengths = np.array([len(record.letters) for record in records], np.int64)
    shares = _SAMPLE_BASES * lengths // max(lengths.sum(), 1)
    n_pieces = np.maximum(shares // _PIECE_LENGTH, _MIN_PIECES)
    sequences = [record.letters for record in records]
    for index in np.flatnonzero(lengths > n_pieces * _PIECE_LENGTH):
        sequences[index] = sample_dna(sequences[index], n_pieces[index])
    sample = BothStrands(sequences, MARGIN)
    clusters = cluster_records(sample, lengths)
    code_evidence, domain_evidence = weigh_evidence(sample, prior)

    # Where a sample speaks against the usual code, much more of the record is heard.
    again = np.flatnonzero((code_evidence.argmax(axis=1) > 0) & (sample.lengths < lengths))
    if len(again):
        larger = [sample_dna(records[k].letters, _SAMPLE_BASES // _PIECE_LENGTH) for k in again]
        code_evidence[again], _ = weigh_evidence(BothStrands(larger, MARGIN), prior)

    code_posteriors, domains = np.empty_like(code_evidence), np.empty(len(records), np.uint8)
    votes = (lengths / _BASES_PER_VOTE).clip(min=1)
    for members in clusters:
        code_posteriors[members] = _share(code_evidence[members], votes[members], _CODE_PRIOR)
        domains[members] = _share(domain_evidence[members], votes[members], _DOMAIN_PRIOR).argmax(1)
    return Assignment(lengths, clusters, code_posteriors, domains)


def find_commonest(lengths: Array, values: Array) -> int:
    """Return the value, of one for each record, that the most bases have."""
    return int(np.bincount(values, lengths + 1).argmax())


def sample_dna(letters: bytes | bytearray, n_pieces: int, length: int = _PIECE_LENGTH) -> bytes:
    """Join evenly spaced pieces of some DNA, with gaps between them. Short DNA stays whole."""
    step = len(letters) // n_pieces
    if step <= length:
        return bytes(letters)
    starts = range((step - length) // 2, step * n_pieces, step)
    return ASSEMBLY_GAP.join(letters[start : start + length] for start in starts)


def _share(log_odds: Array, votes: Array, prior: Array) -> Array:
    """Return each record's posteriors, with the other records' proportions as its prior (EM)."""
    odds = np.exp(log_odds - log_odds.max(axis=1, keepdims=True)).T.copy()
    posteriors = np.zeros_like(odds)
    for _ in range(_EM_ITERATIONS):
        own = posteriors * votes
        posteriors = odds * (
            own.sum(axis=1, keepdims=True) - own + _PRIOR_STRENGTH * prior[:, None]
        )
        posteriors /= posteriors.sum(axis=0)
    return np.asarray(posteriors.T)
