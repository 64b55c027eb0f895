"""Standard errors from the observed information, which is found by finite differences."""

import math
from collections.abc import Callable
from contextlib import suppress

import numpy as np

from hmmcore.arrays import Bools, Floats, Ints
from hmmcore.em.baum_welch import BaumWelch
from hmmcore.em.options.centring import get_origins
from hmmcore.em.parameters import Parameters, to_vector, trying_values
from hmmcore.errors import InputError
from hmmcore.inference.model import BaseHMM

MAX_PARAMETERS = 400
"""The Hessian takes up to the square of this many passes over the data."""

_BOUNDARY = 0.05  # A probability that is expected to occur less often than this is on the boundary.
_FLAT, _SHALLOW = 1e-6, 1e-3  # Curvatures, as fractions of that along one parameter.
_FRACTION = 0.01  # Of a step of the Hessian's, so that a one-sided difference is exact enough.
_NUDGE = 1e-4  # The first step along a parameter, as a fraction of its value.


def standard_errors(learner: BaumWelch, model: BaseHMM) -> Floats:
    """Return one for each entry of the parameter vector: 0 if it is fixed, NaN if undetermined."""
    if (origins := get_origins(model)) == get_origins(learner.structure):
        errors = _Information(learner, model).compute_errors(lambda steps: steps)
    else:
        errors = propagate_errors(learner, model, lambda each: to_vector(origins.apply(each)))
    errors[(errors == 0) & _is_learnt(learner)] = np.nan
    return errors


def propagate_errors(
    learner: BaumWelch, model: BaseHMM, measure: Callable[[BaseHMM], Floats]
) -> Floats:
    """Return a standard error for each entry of `measure(model)`, by the delta method.

    It is 0 if the entry is fixed. It is NaN if the entry rests on a probability at the edge of its
    range, or on parameters that the data do not determine.
    """
    # About the origins that the fit worked at: at far ones, any intercept seems on the boundary.
    information = _Information(learner, get_origins(learner.structure).apply(model))
    objective = information.objective
    errors = information.compute_errors(lambda steps: objective.differentiate(measure, steps))
    if (held := information.on_boundary & _is_learnt(learner)).any():
        # An error that ignores these probabilities is wrong if doubling them would matter more.
        changes = objective.differentiate(measure, objective.double(held)[None], _NUDGE)
        errors[np.abs(changes[0]) > errors] = np.nan
    return errors


class _Information:
    """The principal axes of the observed information, without probabilities on the boundary."""

    def __init__(self, learner: BaumWelch, model: BaseHMM) -> None:
        self.objective = objective = _Objective(learner, model)
        layout, centre = objective.layout, objective.centre
        trials = np.full(len(centre), float(learner.n_observations))
        sequences = len(learner.batch.bounds) - 1
        trials[layout.spans["start"]] = sequences * (sequences > 1)
        if model.start_slopes is not None:  # It holds at the origin, which may be far off.
            trials[layout.spans["start"]] = 1e300
        self.on_boundary = (layout.rows >= 0) & (centre * trials < _BOUNDARY)
        variables = layout.variables(learner.restrictions, held=self.on_boundary)
        if (count := layout.count(variables)) > MAX_PARAMETERS:
            raise InputError(
                f"{count} parameters are more than the {MAX_PARAMETERS} of standard errors"
            )
        of_chain, others = (
            _free_directions(layout, np.where(own, variables, -1), centre)
            for own in (objective.is_counted, ~objective.is_counted)
        )
        directions = np.vstack([of_chain, others])
        steps = np.reshape([objective.rescale(each, 20) for each in directions], (-1, len(centre)))
        is_usable = np.asarray(steps.any(axis=1))
        self.unusable = directions[~is_usable]
        self.eigenvalues, self.axes = objective.find_principal_axes(
            steps[is_usable], int(is_usable[: len(of_chain)].sum())
        )

    def compute_errors(self, differentiate: Callable[[Floats], Floats]) -> Floats:
        """Return the errors of some quantities, given how they change along each of some steps."""
        loadings = differentiate(self.axes) ** 2
        is_curved = self.eigenvalues > _FLAT * self.objective.target_drop
        errors = np.sqrt((loadings[is_curved] / self.eigenvalues[is_curved, None]).sum(axis=0))
        errors[loadings[~is_curved].sum(axis=0) > 0.01 * loadings.sum(axis=0)] = np.nan
        # A parameter without curvature, such as a rate near 0, voids what it moves noticeably.
        reach = np.abs(differentiate(self.unusable)).max(axis=0, initial=0) / _NUDGE
        errors[~(reach <= errors)] = np.nan
        return np.asarray(errors)


