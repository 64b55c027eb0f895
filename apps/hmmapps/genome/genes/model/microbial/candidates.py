"""Candidate genes: each possible start of each open reading frame (ORF)."""

from dataclasses import dataclass, fields, replace
from functools import cache, cached_property

import numpy as np

from hmmapps.genome.formats.records import Record
from hmmapps.genome.genes.data.genetic_codes import START_CODONS, STOP_CODONS
from hmmapps.genome.genes.model.arrays import Array
from hmmapps.genome.genes.model.kernels.codons import (
    GAP_CODON,
    N_CODONS,
    ROLE_GAP,
    ROLE_START,
    ROLE_STOP,
    list_candidates,
)
from hmmapps.genome.genes.model.microbial.scores.coding import (
    N_FOLDS,
    GcCodingModel,
    compute_log_odds,
    measure_local_gc,
    score_hexamers,
    to_gc_level,
)
from hmmapps.genome.genes.model.microbial.scores.lengths import MAX_OVERLAP, score_lengths
from hmmapps.genome.genes.model.strands import BothStrands
from hmmcore import Segments

_MARGIN = 48  # between records; further than a start site's window reaches


@dataclass(frozen=True)
class Candidates:
    """Candidate genes. Those that share an end belong to one ORF, and are listed together.

    Attributes:
        dna: The strands that they lie on. Each other attribute has shape (candidates,).
        begins: The position of the start codon.
        ends: The position after the stop codon.
        lacks_start: Whether it begins at a gap or at its record's end.
        lacks_stop: Whether it ends at one.
        prior_coding: The hexamer coding score under the prior, at the local GC content.
        stop_free_scores: Minus the log probability that non-coding DNA this long has no stop.
        length_scores: The log probability of its length.
        genome_coding: The hexamer coding score under this genome's own model.
    """

    dna: BothStrands
    begins: Array
    ends: Array
    lacks_start: Array
    lacks_stop: Array
    prior_coding: Array
    stop_free_scores: Array
    length_scores: Array
    genome_coding: Array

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

    def is_best(self, values: Array) -> Array:
        """Mark the one candidate of each ORF that has the highest value."""
        best = np.flatnonzero(values == self.reduce_by_orf(np.maximum, values))
        is_best = np.zeros(len(values), bool)
        is_best[best[np.diff(self.ends[best], append=-1) != 0]] = True
        return is_best

    def is_among(self, genes: Array) -> Array:
        """Whether each is one of `genes`, which are rows of record, start, end and strand."""
        begins, ends = self.dna.locate_genes(genes)
        return np.isin(self.begins.astype(np.int64) << 32 | self.ends, begins << 32 | ends)

    def rescore_coding(self, tables: Array) -> "Candidates":
        """Return a copy whose `genome_coding` comes from these tables, one for each fold."""
        folds = assign_folds(self.dna, self.ends)
        scores = score_hexamers(self.dna, self.begins, self.ends, tables, folds)
        return replace(self, genome_coding=scores)

    def build_trellis(self, gap_scores: Array) -> Segments:
        """Make them the segments of a generalised HMM, whose kind of segment is the strand."""
        lefts, rights, is_reverse = self.dna.to_forward(self.begins, self.ends)
        lengths = np.diff(self.dna.bounds)
        return Segments(lengths, lefts, rights, is_reverse.view(np.uint8), gap_scores, MAX_OVERLAP)


def lay_out_records(records: list[Record]) -> BothStrands:
    is_circular = [record.is_circular for record in records]
    return BothStrands([record.letters for record in records], _MARGIN, is_circular)


def find_candidates(dna: BothStrands, code: int, coding: GcCodingModel) -> Candidates:
    """List the candidates under a genetic code, and score them under the prior."""
    roles = _tabulate_roles(code)
    begins, ends = np.empty((2, len(dna.codons)), np.int32)  # Untouched pages cost nothing.
    count = list_candidates(dna.codons, roles, begins, ends)
    begins, ends = begins[:count].copy(), ends[:count].copy()
    longest = np.flatnonzero(np.diff(ends, append=-1))
    levels = to_gc_level(measure_local_gc(dna, begins[longest], ends[longest]))
    levels = np.repeat(levels, np.diff(longest, prepend=-1))
    tables = compute_log_odds(coding.adapt_to_code(code), code)
    scores = score_hexamers(dna, begins, ends, tables, levels)

    lacks_start = dna.codons[begins - 3] == GAP_CODON
    lacks_stop = roles[dna.codons[ends - 3]] != ROLE_STOP
    n_codons = (ends - begins) // 3
    lengths = score_lengths(n_codons, lacks_start.view(np.uint8) + lacks_stop)
    stop_free = (coding.score_absent_stop(code)[levels] * n_codons).astype(np.float32)
    return Candidates(
        dna, begins, ends, lacks_start, lacks_stop, scores, stop_free, lengths, scores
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
