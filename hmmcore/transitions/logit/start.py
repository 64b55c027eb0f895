"""Start probabilities that depend on the covariates of each sequence's first step."""

from collections.abc import Iterator
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from hmmcore.arrays import Floats, Ints, safe_log
from hmmcore.errors import InputError
from hmmcore.parts import Part
from hmmcore.transitions.logit import newton
from hmmcore.transitions.logit.limits import (
    LOG_ODDS,
    is_at_limit,
    sharpen,
    subtract_pairs,
    to_probabilities,
)
from hmmcore.transitions.logit.origin import Origin, check_origin, shift_intercepts
from hmmcore.validation import check_entries, check_finite_array


class StartRegression(Part):
    """State `j` comes first in proportion to `base[j] * exp(slopes[j] @ (inputs - origin))`.

    Its methods take `inputs` as rows of a batch's, (sequences, columns).
    """

    def __init__(self, base: Floats, slopes: ArrayLike, origin: ArrayLike | None) -> None:
        self.base, self.slopes = base, check_finite_array("start_slopes", slopes, (1, 2))
        if len(self.slopes) != len(base):
            raise InputError(
                f"start_slopes has shape {self.slopes.shape}, but start has {len(base)} states"
            )
        is_valid = np.abs(self.slopes) < newton.MAX_SLOPE
        check_entries("start_slopes", self.slopes, is_valid, f"under {newton.MAX_SLOPE}")
        self._coefficients = np.column_stack([safe_log(base), self.slopes])
        self._possible, self.n_inputs = np.flatnonzero(base), self.slopes.size // len(base)
        self.origin = check_origin("start_origin", 0.0 if origin is None else origin, self.n_inputs)

    def compute_logs(self, inputs: Floats) -> Floats:
        """Return the log start probabilities, (N, sequences)."""
        intercepts, slopes = np.hsplit(self._coefficients, [1])
        logits = intercepts + slopes @ (inputs[:, : self.n_inputs] - self.origin).T
        logits -= logits.max(axis=0)
        return np.asarray(logits - np.log(np.exp(logits).sum(axis=0)))

    def statistics(self, counts: Floats, inputs: Floats) -> Floats:
        """Reduce the expected starts (N, sequences) to the derivatives that `updated` needs."""
        predicted = np.exp(self.compute_logs(inputs)[self._possible])
        covariates = (inputs[:, : self.n_inputs] - self.origin).T
        return newton.compute_derivatives(counts[self._possible], covariates, predicted)

    def updated(self, statistics: Floats, input_range: Floats) -> Self:
        """Take one Newton step. `input_range` (2, n_inputs) bounds the covariates."""
        given = (self._coefficients[self._possible], statistics, input_range - self.origin)
        return self._with_possible(*newton.take_step(*given), self.origin)

    def _with_possible(self, probabilities: Floats, own_slopes: Floats, origin: Origin) -> Self:
        """Return the regression with new values for the states that can come first."""
        base, slopes = self.base.copy(), self._coefficients[:, 1:].copy()
        base[self._possible], slopes[self._possible] = probabilities, own_slopes
        return type(self)(base, slopes.reshape(self.slopes.shape), origin)

    def _is_at_limit(self, inputs: Floats) -> bool:
        pairs = subtract_pairs(self._coefficients[self._possible])
        return is_at_limit(pairs, inputs - self.origin, LOG_ODDS)

    def _list_sharper(self, inputs: Floats) -> Iterator[Self]:
        sharper = sharpen(self._coefficients[self._possible], inputs - self.origin)
        if sharper is not None:
            yield self._with_possible(to_probabilities(sharper[:, 0]), sharper[:, 1:], self.origin)

    def _move_origin(self, origin: Origin) -> Self:
        shift = np.subtract(origin, self.origin)
        moved = shift_intercepts(self._coefficients[self._possible], shift)
        if is_at_limit(subtract_pairs(moved), shift[None], LOG_ODDS):
            return self
        return self._with_possible(to_probabilities(moved[:, 0]), moved[:, 1:], origin)

    def select_slopes(self, order: Ints) -> Floats:
        """Reorder the slopes, keeping the first possible state as the reference category."""
        reference = order[self.base[order] > 0][0]
        return np.asarray(
            self.slopes[order] + (self.slopes[self._possible[0]] - self.slopes[reference])
        )

    def variables(self, name: str, values: Floats) -> Ints:
        numbers = super().variables(name, values)
        numbers[self.base == 0] = numbers[self._possible[0]] = -1  # Only differences matter.
        return numbers
