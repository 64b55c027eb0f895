"""Call genes with introns: the best path of the likely exons, with their confidences."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from hmmapps import BadInputError, track
from hmmapps.genome.formats.intervals import Intervals
from hmmapps.genome.formats.records import Record
from hmmapps.genome.genes.data.gene import Gene
from hmmapps.genome.genes.model.arrays import Array
from hmmapps.genome.genes.model.network import use_one_blas_thread
from hmmapps.genome.genes.model.spliced.contigs import Contig, cut_at_gaps, orient_hints
from hmmapps.genome.genes.model.spliced.exons.trellis import ScoredExons, join_exons
from hmmapps.genome.genes.model.spliced.model import SplicedModel
from hmmapps.genome.genes.model.spliced.rescoring.confidence import calibrate
from hmmapps.genome.genes.model.spliced.rescoring.islands import count_islands_in_introns
from hmmapps.genome.genes.model.spliced.scores.transitions import INTERGENIC
from hmmapps.genome.genes.model.spliced.windows import (
    Window,
    batch_by_size,
    group_windows,
    shortlist_exons,
)
from hmmapps.lazy import lazy_imports
from hmmcore import map_in_threads

with lazy_imports():
    from hmmapps.genome.cpg.model import shipped as cpg

MIN_CONFIDENCE, MIN_CODING_LENGTH = 0.5, 30
# The path is rewarded for each exon that is more likely than not, which gets more exons right.
_POSTERIOR_WEIGHT = 10.0
_MIN_JUDGED_HINTS, _MIN_USABLE_HINTS = 20, 0.1
_BASES_PER_TRELLIS = 16_000_000


class SplicedCalls(NamedTuple):
    """What the finder makes of some records.

    Attributes:
        genes: Sorted by record and start. They have no ids yet.
        islands: Each record's CpG islands, if the species has them.
    """

    genes: list[Gene]
    islands: list[Intervals]


@use_one_blas_thread()
def call_spliced_genes(
    model: SplicedModel, records: Sequence[Record], min_confidence: float = MIN_CONFIDENCE
) -> SplicedCalls:
    islands, genes = find_islands(model, records), list[Gene]()
    contigs = cut_at_gaps(records, islands)
    for batch in batch_by_size(contigs, lambda contig: contig.length, _BASES_PER_TRELLIS):
        found = decode_genes(model, batch, _score_likely_exons(model, batch))
        genes += calibrate(found, model.calibration)
    return SplicedCalls([gene for gene in genes if gene.confidence > min_confidence], islands)


def check_hints(records: Sequence[Record]) -> None:
    """Refuse hints of which hardly any has splice sites, since they would be passed over."""
    n_hints = sum(len(record.introns) for record in records)
    n_usable = sum(len(orient_hints(record)) for record in records)
    if n_hints >= _MIN_JUDGED_HINTS and n_usable < _MIN_USABLE_HINTS * n_hints:
        raise BadInputError(
            f"only {n_usable:,} of its {n_hints:,} hints are GT-AG or GC-AG introns; are they "
            "shifted by one, of another assembly, or junctions that include their anchors?"
        )


def find_islands(model: SplicedModel, records: Sequence[Record]) -> list[Intervals]:
    return cpg.locate_islands(records) if model.has_islands else []


def _score_likely_exons(model: SplicedModel, contigs: Sequence[Contig]) -> ScoredExons:
    def search(windows: list[Window]) -> ScoredExons:
        return shortlist_exons(model, contigs, windows).rescore(model.rescorer)

    groups = group_windows(contigs)
    exons = join_exons(track(map_in_threads(search, groups), "finding genes", len(groups)))
    crossings = count_islands_in_introns(contigs, exons)
    return exons._replace(scores=exons.scores + model.rescorer.island_weight * crossings)


def decode_genes(model: SplicedModel, contigs: Sequence[Contig], exons: ScoredExons) -> list[Gene]:
    """Return the genes, with their posteriors in place of confidences."""
    lengths = np.array([contig.length for contig in contigs])
    trellis = exons.build_trellis(lengths, model.transitions)
    posteriors = trellis.posterior(exons.scores).segments
    chosen = trellis.viterbi(exons.scores + _POSTERIOR_WEIGHT * (posteriors - 0.5)).states
    return list(_list_genes(model, contigs, exons, posteriors, chosen)) if len(chosen) else []


def _list_genes(
    model: SplicedModel,
    contigs: Sequence[Contig],
    exons: ScoredExons,
    posteriors: Array,
    chosen: Array,
) -> Iterator[Gene]:
    end_posteriors, coding_bases = _marginalise(exons, posteriors)
    path = exons.select(chosen)
    opens_a_gene = (path.left_kinds == INTERGENIC) | (np.diff(path.records, prepend=-1) != 0)
    for first, stop in pairwise([*np.flatnonzero(opens_a_gene), len(chosen)]):
        indices, strand = chosen[first:stop], -1 if path.is_reverse[first] else 1
        open_ends = path.left_kinds[first] != INTERGENIC, path.right_kinds[stop - 1] != INTERGENIC
        lacks_start, lacks_stop = map(bool, open_ends[::strand])
        contig, first_exon = contigs[path.records[first]], indices[::strand][0]
        lefts, rights = exons.lefts[indices] + contig.begin, exons.rights[indices] + contig.begin
        if (size := (rights - lefts).sum()) >= MIN_CODING_LENGTH:
            yield Gene(
                "",
                contig.record,
                tuple(zip(lefts.tolist(), rights.tolist(), strict=True)),
                strand,
                lacks_start,
                lacks_stop,
                float(coding_bases[indices].sum() / size),
                float(end_posteriors[first_exon]),
                model.code,
                int(-exons.phases[first_exon] % 3),
                tuple(posteriors[indices].tolist()),
            )


def _marginalise(exons: ScoredExons, posteriors: Array) -> tuple[Array, Array]:
    """Return the posterior of each exon's 5' end, and its expected bases that code in frame."""
    five_prime = np.where(exons.is_reverse, exons.rights, exons.lefts)
    frames = np.where(
        exons.is_reverse, 3 + (five_prime + exons.phases) % 3, (five_prime - exons.phases) % 3
    )
    # Each frame of each record gets its own part of one axis.
    shifts = (exons.records * 6 + frames) * (exons.rights.max() + 1)
    kinds = np.where(exons.is_reverse, exons.right_kinds, exons.left_kinds)
    _, same_end = np.unique(2 * (five_prime + shifts) + (kinds == INTERGENIC), return_inverse=True)

    edges, edge_indices = np.unique(
        [exons.lefts + shifts, exons.rights + shifts], return_inverse=True
    )
    coding = np.bincount(edge_indices.ravel(), np.append(posteriors, -posteriors)).cumsum()
    before, after = np.append(0, np.cumsum(coding[:-1] * np.diff(edges)))[edge_indices]
    return np.bincount(same_end, posteriors)[same_end], after - before
