"""Candidate genes: each possible start of each open reading frame (ORF)."""

from dataclasses import dataclass, fields, replace
from functools import cache, cached_property

import numpy as np

from hmmapps.genome.formats.records import Record
from hmmapps.genome.genes.data.genetic_codes import START_CODONS, STOP_CODONS
from hmmapps.genome.genes.model.arrays import Array
from hmmapps.genome.genes.model.kernels.codons import (
    GAP_CODON,
    MIN_GENE_LENGTH,
    MIN_PARTIAL_LENGTH,
    N_CODONS,
    ROLE_GAP,
    ROLE_START,
    ROLE_STOP,
    list_candidates,
)
from hmmapps.genome.genes.model.kernels.orfs import list_best
from hmmapps.genome.genes.model.microbial.scores.coding import (
    BACTERIA,
    N_FOLDS,
    GcCodingModel,
    measure_local_gc,
    score_hexamers,
    select_table,
)
from hmmapps.genome.genes.model.microbial.scores.lengths import MAX_OVERLAP, score_lengths
from hmmapps.genome.genes.model.microbial.scores.proteins import ProteinModel
from hmmapps.genome.genes.model.strands import BothStrands
from hmmcore import Segments

_PADDING = MIN_GENE_LENGTH - MIN_PARTIAL_LENGTH
MARGIN = 2 * _PADDING + 1  # between records; also wider than any window around a candidate


