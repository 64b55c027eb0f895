"""`Fit`, the result of EM."""

import math
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Generic

import numpy as np

from hmmcore.arrays import Floats
from hmmcore.em.baum_welch import BaumWelch
from hmmcore.em.information import MAX_PARAMETERS, propagate_errors, standard_errors
from hmmcore.em.parameters import Parameters
from hmmcore.inference.model import Model

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from hmmcore.inspection.summary import Summary

# The work of standard errors, in units of about a nanosecond: the most, and a pass's overhead.
_MAX_WORK, _WORK_OF_A_CALL = 4e9, 300_000
_STATISTICS = (
    *("log_likelihood", "n_parameters", "aic", "bic"),
    *("converged", "stop_reason", "n_starts", "n_best_starts"),
)


@dataclass(frozen=True, eq=False)
class Fit(Generic[Model]):
    """A fitted model, and how the fit went. It prints as its `summary`, without standard errors.

    Attributes:
        model: The fitted model.
        history: The objective (log-likelihood plus log prior) after each iteration. The last
            entry is that of `model`.
        log_likelihood: That of `model`, jointly with the labels if there are any.
        converged: Whether an iteration gained no more than `tol` before `max_iter` was reached,
            with no intercept held at its limit and no covariate that separates the states.
        stop_reason: Why the fit stopped, in words.
        learner: The data and options of the fit, which the properties and methods need.
        n_starts: The number of starting values that were tried, including those made by moves.
        n_best_starts: How many of them reached this optimum. If few did, there may be a better.
    """

    model: Model
    history: list[float] = field(repr=False)
    log_likelihood: float
    converged: bool
    stop_reason: str
    learner: BaumWelch = field(repr=False)
    n_starts: int = 1
    n_best_starts: int = 1

    @property
    def n_parameters(self) -> int:
        """The number of free parameters: no zeros or frozen entries, and tied ones once."""
        return self.learner.n_parameters

    @property
    def aic(self) -> float:
        """Akaike's information criterion. Lower is better."""
        return 2 * (self.n_parameters - self.log_likelihood)

    @property
    def bic(self) -> float:
        """The Bayesian information criterion, over the steps that are not missing."""
        return self.n_parameters * math.log(self.learner.n_observations) - 2 * self.log_likelihood

    def standard_errors(self) -> dict[str, Floats]:
        """Compute standard errors from the observed information.

        Returns:
            For each parameter's name, an array in its shape (sparse, for a sparse matrix). Zero
            marks an entry that is not learnt. NaN marks one at the edge of its range, or one
            that the data do not determine.
        """
        return Parameters(self.model).split(standard_errors(self.learner, self.model))

    def summary(self, errors: bool | None = None) -> "Summary":
        """Tabulate the estimates by name, with their standard errors and how the fit went.

        Args:
            errors: Whether to compute standard errors. By default they are left out if they would
                take more than a few seconds, and the summary says so.

        Returns:
            A `Summary`, to print, to show in a notebook, or to read DataFrames from.
        """
        from hmmcore.inspection.tables import summarise

        learner, batch = self.learner, self.learner.batch
        found = {name: getattr(self, name) for name in _STATISTICS}
        found |= {"n_observations": learner.n_observations, "n_sequences": len(batch.bounds) - 1}
        weights = None if batch.weights is None else batch.weights.repeat(np.diff(batch.bounds))
        means = None if batch.inputs is None else np.average(batch.inputs, 0, weights)
        excuse = None if errors is False else self._excuse_errors(is_bounded=errors is None)
        propagate = partial(propagate_errors, learner, self.model)
        summary = summarise(
            self.model, means, None if excuse or errors is False else propagate, found
        )
        if excuse:
            summary.notes.append(f"Standard errors are left out, since {excuse}.")
        if learner.prior is not None:
            summary.notes.append("The estimates are posterior modes, under the fit's prior.")
        return summary

    def plot(
        self,
        columns: Iterable[Hashable] | None = None,
        steps: slice | None = None,
        figure: "Figure | None" = None,
    ) -> "Figure":
        """Draw the fitted densities over the data, the decoded series and the residuals.

        Args:
            columns: The names or numbers of the columns to draw. The default is the first six.
            steps: The part of the series to draw, counted through all the sequences. The default
                is at most 10,000 steps and 40 sequences. The other panels use all the data.
            figure: An empty figure to draw on, such as `plt.figure()` if it is to open a window.

        Returns:
            A matplotlib figure, with a row of panels for each column.
        """
        from hmmcore.inspection.plot import draw_fit

        return draw_fit(self.model, self.learner.batch, columns, steps, figure)

    def __str__(self) -> str:
        return str(self.summary(errors=False))

    def _repr_html_(self) -> str:
        return self.summary(errors=False)._repr_html_()

    def _excuse_errors(self, is_bounded: bool) -> str | None:
        """Say why standard errors are out of reach, if they are."""
        if self.n_parameters > MAX_PARAMETERS:
            return f"there are more than {MAX_PARAMETERS} parameters"
        values, n = self.learner.batch.values, self.model.chain.transitions.n_expanded
        work = 2 * (len(values) * len(self.model.chain.part.probabilities) + values.size * n)
        if is_bounded and self.n_parameters**2 * (_WORK_OF_A_CALL + work) > _MAX_WORK:
            return "they take many passes over the data; summary(errors=True) computes them"
        return None
