"""Inference over a whole batch: tile after tile within a job, and jobs side by side on threads.

A sequence longer than a tile is cut into tiles that overlap; see `tiling.overlaps`. If the chain
mixes too slowly for that, its tiles are run in order, and smoothed from checkpoints. Either way,
memory does not grow with its length.
"""

import itertools
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TypeVar

import numpy as np

from hmmcore.arrays import Array, Floats, Pointers
from hmmcore.data.sequences import Batch
from hmmcore.emissions.base import Emissions
from hmmcore.errors import InputError
from hmmcore.inference.fused import FusedPasses, make_fused
from hmmcore.inference.tiling.messages import LostPrecision, Message
from hmmcore.inference.tiling.overlaps import OverlapCheck, OverlapMismatch
from hmmcore.inference.tiling.plans import (
    Job,
    Purpose,
    has_long_sequence,
    measure_width,
    plan,
    plan_overlapping,
)
from hmmcore.inference.tiling.tiles import Tile, get_diagonal_gaussians
from hmmcore.inference.tiling.trellis import Trellis, pointer_table
from hmmcore.inference.tiling.workspace import Workspace
from hmmcore.kernels.decoding import paths
from hmmcore.parallel.threads import map_in_threads
from hmmcore.transitions.chain import Chain

Result = TypeVar("Result")
Total = TypeVar("Total")


