"""A Markov jump process, observed at uneven times."""

from collections.abc import Iterable
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from hmmcore.arrays import Floats, Ints, make_read_only
from hmmcore.constraints import MIN_COUNT
from hmmcore.data.covariates import check_covariates
from hmmcore.errors import InputError
from hmmcore.transitions.base import TransitionRules, Transitions
from hmmcore.transitions.continuous.exponential import Exponential, to_generator
from hmmcore.validation import check_entries, check_finite_array, check_whole_numbers

MAX_VALUE = 1e100
_MIN_LOOP = 0.05  # A matrix says little about a state that seldom lasts until the next step.


class ContinuousTime(Transitions):
    """Transitions in continuous time. Every method then takes each step's time as `times`.

    Over an interval `t`, the transition matrix is `expm(generator * t)`.

    Args:
        rates: (N, N), the intensity of jumping from state `i` to `j`, per unit of time. A zero
            rules that jump out, and a row of zeros is an absorbing state. The diagonal is ignored.
        exact: The numbers of the absorbing states that are recorded at the very time they are
            entered, as deaths are; or True for all absorbing states.

    Attributes:
        generator: (N, N), the matrix Q: `rates`, with a diagonal that makes each row sum to zero.
    """

    takes_times = True
    keeps_zeros = ("rates",)
    starts_from_plain_fit = False

    def __init__(self, rates: ArrayLike, exact: bool | Iterable[int] = False) -> None:
        given = check_finite_array("rates", rates, (2,))
        self.n_states = n = len(given)
        if given.shape != (n, n):
            raise InputError(f"rates has shape {given.shape}, but must be square")
        self.rates = make_read_only(np.where(np.eye(n), 0.0, given))
        is_valid = (self.rates >= 0) & (self.rates < MAX_VALUE)
        check_entries("rates", self.rates, is_valid, f"from 0 to {MAX_VALUE}")
        self.generator = make_read_only(to_generator(self.rates))
        self.exact = _check_exact(exact, self.rates)

    @classmethod
    def from_matrix(
        cls,
        matrix: Floats,
        interval: float = 1.0,
        allowed: ArrayLike | None = None,
        exact: bool | Iterable[int] = False,
    ) -> Self:
        """Return rates that leave each state as often as `matrix` does in one `interval`.

        Args:
            matrix: (N, N), a transition matrix.
            interval: The time between steps.
            allowed: (N, N), nonzero where a jump is possible. By default all are.
            exact: As in the constructor.
        """
        jumps = np.where(np.eye(len(matrix)), 0.0, matrix)
        leaving = jumps.sum(axis=1, keepdims=True).clip(min=MIN_COUNT)
        rates = jumps / leaving * -np.log1p(-leaving.clip(max=1 - _MIN_LOOP)) / interval
        if allowed is not None:
            mask = check_finite_array("allowed", allowed, (2,)) != 0
            if mask.shape != rates.shape:
                raise InputError(
                    f"allowed has shape {mask.shape}, but there are {len(rates)} states"
                )
            rates *= mask
        return cls(rates, exact)

    def at(self, inputs: ArrayLike) -> Floats:
        """Return a transition matrix (steps, N, N) for each interval, or each row of `inputs`.

        A row has any covariates, and then the interval.
        """
        rows = check_covariates(np.atleast_1d(inputs), self.n_inputs + 1)
        check_entries("intervals", rows[:, -1], rows[:, -1] >= 0, "zero or more")
        return Exponential(self._compute_rates(rows), rows[:, -1]).matrices()

    def transition_matrix(self, interval: float = 1.0) -> Floats:
        """Return the (N, N) probabilities of each state, an `interval` after each state."""
        return np.asarray(self.at([interval])[0])

    def mean_stays(self) -> Floats:
        """Return each state's mean sojourn time (N,), which is infinite if it is absorbing."""
        with np.errstate(divide="ignore"):
            return np.asarray(1 / self.rates.sum(axis=1))

    def entry_densities(self, inputs: Floats) -> Floats:
        return self.at(inputs) @ self._compute_rates(inputs)

    def statistics(self, counts: Floats, inputs: Floats | None) -> Floats:
        """Return the expected time in each state on the diagonal, and the expected jumps off it."""
        assert inputs is not None
        jumps, times = self._expect_jumps_and_times(counts, inputs)
        return jumps + np.diag(times)

    def updated(self, statistics: Floats, rules: TransitionRules) -> Self:
        """Set each rate to its expected jumps, over the expected time in the state they leave."""
        rates = rules.constraint.ratio(statistics, statistics.diagonal()[:, None], self.rates)
        # A rate that reached zero would become a structural zero.
        return type(self)(np.where(self.rates > 0, rates.clip(min=MIN_COUNT), 0.0), self.exact)

    def select_states(self, order: Ints) -> Self:
        arrays = {name: value[order][:, order] for name, _, value, _ in self._learnt_arrays()}
        return self._replace(**arrays, exact=np.flatnonzero(np.isin(order, self.exact)))

    def _compute_rates(self, inputs: Floats) -> Floats:
        """Return the rates (N, N) or, if they depend on covariates, (steps, N, N)."""
        return self.rates

    def _expect_jumps_and_times(self, counts: Floats, inputs: Floats) -> tuple[Floats, Floats]:
        """Return those of each step, if the rates differ by step, and else their sums."""
        rates = self._compute_rates(inputs)
        exponential = Exponential(rates, inputs[:, self.n_inputs])
        matrices = exponential.matrices()
        weights, last_jumps = _divide(counts, matrices), np.zeros(rates.shape)
        if self.exact:
            # The process was in some other state until that very time, and then jumped.
            steps = np.flatnonzero(inputs[:, -1] > 0)
            own = self._compute_rates(inputs[steps])
            before, entering = matrices[steps], counts[steps]
            entering[:, list(self.exact)] = 0.0
            ratios = _divide(entering, before @ own)
            weights[steps] = ratios @ own.swapaxes(-1, -2)
            if rates.ndim == 2:
                last_jumps = np.einsum("tik,tij->kj", before, ratios)
            else:
                last_jumps[steps] = before.swapaxes(1, 2) @ ratios
        integrals = exponential.integrate(weights)
        return (integrals + last_jumps) * rates, integrals.diagonal(0, -2, -1)


def _check_exact(exact: bool | Iterable[int], rates: Floats) -> tuple[int, ...]:
    absorbing = np.flatnonzero(~rates.any(axis=1)).tolist()
    if isinstance(exact, bool | np.bool_):
        if exact and not absorbing:
            raise InputError("exact is True, but no state is absorbing: every state can be left")
        return tuple(absorbing) if exact else ()
    listed = list(exact) if isinstance(exact, Iterable) else [exact]
    states = sorted(set(check_whole_numbers("exact", listed, 0, len(rates) - 1).tolist()))
    for state in set(states) - set(absorbing):
        raise InputError(f"exact has state {state}, which is not absorbing: it can be left")
    return tuple(states)


def _divide(counts: Floats, probabilities: Floats) -> Floats:
    return np.asarray(counts / np.maximum(probabilities, 1e-280))