@dataclass(frozen=True)
class Candidates:
    """Candidate genes. Those that share an end belong to one ORF, and are listed together.

    Attributes:
        dna: The strands that they lie on. Each other attribute has shape (candidates,).
        begins: The position of the start codon.
        ends: The position after the stop codon.
        lacks_start: Whether it begins at a gap or at its record's end.
        lacks_stop: Whether it ends at one.
        skipped: How many bases before it its ORF's first candidate begins.
        gc: The GC content of its ORF, with flanks.
        prior_coding: The hexamer coding score under the prior, at that GC content.
        stop_free_scores: Minus the log probability that non-coding DNA this long has no stop.
        length_scores: The log probability of its length.
        pool_coding: The hexamer coding score under its pool's own model.
        peptide_scores: The log odds that its translation is a protein.
        n_words: How many conserved words its translation has.
        n_short_words: How many of the short words of small proteins.
    """

    dna: BothStrands
    begins: Array
    ends: Array
    lacks_start: Array
    lacks_stop: Array
    skipped: Array
    gc: Array
    prior_coding: Array
    stop_free_scores: Array
    length_scores: Array
    pool_coding: Array
    peptide_scores: Array
    n_words: Array
    n_short_words: Array

    def __getitem__(self, which: Array) -> "Candidates":
        return Candidates(self.dna, *(getattr(self, f.name)[which] for f in fields(self)[1:]))

    @cached_property
    def orf_firsts(self) -> Array:
        """The index of each ORF's first candidate."""
        return np.flatnonzero(np.diff(self.ends, prepend=-1))

    @property
    def n_codons(self) -> Array:
        return np.asarray((self.ends - self.begins) // 3)

    @property
    def is_complete(self) -> Array:
        return np.asarray(~(self.lacks_start | self.lacks_stop))

    def reduce_by_orf(self, combine: np.ufunc, values: Array) -> Array:
        """Give each candidate the combined values of its whole ORF."""
        sizes = np.diff(self.orf_firsts, append=len(values))
        return np.repeat(combine.reduceat(values, self.orf_firsts), sizes)

    def find_best(self, values: Array) -> Array:
        """Return the index of the one candidate of each ORF that has the highest value."""
        best = np.empty(len(values) + 1, np.intp)
        return best[: list_best(self.ends, values, best)]

    def is_best(self, values: Array) -> Array:
        is_best = np.zeros(len(values), bool)
        is_best[self.find_best(values)] = True
        return is_best

    def is_among(self, genes: Array) -> Array:
        """Whether each is one of `genes`, which are rows of record, start, end and strand."""
        begins, ends = self.dna.locate_genes(genes)
        return np.isin(self.begins.astype(np.int64) << 32 | self.ends, begins << 32 | ends)

    def rescore_coding(self, tables: Array) -> "Candidates":
        """Return a copy whose `pool_coding` comes from these tables, one for each fold."""
        folds = assign_folds(self.dna, self.ends)
        scores = score_hexamers(self.dna, self.begins, self.ends, tables, folds)
        return replace(self, pool_coding=scores)

    def rescore_proteins(self, proteins: ProteinModel, code: int) -> "Candidates":
        """Return a copy with the evidence of the translations."""
        peptides, words, short_words = proteins.score(self.dna, self.begins, self.ends, code)
        return replace(self, peptide_scores=peptides, n_words=words, n_short_words=short_words)

    def find_records(self) -> Array:
        """Return the index of each one's record."""
        return self.dna.find_sequence(self.dna.to_forward(self.begins, self.ends)[0])

    def build_trellis(self, gap_scores: Array) -> Segments:
        """Make them the segments of a generalised HMM, whose kind of segment is the strand."""
        # A segment must be longer than any overlap, so a partial gene reaches into its gap.
        begins = np.where(self.lacks_start, self.begins - _PADDING, self.begins)
        ends = np.where(self.lacks_stop, self.ends + _PADDING, self.ends)
        lefts, rights, is_reverse = self.dna.to_forward(begins, ends)
        lengths = np.diff(np.concatenate([[0], self.dna.bounds[1:-1] + _PADDING, [self.dna.size]]))
        return Segments(lengths, lefts, rights, is_reverse.view(np.uint8), gap_scores, MAX_OVERLAP)


def lay_out_records(records: list[Record]) -> BothStrands:
    is_circular = [record.is_circular for record in records]
    return BothStrands([record.letters for record in records], MARGIN, is_circular)


def find_candidates(
    dna: BothStrands, code: int, coding: GcCodingModel, domains: Array | int = BACTERIA
) -> Candidates:
    """List the candidates under a genetic code, and score them under their records' domains."""
    roles, tables = _tabulate_roles(code), coding.tabulate(code)
    begins, ends = np.empty((2, len(dna.codons)), np.int32)  # Untouched pages cost nothing.
    count = list_candidates(dna.codons, roles, begins, ends)
    begins, ends = begins[:count].copy(), ends[:count].copy()

    longest = np.flatnonzero(np.diff(ends, append=-1))
    sizes, orfs = np.diff(longest, prepend=-1), (begins[longest], ends[longest])
    gc = measure_local_gc(dna, *orfs)
    if isinstance(domains, np.ndarray):
        domains = domains[dna.find_sequence(dna.to_forward(*orfs)[0])]
    table_indices = select_table(domains, gc)
    scores = score_hexamers(dna, begins, ends, tables.log_odds, table_indices.repeat(sizes))

    lacks_start = dna.codons[begins - 3] == GAP_CODON
    lacks_stop = (roles[dna.codons[orfs[1] - 3]] != ROLE_STOP).repeat(sizes)
    n_codons, no_scores = (ends - begins) // 3, np.zeros(count, np.float32)
    return Candidates(
        dna,
        begins,
        ends,
        lacks_start,
        lacks_stop,
        skipped=begins - orfs[0].repeat(sizes),
        gc=gc.repeat(sizes),
        prior_coding=scores,
        stop_free_scores=-np.log1p(-tables.stop_rates)[table_indices].repeat(sizes)
        * n_codons.astype(np.float32),
        length_scores=score_lengths(n_codons, lacks_start.view(np.uint8) + lacks_stop),
        pool_coding=scores,
        peptide_scores=no_scores,
        n_words=no_scores,
        n_short_words=no_scores,
    )


def assign_folds(dna: BothStrands, ends: Array) -> Array:
    """Hash each ORF's last codons, so that its fold does not depend on where it lies."""
    return np.asarray((dna.codons[ends - 6] + (dna.codons[ends - 9] >> 2) * np.uint8(3)) % N_FOLDS)


@cache
def _tabulate_roles(code: int) -> Array:
    roles = np.zeros(N_CODONS, np.uint8)
    roles[START_CODONS], roles[STOP_CODONS[code]] = ROLE_START, ROLE_STOP
    roles[GAP_CODON] = ROLE_GAP
    return roles
