"""Trains a table's model: the roles and families of its columns, its spacing, and its states."""

from dataclasses import replace

import numpy as np

from hmmapps import BadInputError, Labeller, say, warn
from hmmapps.io.tables.cells import Cells
from hmmapps.io.tables.sheet import Sheet
from hmmapps.sequence.training import announce_fit, check_states
from hmmapps.table.data.columns import Categories, Columns
from hmmapps.table.data.covariates import Covariates
from hmmapps.table.data.encoding import (
    collect_categories,
    encode_categories,
    encode_features,
    load_columns,
)
from hmmapps.table.data.families import FAMILIES
from hmmapps.table.data.order import Ints, Order, find_order, read_clock, warn_of_unused_ids
from hmmapps.table.data.roles import warn_of_near_duplicates
from hmmapps.table.data.steps import UNKNOWN, Steps
from hmmapps.table.model.choosing import choose_families, find_features
from hmmapps.table.model.evidence import Comparison
from hmmapps.table.model.fitting import Fitter
from hmmapps.table.model.plan import Plan
from hmmapps.table.model.spacing import choose_spacing
from hmmapps.table.model.table_model import TableModel, name_symbols
from hmmcore import HMM, Fit, Summary
from hmmcore.arrays import Floats

_MAX_VALUES_FOR_ERRORS = 50_000  # With more, standard errors would be most of the work.


