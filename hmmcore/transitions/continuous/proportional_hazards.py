"""Transitions in continuous time whose intensities depend on covariates."""

import math
from collections.abc import Iterable
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from hmmcore.arrays import Floats, Ints, safe_log
from hmmcore.constraints import MIN_COUNT
from hmmcore.data.covariates import check_covariates
from hmmcore.errors import InputError
from hmmcore.transitions.base import TransitionRules
from hmmcore.transitions.continuous.continuous_time import MAX_VALUE, ContinuousTime
from hmmcore.transitions.logit import newton
from hmmcore.transitions.logit.limits import is_at_limit, limit_step
from hmmcore.transitions.logit.origin import Origin, check_origin, shift_intercepts
from hmmcore.validation import check_entries, check_finite_array

_LOG_RATES = (math.log(MIN_COUNT), math.log(MAX_VALUE / 2))


class ProportionalHazards(ContinuousTime):
    """`ContinuousTime` with covariates, which every method then takes as `inputs`.

    From a step with covariates `u` until the next, the intensity of jumping from `i` to `j` is
    `rates[i, j] * exp(slopes[i, j] @ (u - origin))`.

    Args:
        rates: (N, N), the intensities when the covariates are at `origin`.
        slopes: (N, N, n_inputs), or (N, N) for one covariate: the log hazard ratios.
        exact: As in `ContinuousTime`.
        origin: As in `Logistic`.
    """

    def __init__(
        self,
        rates: ArrayLike,
        slopes: ArrayLike,
        exact: bool | Iterable[int] = False,
        origin: ArrayLike = 0.0,
    ) -> None:
        super().__init__(rates, exact)
        self.slopes = check_finite_array("slopes", slopes, (2, 3))
        if self.slopes.shape[:2] != self.rates.shape:
            raise InputError(f"slopes has shape {self.slopes.shape}, but rates {self.rates.shape}")
        check_entries("slopes", self.slopes, np.abs(self.slopes) < MAX_VALUE, f"under {MAX_VALUE}")
        self.n_inputs, self._is_jump = self.slopes.size // self.rates.size, self.rates > 0
        terms = np.dstack([safe_log(self.rates), self.slopes])
        self._coefficients = terms[self._is_jump]
        self.baseline_inputs = self.origin = check_origin("origin", origin, self.n_inputs)

    @classmethod
    def from_matrix(
        cls,
        matrix: Floats,
        interval: float = 1.0,
        allowed: ArrayLike | None = None,
        exact: bool | Iterable[int] = False,
        n_inputs: int = 1,
    ) -> Self:
        """Return the starting values of `ContinuousTime`, with slopes of zero."""
        rates = ContinuousTime.from_matrix(matrix, interval, allowed).rates
        return cls(rates, np.zeros((*rates.shape, n_inputs)), exact)

    @classmethod
    def clip_inputs(cls, inputs: Floats) -> Floats:
        return newton.clip_outliers(inputs)

    def given(self, inputs: ArrayLike) -> ContinuousTime:
        """Return the transitions that hold while the covariates are `inputs`, (n_inputs,)."""
        row = check_covariates(np.reshape(inputs, (1, -1)), self.n_inputs)
        return ContinuousTime(self._compute_rates(row)[0], self.exact)

    def transition_matrix(self, interval: float = 1.0) -> Floats:
        """Return that of `given`, with the covariates at `origin`."""
        return ContinuousTime(self.rates).transition_matrix(interval)

    def statistics(self, counts: Floats, inputs: Floats | None) -> Floats:
        """Return for each jump the derivatives of a Poisson regression, laid out as in `newton`."""
        assert inputs is not None
        jumps, times = self._expect_jumps_and_times(counts, inputs)
        predicted = (self._compute_rates(inputs) * times[:, :, None])[:, self._is_jump].T
        terms = np.column_stack([np.ones(len(inputs)), inputs[:, : self.n_inputs] - self.origin])
        gradients = (jumps[:, self._is_jump].T - predicted) @ terms
        return np.dstack([gradients, (predicted[:, None] * terms.T) @ terms])

    def updated(self, statistics: Floats, rules: TransitionRules) -> Self:
        """Take one Newton step for each jump, short enough that the likelihood cannot fall."""
        input_range = rules.input_range - self.origin
        units, coefficients = newton.make_units(input_range), self._coefficients.copy()
        for own, derivatives in zip(coefficients, statistics, strict=True):
            [step] = newton.solve_step(derivatives[None], units)
            step = units @ step / max(np.abs(step).sum() / newton.LARGEST_CHANGE, 1.0)
            own += step * limit_step(own[None], step[None], input_range, _LOG_RATES)
        return self._with_coefficients(coefficients)

    def _with_coefficients(self, coefficients: Floats, **changes: Origin) -> Self:
        rates, slopes = np.zeros(self.rates.shape), np.zeros((*self.rates.shape, self.n_inputs))
        rates[self._is_jump] = np.exp(coefficients[:, 0].clip(*_LOG_RATES))
        slopes[self._is_jump] = coefficients[:, 1:]
        return self._replace(rates=rates, slopes=slopes.reshape(self.slopes.shape), **changes)

    def variables(self, name: str, values: Floats) -> Ints:
        numbers = super().variables(name, values)
        numbers[~self._is_jump] = -1
        return numbers

    def _is_at_limit(self, inputs: Floats) -> bool:
        return is_at_limit(self._coefficients, inputs - self.origin, _LOG_RATES)

    def _get_origin(self) -> Origin | None:
        return self.origin if "origin" in self.parameters() else None  # A subclass may take none.

    def _move_origin(self, origin: Origin) -> Self:
        shift = np.subtract(origin, self.origin)
        moved = shift_intercepts(self._coefficients, shift)
        if is_at_limit(moved, shift[None], _LOG_RATES):
            return self
        return self._with_coefficients(moved, origin=origin)

    def _compute_rates(self, inputs: Floats) -> Floats:
        intercepts, slopes = np.vsplit(self._coefficients.T, [1])
        logs = intercepts + (inputs[:, : self.n_inputs] - self.origin) @ slopes
        rates = np.zeros((len(inputs), *self.rates.shape))
        rates[:, self._is_jump] = np.exp(logs.clip(*_LOG_RATES))
        return rates
