"""Fits the HMM, once the columns and their families are known."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

import hmmcore
from hmmapps import BadInputError, Labeller, Recording, say, track
from hmmapps.io.tables.sheet import fold_spelling, list_names
from hmmapps.sequence.training import PRIOR, train_labeller
from hmmapps.table.data.columns import Categories, Columns
from hmmapps.table.data.families import FAMILIES
from hmmapps.table.data.steps import UNKNOWN, Steps
from hmmapps.table.model.plan import Pairs, Plan
from hmmcore import HMM, Fit
from hmmcore.arrays import Floats

TRACE = hmmcore.Prior(start=1e-3, transitions=1e-3, emissions=1e-3, centred=True)
"""It keeps unseen events possible, and leaves the maximum of the likelihood all but where it is."""

_FIRST_ERROR_RATE = 0.1
_NAMED_PRIOR = replace(PRIOR, centred=True)
_LARGE, _TOL_PER_STEP = 5000, 5e-6


@dataclass(frozen=True)
class Fitter:
    """The kind of model that is wanted. `names` are those of the states, if they have any."""

    columns: Columns
    categories: Categories
    names: list[str]
    plan: Plan

    @property
    def families(self) -> dict[Any, Any]:
        """The argument `family` of `hmmcore.fit`."""
        sizes = dict(zip(self.columns.categorical, map(len, self.categories), strict=True))
        families = {}
        for family, names, trials in self.columns.groups:
            options: dict[str, Any] = {} if trials is None else {"trials": trials}
            if family == "gaussian":
                options["covariance"] = self.plan.covariance
            elif family == "categorical":
                options["n_symbols"] = sizes[names[0]]
            families[tuple(names)] = (
                FAMILIES[family].get_class("means" in self.plan.covariates_on),
                options,
            )
        return families

    def fit(self, steps: Steps, n_states: int, **options: Any) -> Fit[HMM]:
        """Fit a model with every transition, which runs in continuous time if there are times."""
        options = {"prior": _NAMED_PRIOR if self.names else TRACE, "seed": self.plan.seed} | options
        if "transitions" in self.plan.covariates_on:
            is_timed = steps.times is not None
            options["transitions"] = hmmcore.ProportionalHazards if is_timed else hmmcore.Logistic
        options["start_covariates"] = "start" in self.plan.covariates_on
        options |= {"states": self.names or None, "stationary": self.plan.stationary}
        return hmmcore.fit(family=self.families, n_states=n_states, **options, **steps.arguments)

    def simplify(self, steps: Steps) -> tuple[Self, Steps]:
        """Return the same problem with a free start, and with covariates on the means alone."""
        kept = ("means",) if "means" in self.plan.covariates_on else ()
        plan = replace(self.plan, covariates_on=kept, stationary=False)
        return replace(self, plan=plan), steps if kept else replace(steps, inputs=None)

    def select(self, steps: Steps, counts: range) -> tuple[Fit[HMM], list[str]]:
        """Return the fit with the lowest BIC, and a line on the choice if there was one."""
        if len(counts) == 1:
            return self.fit(steps, counts[0]), []
        # On much data, EM crawls with a surplus state for gains far below that state's cost.
        is_large = len(steps.x) > _LARGE
        options = {"tol": _TOL_PER_STEP * len(steps.x)} if is_large else {}
        fits: dict[int, Fit[HMM]] = {}
        for count in track(counts, "fitting"):
            fits[count] = self.fit(steps, count, **options)
            best = min(fits, key=lambda n: fits[n].bic)
            if is_large and count == best + 2:
                break
        scores = ", ".join(f"{n}: {fit.bic:.1f}" for n, fit in fits.items())
        say(line := f"chose {best} states; the BIC of each number tried is {scores}")
        return self._converge(fits[best], steps) if is_large else fits[best], [f"It {line}."]

    def _converge(self, rough: Fit[HMM], steps: Steps) -> Fit[HMM]:
        """Carry on a fit without labels to the usual tolerance."""
        fit = rough.model.fit(prior=TRACE, stationary=self.plan.stationary, **steps.arguments)
        return replace(fit, n_starts=rough.n_starts, n_best_starts=rough.n_best_starts)

    def fit_restricted(self, steps: Steps) -> Fit[HMM]:
        """Fit named states, which may be recorded in a column, and may lack some transitions."""
        plan, observed, n = self.plan, self.columns.observed, len(self.names)
        plain, known = self.simplify(replace(steps, times=None))
        if observed is not None:
            codes = steps.x[:, self.columns.features.index(observed)]
            pinned = UNKNOWN if steps.labels is None else steps.labels
            known = replace(known, labels=np.where(np.isnan(codes), pinned, codes).astype(np.intp))
            plan = self._add_final_states(known)
        rough = plain.fit(known, n, max_iter=10).model
        emissions = rough.emissions
        if observed is not None:
            errors = np.eye(n) + _FIRST_ERROR_RATE * self._to_mask(plan.misclassified)
            recorded, old = hmmcore.Categorical(_normalise(errors)), emissions[observed]
            families = [recorded if each is old else each for each in emissions.families]
            emissions = hmmcore.Independent(families, emissions.columns)
        transitions = self._restrict(rough.transitions, steps, plan)
        slopes = np.zeros((n, steps.n_inputs)) if "start" in plan.covariates_on else None
        model = HMM(rough.start, transitions, emissions, self.names, start_slopes=slopes)
        prior = _NAMED_PRIOR if observed is None else TRACE
        try:
            return model.fit(prior=prior, stationary=plan.stationary, **steps.arguments)
        except hmmcore.ImpossibleSequenceError as error:
            if not plan.is_restricted:
                raise
            hint = "check the transitions that --allow, --absorbing and --death rule out"
            raise hmmcore.ImpossibleSequenceError(f"{error}; {hint}") from error

    def _add_final_states(self, steps: Steps) -> Plan:
        """Return the plan with the states that only end sequences, and several, as absorbing.

        Left free, their rates of exit would distort those of the other states.
        """
        assert steps.labels is not None
        plan, lasts = self.plan, steps.lengths.cumsum() - 1
        if plan.allowed:
            return plan
        followed = np.delete(steps.labels, lasts)
        declared = self._find_absorbing(plan)
        for k, name in enumerate(self.names):
            if k not in declared and k not in followed and (steps.labels[lasts] == k).sum() > 1:
                say(f"no row follows the state {name!r}, so it is absorbing; see --death, --allow")
                plan = replace(plan, absorbing=[*plan.absorbing, name])
        return plan

    def _restrict(self, matrix: Floats, steps: Steps, plan: Plan) -> Any:
        is_allowed = self._to_mask(plan.allowed) if plan.allowed else np.ones(matrix.shape, bool)
        is_allowed[self._find_absorbing(plan)] = False
        np.fill_diagonal(is_allowed, True)
        matrix = _normalise(matrix * is_allowed)
        is_constant = "transitions" not in plan.covariates_on
        if steps.times is None:
            return matrix if is_constant else hmmcore.Logistic.from_matrix(matrix, steps.n_inputs)
        timed = to_continuous_time(matrix, steps, [self._find(name) for name in plan.deaths])
        if is_constant:
            return timed
        slopes = np.zeros((*matrix.shape, steps.n_inputs))
        return hmmcore.ProportionalHazards(timed.rates, slopes, timed.exact)

    def _to_mask(self, pairs: Pairs) -> NDArray[np.bool_]:
        mask = np.zeros((len(self.names),) * 2, bool)
        for source, target in pairs:
            mask[self._find(source), self._find(target)] = True
        return mask

    def _find_absorbing(self, plan: Plan) -> list[int]:
        return [self._find(name) for name in plan.absorbing + plan.deaths]

    def _find(self, name: str) -> int:
        for spellings, wanted in (
            (self.names, name),
            (list(map(fold_spelling, self.names)), fold_spelling(name)),
        ):
            if spellings.count(wanted) == 1:
                return spellings.index(wanted)
        raise BadInputError(f"there is no state {name!r}; the states are {list_names(self.names)}")

    def fit_within_labels(self, steps: Steps, size: int) -> Labeller:
        """Fit several states for each label."""
        assert steps.labels is not None
        cuts, names = steps.lengths.cumsum()[:-1], np.array([*self.names, None], object)
        pairs = zip(np.split(steps.x, cuts), np.split(names[steps.labels], cuts), strict=True)
        fit = partial(hmmcore.fit, family=self.families, seed=self.plan.seed)
        return train_labeller([Recording(x, labels.tolist()) for x, labels in pairs], fit, size)


def to_continuous_time(matrix: Floats, steps: Steps, deaths: list[int]) -> hmmcore.ContinuousTime:
    """Return rates that behave as `matrix` does over the usual time between the steps."""
    intervals = steps.intervals
    usual = float(np.median(intervals[intervals > 0])) if intervals.any() else 1.0
    return hmmcore.ContinuousTime.from_matrix(matrix, usual, exact=deaths)


def _normalise(rows: Floats) -> Floats:
    return np.asarray(rows / rows.sum(axis=1, keepdims=True))
