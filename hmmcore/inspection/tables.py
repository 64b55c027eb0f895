"""The tables that summarise a model."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from hmmcore.arrays import Floats, safe_log
from hmmcore.emissions.base import Emissions
from hmmcore.emissions.independent import Independent
from hmmcore.errors import InputError
from hmmcore.inference.model import BaseHMM
from hmmcore.inspection.emission_rows import Rows, is_built_in, list_rows
from hmmcore.inspection.names import name_columns, name_inputs, name_states
from hmmcore.inspection.summary import Summary, Table, format_count
from hmmcore.transitions.chain import Chain
from hmmcore.transitions.continuous.proportional_hazards import ProportionalHazards
from hmmcore.transitions.durations import Durations
from hmmcore.transitions.logistic import Logistic
from hmmcore.transitions.logit.origin import shift_intercepts
from hmmcore.transitions.matrix import Matrix

_MAX_STATES, _MAX_ENTRIES = 300, 100_000
_NO_TABLE = Table("", [], [], np.empty((0, 0)))

Measure = Callable[[BaseHMM], Floats]


def summarise(
    model: BaseHMM,
    mean_inputs: Floats | None = None,
    find_errors: Callable[[Measure], Floats] | None = None,
    statistics: dict[str, Any] | None = None,
) -> Summary:
    """Tabulate a model.

    Args:
        model: The model.
        mean_inputs: The means of the covariates, at which the transition matrix is shown.
        find_errors: Returns the standard errors of a function of the model.
        statistics: Those of the fit.
    """

    def measure(other: BaseHMM) -> Floats:
        return np.concatenate([t.values for t in _tabulate(other, mean_inputs).values()], None)

    tables = _tabulate(model, mean_inputs)
    if find_errors is not None:
        ends = np.cumsum([table.values.size for table in tables.values()])
        for name, errors in zip(tables, np.split(find_errors(measure), ends), strict=False):
            tables[name] = tables[name]._replace(errors=errors.reshape(tables[name].values.shape))
    notes = [] if "transitions" in tables else ["The transition matrix is too large to tabulate."]
    return Summary(_describe(model), tables, statistics or {}, notes)


def _describe(model: BaseHMM) -> str:
    part, states = model.chain.part, format_count(model.n_states, "state")
    kind = "" if isinstance(part, Matrix) else f", {type(part).__name__} transitions"
    return f"HMM with {states}, {_name_family(model.emissions)} emissions{kind}"


def _name_family(family: Emissions) -> str:
    names = list(dict.fromkeys(_name_family(each) for _, each in family._inner_parts()))
    inner = " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
    return inner if isinstance(family, Independent) else f"{type(family).__name__} {inner}".strip()


def _tabulate(model: BaseHMM, mean_inputs: Floats | None) -> dict[str, Table]:
    states = name_states(model)
    rows = list(list_rows(model.emissions, name_columns(model), name_inputs(model)))
    tables = {
        "emissions": _stack("Emissions by state", [r for r in rows if r.values.ndim == 2], states),
        "shared": _stack("In all states", [r for r in rows if r.values.ndim == 1], ["estimate"]),
        **_tabulate_chain(model, mean_inputs),
        "durations": _tabulate_durations(model),
        "coefficients": _tabulate_coefficients(model, mean_inputs),
        "start": _tabulate_start(model),
    }
    return {name: table for name, table in tables.items() if table.values.size}


def _stack(title: str, rows: list[Rows], columns: list[Any]) -> Table:
    values = np.concatenate([[], *(np.ravel(each.values) for each in rows)])
    labels = [label for each in rows for label in each.labels]
    return Table(title, labels, columns, values.reshape(-1, len(columns)))


def _tabulate_chain(model: BaseHMM, mean_inputs: Floats | None) -> dict[str, Table]:
    states, part, chain, where = name_states(model), model.chain.part, model.chain, ""
    at_point = _describe_point(mean_inputs)
    rows, tables = {"start": model.start}, {}
    if model.start_slopes is not None:
        point = np.array(model.start_origin) if mean_inputs is None else mean_inputs
        rows["start"] = chain.sum_by_state(chain.get_start(point[None]))
    if part.n_inputs:
        point = part.baseline_row()
        if mean_inputs is not None:
            point[0, : part.n_inputs] = mean_inputs[: part.n_inputs]
        where = at_point
        fixed = Matrix(part.graph, part.edge_probabilities(point)[0], given_sparse=False)
        chain = Chain(rows["start"], fixed)
        if isinstance(part, ProportionalHazards):
            part = part.given(point[0, : part.n_inputs])
    elif part.graph.n_nodes > model.n_states:
        where = ", on average"
    if model.n_states <= _MAX_STATES and len(part.probabilities) <= _MAX_ENTRIES:
        with suppress(InputError):
            matrix = chain.mean_matrix().toarray()
            rows["long-run fraction"] = chain.sum_by_state(chain.stationary())
            with np.errstate(divide="ignore", over="ignore"):
                geometric = 1 / (matrix - np.diag(matrix.diagonal())).sum(axis=1)
            rows["mean duration"] = part.mean_stays() if hasattr(part, "mean_stays") else geometric
            title = f"Transition probabilities, from row to column{where}"
            title += ", over one unit of time" * part.takes_times
            tables["transitions"] = Table(title, states, states, matrix)
    title = "States" + at_point * bool(model.chain.part.n_inputs or model.chain.start_regression)
    return {"states": Table(title, list(rows), states, np.array(list(rows.values()))), **tables}


def _describe_point(mean_inputs: Floats | None) -> str:
    return f", at the covariates' {'baseline' if mean_inputs is None else 'means'}"


def _tabulate_durations(model: BaseHMM) -> Table:
    if not isinstance(part := model.chain.part, Durations):
        return _NO_TABLE
    title = "Probabilities of each duration" + ", the last with its tail" * bool(part.tails.any())
    return Table(title, name_states(model), list(range(1, part.table.shape[1] + 1)), part.table)


def _tabulate_start(model: BaseHMM) -> Table:
    """Compare starting in each state with starting in the first that is possible."""
    if model.start_slopes is None or model.start_origin is None:
        return _NO_TABLE
    states, (first, *others) = name_states(model), np.flatnonzero(model.start)
    terms = np.column_stack([safe_log(model.start), model.start_slopes])
    terms = shift_intercepts(terms, np.negative(model.start_origin))
    title, rows = f"Log odds of each start, against {states[first]}", [states[k] for k in others]
    return Table(title, rows, ["intercept", *name_inputs(model)], terms[others] - terms[first])


def _tabulate_coefficients(model: BaseHMM, mean_inputs: Floats | None) -> Table:
    if isinstance(part := model.chain.part, Logistic):
        return _tabulate_log_odds(part, name_states(model), name_inputs(model))
    if isinstance(part, ProportionalHazards):
        return _tabulate_hazards(part, name_states(model), name_inputs(model), mean_inputs)
    rows = [] if isinstance(part, Matrix) else list(_list_transition_rows(model))
    return _stack("Parameters of the transitions", rows, ["estimate"])


def _tabulate_log_odds(part: Logistic, states: list[Any], inputs: list[str]) -> Table:
    """Compare each transition with staying or, where that is impossible, with the first one."""
    n, is_edge = len(states), part.base > 0
    terms = np.dstack([safe_log(part.base), part.slopes.reshape(n, n, -1)])
    terms = shift_intercepts(terms, np.negative(part.origin))
    references = np.where(is_edge.diagonal(), np.arange(n), is_edge.argmax(axis=1))
    i, j = (is_edge & (np.arange(n) != references[:, None])).nonzero()
    labels = [
        f"{states[a]} -> {states[b]}" + f" against {states[references[a]]}" * (not is_edge[a, a])
        for a, b in zip(i, j, strict=True)
    ]
    title = "Log odds of each transition, against staying"
    return Table(title, labels, ["intercept", *inputs], terms[i, j] - terms[i, references[i]])


def _tabulate_hazards(
    part: ProportionalHazards, states: list[Any], inputs: list[str], mean_inputs: Floats | None
) -> Table:
    rates = (part if mean_inputs is None else part.given(mean_inputs[: part.n_inputs])).rates
    i, j = part.rates.nonzero()
    labels = [f"{states[a]} -> {states[b]}" for a, b in zip(i, j, strict=True)]
    title = f"The rate of each jump{_describe_point(mean_inputs)}, and its log hazard ratios"
    return Table(title, labels, ["rate", *inputs], np.dstack([rates, part.slopes])[i, j])


def _list_transition_rows(model: BaseHMM) -> Iterator[Rows]:
    """Yield every entry that is learnt. Axes over the states come first, and go by their names."""
    part, states = model.chain.part, name_states(model)
    for name, argument, values, owner in part._learnt_arrays():
        is_left_out = argument == ("table" if isinstance(part, Durations) else "opening")
        if values.size > _MAX_ENTRIES or (is_left_out and is_built_in(part)):
            continue
        is_square = values.shape == (len(states),) * values.ndim
        axes = [
            states if size == len(states) and (is_square or axis == 0) else range(size)
            for axis, size in enumerate(values.shape)
        ]
        is_free = np.asarray((owner or part).variables(argument, values) >= 0)
        joint = " -> " if is_square else ", "
        indices = (
            joint.join(str(names[k]) for names, k in zip(axes, index, strict=True))
            for index in np.argwhere(is_free)
        )
        yield Rows([f"{name}[{index}]" if index else name for index in indices], values[is_free])
