"""A table's model: an HMM, and how rows become its observations."""

import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import hmmcore
from hmmapps import BadInputError, Labelled, Labeller, Recording, warn
from hmmapps.io.tables.cells import Cells
from hmmapps.io.tables.sheet import Sheet, listed
from hmmapps.sequence import training
from hmmapps.sequence.recording import segments_of
from hmmapps.table.formats.choosing import chosen_columns
from hmmapps.table.formats.columns import MOST_CATEGORIES, Columns
from hmmapps.table.formats.order import Order, hinted, hinted_time, order_of
from hmmapps.table.model.family import Mixed

LARGEST_NUMBER = 1e100

Categories = list[list[str]]
"""The values of each categorical column."""


@dataclass(eq=False)
class LabelledTable:
    """`labels` and `probabilities` are arrays, in the order of the table's own rows."""

    sheet: Sheet
    decimal: str
    labels: NDArray[Any]
    probabilities: NDArray[np.float64]
    model: "TableModel"
    observations: NDArray[np.float64]
    order: Order
    truth: NDArray[Any] | None

    def sequences(self) -> Iterable[Labelled]:
        return (self._part(rows, self.observations[rows]) for rows in self.order.sequences())

    def as_one(self) -> Labelled:
        """The sequences end to end, with the names of the features and of their categories."""
        rows, columns = self.order.rows, self.model.columns
        frame = pd.DataFrame(self.observations[rows], columns=columns.features)
        for name, values in zip(columns.categorical, self.model.categories, strict=True):
            frame[name] = frame[name].map(dict(enumerate(values)))
        return self._part(rows, frame)

    def _part(self, rows: NDArray[np.intp], observations: Any) -> Labelled:
        truth = None if self.truth is None else self.truth[rows].tolist()
        labels = self.labels[rows].tolist()
        recording = Recording(observations, truth, self.sheet.name)
        return Labelled(recording, labels, self.probabilities[rows], segments_of(labels))


@dataclass(frozen=True, eq=False)
class TableModel:
    labeller: Labeller
    columns: Columns
    categories: Categories

    def __post_init__(self) -> None:
        family, columns = self.labeller.hmm.emissions, self.columns
        if not isinstance(family, Mixed) or family.n_features != len(columns.features):
            raise ValueError("its emissions do not fit its columns")
        sizes = [
            len({text for text in texts if isinstance(text, str)}) for texts in self.categories
        ]
        if family.sizes != sizes or len(sizes) != len(columns.categorical):
            raise ValueError("its emissions do not fit its categories")

    def label(self, sheet: Sheet, given: Columns) -> LabelledTable:
        for name in given.sequence + list(filter(None, [given.labels, given.time])):
            sheet.place(name)
        x, order, truth, decimal = self._read(sheet, self.columns.overruled(given))
        path, chances = self.labeller.best_path(hmmcore.Sequences(order.of(x), order.lengths))
        states, probabilities = np.empty_like(path), np.empty_like(chances)
        states[order.rows], probabilities[order.rows] = path, chances
        labels = np.array(self.labeller.labels, dtype=object)[states]
        return LabelledTable(sheet, decimal, labels, probabilities, self, x, order, truth)

    def _read(
        self, sheet: Sheet, columns: Columns
    ) -> tuple[NDArray[np.float64], Order, NDArray[Any] | None, str]:
        """Apart from the search, so that the parsed cells are freed before it."""
        _load(cells := Cells(sheet), columns)
        place = None if columns.labels is None else sheet.find(columns.labels)
        truth = None if place is None else cells.texts(place).of_rows()
        order = order_of(cells, columns)  # first, while there is room for what it sorts
        return _observations(cells, columns, self.categories), order, truth, cells.decimal


def fit_tables(
    sheets: list[Sheet],
    given: Columns,
    features: list[str],
    states: int | None,
    covariance: str,
    seed: int,
) -> TableModel:
    """The first table settles the columns."""
    tables = [Cells(sheet) for sheet in sheets]
    columns = chosen_columns(tables[0], given, features)
    for cells in tables:
        _load(cells, columns)
    categories = [_categories(tables, name) for name in columns.categorical]
    recordings = [each for cells in tables for each in _recordings(cells, columns, categories)]
    del tables, cells  # which are as large as the recordings
    seen = np.any([~np.isnan(each.observations).all(axis=0) for each in recordings], axis=0)
    if not seen.all():
        raise BadInputError(f"the column {columns.features[seen.argmin()]!r} has no values")
    if columns.labels is not None and not any(any(each.labels or ()) for each in recordings):
        raise BadInputError(f"the column {columns.labels!r} has no labels; leave out --labels")
    shape: dict[str, Any] = {"n_counts": len(columns.counts), "sizes": list(map(len, categories))}
    fit = partial(hmmcore.fit, family=Mixed, seed=seed, covariance=covariance, **shape)
    return TableModel(training.trained(recordings, fit, states), columns, categories)


