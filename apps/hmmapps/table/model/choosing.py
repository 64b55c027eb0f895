"""Chooses the features and their emission families, where the user has not said."""

from collections import Counter
from dataclasses import replace

import numpy as np

from hmmapps import BadInputError, say, warn
from hmmapps.io.tables.cells import Cells
from hmmapps.table.data.columns import MAX_FEATURES, Columns, Group, arrange_groups, list_by_role
from hmmapps.table.data.encoding import read_numbers
from hmmapps.table.data.families import REALS, ZERO_INFLATED
from hmmapps.table.data.order import Order
from hmmapps.table.data.roles import explain_non_measurement
from hmmapps.table.model.evidence import Comparison
from hmmcore.arrays import Floats


def find_features(
    tables: list[Cells], given: Columns, features: list[str]
) -> tuple[Columns, list[str], list[str]]:
    """Add `features` to `given`. Without `features` or observed states, find them.

    Returns:
        The columns; the features that are Gaussian only until their family is chosen; and the
        columns that `features` leaves out.
    """
    cells, sheet, groups = tables[0], tables[0].sheet, list(given.groups)
    typed = [sheet.index(name) for name in given.features]
    if given.observed is not None:
        groups.append(Group("categorical", [given.observed]))
        typed.append(sheet.index(given.observed))
    named = typed + [sheet.index(name) for name in given.others]
    chosen = [k for k in dict.fromkeys(map(sheet.index, features)) if k not in typed]
    for column, uses in Counter(named + chosen).items():
        if uses > 1:
            raise sheet.error(f"the column {sheet.header[column]!r} is named for two purposes")
    free = [k for k in range(len(sheet.header)) if k not in named + chosen]
    if not features and given.observed is None:
        chosen, free = _find_measurements(cells, free, has_others=bool(typed)), []
    if len(typed + chosen) > MAX_FEATURES:
        raise sheet.error(f"a model takes up to {MAX_FEATURES} features; choose with --features")
    numbers = [k for k in chosen if _holds_numbers(cells, k)]
    groups = [_adapt_to_values(tables, group) for group in groups]
    groups += [
        Group("gaussian" if k in numbers else "categorical", [sheet.header[k]]) for k in chosen
    ]
    undecided, unused = ([sheet.header[k] for k in some] for some in (numbers, free))
    return replace(given, groups=groups), undecided, unused


def choose_families(
    tables: list[Cells],
    orders: list[Order],
    columns: Columns,
    undecided: list[str],
    unused: list[str],
    comparison: Comparison,
    are_correlated: bool,
) -> Columns:
    """Give each `undecided` feature its family, and say how every column is taken."""

    def read(name: str) -> Floats:
        pairs = zip(tables, orders, strict=True)
        parts = [order.arrange(read_numbers(cells, name, REALS)) for cells, order in pairs]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    gaussians = {name: read(name) for name, own in columns.families.items() if own == "gaussian"}
    values = {name: gaussians.pop(name) for name in undecided}
    found = comparison.choose(values, gaussians if are_correlated else None)
    chosen = dict(zip(undecided, found, strict=True))
    groups = (
        each._replace(family=chosen.get(each.columns[0], each.family)) for each in columns.groups
    )
    columns = replace(columns, groups=arrange_groups(groups, comparison.inputs is not None))
    say(f"features: {columns.list_families()}")
    roles = {
        "labels": [columns.labels] if columns.labels else [],
        "sequence": columns.sequence,
        "time": [columns.time] if columns.time else [],
        "covariates": columns.covariates,
        "ignored": columns.ignored,
        "not in --features": unused,
    }
    if any(roles.values()):
        say(f"other columns: {list_by_role(roles.items())}")
    return columns


def _adapt_to_values(tables: list[Cells], group: Group) -> Group:
    """Let a family of positive values take zeros, and a Bernoulli any two values."""
    name = group.columns[0]
    if group.family in ("gamma", "log-normal", "beta"):
        if any((read_numbers(cells, name, REALS) == 0).any() for cells in tables):
            return group._replace(family=ZERO_INFLATED + group.family)
    elif group.family == "bernoulli":
        texts = {text for cells in tables for text in cells.texts(cells.sheet.index(name)).values}
        if len(texts) > 2:
            raise BadInputError(
                f"the column {name!r} has {len(texts):,} values, but a Bernoulli two"
            )
        if not texts <= {"0", "1"}:
            return group._replace(family="categorical")
    return group


def _find_measurements(cells: Cells, free: list[int], has_others: bool) -> list[int]:
    """The columns of measurements. Text is a feature only if there is no other."""
    sheet = cells.sheet
    cells.load(numbers=[k for k in free if cells.kind(k) == "numbers"])
    reasons = {k: _explain(cells, k) for k in free}
    texts = [k for k in free if reasons[k] == _TEXT]
    if len(texts) == 1 and not has_others and all(reasons.values()):
        reasons[texts[0]] = None
    left_out = list_by_role(
        (reason, [sheet.header[k] for k in free if reasons[k] == reason])
        for reason in dict.fromkeys(filter(None, reasons.values()))
    )
    if not has_others and all(reasons.values()):
        raise sheet.error(f"name the features with --features; left: {left_out or 'no column'}")
    if left_out:
        warn(f"not features, unless --features names them: {left_out}")
    return [k for k in free if reasons[k] is None]


_TEXT = "text, which may be labels or an id"


def _explain(cells: Cells, column: int) -> str | None:
    """Why a column is no feature. None if it is one."""
    if (kind := cells.kind(column)) == "numbers":
        return explain_non_measurement(cells.sheet.header[column], cells.numbers(column))
    if kind == "text" and len(values := cells.texts(column).values) > 1:
        return None if sorted(values) == ["false", "true"] else _TEXT
    return "constant or empty" if kind in ("text", "nothing") else kind


def _holds_numbers(cells: Cells, column: int) -> bool:
    """What looks like packed dates, such as 201203, is numbers too."""
    is_numeric = cells.kind(column) in ("numbers", "nothing")
    return is_numeric or all(map(str.isdecimal, cells.sample(column)))