def train(sheets: list[Sheet], given: Columns, features: list[str], plan: Plan) -> TableModel:
    """Fit one model to the sequences of all the sheets. The first decides the columns' roles.

    `features` names the features whose family is to be chosen, besides those in `given`.
    """
    steps, fitter, covariates = _prepare(sheets, given, features, plan)
    columns, names = fitter.columns, fitter.names
    counts = plan.states or (range(1, 2) if names else range(2, 3))
    sizes = [count * max(len(names), 1) for count in counts]
    steps = choose_spacing(fitter, steps, sizes[len(sizes) // 2])
    if names and counts != range(1, 2):
        with steps.locate_errors():
            labeller = fitter.fit_within_labels(steps, counts[0])
        return TableModel(labeller, columns, fitter.categories, covariates)
    announce_fit(counts, len(names), len(steps.x))
    with steps.locate_errors():
        if columns.observed is not None or plan.is_restricted:
            fit, notes = fitter.fit_restricted(steps), list[str]()
        else:
            fit, notes = fitter.select(steps, range(sizes[0], sizes[-1] + 1))
    if not fit.converged:
        warn(f"the fit did not converge: {fit.stop_reason}")
    summary = _summarise(fit, fitter, steps)
    summary.notes.extend(notes)
    is_start_free = not (names or plan.stationary or "start" in plan.covariates_on)
    n_starts = len(steps.lengths) if is_start_free else None
    labeller = Labeller.from_model(fit.model)
    return TableModel(labeller, columns, fitter.categories, covariates, summary, n_starts)


def _summarise(fit: Fit[HMM], fitter: Fitter, steps: Steps) -> Summary:
    columns, errors = fitter.columns, fitter.plan.errors
    is_large = errors is None and steps.x.size > _MAX_VALUES_FOR_ERRORS
    named = replace(fit, model=name_symbols(fit.model, columns, fitter.categories))
    summary = named.summary(False if is_large else errors)
    notes = [note.replace("summary(errors=True)", "--errors") for note in summary.notes]
    if is_large:
        notes.insert(0, "Standard errors are left out of so large a fit; --errors computes them.")
    if steps.times is not None:
        notes.append(f"Times are in the unit of the column {columns.time}, or in days for dates.")
    return replace(summary, notes=notes)


def _prepare(
    sheets: list[Sheet], given: Columns, features: list[str], plan: Plan
) -> tuple[Steps, Fitter, Covariates]:
    """Parse the sheets and choose the families. The parsed cells are freed on return."""
    tables = [Cells(sheet) for sheet in sheets]
    columns, undecided, unused = find_features(tables, given, features)
    orders = [_find_order(cells, columns) for cells in tables]
    covariates = Covariates.collect(tables, columns.covariates, plan.on_arrival)
    names = [] if columns.labels is None else _collect_labels(tables, columns.labels)
    check_states(plan.states or range(1, 2), len(names))
    parts = []
    for cells, order in zip(tables, orders, strict=True):
        labels = None if columns.labels is None else _encode_labels(cells, columns.labels, names)
        parts.append(
            Steps(
                np.empty((len(order.rows), 0)),
                order.lengths,
                [(cells.sheet, order.rows)],
                covariates.encode(cells, order),
                covariates.names,
                labels=None if labels is None else labels[order.rows],
            )
        )
    comparison = _make_comparison(tables, columns, Steps.join(parts), plan)
    is_full = plan.covariance == "full"
    columns = choose_families(tables, orders, columns, undecided, unused, comparison, is_full)
    categories = [collect_categories(tables, name) for name in columns.categorical]
    clocks = _read_clocks(sheets, orders, columns, plan)
    for k, (cells, order) in enumerate(zip(tables, orders, strict=True)):
        x = encode_features(
            cells, columns, categories, is_strict=True, is_regression="means" in plan.covariates_on
        )
        part = replace(parts[k], x=order.arrange(x), times=clocks[k])
        parts[k] = part.pin_certain(cells, order, columns)
    steps = Steps.join(parts)
    _check_values(steps, columns, plan)
    names = names or _get_observed_states(columns, categories)
    return steps, Fitter(columns, categories, names, plan), covariates


def _find_order(cells: Cells, columns: Columns) -> Order:
    load_columns(cells, columns)
    order = find_order(cells, columns)
    if len(order.lengths) == 1 and not columns.sequence:
        warn_of_unused_ids(cells, columns)
    return order


def _collect_labels(tables: list[Cells], name: str) -> list[str]:
    found = {text for cells in tables for text in cells.texts(cells.sheet.index(name)).values}
    if not found:
        raise BadInputError(f"the column {name!r} has no labels; leave out --labels")
    warn_of_near_duplicates(name, names := sorted(found))
    return names


def _encode_labels(cells: Cells, name: str, names: list[str]) -> Ints:
    return np.nan_to_num(encode_categories(cells, name, names), nan=UNKNOWN).astype(np.intp)


def _get_observed_states(columns: Columns, categories: Categories) -> list[str]:
    if columns.observed is None:
        return []
    return categories[columns.categorical.index(columns.observed)]


def _make_comparison(tables: list[Cells], columns: Columns, steps: Steps, plan: Plan) -> Comparison:
    counts = plan.states or range(2, 3)
    if columns.observed is not None:
        count = len(collect_categories(tables, columns.observed))
        counts = range(count, count + 1)
    return Comparison(counts, steps.labels, steps.inputs if "means" in plan.covariates_on else None)


def _read_clocks(
    sheets: list[Sheet], orders: list[Order], columns: Columns, plan: Plan
) -> list[Floats | None]:
    """Each sheet's times, unless its rows must count as equal steps."""
    if columns.time is not None and plan.spacing != "steps":
        try:
            pairs = zip(sheets, orders, strict=True)
            return [read_clock(sheet, columns.time, order) for sheet, order in pairs]
        except BadInputError as error:
            if plan.spacing == "continuous":
                raise
            warn(f"{error}; without that, the rows count as equal steps")
    return [None] * len(sheets)


def _check_values(steps: Steps, columns: Columns, plan: Plan) -> None:
    for name, values in zip(columns.features, steps.x.T, strict=True):
        if name != columns.observed and np.isnan(values).all():
            raise BadInputError(f"the column {name!r} has no values")
    if steps.inputs is not None and steps.input_names is not None:
        for k in np.flatnonzero(np.ptp(steps.inputs, axis=0) == 0)[:1]:
            raise BadInputError(f"the covariate {steps.input_names[k]!r} is constant")
    if "start" in plan.covariates_on and len(steps.lengths) < 2:
        raise BadInputError("covariates can drive the start only if there are several sequences")
    if "means" in plan.covariates_on:
        regressed = [name for name, own in columns.families.items() if FAMILIES[own].regression]
        if not regressed:
            cause = "covariates can drive the means only of Gaussians and counts"
            raise BadInputError(f"{cause}; choose such a family with --family")
        say(f"the covariates drive the means of {', '.join(regressed)}")