class Inference:
    """One model applied to one checked batch."""

    def __init__(
        self, chain: Chain, emissions: Emissions, batch: Batch, entry: Message | None = None
    ) -> None:
        """`entry` is the prediction for the first step, if it goes on from an earlier batch."""
        self.chain, self.emissions, self.batch, self.entry = chain, emissions, batch, entry
        self.n_states, self.steps = len(chain.start), len(batch.values)

    def fuse(self) -> FusedPasses | None:
        """Return the fast path for a small, dense model, if it applies."""
        return None if self.entry else make_fused(self.chain, self.emissions, self.batch)

    def map_jobs(
        self,
        work: Callable[[Job, Workspace], Result],
        combine: Callable[[Iterator[Result]], Total],
        purpose: Purpose = "smoothing",
    ) -> Total:
        """Run `work` on each job, on threads, and `combine` the results in order.

        Both are called again, for tiles that do not overlap, if overlapping ones disagree.
        """
        transitions, batch = self.chain.transitions, self.batch
        width = measure_width(transitions, purpose, self._makes_tables)
        is_whole = self.entry is None and batch.bounds[-1] == self.steps and purpose != "counting"
        if (
            is_whole
            and has_long_sequence(batch, width, transitions)
            and transitions.has_no_absorbing_state
        ):
            with suppress(OverlapMismatch):
                jobs = plan_overlapping(batch, width, transitions, purpose)
                return combine(self._run_overlapping(work, jobs))

        def run(job: Job) -> Result:
            with Workspace.borrow() as workspace:
                # A job that ends in mid-sequence cannot be run again when more steps arrive.
                workspace.strict = job[-1].is_open
                try:
                    return work(job, workspace)
                except LostPrecision:
                    workspace.strict = True
                    return work(job, workspace)

        return combine(map_in_threads(run, plan(batch, width, transitions)))

    @property
    def _makes_tables(self) -> bool:
        """Whether each step's log densities or transitions are stored, not computed on the fly."""
        return (
            bool(self.chain.transitions.n_columns or self.chain.start_regression)
            or get_diagonal_gaussians(self.emissions, self.batch) is None
        )

    def _run_overlapping(
        self, work: Callable[[Job, Workspace], Result], jobs: list[Job]
    ) -> Iterator[Result]:
        """Yield the jobs' results. A failure is raised only once every thread has stopped."""
        overlap_check = OverlapCheck()

        def run(job: Job) -> list[Result]:
            with Workspace.borrow() as workspace:
                workspace.strict, workspace.overlap_check = False, overlap_check
                try:
                    return [] if overlap_check.has_failed else [work(job, workspace)]
                except (OverlapMismatch, InputError):
                    # After a guess, an error may name the wrong step.
                    overlap_check.has_failed = True
                    return []

        yield from itertools.chain.from_iterable(map_in_threads(run, jobs))
        if overlap_check.has_failed:
            raise OverlapMismatch

    def iterate_forwards(
        self,
        tiles: list[Tile],
        workspace: Workspace,
        entry: Message | None = None,
        solve: Callable[[Trellis], None] = Trellis.forward,
        discards_messages: bool = False,
    ) -> Iterator[Trellis]:
        """Yield each tile's trellis in order, after `solve` has run on it."""
        entry = entry if tiles[0].begin else self.entry
        for tile in tiles:
            trellis = Trellis(self.chain, self.emissions, self.batch, tile, entry, workspace)
            solve(trellis.discard_messages() if discards_messages else trellis)
            entry = trellis.forward_exit() if tile.is_open else None
            yield trellis

    def iterate_backwards(self, job: Job, workspace: Workspace) -> Iterator[Trellis]:
        """Yield each tile's unsolved trellis, last first, with its entry from a forward pass."""
        entries = {0: self.entry}
        for tile in job:
            if tile.is_open:
                for trellis in self.iterate_forwards(
                    [tile], workspace, entries.get(tile.begin), discards_messages=True
                ):
                    trellis.require_possible()
                    entries[tile.end] = trellis.forward_exit()
        for tile in reversed(job):
            yield Trellis(
                self.chain, self.emissions, self.batch, tile, entries.get(tile.begin), workspace
            )

    def iterate_smoothed(self, job: Job, workspace: Workspace) -> Iterator[tuple[Trellis, Floats]]:
        """Yield each tile's trellis and weighted gamma, from last to first."""
        next_exit = None
        for trellis in self.iterate_backwards(job, workspace):
            states = trellis.smooth(next_exit if trellis.tile.is_open else None)
            next_exit = trellis.backward_exit
            yield trellis, states

    def log_likelihood(self, step_scores: Floats | None = None) -> float:
        """Return the weighted total. `step_scores` (steps,) gets log P(x_t | earlier steps)."""
        if step_scores is None and (fused := self.fuse()) and (found := fused.log_likelihood()):
            return found

        def work(job: Job, workspace: Workspace) -> float:
            total = 0.0
            for trellis in self.iterate_forwards(job, workspace, discards_messages=True):
                if step_scores is not None:
                    trellis.tile.unfold(trellis.step_scores(), step_scores)
                total += trellis.weighted_log_score()
            return total

        return self.map_jobs(work, _sum_scores, "score")

    def filter(self, out: Floats | None) -> tuple[float, Message | None]:
        """Fill `out`; return the log-likelihood and, if the batch is open, the next prediction."""

        def work(job: Job, workspace: Workspace) -> tuple[float, Message | None]:
            total = 0.0
            for trellis in self.iterate_forwards(job, workspace, discards_messages=out is None):
                trellis.require_possible()
                if out is not None:
                    trellis.tile.unfold(self.chain.sum_by_state(trellis.compute_filtered()), out)
                total += trellis.log_score
            return total, trellis.forward_exit() if trellis.tile.is_open else None

        results = self.map_jobs(work, list, "forward")
        return sum(total for total, _ in results), results[-1][1]

    def smooth(self, summarise: Callable[[Floats], Array], out: Array) -> Array:
        """Fill `out` with a summary of the smoothed probabilities, taken on (states, places)."""

        def work(job: Job, workspace: Workspace) -> None:
            for trellis, states in self.iterate_smoothed(job, workspace):
                trellis.tile.unfold(summarise(self.chain.sum_by_state(states)), out)

        self.map_jobs(work, list)
        return out

    def viterbi(self) -> tuple[Pointers, float]:
        """Return the most probable path (steps,) and its log probability."""
        if (fused := self.fuse()) and (found := fused.viterbi()):
            return found
        path, n = np.empty(self.steps, np.int32), self.n_states

        def work(job: Job, workspace: Workspace) -> float:
            """A tile's back pointers are kept until the state of the step after it is certain."""
            total = 0.0
            waiting: list[tuple[Tile, Array]] = []
            for trellis in self.iterate_forwards(
                job, workspace, solve=Trellis.viterbi, discards_messages=True
            ):
                trellis.require_possible()
                total += trellis.log_score
                tile = trellis.tile
                if tile.is_open:
                    path[tile.begin] = trellis.find_coalesced_state()
                    held = [(tile, trellis.pointers())]
                else:
                    trellis.trace(path)
                    held = []
                while waiting and path[tile.begin] >= 0:
                    earlier, pointers = waiting.pop()
                    pointer_table(workspace, earlier, n)[...] = pointers
                    steps, next_state = path[earlier.begin : earlier.end], int(path[earlier.end])
                    paths.trace_back(workspace.pointers, None, n, earlier.rows, next_state, steps)
                waiting += held
            return total

        log_prob = self.map_jobs(work, _sum_scores, "path")
        return self._collapse_path(path), log_prob

    def sample_posterior(self, rng: np.random.Generator) -> Pointers:
        """Draw a path (steps,) by forward filtering and backward sampling."""
        path, uniforms = np.empty(self.steps, np.int32), self.chain.draw_uniforms(self.steps, rng)

        def work(job: Job, workspace: Workspace) -> None:
            for trellis in self.iterate_backwards(job, workspace):
                trellis.forward()
                trellis.require_possible()
                trellis.trace(path, uniforms)

        self.map_jobs(work, list)
        return self._collapse_path(path)

    def _collapse_path(self, expanded_path: Pointers) -> Pointers:
        """Replace each expanded state by the model's state that it belongs to."""
        if self.chain.transitions.block > 1:
            expanded_path //= self.chain.transitions.block
        return expanded_path


def _sum_scores(scores: Iterator[float]) -> float:
    return sum(scores, 0.0)
