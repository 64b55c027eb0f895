"""Take an even sample of some DNA, in pieces that are long enough to hold genes."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from hmmapps.genome.formats.intervals import crop_intervals
from hmmapps.genome.formats.records import Record, crop_introns
from hmmapps.genome.genes.model.spliced.contigs import Contig

_PIECE_LENGTH = 50_000


def sample_contigs(contigs: Sequence[Contig], n_bases: int) -> list[Record]:
    """Return pieces with about `n_bases` in all, named by their numbers. Less DNA is all taken."""
    pieces = []
    for contig in contigs:
        n_pieces = max(contig.length // _PIECE_LENGTH, 2 if contig.length > _PIECE_LENGTH else 1)
        edges = (contig.begin + contig.length * k // n_pieces for k in range(n_pieces + 1))
        pieces += [(contig, *span) for span in pairwise(edges)]
    total = sum(contig.length for contig in contigs)
    count = min(-(-len(pieces) * n_bases // max(total, 1)), len(pieces))
    chosen = ((np.arange(count) + 0.5) * len(pieces) / max(count, 1)).astype(int)
    return [
        Record(
            str(number),
            bytes(contig.record.letters[begin:end]),
            repeats=crop_intervals(contig.repeats, begin, end),
            introns=crop_introns(contig.introns, begin, end),
        )
        for number, (contig, begin, end) in enumerate(pieces[k] for k in chosen.tolist())
    ]
