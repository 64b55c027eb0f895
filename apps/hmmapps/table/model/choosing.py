"""Chooses the features and their emission families, where the user has not said."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

import hmmcore
from hmmapps import say, warn
from hmmapps.io.tables.cells import Cells
from hmmapps.io.tables.sheet import list_names
from hmmapps.table.data.columns import MAX_FEATURES, Columns
from hmmapps.table.data.roles import explain_non_measurement

KINDS = ("numeric", "counts", "categorical")
MAX_CODES = 10
COMPARED_ROWS = 5000


def choose_columns(cells: Cells, given: Columns, features: list[str], n_states: int) -> Columns:
    """Add `features` to `given`, each under its kind. Without `features`, find them."""
    sheet = cells.sheet
    typed = [sheet.index(name) for name in given.features]
    named = typed + [sheet.index(name) for name in given.others]
    chosen = [k for k in dict.fromkeys(map(sheet.index, features)) if k not in typed]
    for column, uses in Counter(named + chosen).items():
        if uses > 1:
            raise sheet.error(f"the column {sheet.header[column]!r} is named for two purposes")
    free = [k for k in range(len(sheet.header)) if k not in named + chosen]
    if not features:
        chosen, free = _find_features(cells, free, has_others=bool(typed)), []
    if len(typed + chosen) > MAX_FEATURES:
        raise sheet.error(f"a model takes up to {MAX_FEATURES} features; choose with --features")

    kinds: dict[str, Any] = {kind: list(getattr(given, kind)) for kind in KINDS}
    cells.load(numbers=[k for k in chosen if cells.kind(k) in ("numbers", "nothing")])
    labels = None if given.labels is None else cells.texts(sheet.index(given.labels)).codes
    for column in chosen:
        kinds[_choose_kind(cells, column, n_states, labels)].append(sheet.header[column])
    say(f"features: {_list_by_role(kinds.items())}")
    roles = {
        "labels": [given.labels] if given.labels else [],
        "sequence": given.sequence,
        "time": [given.time] if given.time else [],
        "ignored": given.ignored,
        "not in --features": [sheet.header[k] for k in free],
    }
    if any(roles.values()):
        say(f"other columns: {_list_by_role(roles.items())}")
    return replace(given, **kinds)


def _find_features(cells: Cells, free: list[int], has_others: bool) -> list[int]:
    """The columns of measurements. Text is a feature only if there is no other."""
    sheet = cells.sheet
    cells.load(numbers=[k for k in free if cells.kind(k) == "numbers"])
    reasons = {k: _explain(cells, k) for k in free}
    texts = [k for k in free if reasons[k] == _TEXT]
    if len(texts) == 1 and not has_others and all(reasons.values()):
        reasons[texts[0]] = None
    left_out = _list_by_role(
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


def _choose_kind(cells: Cells, column: int, n_states: int, labels: NDArray[np.intp] | None) -> str:
    """For whole numbers from 0 up, the kind whose HMM of this column alone has the lowest BIC."""
    if cells.kind(column) not in ("numbers", "nothing") and not _is_all_digits(cells, column):
        return "categorical"
    values = cells.numbers(column)
    rows = np.flatnonzero(~np.isnan(values))
    if (
        not len(rows)
        or (values[rows] % 1).any()
        or not 0 <= values[rows].min() <= values[rows].max() < 2**53
    ):
        return "numeric"
    if (distinct := np.unique(values[rows]))[-1] <= 1:
        return "categorical"
    # Stretches from all over, so that the sample holds every state.
    rows = np.concatenate([part[: COMPARED_ROWS // 20] for part in np.array_split(rows, 20)])
    x, known = values[rows], None if labels is None else labels[rows]
    # Spread over its unit of rounding, a whole number's density is comparable with a probability.
    dithered = x + np.random.default_rng(0).uniform(-0.5, 0.5, len(x))
    rivals: dict[str, Any] = {
        "counts": (x, hmmcore.Poisson),
        "numeric": (dithered, hmmcore.Gaussian),
    }
    if len(distinct) <= MAX_CODES:
        rivals["categorical"] = (distinct.searchsorted(x), hmmcore.Categorical)
    if known is not None and known.max() >= 0:
        known = np.unique(np.append(known, -1), return_inverse=True)[1][:-1] - 1
        n_states = int(known.max()) + 1
    else:
        known = None
    bics = {
        kind: hmmcore.fit(data, family, n_states, labels=known, restarts=2, tol=0.01).bic
        for kind, (data, family) in rivals.items()
    }
    return min(bics, key=bics.__getitem__)


def _is_all_digits(cells: Cells, column: int) -> bool:
    """Whether what looks like packed dates, such as 201203, is numbers too."""
    return all(map(str.isdecimal, cells.sample(column)))


def _list_by_role(roles: Iterable[tuple[str, list[str]]]) -> str:
    return "; ".join(
        f"{list_names(names, MAX_FEATURES)} ({role})" for role, names in roles if names
    )
