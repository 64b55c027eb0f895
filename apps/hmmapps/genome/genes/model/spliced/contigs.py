"""Cut records at their assembly gaps, and lay the pieces out with what is known about them."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hmmapps.genome.formats.intervals import (
    NO_INTERVALS,
    Intervals,
    crop_intervals,
    merge_intervals,
)
from hmmapps.genome.formats.records import Introns, Record, is_soft_masked
from hmmapps.genome.genes.data.reference import SPLICE_SITES
from hmmapps.genome.genes.model.arrays import Array
from hmmapps.genome.genes.model.kernels.codons import MIN_PARTIAL_LENGTH
from hmmapps.genome.genes.model.strands import BothStrands

MARGIN = 100  # between sequences; further than a signal's window reaches

_RUN_OF_N = re.compile(b"N" * 10 + b"+")  # The NCBI takes ten for a gap.
# A masker leaves hundreds of runs in a megabase, of every length. An assembler leaves few.
_MIN_MASKED_LENGTHS, _BASES_PER_MASKED_RUN, _MAX_MASKED_RUN = 10, 20_000, 20_000


class Contig(NamedTuple):
    """A part of a record that has no assembly gap.

    Attributes:
        record: The whole record.
        begin: Where the part begins in the record's letters.
        end: The position after it.
        repeats: The whole record's masked runs.
        islands: Its CpG islands.
        introns: Its hints that have splice sites, each with its strand.
    """

    record: Record
    begin: int
    end: int
    repeats: Intervals
    islands: Intervals
    introns: Introns

    @property
    def length(self) -> int:
        return self.end - self.begin


class Layout(NamedTuple):
    """Contigs on both strands. Intervals are in the coordinates of `dna`.

    Attributes:
        dna: Their bases.
        repeats: The masked runs.
        islands: The CpG islands.
        introns: The hints as rows (donor, acceptor, reads), each on its own strand. A hint may
            reach past its contig's ends, and is then cut a little beyond them.
    """

    dna: BothStrands
    repeats: Intervals
    islands: Intervals
    introns: Array


def cut_at_gaps(records: Sequence[Record], islands: Sequence[Intervals] = ()) -> list[Contig]:
    """Return the contigs that could hold a gene. In hard-masked DNA, most runs of N are no gaps."""
    runs = [_find_runs_of_n(record.letters) for record in records]
    lengths = np.diff(np.concatenate([NO_INTERVALS, *runs]))
    n_bases = sum(len(record.letters) for record in records)
    are_many = len(lengths) * _BASES_PER_MASKED_RUN > n_bases
    is_hard_masked = are_many and len(np.unique(lengths)) >= _MIN_MASKED_LENGTHS
    has_repeats, contigs = is_soft_masked(records), []
    for number, (record, gaps) in enumerate(zip(records, runs, strict=True)):
        repeats = record.repeats if has_repeats else NO_INTERVALS
        if is_hard_masked:
            repeats = merge_intervals(np.vstack([repeats, gaps]))
            gaps = gaps[gaps[:, 1] - gaps[:, 0] > _MAX_MASKED_RUN]
        evidence = repeats, islands[number] if islands else NO_INTERVALS, orient_hints(record)
        edges = [0, *gaps.ravel().tolist(), len(record.letters)]
        contigs += [
            Contig(record, begin, end, *evidence)
            for begin, end in zip(edges[::2], edges[1::2], strict=True)
            if end - begin >= MIN_PARTIAL_LENGTH
        ]
    return contigs


def lay_out(contigs: Sequence[Contig]) -> Layout:
    dna = BothStrands([each.record.letters[each.begin : each.end] for each in contigs], MARGIN)
    placed = list(zip(contigs, dna.offsets.tolist(), strict=True))

    def lay_out_intervals(by_contig: list[Intervals]) -> Intervals:
        pieces = [
            crop_intervals(intervals, contig.begin, contig.end) + offset
            for intervals, (contig, offset) in zip(by_contig, placed, strict=True)
            if len(intervals)
        ]
        forward = np.concatenate([NO_INTERVALS, *pieces])
        return np.vstack([forward, 2 * dna.size - forward[::-1, ::-1]])

    hints = [np.empty((0, 4), np.int64)]
    for (_, begin, end, _, _, introns), offset in placed:
        if len(introns):
            rows = introns[(introns[:, 1] > begin) & (introns[:, 0] < end)]
            rows[:, :2] = rows[:, :2].clip(begin - 1, end + 1) - begin + offset
            hints.append(rows)
    starts, ends, strands, reads = np.concatenate(hints).T
    return Layout(
        dna,
        lay_out_intervals([contig.repeats for contig in contigs]),
        lay_out_intervals([contig.islands for contig in contigs]),
        np.column_stack([*dna.flip(starts, ends, strands < 0), reads]),
    )


def _find_runs_of_n(letters: bytes | bytearray) -> Intervals:
    spans = [run.span() for run in _RUN_OF_N.finditer(letters)]
    return np.array(spans, np.int64) if spans else NO_INTERVALS


def orient_hints(record: Record) -> Introns:
    """Keep the GT-AG and GC-AG introns, on the strand that their splice sites show."""
    if not len(record.introns):
        return record.introns
    letters, hints = np.frombuffer(record.letters, np.uint8), record.introns.copy()
    ends = letters.take(hints[:, [0, 0, 1, 1]] + np.array([0, 1, -2, -1]), mode="clip")
    motifs = np.ascontiguousarray(ends).view("S4")[:, 0]
    hints[:, 2] = 1 * np.isin(motifs, SPLICE_SITES[1]) - np.isin(motifs, SPLICE_SITES[-1])
    return np.asarray(hints[hints[:, 2] != 0])
