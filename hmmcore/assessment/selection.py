"""Choosing the number of states, by BIC, AIC or cross-validation."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Generic

import numpy as np

from hmmcore.arrays import Floats
from hmmcore.em.result import Fit
from hmmcore.emissions.independent import ByColumn
from hmmcore.errors import InputError
from hmmcore.inference.batch import Inference
from hmmcore.inference.model import Family
from hmmcore.learning.fitting import SMOOTHING_PRIOR, solve_problem
from hmmcore.learning.problem import Problem, make_problem, resolve_states
from hmmcore.models.hmm import HMM, MAX_ITER, TOL, Observations, Seed
from hmmcore.parallel.cluster import on_cluster
from hmmcore.validation import check_whole_number, make_rng

if TYPE_CHECKING:
    import pandas as pd
    from distributed import Client
    from matplotlib.figure import Figure

_CRITERIA = {"bic": "BIC", "aic": "AIC", "cv": "held-out loss per step"}


@dataclass(frozen=True, eq=False)
class Selection(Generic[Family]):
    """The result of `select`.

    Attributes:
        model: The fitted model with the chosen number of states.
        table: A row for each number of states, with `log_likelihood`, `n_parameters`, `aic`, `bic`
            and `converged`, and after cross-validation `cv` and `cv_error`. For each criterion,
            lower is better.
        criterion: The criterion that made the choice.
        fits: The fit for each number of states.
    """

    model: HMM[Family, Any]
    table: "pd.DataFrame"
    criterion: str
    fits: dict[int, Fit[HMM[Family, Any]]] = field(repr=False)

    def plot(self) -> "Figure":
        """Return a matplotlib figure of the criteria, with the choice marked."""
        from matplotlib.figure import Figure

        shown = [name for name in _CRITERIA if name in self.table]
        figure = Figure(figsize=(3.6 * len(shown), 3.2), layout="constrained")
        for axes, name in zip(figure.subplots(1, len(shown)), shown, strict=True):
            errors = self.table["cv_error"] if name == "cv" else None
            axes.errorbar(self.table.index, self.table[name], errors, marker="o")
            axes.axvline(self.model.n_states, color="grey", linestyle=":")
            axes.set(xlabel="states", ylabel=_CRITERIA[name], xticks=self.table.index)
        figure.suptitle(f"{self.model.n_states} states, chosen by {_CRITERIA[self.criterion]}")
        return figure


def select(
    x: Observations,
    family: type[Family] | ByColumn,
    n_states: Iterable[int] = range(1, 8),
    *,
    criterion: str = "bic",
    folds: int = 4,
    seed: Seed = 0,
    restarts: int | None = None,
    max_iter: int = MAX_ITER,
    tol: float | None = TOL,
    client: "Client | str | None" = None,
    **options: Any,
) -> Selection[Family]:
    """Fit a model for each number of states, and choose the best.

    Args:
        x: One sequence or several.
        family: The class of the emissions, such as `Gaussian`, or a dict of them by column.
        n_states: The numbers of states to try.
        criterion: "bic", "aic", or "cv" for cross-validation on an expanding window. That chooses
            the fewest states whose loss is within one standard error of the lowest.
        folds: For "cv", the number of parts that the later half of the steps is cut into. Each is
            scored by a fit to all the steps before it.
        seed: The seed of each fit.
        restarts: The number of starts for each fit, as in `fit`.
        max_iter: The most EM iterations in each fit.
        tol: A fit stops when an iteration gains less log-likelihood than this.
        client: A Dask client, or a scheduler's address, to run the fits on.
        **options: Further options of `fit`.

    Returns:
        The chosen `model`, with a `table` of the criteria and all the `fits`.
    """
    import pandas as pd

    if criterion not in tuple(_CRITERIA):
        raise InputError(f"criterion is {criterion!r}, but must be one of {', '.join(_CRITERIA)}")
    given = n_states if isinstance(n_states, Iterable) else ()
    if not (counts := sorted({resolve_states(n, None, None)[0] for n in given})):
        raise InputError("n_states must list the numbers to try, such as range(1, 8)")
    fits, losses, settings = {}, [], (restarts, max_iter, tol)
    with on_cluster(client):
        for n in counts:
            problem = make_problem(x, family, n, **options)
            fits[n] = solve_problem(problem, make_rng(seed), *settings)
            if criterion == "cv":
                n_folds = check_whole_number("folds", folds, 2)
                losses.append(_cross_validate(problem, n_folds, seed, settings))
    columns = ("log_likelihood", "n_parameters", "aic", "bic", "converged")
    rows = [[getattr(each, name) for name in columns] for each in fits.values()]
    table = pd.DataFrame(rows, pd.Index(counts, name="n_states"), list(columns))
    tolerance: Any = 0.0
    if criterion == "cv":
        table["cv"], tolerance = _summarise_losses(np.array(losses))
        table["cv_error"] = tolerance
    chosen = counts[int(np.argmax(table[criterion] - tolerance <= table[criterion].min()))]
    return Selection(fits[chosen].model, table, criterion, fits)


def _summarise_losses(losses: Floats) -> tuple[Floats, Floats]:
    """Return each row's mean, and the standard error of its difference from the best row."""
    losses = losses[:, np.isfinite(losses).any(axis=0)]  # Drop folds that every fit rules out.
    is_possible = np.asarray(np.isfinite(losses).all(axis=1))
    if losses.shape[1] < 2 or not is_possible.any():
        raise InputError("the later steps are impossible under fits to the earlier; choose by bic")
    means = losses.mean(axis=1)
    differences = np.where(is_possible[:, None], losses - losses[means.argmin()], 0.0)
    return means, differences.std(axis=1, ddof=1) / np.sqrt(losses.shape[1])


def _cross_validate(
    problem: Problem, folds: int, seed: Seed, settings: tuple[int | None, int, float | None]
) -> Floats:
    """Return each fold's mean of `-log p(x[t] | x[:t])`, under a fit to the steps before it."""
    batch, losses = problem.batch, []
    seen = np.flatnonzero(batch.is_observed(batch.values))
    if len(seen) < 2 * folds:
        raise InputError(f"x has {len(seen)} observed steps, too few for {folds} folds")
    weights = np.ones(len(seen))
    if batch.weights is not None:
        weights = batch.weights[batch.bounds.searchsorted(seen, side="right") - 1]
    options = problem.options._replace(prior=problem.options.prior or SMOOTHING_PRIOR)
    for cut, end in pairwise(np.linspace(len(seen) / 2, len(seen), folds + 1).astype(int)):
        training, extended = (batch.truncate(seen[count - 1] + 1) for count in (cut, end))
        result = solve_problem(
            problem._replace(batch=training, options=options), make_rng(seed), *settings
        )
        whole = Inference(result.model.chain, result.model.emissions, extended).log_likelihood()
        losses.append((result.log_likelihood - whole) / weights[cut:end].sum())
    return np.array(losses)
