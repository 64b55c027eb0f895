"""The checked arguments of a fit that has no starting values."""

import inspect
from collections.abc import Hashable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hmmcore.arrays import Floats
from hmmcore.data.covariates import attach_covariates, attach_regressors
from hmmcore.data.labels import attach_labels_and_weights, pack_labels
from hmmcore.data.rows import refuse_rows, refuse_single_steps
from hmmcore.data.sequences import Batch, pack
from hmmcore.data.symbols import count_codes, find_distinct
from hmmcore.data.times import attach_intervals, list_intervals, list_time_scales, read_times
from hmmcore.em.baum_welch import FitOptions
from hmmcore.em.options.centring import Origins
from hmmcore.em.options.prior import Prior
from hmmcore.em.options.restrictions import Tied
from hmmcore.emissions.base import Emissions
from hmmcore.emissions.independent import ByColumn, Independent, list_columns, make_blank
from hmmcore.errors import InputError
from hmmcore.models.hmm import HMM
from hmmcore.transitions.base import Transitions
from hmmcore.transitions.continuous.continuous_time import ContinuousTime
from hmmcore.transitions.continuous.proportional_hazards import ProportionalHazards
from hmmcore.transitions.logistic import Logistic
from hmmcore.validation import check_name_list, check_whole_number

MAX_STATES = 5000
"""Without starting values every transition is learnt, and their number is the square of this."""


class Problem(NamedTuple):
    """The data and the options of `fit`, checked."""

    template: HMM
    """Any model of the right shape, with a plain matrix."""
    batch: Batch
    options: FitOptions
    kind: type[Transitions] | None
    kind_options: dict[str, Any]
    start_inputs: int = 0
    """The number of covariates that the start depends on."""
    time_scales: tuple[float, ...] = (1.0,)
    """Typical intervals between steps. The states may change at the pace of any of them."""
    origins: Origins = Origins()
    """Those that starting values get."""

    def list_paces(self) -> list["Problem"]:
        """Return the problem once for each time scale that its starting values may be on."""
        if "interval" not in self.kind_options:
            return [self]
        options = (self.kind_options | {"interval": scale} for scale in self.time_scales)
        return [self._replace(kind_options=own) for own in options]

    def convert(self, plain: HMM) -> HMM:
        """Give a plain model the kind of transitions asked for, if it has enough states."""
        if self.kind is None or plain.n_states < self.kind.fewest_states:
            return plain
        # A transition that is all but impossible on average may be likely in some circumstances.
        matrix = 0.99 * plain.transitions + 0.01 / plain.n_states
        transitions = self.kind.from_matrix(matrix, **self.kind_options)
        start = self._exclude_exact(plain.start, transitions)
        return self.origins.apply(HMM(start, transitions, plain.emissions, plain.states))

    def _exclude_exact(self, start: Floats, transitions: Transitions) -> Floats:
        """Let no sequence start in an exact state, unless the labels say that one does."""
        labels, exact = self.batch.labels, transitions.exact
        if not exact or labels is None:
            return start
        unseen = np.setdiff1d(exact, labels[np.unique(self.batch.bounds)[:-1]])
        kept = np.where(np.isin(np.arange(len(start)), unseen), 0.0, start)
        return np.asarray(kept / kept.sum())

    def add_start_slopes(self, model: HMM) -> HMM:
        """Give a model start slopes of zero, if they are asked for."""
        if not self.start_inputs:
            return model
        start, n = 0.99 * model.start + 0.01 / model.n_states, model.n_states
        start = self._exclude_exact(start, model.chain.part)
        slopes = np.zeros((n, self.start_inputs))
        return self.origins.apply(
            model.with_parts(start, model.chain.part, model.emissions, slopes)
        )