def _is_learnt(learner: BaumWelch) -> Bools:
    """Flag the free entries. A probability that is the only free one of its row is not free."""
    layout = Parameters(learner.structure)
    is_free, rows = layout.variables(learner.restrictions) >= 0, layout.rows + 1
    return np.asarray(is_free & ((rows == 0) | (np.bincount(rows, is_free)[rows] > 1)))


class _Objective:
    """The log-likelihood plus log prior near its maximum. A step changes the parameter vector."""

    def __init__(self, learner: BaumWelch, model: BaseHMM) -> None:
        self.learner, self.layout, self.centre = learner, Parameters(model), to_vector(model)
        self.maximum = self._evaluate(0 * self.centre)
        self.target_drop = max(1e-4, 1e-9 * abs(self.maximum))
        self.is_counted = np.zeros(len(self.centre), bool)
        """The chain's probabilities, whose gradient one E-step gives, by Fisher's identity."""
        if (
            model.chain.part.is_countable
            and learner.stationary is None
            and model.start_slopes is None
        ):
            self.is_counted[: len(_chain_probabilities(model))] = True

    def _model_at(self, step: Floats) -> BaseHMM:
        return self.learner.conform(self.layout.from_vector(self.centre + step))

    def _evaluate(self, step: Floats) -> float:
        try:
            with trying_values():
                model = self._model_at(step)
                return self.learner.log_likelihood(model) + self.learner.log_prior(model)
        except InputError:
            return math.nan

    def _drop(self, step: Floats) -> float:
        """Return the second difference along `step`, which is about `step @ information @ step`."""
        return 2 * self.maximum - self._evaluate(step) - self._evaluate(-step)

    def _compute_gradient(self, step: Floats) -> Floats:
        """Return the derivative of the objective by each start and transition probability."""
        model, prior = self._model_at(step), self.learner.prior
        counts, probabilities = self.learner.e_step(model), _chain_probabilities(model)
        seen = np.append(counts.start, counts.transitions)
        if prior is not None:
            seen += np.append(prior.start, prior.transitions)
        return np.asarray(seen / np.where(probabilities > 0, probabilities, np.inf))

    def differentiate(
        self, measure: Callable[[BaseHMM], Floats], steps: Floats, fraction: float = _FRACTION
    ) -> Floats:
        """Return the change in `measure` along each step, up to its sign, from a part of it."""
        centre = measure(self._model_at(0 * self.centre))
        changes = np.full((len(steps), len(centre)), np.nan)
        for row, step in zip(changes, steps, strict=True):
            for sign in 1, -1:  # A parameter at the end of its range can move only one way.
                with suppress(InputError), np.errstate(invalid="ignore"):
                    moved = measure(self._model_at(sign * fraction * step))
                    is_same = np.isclose(moved, centre, rtol=1e-13, atol=0, equal_nan=True)
                    row[:] = np.where(is_same, 0.0, moved - centre) / fraction
                    break
        return changes

    def double(self, chosen: Bools) -> Floats:
        """Return a step that about doubles these probabilities, each by a factor of its own."""
        centre, rows = self.centre, self.layout.rows + 1
        step = chosen * np.maximum(centre, 1e-7) * (1.5 + np.sin(np.arange(len(centre))))
        return np.asarray(step - centre * (rows > 0) * np.bincount(rows, step)[rows])

    def rescale(self, step: Floats, attempts: int) -> Floats:
        """Return the step at a length where the drop is about `target_drop`, or else zero."""
        for _ in range(attempts):
            found = self._drop(2 * step) / 4  # Doubled, so that a sum of two is valid too.
            if not math.isfinite(found):
                step = step / 10
            elif self.target_drop / 100 < found < self.target_drop * 10:
                return step
            else:
                step = step * math.sqrt(self.target_drop / max(found, self.target_drop * 1e-4))
        return 0 * step

    def find_principal_axes(self, steps: Floats, n_counted: int) -> tuple[Floats, Floats]:
        """Return the eigenvalues of the information, and its eigenvectors as steps.

        The first `n_counted` steps change only start and transition probabilities.
        """
        information = np.zeros((len(steps), len(steps)))
        if n_counted:
            changes = [
                _chain_probabilities(self._model_at(step))
                for step in (*steps[:n_counted], 0 * steps[0])
            ]
            differences = (
                np.array(
                    [self._compute_gradient(-step) - self._compute_gradient(step) for step in steps]
                )
                / 2
            )
            information[:, :n_counted] = differences @ (np.array(changes[:-1]) - changes[-1]).T
        rest = slice(n_counted, None)
        drops = np.array([self._drop(step) for step in steps[rest]])
        self._fill(information[rest, rest], steps[rest], drops, 0)
        eigenvalues, steps = _diagonalise(information, steps)
        # Correlated parameters, such as an intercept and the slope on a year, leave an axis
        # so shallow that rounding hides it, unless it is measured again with a longer step.
        for _ in range(2):
            shallow = np.flatnonzero(np.abs(eigenvalues) < _SHALLOW * self.target_drop)
            longer = {k: self.rescale(steps[k], 4) for k in shallow}
            if not (again := [k for k, step in longer.items() if self._is_parabola(step)]):
                break
            order = np.append(np.delete(np.arange(len(steps)), again), again)
            steps[again] = [longer[k] for k in again]
            eigenvalues[again] = [self._drop(longer[k]) for k in again]
            information, steps = np.diag(eigenvalues[order]), steps[order]
            self._fill(information, steps, eigenvalues[order], len(steps) - len(again))
            eigenvalues, steps = _diagonalise(information, steps)
        return eigenvalues, steps

    def _is_parabola(self, step: Floats) -> bool:
        """Test that the objective is quadratic, as it is not along a flat ridge that bends."""
        drop = self._drop(step)
        return 3.9 * drop < self._drop(2 * step) < 4.1 * drop

    def _fill(self, information: Floats, steps: Floats, drops: Floats, first: int) -> None:
        """Fill the lower triangle of `information`, from row `first` on."""
        for i in range(first, len(steps)):
            together = np.array([self._drop(steps[i] + other) for other in steps[:i]])
            information[i, : i + 1] = np.append((together - drops[i] - drops[:i]) / 2, drops[i])


def _chain_probabilities(model: BaseHMM) -> Floats:
    return np.append(model.start, model.chain.part.probabilities)


def _diagonalise(information: Floats, steps: Floats) -> tuple[Floats, Floats]:
    eigenvalues, axes = np.linalg.eigh(np.nan_to_num(information))
    return eigenvalues, axes.T @ steps


def _free_directions(layout: Parameters, variables: Ints, centre: Floats) -> Floats:
    """Return a small step for each degree of freedom, which keeps every sum and tie."""
    from scipy.linalg import null_space

    numbers = np.unique(variables[variables >= 0])
    members = variables == numbers[:, None]
    values = centre[members.argmax(axis=1)]
    sums = layout.sum_constraints(variables).toarray()[:, numbers]
    is_probability = sums.any(axis=0)
    directions = np.diag(np.where(values == 0, 1.0, np.abs(values)))[~is_probability] @ members
    if is_probability.any():
        roots = np.sqrt(values[is_probability])
        directions = np.vstack(
            [
                directions,
                null_space(sums[:, is_probability] * roots).T * roots @ members[is_probability],
            ]
        )
    return np.asarray(
        _NUDGE * np.where(np.abs(directions) > 1e-12 * np.abs(centre), directions, 0.0)
    )
