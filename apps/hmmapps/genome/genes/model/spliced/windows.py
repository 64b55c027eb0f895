"""Prune the candidate exons of long records, one window at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from hmmapps import track
from hmmapps.genome.formats.records import Record
from hmmapps.genome.genes.model.spliced.candidates import MARGIN, find_exon_candidates
from hmmapps.genome.genes.model.spliced.features import score_exons
from hmmapps.genome.genes.model.spliced.model import SplicedModel
from hmmapps.genome.genes.model.spliced.trellis import ScoredExons
from hmmapps.genome.genes.model.strands import BothStrands

Item = TypeVar("Item")

CORE, CONTEXT = 500_000, 30_000
"""A window keeps the exons that begin in its core, and sees `CONTEXT` more bases on each side."""
_MIN_SCORE, _MIN_POSTERIOR = -3.0, 1e-4


class _Window(NamedTuple):
    record: int
    begin: int
    end: int
    core_begin: int


def batch_by_size(items: Iterable[Item], size_of: Callable[[Item], int]) -> Iterator[list[Item]]:
    """Group consecutive items into batches of about `CORE` bases."""
    batch, size = [], 0
    for item in items:
        batch.append(item)
        size += size_of(item) + MARGIN
        if size >= CORE:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def shortlist_exons(model: SplicedModel, records: Sequence[Record]) -> ScoredExons:
    """Return the candidate exons whose posterior within their window is not negligible."""
    windows = (
        _Window(number, max(core - CONTEXT, 0), min(core + CORE + CONTEXT, size), core)
        for number, size in enumerate(len(record.letters) for record in records)
        for core in range(0, max(size, 1), CORE)
    )
    groups = list(batch_by_size(windows, lambda window: window.end - window.begin))
    found = [_search_windows(model, records, group) for group in track(groups, "windows")]
    return ScoredExons(*map(np.concatenate, zip(*found, strict=True)))


def _search_windows(
    model: SplicedModel, records: Sequence[Record], windows: list[_Window]
) -> ScoredExons:
    dna = BothStrands(
        [records[record].letters[begin:end] for record, begin, end, _ in windows], MARGIN
    )
    exons = find_exon_candidates(model, dna)
    scores = score_exons(model, exons)
    kept = exons.to_scored(scores, np.flatnonzero(scores > _MIN_SCORE))
    posteriors = kept.build_trellis(dna.lengths, model.transitions).posterior(kept.scores).segments
    kept = kept.select(posteriors > _MIN_POSTERIOR)

    owners, begins, ends, cores = np.array(windows)[kept.records].T
    sizes = np.array([len(records[window.record].letters) for window in windows])[kept.records]
    lefts, rights = kept.lefts + begins, kept.rights + begins
    is_in_core = (lefts >= cores) & (lefts < cores + CORE) & ((rights < ends) | (ends == sizes))
    return kept._replace(records=owners, lefts=lefts, rights=rights).select(is_in_core)
