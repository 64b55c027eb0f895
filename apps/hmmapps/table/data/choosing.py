"""Which columns are features, and of which kind, where the user has not said."""

from collections import Counter
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from hmmapps import say, warn
from hmmapps.io.tables.cells import Cells
from hmmapps.io.tables.sheet import listed
from hmmapps.table.data.columns import MAX_FEATURES, Columns
from hmmapps.table.data.hints import role_of

FEW_VALUES = 10
FEWEST_ROWS = 8  # to tell anything from a column's course
LARGEST_USUAL_COUNT = 20
BY_NAME = {
    "time": "a time",
    "sequence": "an id",
    "place": "a time or a row number",
    "label": "labels, which --labels would use",
}


def chosen_columns(cells: Cells, given: Columns, features: list[str]) -> Columns:
    """`given`, with `features` added by their kinds. If there are none, they are guessed."""
    sheet = cells.sheet
    typed = [sheet.place(name) for name in given.features]
    named = typed + [sheet.place(name) for name in given.others]
    places = [k for k in dict.fromkeys(map(sheet.place, features)) if k not in typed]
    for place, uses in Counter(named + places).items():
        if uses > 1:
            raise sheet.error(f"the column {sheet.header[place]!r} is named for two purposes")
    if not features:
        places = _guessed(cells, [k for k in range(len(sheet.header)) if k not in named], typed)
    if len(typed + places) > MAX_FEATURES:
        raise sheet.error(f"a model takes up to {MAX_FEATURES} features; choose with --features")

    kinds = {kind: list(getattr(given, kind)) for kind in ("numeric", "counts", "categorical")}
    cells.load(numbers=filter(cells.holds_numbers, places))
    for place in places:
        kinds[_kind(cells, place)].append(sheet.header[place])
    say("features: " + "; ".join(f"{listed(v)} ({kind})" for kind, v in kinds.items() if v))
    return replace(given, **kinds)  # type: ignore[arg-type]


def _guessed(cells: Cells, free: list[int], typed: list[int]) -> list[int]:
    """Columns of measurements. One that might be anything else is left out, with a warning."""
    sheet = cells.sheet
    roles = {k: role_of(sheet.header[k]) for k in free}
    doubts = {k: BY_NAME[role] for k, role in roles.items() if role}
    numeric = [k for k in free if k not in doubts and cells.holds_numbers(k)]
    cells.load(numbers=numeric)
    doubts |= {k: doubt for k in numeric if (doubt := _doubt(cells.numbers(k)))}
    places = [k for k in numeric if k not in doubts and _kind(cells, k) != "categorical"]
    categories = [k for k in free if k not in doubts and k not in places]
    if not places + typed and len(categories) == 1:
        places, categories = categories, []
    doubts |= dict.fromkeys(categories, "text or codes, which may be labels")
    left_out = "; ".join(
        f"{listed(sheet.header[k] for k in sorted(doubts) if doubts[k] == doubt)} ({doubt})"
        for doubt in dict.fromkeys(doubts.values())
    )
    if not places + typed:
        raise sheet.error(f"name the features with --features; left: {left_out or 'no column'}")
    if doubts:
        warn(f"taken for no feature, unless --features names them: {left_out}")
    return places


def _doubt(values: NDArray[np.float64]) -> str | None:
    values = values[~np.isnan(values)]
    moves = np.diff(values)
    if not moves.any():
        return "constant or empty"
    if len(values) < FEWEST_ROWS:
        return None
    typical = np.median(moves)
    is_steady = typical and np.isclose(moves, typical, rtol=0.01).mean() >= 0.5
    is_whole = (values == values.round()).all()
    few = is_whole and len(np.unique(values)) <= FEW_VALUES
    if few and (moves != 0).mean() < 0.25:
        return "labels or an id, by its long runs"
    one_way = max((moves > 0).sum(), (moves < 0).sum()) >= 0.9 * (moves != 0).sum()
    if is_steady or one_way:
        return "a time or an id, by its steady course"
    if is_whole and (moves != 0).sum() + 1 == len(np.unique(values)) >= 200:
        return "an id, since no value comes back"
    return None


def _kind(cells: Cells, place: int) -> str:
    if not cells.holds_numbers(place):
        return "categorical"
    values = cells.numbers(place)
    values = values[~np.isnan(values)]
    if not len(values) or (values != values.round()).any() or values.min() < 0:
        return "numeric"
    is_even = np.bincount(values.clip(max=FEW_VALUES).astype(int)).min() > len(values) / 10
    if values.max() <= 1 or (values.max() <= FEW_VALUES and (values.min() == 1 or is_even)):
        return "categorical"  # flags and codes, which lack the thin tail of counts
    return "counts" if values.min() == 0 and np.median(values) <= LARGEST_USUAL_COUNT else "numeric"
