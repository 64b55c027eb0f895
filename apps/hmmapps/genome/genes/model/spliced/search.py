"""The exons that are worth a place in a record's search, found a window at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from hmmapps import track
from hmmapps.genome.formats.records import Record
from hmmapps.genome.genes.model.spliced.evidence import scores_of
from hmmapps.genome.genes.model.spliced.exons import candidates
from hmmapps.genome.genes.model.spliced.model import SplicedModel
from hmmapps.genome.genes.model.spliced.placed import Placed
from hmmapps.genome.genes.model.spliced.strands import MARGIN, Strands

Item = TypeVar("Item")

CORE, CONTEXT = 500_000, 30_000
"""A window answers for the exons that begin in its core, and sees this much more on each side."""
_HOPELESS, _NO_RIVAL = -3.0, 1e-4


class _Window(NamedTuple):
    record: int
    begin: int
    end: int
    core: int
    """Where it begins."""


def batches(items: Iterable[Item], size_of: Callable[[Item], int]) -> Iterator[list[Item]]:
    """Runs of items that hold about a core's worth of bases."""
    batch, size = [], 0
    for item in items:
        batch.append(item)
        size += size_of(item) + MARGIN
        if size >= CORE:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def plausible_exons(model: SplicedModel, records: Sequence[Record]) -> Placed:
    windows = (
        _Window(number, max(core - CONTEXT, 0), min(core + CORE + CONTEXT, size), core)
        for number, size in enumerate(len(record.letters) for record in records)
        for core in range(0, max(size, 1), CORE)
    )
    groups = list(batches(windows, lambda window: window.end - window.begin))
    found = [_within(model, records, own) for own in track(groups, "windows")]
    return Placed(*map(np.concatenate, zip(*found, strict=True)))


def _within(model: SplicedModel, records: Sequence[Record], windows: list[_Window]) -> Placed:
    dna = Strands([records[record].letters[begin:end] for record, begin, end, _ in windows])
    exons = candidates(model, dna)
    scores = scores_of(model, exons)
    placed = exons.placed(scores, np.flatnonzero(scores > _HOPELESS))
    posteriors = placed.trellis(dna.lengths, model.gaps).posterior(placed.scores).segments
    placed = placed.at(posteriors > _NO_RIVAL)

    owners, begins, ends, cores = np.array(windows)[placed.records].T
    sizes = np.array([len(records[window.record].letters) for window in windows])[placed.records]
    lefts, rights = placed.lefts + begins, placed.rights + begins
    is_own = (lefts >= cores) & (lefts < cores + CORE) & ((rights < ends) | (ends == sizes))
    return placed._replace(records=owners, lefts=lefts, rights=rights).at(is_own)
