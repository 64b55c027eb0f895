"""The loop of EM iterations. A run can be paused, and compared with others."""

import math
from collections.abc import Callable
from functools import cached_property, partial
from numbers import Real
from typing import Any, Generic, NamedTuple

from hmmcore.em.acceleration import MAX_ACCELERATED_SIZE, Anderson
from hmmcore.em.baum_welch import BaumWelch
from hmmcore.em.expectation import Counts
from hmmcore.em.parameters import to_vector, trying_values
from hmmcore.em.result import Fit
from hmmcore.errors import InputError
from hmmcore.inference.model import Model
from hmmcore.parallel.cluster import current_cluster
from hmmcore.validation import check_whole_number

MAX_STEPS_TO_COPY = 200_000  # With more, each worker gets a shard, and not a run of its own.
_ROUNDING = 1e-6  # The most that rounding can take from the objective, for each step.
_SEPARATED = "a covariate predicts the states perfectly, so its slopes have no finite estimate"
_AT_LIMIT = (
    "an intercept has reached its limit: a covariate predicts the states perfectly, "
    "or lies far from the origin, where a prior that is not `centred` has its counts"
)

_listeners: set[Callable[[], object]] = set()


def on_update(callback: Callable[[], object]) -> None:
    """Report the progress of every later fit.

    Args:
        callback: Called with no arguments after each EM iteration.
    """
    _listeners.add(callback)


class _Iterate(NamedTuple, Generic[Model]):
    model: Model
    counts: Counts | None
    log_likelihood: float
    objective: float


def check_limits(max_iter: int, tol: float | None) -> int:
    if tol is not None and not (isinstance(tol, Real) and 0 <= tol < math.inf):
        raise InputError(f"tol is {tol!r}, but must be None, or a number, zero or more")
    return check_whole_number("max_iter", max_iter, 0)