def _load(cells: Cells, columns: Columns) -> None:
    """Parse in one pass all that will be asked for."""
    sheet = cells.sheet
    others = map(sheet.find, columns.sequence + list(filter(None, [columns.labels, columns.time])))
    texts = [*map(sheet.place, columns.categorical), *(k for k in others if k is not None)]
    numbers = [sheet.place(name) for name in columns.numeric + columns.counts]
    texts += [] if columns.sequence else hinted(cells, columns, "sequence")
    if columns.time is None and (place := hinted_time(cells, columns)) is not None:
        (numbers if cells.holds_numbers(place) else texts).append(place)
    cells.load(numbers, texts)


def _categories(tables: list[Cells], name: str) -> list[str]:
    values = {text for cells in tables for text in cells.texts(cells.sheet.place(name)).values}
    if not 0 < len(values) <= MOST_CATEGORIES:
        limit = f"a categorical feature has from 1 to {MOST_CATEGORIES:,}"
        raise BadInputError(f"the column {name!r} has {len(values):,} values, but {limit}")
    if len(values) > max(20, sum(len(cells.sheet.rows) for cells in tables) / 2):
        raise BadInputError(f"the column {name!r} is text that hardly repeats, so it is no feature")
    _warn_of_near_twins(name, sorted(values))
    return sorted(values)


def _warn_of_near_twins(name: str, values: list[str]) -> None:
    """They stay apart, since the genotype Aa is not AA."""
    spellings = Counter(map(_loosely, values))
    if twins := [text for text in values if spellings[_loosely(text)] > 1]:
        warn(f"these values of {name!r} are spelt alike, but count as different: {listed(twins)}")


def _loosely(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().rstrip(".")


def _recordings(cells: Cells, columns: Columns, categories: Categories) -> Iterable[Recording]:
    x, labels = _observations(cells, columns, categories), None
    if columns.labels is not None:
        texts = cells.texts(cells.sheet.place(columns.labels))
        labels = texts.of_rows()
        _warn_of_near_twins(columns.labels, texts.values)
    for rows in order_of(cells, columns).sequences():
        yield Recording(
            x[rows], None if labels is None else labels[rows].tolist(), cells.sheet.name
        )


def _observations(cells: Cells, columns: Columns, categories: Categories) -> NDArray[np.float64]:
    values = [_numbers(cells, name, is_count=False) for name in columns.numeric]
    values += [_numbers(cells, name, is_count=True) for name in columns.counts]
    values += map(partial(_codes, cells), columns.categorical, categories)
    return np.column_stack(values)


def _numbers(cells: Cells, name: str, is_count: bool) -> NDArray[np.float64]:
    values = cells.numbers(cells.sheet.place(name))
    if is_count:
        wrong, demand = (values < 0) | (values >= 2**53) | (values % 1 > 0), "is not a count"
    else:
        wrong, demand = np.abs(values) > LARGEST_NUMBER, "is too large"
    if wrong.any():
        row = int(wrong.argmax())
        raise cells.sheet.error(f"{values[row]:g} in the column {name!r} {demand}", row)
    return values


def _codes(cells: Cells, name: str, known: list[str]) -> NDArray[np.float64]:
    codes, texts = cells.texts(cells.sheet.place(name))
    numbers = {text: code for code, text in enumerate(known)}
    loose = {_loosely(text): code for text, code in numbers.items()}
    if len(loose) == len(known):  # so spelling tells no two apart
        numbers = {text: loose[_loosely(text)] for text in texts if _loosely(text) in loose}
    if new := [text for text in texts if text not in numbers]:
        warn(f"{cells.sheet.name}: new values of {name!r} count as missing: {listed(new, 5)}")
    return np.array([*(numbers.get(text, np.nan) for text in texts), np.nan])[codes]
