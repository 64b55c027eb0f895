"""Find and score the likely exons of long contigs, one window at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from hmmapps.genome.genes.model.arrays import Array
from hmmapps.genome.genes.model.spliced.contigs import MARGIN, Contig, lay_out
from hmmapps.genome.genes.model.spliced.exons.candidates import find_exon_candidates
from hmmapps.genome.genes.model.spliced.exons.features import score_exons
from hmmapps.genome.genes.model.spliced.exons.trellis import ScoredExons, join_exons
from hmmapps.genome.genes.model.spliced.model import Rescorer, SplicedModel
from hmmapps.genome.genes.model.spliced.rescoring.hints import (
    N_HINT_FEATURES,
    describe_hints,
    reward_hinted_ends,
)
from hmmapps.genome.genes.model.spliced.rescoring.surroundings import describe_surroundings

Item = TypeVar("Item")

CORE, CONTEXT = 500_000, 30_000
"""A window keeps the exons that begin in its core, and sees `CONTEXT` more bases on each side."""
_MIN_SCORE, _MIN_POSTERIOR = -4.0, 3e-4


class Window(NamedTuple):
    """A part of a contig. Positions count from the contig's begin."""

    contig: int
    begin: int
    end: int
    core_begin: int


class Shortlist(NamedTuple):
    """The exons whose posterior in the first pass is not negligible.

    Attributes:
        exons: With their first scores. Their `records` are indices of contigs, in order.
        surroundings: Their `describe_surroundings`.
        hints: Their `describe_hints`, if there are hints.
    """

    exons: ScoredExons
    surroundings: Array
    hints: Array | None

    def rescore(self, rescorer: Rescorer) -> ScoredExons:
        scores = self.exons.scores.copy()
        if rescorer.correction:
            scores += rescorer.correction.evaluate(
                self.surroundings[: rescorer.correction.n_inputs]
            )
        if self.hints is not None and rescorer.hints:
            scores += rescorer.hints.evaluate(self.hints) * self.hints[0]
        return self.exons._replace(scores=scores)


def join_shortlists(parts: Sequence[Shortlist]) -> Shortlist:
    hints = [
        np.zeros((N_HINT_FEATURES, len(exons.scores)), np.float32) if own is None else own
        for exons, _, own in parts
    ]
    surroundings = np.hstack([part.surroundings for part in parts])
    return Shortlist(join_exons(part.exons for part in parts), surroundings, np.hstack(hints))


def batch_by_size(
    items: Iterable[Item], size_of: Callable[[Item], int], limit: int
) -> Iterator[list[Item]]:
    """Group consecutive items into batches of about `limit` bases."""
    batch, size = [], 0
    for item in items:
        batch.append(item)
        size += size_of(item) + MARGIN
        if size >= limit:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def group_windows(contigs: Sequence[Contig]) -> list[list[Window]]:
    """Cover the contigs with windows. Small ones are grouped, to be searched together."""
    windows = (
        Window(number, max(core - CONTEXT, 0), min(core + CORE + CONTEXT, contig.length), core)
        for number, contig in enumerate(contigs)
        for core in range(0, contig.length, CORE)
    )
    return list(batch_by_size(windows, lambda window: window.end - window.begin, CORE))


def shortlist_exons(
    model: SplicedModel, contigs: Sequence[Contig], windows: list[Window]
) -> Shortlist:
    owners = [contigs[window.contig] for window in windows]
    layout = lay_out(
        [
            contig._replace(begin=contig.begin + window.begin, end=contig.begin + window.end)
            for contig, window in zip(owners, windows, strict=True)
        ]
    )
    exons = find_exon_candidates(model, layout.dna, layout.introns[:, :2].ravel())
    scores = score_exons(model, exons)
    rewards = reward_hinted_ends(layout.introns, exons) if len(layout.introns) else 0 * scores
    chosen = np.flatnonzero(scores + rewards > _MIN_SCORE)
    kept = exons.select(chosen).to_scored(scores[chosen], model.transitions)
    trellis = kept.build_trellis(layout.dna.lengths, model.transitions)
    is_likely = trellis.posterior(kept.scores + rewards[chosen]).segments > _MIN_POSTERIOR

    numbers, begins, ends, cores = np.array(windows)[kept.records].T
    is_last = ends == np.array([contig.length for contig in owners])[kept.records]
    lefts, rights = kept.lefts + begins, kept.rights + begins
    is_in_core = (lefts >= cores) & (lefts < cores + CORE) & ((rights < ends) | is_last)
    final = np.flatnonzero(is_likely & is_in_core)
    final = final[numbers[final].argsort(kind="stable")]
    chosen, kept = chosen[final], kept._replace(records=numbers, lefts=lefts, rights=rights)
    exons = exons.select(chosen)
    return Shortlist(
        kept.select(final)._replace(scores=scores[chosen] + rewards[chosen]),
        describe_surroundings(model, layout, exons, scores[chosen]),
        describe_hints(layout.introns, exons) if len(layout.introns) else None,
    )
