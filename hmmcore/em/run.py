"""One run of updates, which can be paused and compared with others."""

import math
from collections.abc import Callable
from functools import cached_property, partial
from numbers import Real
from typing import TYPE_CHECKING, Any, NamedTuple

from hmmcore.arrays import whole_number
from hmmcore.em.acceleration import MOST_NUMBERS, Leaps
from hmmcore.em.expectation import Counts
from hmmcore.em.parameters import vector_of
from hmmcore.errors import InputError
from hmmcore.inference.results import Fit
from hmmcore.models.hmm import HMM
from hmmcore.parallel.cluster import in_use

if TYPE_CHECKING:
    from hmmcore.em.baum_welch import Learner

MOST_STEPS_TO_COPY = 200_000  # With more, each worker gets a shard, and not a climb of its own.
_ROUNDING = 1e-6  # The most that rounding can take from the objective, for each step.


_listeners: set[Callable[[], object]] = set()


def on_update(callback: Callable[[], object]) -> None:
    """Call `callback` after each update of every fit from now on, to show progress."""
    _listeners.add(callback)


class _Point(NamedTuple):
    model: HMM
    counts: Counts | None
    log_likelihood: float
    objective: float


def checked_limits(max_iter: int, tol: float | None) -> int:
    if tol is not None and not (isinstance(tol, Real) and 0 <= tol < math.inf):
        raise InputError(f"tol is {tol!r}, but must be None, or a number, zero or more")
    return whole_number("max_iter", max_iter, 0)


class Climb:
    def __init__(
        self,
        learner: "Learner",
        model: HMM,
        max_iter: int,
        tol: float | None,
        leaps_after: int | None = None,
    ) -> None:
        """After `leaps_after` updates, it leaps to where they are heading, if that gains."""
        self.learner, self.max_iter = learner, checked_limits(max_iter, tol)
        self.tol = None if tol is None else tol * min(1.0, learner.mean_weight)
        self._first = model
        self._leaps_after = leaps_after
        self._leaps: Leaps | None = None
        self._gain = math.inf
        self.history: list[float] = []
        self.converged = False
        self._stop_reason: str | None = None

    @cached_property
    def _point(self) -> _Point:
        return self._at(self.learner.conformed(self._first), is_last=False)

    @property
    def model(self) -> HMM:
        return self._point.model

    @property
    def objective(self) -> float:
        return self._point.objective

    def advance(self, until: int) -> None:
        """Update until there have been so many updates in all, or there is a reason to stop."""
        while not self._stop_reason and len(self.history) < min(until, self.max_iter):
            assert self._point.counts is not None
            model = self.learner.updated(self.model, self._point.counts)
            is_last = len(self.history) + 1 == self.max_iter
            if is_last or not self._leap(model):
                self._step(self._at(model, is_last))

    def _at(self, model: HMM, is_last: bool) -> _Point:
        counts = None if is_last else self.learner.counts(model)
        likelihood = counts.log_likelihood if counts else self.learner.log_likelihood(model)
        return _Point(model, counts, likelihood, likelihood + self.learner.log_prior(model))

    def _leap(self, updated: HMM) -> bool:
        if len(self.history) == self._leaps_after and len(vector_of(updated)) <= MOST_NUMBERS:
            self._leaps = Leaps(updated)
        if self._leaps is None:
            return False
        target = self._leaps.beyond(self.model, updated)
        # Only a plain update may end the climb, since only it keeps to every floor and tie.
        if target is None or self._gain <= (self.tol or 0):
            return False
        try:
            point = self._at(self.learner.conformed(target), is_last=False)
        except InputError:
            point = self._point
        if not point.objective > self.objective:
            self._leaps.forget()
            return False
        self._move(point)
        return True

    def _step(self, point: _Point) -> None:
        gain, learner = point.objective - self.objective, self.learner
        # The first update may lose, if it has to bring the given values within ties and floors.
        if self.history and gain < -_ROUNDING * len(learner.batch.values) * learner.mean_weight:
            self._stop_reason = f"the next update would have lowered the objective by {-gain:.3g}"
            return
        is_settled = self._leaps is None or self._gain <= (self.tol or 0)
        if self.tol is not None and (gain if self.history else abs(gain)) <= self.tol:
            if is_settled or gain <= 0:
                self.converged = True
                self._stop_reason = f"converged: the last update gained {max(gain, 0):.3g}"
            if self.history and gain < 0:
                return
        self._move(point)

    def _move(self, point: _Point) -> None:
        self._gain, self._point = point.objective - self.objective, point
        self.history.append(point.objective)
        for listener in _listeners:
            listener()

    def result(self) -> Fit:
        reason = self._stop_reason or f"stopped at max_iter={self.max_iter}, without converging"
        likelihood = self._point.log_likelihood
        return Fit(self.model, self.history, likelihood, self.converged, reason, self.learner)


def advance_all(climbs: list[Climb], until: int) -> None:
    """Climbs of one learner, side by side if there is a cluster."""
    cluster = in_use.get()
    if cluster is None or len(climbs[0].learner.batch.values) > MOST_STEPS_TO_COPY:
        for climb in climbs:
            climb.advance(until)
        return
    learner = climbs[0].learner
    work = cluster.held_for(learner, lambda: cluster.keep(partial(_advanced, learner)))
    states: list[dict[str, Any]] = list(cluster.map(work, [(_state(c), until) for c in climbs]))
    for climb, state in zip(climbs, states, strict=True):
        vars(climb).update(state)


def _state(climb: Climb) -> dict[str, Any]:
    return {name: value for name, value in vars(climb).items() if name != "learner"}


def _advanced(learner: "Learner", order: tuple[dict[str, Any], int]) -> dict[str, Any]:
    state, until = order
    climb = Climb.__new__(Climb)
    vars(climb).update(state, learner=learner)
    climb.advance(until)
    return _state(climb)
