"""Every stretch that could be a gene, grouped by reading frame."""

from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np

from hmmapps.genome.genes.formats.codes import roles_under
from hmmapps.genome.genes.model.microbial.coding import N_FOLDS, TypicalCoding, gc_level, log_odds
from hmmapps.genome.genes.model.microbial.dna import Dna
from hmmapps.genome.genes.model.microbial.kernels.orfs import GAP, STOP, Array, list_candidates
from hmmapps.genome.genes.model.microbial.spacing import OVERLAP, length_scores
from hmmcore import Segments


@dataclass(frozen=True)
class Candidates:
    """Those that share an end are one *frame*, and stand together."""

    dna: Dna
    begins: Array
    ends: Array
    """After the stop codon."""
    lacks_start: Array
    lacks_stop: Array
    typical: Array
    """The log odds of coding, for any species."""
    openness: Array
    """Minus the log chance of having no stop all that way."""
    length_scores: Array
    own: Array
    """The log odds of coding, for this genome."""

    def __getitem__(self, which: Array) -> "Candidates":
        return Candidates(self.dna, *(getattr(self, f.name)[which] for f in fields(self)[1:]))

    @cached_property
    def firsts(self) -> Array:
        return np.flatnonzero(np.diff(self.ends, prepend=-1))

    @property
    def n_codons(self) -> Array:
        return np.asarray((self.ends - self.begins) // 3)

    @property
    def is_whole(self) -> Array:
        return np.asarray(~(self.lacks_start | self.lacks_stop))

    def by_frame(self, combine: np.ufunc, values: Array) -> Array:
        """For each candidate, the values of its whole frame combined."""
        sizes = np.diff(self.firsts, append=len(values))
        return np.repeat(combine.reduceat(values, self.firsts), sizes)

    def is_best(self, values: Array) -> Array:
        """True once in each frame."""
        best = np.flatnonzero(values == self.by_frame(np.maximum, values))
        is_best = np.zeros(len(values), bool)
        is_best[best[np.diff(self.ends[best], append=-1) != 0]] = True
        return is_best

    def among(self, genes: Array) -> Array:
        """Whether each is one of `genes`: rows of record, start, end and strand."""
        begins, ends = self.dna.stretches_of(genes)
        return np.isin(self.begins.astype(np.int64) << 32 | self.ends, begins << 32 | ends)

    def with_own_odds(self, tables: Array) -> "Candidates":
        folds = folds_of(self.dna, self.ends)
        return replace(self, own=self.dna.sums(self.begins, self.ends, tables, folds))

    def trellis(self, gaps: Array) -> Segments:
        lefts, rights, is_reverse = self.dna.on_one_strand(self.begins, self.ends)
        lengths = np.diff(self.dna.bounds)
        return Segments(lengths, lefts, rights, is_reverse.view(np.uint8), gaps, OVERLAP)


def candidates_in(dna: Dna, code: int, coding: TypicalCoding) -> Candidates:
    roles = roles_under(code)
    begins, ends = np.empty((2, len(dna.codons)), np.int32)  # Untouched pages cost nothing.
    count = list_candidates(dna.codons, roles, begins, ends)
    begins, ends = begins[:count].copy(), ends[:count].copy()
    longest = np.flatnonzero(np.diff(ends, append=-1))
    levels = gc_level(dna.gc_around(begins[longest], ends[longest]))
    levels = np.repeat(levels, np.diff(longest, prepend=-1))
    typical = dna.sums(begins, ends, log_odds(coding.under(code), code), levels)

    lacks_start, lacks_stop = dna.codons[begins - 3] == GAP, roles[dna.codons[ends - 3]] != STOP
    n_codons = (ends - begins) // 3
    lengths = length_scores(n_codons, lacks_start.view(np.uint8) + lacks_stop)
    openness = (coding.surprise(code)[levels] * n_codons).astype(np.float32)
    return Candidates(
        dna, begins, ends, lacks_start, lacks_stop, typical, openness, lengths, typical
    )


def folds_of(dna: Dna, ends: Array) -> Array:
    """By a frame's last codons, so that its fold does not depend on where in the input it lies."""
    return np.asarray((dna.codons[ends - 6] + (dna.codons[ends - 9] >> 2) * np.uint8(3)) % N_FOLDS)