def make_problem(
    x: Any,
    family: type[Emissions] | ByColumn,
    n_states: int | None,
    *,
    labels: Any = None,
    inputs: Any = None,
    times: Any = None,
    weights: ArrayLike | None = None,
    prior: Prior | None = None,
    tied: Tied | None = None,
    stationary: bool = False,
    start_covariates: bool = False,
    transitions: type[Transitions] | None = None,
    states: Iterable[Hashable] | None = None,
    **options: Any,
) -> Problem:
    """Check the arguments of `fit`, and pack the data."""
    batch, family, options = _pack_for_family(x, family, options)
    if not len(batch.values):
        raise InputError("x has no observations")
    if weights is None:
        refuse_single_steps(batch, learning=True)
    if weights is None and labels is None and inputs is None and times is None:
        refuse_rows(batch)  # Any of those would confirm the sequences.
    n, names = resolve_states(
        n_states, states, None if labels is None else pack_labels(labels, batch)
    )
    table = attach_covariates(batch, inputs, None).inputs
    n_inputs = 0 if table is None else table.shape[1]
    if start_covariates and (stationary or not n_inputs or len(batch.bounds) < 3):
        raise InputError(
            "start_covariates needs `inputs` and several sequences, and excludes `stationary`"
        )
    if "n_inputs" in inspect.signature(family.blank).parameters:
        options.setdefault("n_inputs", n_inputs)
    is_default = transitions is None
    clock, scales = read_times(times, batch, times is not None), [1.0]
    if clock is not None:
        scales = list_time_scales(list_intervals(batch, clock))
        transitions = transitions or ContinuousTime
    facts = {"n_inputs": max(n_inputs, 1), "interval": scales[0]}
    kind_options = _pop_kind_options(transitions, options, **facts)
    with batch.locate_errors():
        emissions = make_blank(family, batch.values, n, options)
    if is_default and n_inputs and not (emissions.n_inputs or start_covariates):
        transitions = Logistic if clock is None else ProportionalHazards
        kind_options["n_inputs"] = n_inputs
    if prior is None and transitions is not None and transitions.default_back_off:
        prior = Prior(back_off=transitions.default_back_off)

    uniform = np.full(n, 1 / n)
    template = HMM(uniform, np.tile(uniform, (n, 1)), emissions, names)
    problem = Problem(
        template,
        batch,
        FitOptions(prior, (), tied, stationary),
        transitions,
        kind_options,
        n_inputs * bool(start_covariates),
        tuple(scales),
    )
    shape = problem.add_start_slopes(problem.convert(template))
    if n_inputs and shape.takes_times and not shape.n_inputs:
        raise InputError("no part of this model takes inputs; `ProportionalHazards` would")
    batch = attach_covariates(batch.encode(template.emissions), inputs, shape.n_inputs)
    batch = attach_regressors(batch, template.emissions)
    batch = attach_intervals(batch, read_times(clock, batch, shape.takes_times))
    batch = attach_labels_and_weights(batch, labels, weights, n, template.states)
    if shape.chain.part.exact and not shape.records_exact_state(batch).any():
        raise InputError("no step is labelled with an exact state; mark those steps in `labels`")
    return problem._replace(batch=shape.attach_entries(batch))


def _pack_for_family(
    x: Any, family: type[Emissions] | ByColumn, options: dict[str, Any]
) -> tuple[Batch, type[Emissions], dict[str, Any]]:
    """Return the columns of `x` that the family takes, its class, and its `blank`'s options."""
    if isinstance(family, Mapping):
        family, options = Independent, options | {"families": family}
    if not (isinstance(family, type) and issubclass(family, Emissions)):
        raise InputError(
            "family must be a class such as Gaussian, or a dict of them by column; "
            "to start from values, use HMM.fit"
        )
    if family is not Independent:
        return pack(x), family, options
    batch = pack(x, "x", names := list_columns(options.get("families")))
    has_names = getattr(x[0] if batch.is_list else x, "columns", None) is not None
    are_numbers = all(isinstance(name, int) for name in names)
    if are_numbers and not has_names and names != tuple(range(len(names))):
        raise InputError("x has no column names, so give each column a family, in order from 0")
    return batch, family, options


def _pop_kind_options(kind: Any, options: dict[str, Any], **facts: Any) -> dict[str, Any]:
    """Take the arguments that `kind.from_matrix` names from the `facts`, or out of `options`."""
    if kind is None:
        return {}
    if not (isinstance(kind, type) and issubclass(kind, Transitions)):
        raise InputError("transitions must be a class such as HigherOrder")
    names = list(inspect.signature(kind.from_matrix).parameters)[1:]
    found = {name: options.pop(name) for name in names if name in options and name not in facts}
    return found | {name: facts[name] for name in names if name in facts}


def resolve_states(
    n_states: int | None, states: Any, labels: Any
) -> tuple[int, list[Hashable] | None]:
    """Return the number of states and their names, from whichever arguments give them."""
    names = None if states is None else check_name_list("states", states)
    implied = 0
    if names is None and labels is not None:
        found = [name for name in find_distinct(labels, "labels") if name != -1]
        implied = count_codes(found)
        names = found if found and not implied else None
    if n_states is None:
        n_states = len(names) if names else implied or None
    n = check_whole_number("n_states", n_states, 1)
    if names is not None and len(names) != n:
        raise InputError(f"n_states is {n}, but {len(names)} are named; name them all in `states`")
    if n > MAX_STATES:
        raise InputError(
            f"{n} states are more than the {MAX_STATES} that can be fitted without starting values"
        )
    return n, names
