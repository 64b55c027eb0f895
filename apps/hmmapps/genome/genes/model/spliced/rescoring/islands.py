"""Keep neighbouring genes apart: a CpG island seldom begins within a coding intron."""

from collections.abc import Sequence

import numpy as np

from hmmapps.genome.formats.intervals import crop_intervals
from hmmapps.genome.genes.model.arrays import Array
from hmmapps.genome.genes.model.spliced.contigs import Contig
from hmmapps.genome.genes.model.spliced.exons.trellis import ScoredExons
from hmmapps.genome.genes.model.spliced.scores.transitions import INTERGENIC


def count_islands_in_introns(contigs: Sequence[Contig], exons: ScoredExons) -> Array:
    """Return a number for each exon, whose sum along a path counts the islands in its introns.

    The count is of islands' 5' ends, less what the contig's average leads one to expect. Its
    running total is added where an intron ends, and subtracted where one begins.
    """
    counts = np.zeros(len(exons.scores))
    firsts = exons.records.searchsorted(np.arange(len(contigs) + 1))
    for contig, first, last in zip(contigs, firsts, firsts[1:], strict=False):
        if first == last or not len(contig.islands):
            continue
        islands = crop_intervals(contig.islands, contig.begin, contig.end)
        own = exons.select(np.arange(first, last))
        for sign, positions, kinds in (
            (1, own.lefts, own.left_kinds),
            (-1, own.rights, own.right_kinds),
        ):
            forward = islands[:, 0].searchsorted(positions, "left")
            totals = np.where(
                own.is_reverse, islands[:, 1].searchsorted(positions, "right"), forward
            )
            expected = len(islands) * positions / contig.length
            counts[first:last] += sign * (totals - expected) * (kinds != INTERGENIC)
    return counts
