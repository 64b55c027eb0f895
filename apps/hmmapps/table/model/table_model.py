"""A table's model: an HMM with mixed emissions, and the roles of the columns that it reads."""

from dataclasses import asdict, dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

import hmmcore
from hmmapps import BadInputError, Labeller
from hmmapps.io.tables.cells import Cells
from hmmapps.io.tables.numerals import MARKS
from hmmapps.io.tables.sheet import Sheet
from hmmapps.sequence import training
from hmmapps.table.data.columns import Categories, Columns
from hmmapps.table.data.encoding import (
    collect_categories,
    encode_features,
    load_columns,
    make_recordings,
    read_truth,
)
from hmmapps.table.data.labelled_table import LabelledTable
from hmmapps.table.data.order import Order, find_order
from hmmapps.table.model.choosing import choose_columns
from hmmapps.table.model.family import Mixed


@dataclass(frozen=True, eq=False)
class TableModel:
    """A model from `adapter.train`.

    Attributes:
        labeller: The HMM, and the label of each of its states.
        columns: The roles of the training table's columns.
        categories: The values of each categorical feature.
    """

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

    def pack(self) -> dict[str, Any]:
        labeller, columns = vars(self.labeller), asdict(self.columns)
        return {"columns": columns, "categories": self.categories, "labeller": labeller}

    @classmethod
    def unpack(cls, content: dict[str, Any]) -> Self:
        labeller, columns = Labeller(**content["labeller"]), Columns(**content["columns"])
        if len(set(columns.features)) < len(columns.features):
            raise ValueError("it names a feature twice")
        return cls(labeller, columns, content["categories"])

    def label(self, sheet: Sheet, given: Columns) -> LabelledTable:
        """Decode each sequence by Viterbi. `given` overrides the roles of the other columns."""
        for name in given.annotations:
            sheet.index(name)  # refuses a column that the user named but the table lacks
        x, order, truth, decimal = self._parse(sheet, self.columns.override(given))
        path, posteriors = self.labeller.best_path(
            hmmcore.Sequences(order.arrange(x), order.lengths)
        )
        states, probabilities = np.empty_like(path), np.empty_like(posteriors)
        states[order.rows], probabilities[order.rows] = path, posteriors
        labels = np.array(self.labeller.labels, dtype=object)[states]
        return LabelledTable(
            labels, probabilities, truth, x, order, self.columns, self.categories, sheet, decimal
        )

    def _parse(
        self, sheet: Sheet, columns: Columns
    ) -> tuple[NDArray[np.float64], Order, NDArray[Any] | None, str]:
        """Return the observations, their order, the known labels and the decimal mark.

        This is a function of its own so that the parsed cells are freed before decoding.
        """
        load_columns(cells := Cells(sheet), columns)
        position = None if columns.labels is None else sheet.find(columns.labels)
        truth = None if position is None else read_truth(cells, position, self.labeller.labels)
        order = find_order(cells, columns)  # before encoding, to lower the peak memory
        return (
            encode_features(cells, columns, self.categories),
            order,
            truth,
            MARKS[cells.decimal or "point"],
        )


def train(
    sheets: list[Sheet],
    given: Columns,
    features: list[str],
    states: int | None,
    covariance: str,
    seed: int,
) -> TableModel:
    """Fit one model to the sequences of all the sheets. The first decides the columns' roles.

    `features` names the features whose kind is to be guessed, besides those in `given`.
    """
    tables = [Cells(sheet) for sheet in sheets]
    columns = choose_columns(tables[0], given, features, states or 2)
    for cells in tables:
        load_columns(cells, columns)
    categories = [collect_categories(tables, name) for name in columns.categorical]
    recordings = [each for cells in tables for each in make_recordings(cells, columns, categories)]
    del tables, cells  # which are as large as the recordings
    seen = np.any([~np.isnan(each.observations).all(axis=0) for each in recordings], axis=0)
    if not seen.all():
        raise BadInputError(f"the column {columns.features[seen.argmin()]!r} has no values")
    if columns.labels is not None and not any(any(each.labels or ()) for each in recordings):
        raise BadInputError(f"the column {columns.labels!r} has no labels; leave out --labels")
    shape: dict[str, Any] = {"n_counts": len(columns.counts), "sizes": list(map(len, categories))}
    fit = partial(hmmcore.fit, family=Mixed, seed=seed, covariance=covariance, **shape)
    return TableModel(training.train_labeller(recordings, fit, states), columns, categories)
