"""Give each record a genetic code and a domain of life, with help from the records like it."""

from typing import NamedTuple

import numpy as np

from hmmapps.genome.formats.records import Record
from hmmapps.genome.genes.data.genetic_codes import DETECTABLE_CODES
from hmmapps.genome.genes.model.arrays import Array
from hmmapps.genome.genes.model.kernels.codons import MIN_PARTIAL_LENGTH
from hmmapps.genome.genes.model.microbial.model import PriorModel
from hmmapps.genome.genes.model.microbial.pooling.composition import (
    cluster_records,
    count_composition,
)
from hmmapps.genome.genes.model.microbial.pooling.eukaryotes import MAX_ERROR, judge_records
from hmmapps.genome.genes.model.microbial.pooling.evidence import CODE_PRIOR, weigh_evidence
from hmmapps.genome.genes.model.microbial.pooling.sampling import (
    PIECE_LENGTH,
    map_in_chunks,
    sample_dna,
)
from hmmapps.genome.genes.model.strands import BothStrands

# The prior of each cluster's proportions is a Dirichlet that is as strong as this many records.
_DOMAIN_PRIOR = np.array([0.8, 0.2])
_PRIOR_STRENGTH, _EM_ITERATIONS = 2.0, 25
_BASES_PER_VOTE = 2_500  # A longer record counts as several.
_MIN_UNUSUAL, _MIN_USUAL = 0.6, 0.99  # posteriors at which a code counts as detected
_RULED_OUT = 1e-6
_SAMPLE_BASES, _MIN_PIECES = 100_000, 4


class Assignment(NamedTuple):
    """What is known of each record before its genes are.

    Attributes:
        lengths: Each record's length, shape (records,).
        clusters: The indices of the records of each composition.
        code_posteriors: Those of `DETECTABLE_CODES`, shape (records, 4).
        domains: `BACTERIA` or `ARCHAEA`, shape (records,).
        eukaryote_posteriors: The probability that each is a eukaryote's, shape (records,). The
            code and the domain are what they would be if it were not.
    """

    lengths: Array
    clusters: list[Array]
    code_posteriors: Array
    domains: Array
    eukaryote_posteriors: Array

    @property
    def is_eukaryotic(self) -> Array:
        """Whether each record is more probably a eukaryote's than a microbe's or a phage's."""
        return np.asarray(self.eukaryote_posteriors > 0.5)

    @property
    def is_mostly_eukaryotic(self) -> bool:
        return bool(2 * self.lengths @ self.is_eukaryotic > self.lengths.sum())

    @property
    def is_surely_microbial(self) -> bool:
        """Whether most of the bases are in records that are almost surely microbial."""
        return bool(2 * self.lengths @ (self.eukaryote_posteriors < MAX_ERROR) > self.lengths.sum())

    def select(self, which: Array) -> "Assignment":
        """Return the assignment of the records for which `which` is true, in their order."""
        numbers = np.cumsum(which) - 1
        clusters = (numbers[members[which[members]]] for members in self.clusters)
        return Assignment(
            self.lengths[which],
            [members for members in clusters if len(members)],
            self.code_posteriors[which],
            self.domains[which],
            self.eukaryote_posteriors[which],
        )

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
    """Judge each record on a small sample, and on a larger one if that does not settle it."""

    def weigh(sample: BothStrands) -> tuple[Array, ...]:
        codes, domains, eukaryote, _ = weigh_evidence(sample, prior)
        return codes, domains, eukaryote, count_composition(sample)

    sequences = [record.letters for record in records]
    lengths = np.fromiter(map(len, sequences), np.int64, len(records))
    quotas = _SAMPLE_BASES * lengths // max(lengths.sum(), 1)
    n_pieces = np.maximum(quotas // PIECE_LENGTH, _MIN_PIECES)
    samples, sizes = sequences.copy(), lengths.copy()
    for index in np.flatnonzero(lengths > n_pieces * PIECE_LENGTH).tolist():
        samples[index] = sample_dna(sequences[index], int(n_pieces[index]))
        sizes[index] = len(samples[index])
    code_evidence, domain_evidence, eukaryote_evidence, counts = map_in_chunks(weigh, samples)
    counts *= (lengths / sizes.clip(min=1))[:, None]
    clusters = cluster_records(counts)
    eukaryote = judge_records(sequences, lengths, sizes, eukaryote_evidence, clusters, prior)
    # Tiny records, and those of Ns, have no genes either way, and follow the rest.
    is_tiny = (lengths < MIN_PARTIAL_LENGTH) | ~counts.any(axis=1)
    eukaryote[is_tiny] = lengths[~is_tiny] @ eukaryote[~is_tiny] / max(lengths[~is_tiny].sum(), 1)

    # Where a microbe's sample speaks against the usual code, much more of the record is heard.
    is_unusual = (code_evidence.argmax(axis=1) > 0) & (eukaryote < 1 - MAX_ERROR)
    if again := np.flatnonzero(is_unusual & (sizes < lengths)).tolist():
        larger = [sample_dna(sequences[k], _SAMPLE_BASES // PIECE_LENGTH) for k in again]
        code_evidence[again] = map_in_chunks(weigh, larger)[0]

    code_posteriors, domains = np.empty_like(code_evidence), np.empty(len(records), np.uint8)
    votes = (lengths / _BASES_PER_VOTE).clip(min=1)
    for members in clusters:
        code_posteriors[members] = _pool_posteriors(
            code_evidence[members], votes[members], CODE_PRIOR
        )
        domains[members] = _pool_posteriors(
            domain_evidence[members], votes[members], _DOMAIN_PRIOR
        ).argmax(1)
    return Assignment(lengths, clusters, code_posteriors, domains, eukaryote)


def find_commonest(lengths: Array, values: Array) -> int:
    """Return the value, of one for each record, that the most bases have."""
    return int(np.bincount(values, lengths + 1).argmax())


def _pool_posteriors(log_odds: Array, votes: Array, prior: Array) -> Array:
    """Return each record's posteriors, with the other records' proportions as its prior (EM)."""
    odds = np.exp(log_odds - log_odds.max(axis=1, keepdims=True)).T.copy()
    posteriors = np.zeros_like(odds)
    for _ in range(_EM_ITERATIONS if len(votes) > 1 else 1):
        own = posteriors * votes
        posteriors = odds * (
            own.sum(axis=1, keepdims=True) - own + _PRIOR_STRENGTH * prior[:, None]
        )
        posteriors /= posteriors.sum(axis=0)
    return np.asarray(posteriors.T)