class EMRun(Generic[Model]):
    """EM from one starting model, accelerated once it has done `accelerate_after` iterations."""

    def __init__(
        self,
        learner: BaumWelch,
        model: Model,
        max_iter: int,
        tol: float | None,
        accelerate_after: int | None = None,
    ) -> None:
        self.learner, self.max_iter = learner, check_limits(max_iter, tol)
        self.tol = None if tol is None else tol * min(1.0, learner.mean_weight)
        self._first: Model = model
        self._accelerate_after = accelerate_after
        self._anderson: Anderson[Model] | None = None
        self._gain = math.inf
        self.history: list[float] = []
        self.converged = False
        self._stop_reason: str | None = None

    @cached_property
    def _current(self) -> _Iterate[Model]:
        return self._evaluate(self.learner.conform(self._first), is_last=False)

    @property
    def model(self) -> Model:
        return self._current.model

    @property
    def objective(self) -> float:
        return self._current.objective

    def advance(self, until: int) -> None:
        """Iterate until there have been `until` iterations in all, or there is a reason to stop."""
        while not self._stop_reason and len(self.history) < min(until, self.max_iter):
            assert self._current.counts is not None
            model = self.learner.m_step(self.model, self._current.counts)
            is_last = len(self.history) + 1 == self.max_iter
            if is_last or not self._try_extrapolation(model):
                self._take_em_step(self._evaluate(model, is_last))

    def _evaluate(self, model: Model, is_last: bool) -> _Iterate[Model]:
        counts = None if is_last else self.learner.e_step(model)
        likelihood = counts.log_likelihood if counts else self.learner.log_likelihood(model)
        return _Iterate(model, counts, likelihood, likelihood + self.learner.log_prior(model))

    def _try_extrapolation(self, updated: Model) -> bool:
        """Accept Anderson's extrapolation if it raises the objective, and return whether it did."""
        if (
            len(self.history) == self._accelerate_after
            and len(to_vector(updated)) <= MAX_ACCELERATED_SIZE
        ):
            self._anderson = Anderson(updated)
        if self._anderson is None:
            return False
        target = self._anderson.extrapolate(self.model, updated)
        # Only a plain EM step may end the run, since only it keeps to every floor and tie.
        if target is None or self._gain <= (self.tol or 0):
            return False
        try:
            with trying_values():
                iterate = self._evaluate(self.learner.conform(target), is_last=False)
        except InputError:
            iterate = self._current
        if not iterate.objective > self.objective:
            self._anderson.restart()
            return False
        self._accept(iterate)
        return True

    def _take_em_step(self, iterate: _Iterate[Model]) -> None:
        gain, learner = iterate.objective - self.objective, self.learner
        # The first iteration may lose, if it has to bring the given values within ties and floors.
        if self.history and gain < -_ROUNDING * len(learner.batch.values) * learner.mean_weight:
            self._stop_reason = (
                f"the next iteration would have lowered the objective by {-gain:.3g}"
            )
            return
        is_settled = self._anderson is None or self._gain <= (self.tol or 0)
        if self.tol is not None and (gain if self.history else abs(gain)) <= self.tol:
            if is_settled or gain <= 0:
                self.converged = True
                self._stop_reason = f"converged: the last iteration gained {max(gain, 0):.3g}"
            if self.history and gain < 0:
                return
        self._accept(iterate)

    def _accept(self, iterate: _Iterate[Model]) -> None:
        self._gain, self._current = iterate.objective - self.objective, iterate
        self.history.append(iterate.objective)
        for listener in _listeners:
            listener()

    def result(self) -> Fit[Model]:
        reason = self._stop_reason or f"stopped at max_iter={self.max_iter}, without converging"
        likelihood, converged = self._current.log_likelihood, self.converged
        if converged and (obstacle := self._find_obstacle()):
            converged, reason = False, obstacle
        return Fit(self.model, self.history, likelihood, converged, reason, self.learner)

    def _find_obstacle(self) -> str | None:
        """Say why the gains ended short of a maximum, if covariates are the cause."""
        model, learner = self.model, self.learner
        if (inputs := learner.batch.inputs) is None:
            return None
        covariates, rivals = inputs[:, : model.n_inputs], list[Model]()
        part, start = model.chain.part, model.chain.start_regression
        if learner.restrictions.learns_start and start is not None:
            if start._is_at_limit(covariates):
                return _AT_LIMIT
            for own in start._list_sharper(covariates):
                rivals.append(model.with_parts(own.base, part, model.emissions, own.slopes))
        if learner.restrictions.learns_transitions:
            if part._is_at_limit(covariates):
                return _AT_LIMIT
            for other in part._list_sharper(covariates):
                rivals.append(
                    learner.conform(model.with_parts(model.start, other, model.emissions))
                )
        # At a finite maximum, steeper log odds would lose.
        least = self.objective - _ROUNDING * learner.mean_weight
        is_separated = any(self._evaluate(each, True).objective >= least for each in rivals)
        return _SEPARATED if is_separated else None


def run_em(
    learner: BaumWelch,
    model: Model,
    max_iter: int,
    tol: float | None,
    accelerate_after: int | None = None,
) -> Fit[Model]:
    """Run EM from `model` to the end."""
    run = EMRun(learner, model, max_iter, tol, accelerate_after)
    run.advance(max_iter)
    return run.result()


def advance_all(runs: list[EMRun[Model]], until: int) -> None:
    """Advance runs that share one learner, in parallel if there is a cluster."""
    cluster = current_cluster.get()
    if cluster is None or len(runs[0].learner.batch.values) > MAX_STEPS_TO_COPY:
        for run in runs:
            run.advance(until)
        return
    learner = runs[0].learner
    work = cluster.cache_for(learner, lambda: cluster.keep(partial(_advance_on_worker, learner)))
    states: list[dict[str, Any]] = list(cluster.map(work, [(_get_state(r), until) for r in runs]))
    for run, state in zip(runs, states, strict=True):
        vars(run).update(state)


def _get_state(run: EMRun) -> dict[str, Any]:
    return {name: value for name, value in vars(run).items() if name != "learner"}


def _advance_on_worker(learner: BaumWelch, job: tuple[dict[str, Any], int]) -> dict[str, Any]:
    state, until = job
    run = EMRun.__new__(EMRun)
    vars(run).update(state, learner=learner)
    run.advance(until)
    return _get_state(run)
