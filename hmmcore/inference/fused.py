"""The likelihood, Viterbi path and E-step of a small, dense model, with one kernel call a job.

This is a fast path, with the results of the general code, which takes over where it gives None.
"""

import math
from collections.abc import Callable

import numpy as np

from hmmcore.arrays import Floats, Ints, Pointers, as_writable, make_read_only
from hmmcore.data.sequences import Batch
from hmmcore.emissions.base import Emissions, Statistics, sum_statistics
from hmmcore.inference.tiling.dispatch import is_small_and_dense
from hmmcore.inference.tiling.messages import make_uniform_message
from hmmcore.inference.tiling.overlaps import agree
from hmmcore.inference.tiling.plans import Purpose, measure_width, plan_fused
from hmmcore.inference.tiling.tiles import NO_GAUSSIANS, count_rows, get_weights
from hmmcore.inference.tiling.workspace import Workspace
from hmmcore.kernels.fused.jobs import Job, count_job, decode_job, locate_callees, score_job
from hmmcore.kernels.fused.passes import Buffers, SmallChain
from hmmcore.kernels.sweep.arithmetic import SCALED, VITERBI
from hmmcore.parallel.threads import map_in_threads
from hmmcore.transitions.chain import Chain

_MAX_TABLE = 1 << 16  # Each job has counts of this size.

Arguments = tuple[SmallChain, Job, Floats | None, Buffers, Floats]
Solver = Callable[[Arguments, Workspace], tuple[float, Statistics]]
"""Calls a kernel, given its first arguments, and returns the job's score and sums."""


class FusedPasses:
    """One model applied to one batch. `make_fused` says which can be."""

    def __init__(self, chain: Chain, emissions: Emissions, batch: Batch) -> None:
        self.chain, self.batch, self.n = chain, batch, emissions.n_states
        form = emissions._compiled_form
        self.gaussians = form if isinstance(form, tuple) else NO_GAUSSIANS
        self.table = None if isinstance(form, tuple) else form
        self.n_features = self.gaussians[0].shape[1] or 1

    def log_likelihood(self) -> float | None:
        found = self._run("score", lambda given, _: (score_job(*given), ()))
        return found and found[0]

    def viterbi(self) -> tuple[Pointers, float] | None:
        path = np.empty(len(self.batch.values), np.int32)
        found = self._run("path", lambda given, own: (decode_job(*given, own.path, path), ()))
        return found and (path, found[0])

    def count(self) -> tuple[float, Floats, Floats, Statistics] | None:
        """Return the log-likelihood, and the statistics of the start, transitions and emissions."""
        if (found := self._run("smoothing", self._count_job)) is None:
            return None
        counts = found[1][0]
        return found[0], counts[-self.n :], counts[: -self.n], found[1][1:]

    def _count_job(self, given: Arguments, _: Workspace) -> tuple[float, Statistics]:
        n, d = self.n, self.n_features
        counts = np.zeros(n * n + n)
        if self.table is None:
            moments = (np.zeros(n), np.zeros((n, d)), np.zeros((n, d, 1)))
            return count_job(*given, counts, moments, None), (counts, *moments)
        symbol_counts = np.zeros((len(self.table) - 1, n))
        return count_job(*given, counts, None, symbol_counts), (counts, symbol_counts)

    def _run(self, purpose: Purpose, solve: Solver) -> tuple[float, Statistics] | None:
        batch, n, transitions, logs = self.batch, self.n, self.chain.transitions, purpose == "path"
        addresses = locate_callees(n, purpose, self.table is not None, batch.weights is not None)
        if addresses is None:
            return None
        chain = SmallChain(
            addresses,
            *transitions.edges(logs, by_source=True),
            transitions.edges(logs, by_source=False)[2],
            transitions.min_probability or 0.0,
            self.chain.get_start_message(logs),
            make_uniform_message(n, VITERBI if logs else SCALED),
        )

        def work(tiles: Ints) -> tuple[float, Statistics, Floats]:
            junctions = np.zeros((len(tiles), 1 if purpose == "score" else 2, 2, n))
            with Workspace.borrow() as workspace:
                job = self._prepare_job(tiles, workspace)
                given = (chain, job, self.table, workspace.get_buffers(), junctions)
                return *solve(given, workspace), junctions

        width = measure_width(transitions, purpose, self.table is not None) + self.n_features // 4
        jobs = plan_fused(batch, width, transitions, purpose)
        total, sums, earlier = 0.0, None, None
        for tiles, (score, more, junctions) in zip(jobs, map_in_threads(work, jobs), strict=True):
            if not score > -math.inf or not _have_agreed(logs, tiles, junctions, earlier):
                return None
            total, sums, earlier = total + score, sum_statistics(sums, more), junctions
        return total, sums or ()

    def _prepare_job(self, tiles: Ints, workspace: Workspace) -> Job:
        batch, (begins, sizes) = self.batch, tiles.T[:2].tolist()
        workspace.reserve(count_rows(max(sizes)), self.n, self.n, self.n_features)
        values = np.ascontiguousarray(batch.values[begins[0] : begins[-1] + sizes[-1]], np.float64)
        return Job(
            tiles,
            make_read_only(values.reshape(len(values), -1)),
            as_writable(batch.bounds),
            get_weights(batch),
            self.gaussians,
            workspace.columns,
            workspace.states,
            workspace.step_scores,
            workspace.cuts,
        )


def make_fused(chain: Chain, emissions: Emissions, batch: Batch) -> FusedPasses | None:
    """Return None unless the kernels can do all the work on these whole sequences."""
    is_plain = (
        is_small_and_dense(chain.transitions)
        and not (chain.start_regression or batch.has_missing)
        and batch.labels is None
        and batch.bounds[-1] == len(batch.values) > 0
        and (form := emissions._compiled_form) is not None
        and (isinstance(form, tuple) or form.size <= _MAX_TABLE)
    )
    return FusedPasses(chain, emissions, batch) if is_plain else None


def _have_agreed(are_logs: bool, tiles: Ints, junctions: Floats, earlier: Floats | None) -> bool:
    """Whether each tile that has a margin before it agrees with the tile there."""
    if earlier is None:
        if len(tiles) == 1:
            return True
        earlier = junctions
    overlaps = tiles[:, 2] > 0
    before = np.concatenate([earlier[-1:], junctions[:-1]])[overlaps, :, 1]
    return agree(are_logs, before.ravel().tolist(), junctions[overlaps, :, 0].ravel().tolist())
