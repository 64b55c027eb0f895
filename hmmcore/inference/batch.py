"""Inference over a whole batch: tile after tile within a job, and jobs side by side on threads.

A sequence longer than a tile is cut into tiles that overlap; see `seams`. If the chain remembers
too well for that, its tiles take turns, and are smoothed from checkpoints. Either way, memory does
not grow with it.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain as joined
from typing import Literal, TypeVar

import numpy as np

from hmmcore.arrays import Array, Floats, Pointers
from hmmcore.data.sequences import Batch
from hmmcore.emissions.base import Emissions
from hmmcore.errors import InputError
from hmmcore.inference.tiling.messages import LostPrecision, Message
from hmmcore.inference.tiling.plans import Job, is_cut, overlapping, plan
from hmmcore.inference.tiling.seams import Seams, Unsettled
from hmmcore.inference.tiling.tiles import Tile, bells_for
from hmmcore.inference.tiling.trellis import Trellis, pointer_table
from hmmcore.inference.tiling.workspace import Workspace
from hmmcore.kernels.decoding import paths
from hmmcore.parallel.threads import in_threads
from hmmcore.transitions.chain import Chain

Result = TypeVar("Result")
Total = TypeVar("Total")
Purpose = Literal["score", "forward", "path", "smoothing", "counting"]

_LIGHTNESS = {"score": 8, "forward": 2, "path": 4}  # How much less these write than smoothing does.


class Inference:
    """One model applied to one checked batch."""

    def __init__(
        self, chain: Chain, emissions: Emissions, batch: Batch, entry: Message | None = None
    ) -> None:
        """`entry` is the prediction for the first step, if it goes on from an earlier batch."""
        self.chain, self.emissions, self.batch, self.entry = chain, emissions, batch, entry
        self.n_states, self.steps = len(chain.start), len(batch.values)

    def over_jobs(
        self,
        work: Callable[[Job, Workspace], Result],
        combine: Callable[[Iterator[Result]], Total],
        purpose: Purpose = "smoothing",
    ) -> Total:
        """`combine` gets the jobs' results in order. Both may be called for a second plan."""
        links, batch = self.chain.transitions, self.batch
        width = max(self.n_states, len(links.probabilities) // 2 if links.n_inputs else 0)
        if purpose in _LIGHTNESS:
            width = max(-(-width // (2 if self._makes_tables else _LIGHTNESS[purpose])), 2)
        is_whole = self.entry is None and batch.bounds[-1] == self.steps and purpose != "counting"
        if is_whole and is_cut(batch, width, links) and links.may_forget:
            with suppress(Unsettled):
                looks_ahead = purpose not in ("score", "forward")
                jobs = overlapping(batch, width, links, looks_ahead)
                return combine(self._tried(work, jobs))

        def run(job: Job) -> Result:
            with Workspace.borrow() as space:
                # A job that ends in mid-sequence cannot be run again when more steps arrive.
                space.strict = job[-1].is_open
                try:
                    return work(job, space)
                except LostPrecision:
                    space.strict = True
                    return work(job, space)

        return combine(in_threads(run, plan(batch, width, links)))

    @property
    def _makes_tables(self) -> bool:
        """Of every step's scores or links, as opposed to working them out as they are needed."""
        return (
            bool(self.chain.transitions.n_inputs) or bells_for(self.emissions, self.batch) is None
        )

    def _tried(self, work: Callable[[Job, Workspace], Result], jobs: list[Job]) -> Iterator[Result]:
        """A failure is raised only once every thread has stopped writing results."""
        seams = Seams()

        def run(job: Job) -> list[Result]:
            with Workspace.borrow() as space:
                space.strict, space.seams = False, seams
                try:
                    return [] if seams.have_failed else [work(job, space)]
                except (Unsettled, InputError):  # After a guess, an error may name the wrong step.
                    seams.have_failed = True
                    return []

        yield from joined.from_iterable(in_threads(run, jobs))
        if seams.have_failed:
            raise Unsettled

    def forwards(
        self,
        tiles: list[Tile],
        space: Workspace,
        entry: Message | None = None,
        solve: Callable[[Trellis], None] = Trellis.forward,
        is_light: bool = False,
    ) -> Iterator[Trellis]:
        """Each tile's trellis in order, solved. A light one keeps no step's probabilities."""
        entry = entry if tiles[0].begin else self.entry
        for tile in tiles:
            trellis = Trellis(self.chain, self.emissions, self.batch, tile, entry, space)
            solve(trellis.lightly() if is_light else trellis)
            entry = trellis.forward_exit() if tile.is_open else None
            yield trellis

    def backwards(self, job: Job, space: Workspace) -> Iterator[Trellis]:
        """Each tile's trellis from last to first, with its entry but not yet solved."""
        entries = {0: self.entry}
        for tile in job:
            if tile.is_open:
                for trellis in self.forwards([tile], space, entries.get(tile.begin), is_light=True):
                    trellis.require_possible()
                    entries[tile.end] = trellis.forward_exit()
        for tile in reversed(job):
            yield Trellis(
                self.chain, self.emissions, self.batch, tile, entries.get(tile.begin), space
            )

    def smoothed(self, job: Job, space: Workspace) -> Iterator[tuple[Trellis, Floats, Floats]]:
        """From last to first: each trellis, its places' weights, and its weighted probabilities."""
        onward = None
        for trellis in self.backwards(job, space):
            weights = trellis.tile.step_weights(self.batch)
            states = trellis.smooth(onward if trellis.tile.is_open else None, weights)
            onward = trellis.backward_exit
            yield trellis, weights, states

    def log_likelihood(self, step_scores: Floats | None = None) -> float:
        """The weighted total. Each step's share goes into `step_scores` if that is given."""

        def work(job: Job, space: Workspace) -> float:
            total = 0.0
            for trellis in self.forwards(job, space, is_light=True):
                if step_scores is not None:
                    trellis.tile.unfold(trellis.step_scores(), step_scores)
                total += trellis.weighted_log_score()
            return total

        return self.over_jobs(work, _total, "score")

    def filter(self, out: Floats | None) -> tuple[float, Message | None]:
        """Fill `out`; return the log-likelihood and, if the batch is open, the next prediction."""

        def work(job: Job, space: Workspace) -> tuple[float, Message | None]:
            total = 0.0
            for trellis in self.forwards(job, space, is_light=out is None):
                trellis.require_possible()
                if out is not None:
                    trellis.tile.unfold(self.chain.pooled(trellis.filtered()), out)
                total += trellis.log_score
            return total, trellis.forward_exit() if trellis.tile.is_open else None

        results = self.over_jobs(work, list, "forward")
        return sum(total for total, _ in results), results[-1][1]

    def smooth(self, summarise: Callable[[Floats], Array], out: Array) -> Array:
        """Fill `out` with a summary of the smoothed probabilities, taken on (states, places)."""

        def work(job: Job, space: Workspace) -> None:
            for trellis, _, states in self.smoothed(job, space):
                trellis.tile.unfold(summarise(self.chain.pooled(states)), out)

        self.over_jobs(work, list)
        return out

    def viterbi(self) -> tuple[Pointers, float]:
        path, n = np.empty(self.steps, np.int32), self.n_states

        def work(job: Job, space: Workspace) -> float:
            """A tile's pointers wait only until the state of the step after it is certain."""
            total = 0.0
            waiting: list[tuple[Tile, Array]] = []
            for trellis in self.forwards(job, space, solve=Trellis.maximise, is_light=True):
                trellis.require_possible()
                total += trellis.log_score
                tile = trellis.tile
                if tile.is_open:
                    path[tile.begin], held = trellis.settled_state(), [(tile, trellis.pointers())]
                else:
                    trellis.trace(path)
                    held = []
                while waiting and path[tile.begin] >= 0:
                    earlier, pointers = waiting.pop()
                    pointer_table(space, earlier, n)[...] = pointers
                    steps, following = path[earlier.begin : earlier.end], int(path[earlier.end])
                    paths.trace_back(space.pointers, n, earlier.rows, following, steps)
                waiting += held
            return total

        log_prob = self.over_jobs(work, _total, "path")
        return self._states_of(path), log_prob

    def sample_posterior(self, rng: np.random.Generator) -> Pointers:
        path, uniforms = np.empty(self.steps, np.int32), self.chain.uniforms(self.steps, rng)

        def work(job: Job, space: Workspace) -> None:
            for trellis in self.backwards(job, space):
                trellis.forward()
                trellis.require_possible()
                trellis.trace(path, uniforms)

        self.over_jobs(work, list)
        return self._states_of(path)

    def _states_of(self, inner_path: Pointers) -> Pointers:
        if self.chain.transitions.block > 1:
            inner_path //= self.chain.transitions.block
        return inner_path


def _total(scores: Iterator[float]) -> float:
    return sum(scores, 0.0)
