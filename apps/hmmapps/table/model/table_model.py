"""A table's model: an HMM with a family for each column, and the roles of the columns."""

from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from hmmapps import Labeller
from hmmapps.io.tables.cells import Cells
from hmmapps.io.tables.numerals import MARKS
from hmmapps.io.tables.sheet import Sheet
from hmmapps.sequence.training import PRIOR
from hmmapps.table.data.columns import Categories, Columns
from hmmapps.table.data.covariates import Covariates
from hmmapps.table.data.encoding import encode_features, load_columns, read_truth
from hmmapps.table.data.families import FAMILIES
from hmmapps.table.data.labelled_table import LabelledTable
from hmmapps.table.data.order import Order, find_order, read_clock
from hmmapps.table.data.steps import Steps
from hmmcore import HMM, Categorical, Independent, Summary
from hmmcore.arrays import Floats


@dataclass(frozen=True, eq=False)
class TableModel:
    """A model from `adapter.train`.

    Attributes:
        labeller: The HMM, and the label of each of its states.
        columns: The roles of the training table's columns.
        categories: The values of each categorical feature.
        covariates: How the covariates are encoded.
        fitted: The summary of the fit, if the model came from a single one.
        n_starts: The number of sequences behind start probabilities that were not smoothed.
    """

    labeller: Labeller
    columns: Columns
    categories: Categories
    covariates: Covariates = field(default_factory=lambda: Covariates({}))
    fitted: Summary | None = None
    n_starts: int | None = None

    def __post_init__(self) -> None:
        hmm, columns = self.labeller.hmm, self.columns
        if not isinstance(emissions := hmm.emissions, Independent) or not all(
            FAMILIES[group.family].is_kind_of(family) and family.n_features == len(group.columns)
            for family, group in zip(emissions.families, columns.groups, strict=True)
        ):
            raise ValueError("its emissions do not fit its columns")
        sizes = [
            len({text for text in texts if isinstance(text, str)}) for texts in self.categories
        ]
        if sizes != [each.n_symbols for each in emissions.families if type(each) is Categorical]:
            raise ValueError("its emissions do not fit its categories")
        if list(self.covariates.levels) != columns.covariates:
            raise ValueError("it does not say how to read its covariates")
        if columns.observed not in (None, *columns.categorical):
            raise ValueError("its observed states are not among its features")

    def pack(self) -> dict[str, Any]:
        return {
            "columns": asdict(self.columns),
            "categories": self.categories,
            "labeller": vars(self.labeller),
            "covariates": asdict(self.covariates),
            "fitted": self.fitted and self.fitted.to_dict(),
            "n_starts": self.n_starts,
        }

    @classmethod
    def unpack(cls, content: dict[str, Any]) -> Self:
        labeller, columns = Labeller(**content["labeller"]), Columns.unpack(content["columns"])
        if len(set(columns.features)) < len(columns.features):
            raise ValueError("it names a feature twice")
        covariates = Covariates(**content.get("covariates", {"levels": {}}))
        fitted = Summary.from_dict(content["fitted"]) if content.get("fitted") else None
        n_starts = max(int(content["n_starts"]), 1) if content.get("n_starts") else None
        str(fitted), covariates.names  # They raise if the file is damaged.
        return cls(labeller, columns, content["categories"], covariates, fitted, n_starts)

    def summary(self) -> Summary:
        """Return the estimates by name. It prints as text, and shows as tables in a notebook."""
        found = (
            self.fitted or name_symbols(self.labeller.hmm, self.columns, self.categories).summary()
        )
        return replace(found, notes=[f"Families: {self.columns.list_families()}.", *found.notes])

    def label(self, sheet: Sheet, given: Columns) -> LabelledTable:
        """Decode each sequence by Viterbi. `given` overrides the roles of the other columns."""
        for name in given.annotations:
            sheet.index(name)  # refuses a column that the user named but the table lacks
        x, order, steps, truth, decimal = self._parse(sheet, self.columns.override(given))
        with steps.locate_errors():
            path, posteriors = self.smoothed.best_path(**steps.arguments)
        states, probabilities = np.empty_like(path), np.empty_like(posteriors)
        states[order.rows], probabilities[order.rows] = path, posteriors
        labels = np.array(self.labeller.labels, dtype=object)[states]
        described = self.columns, self.categories, sheet, decimal
        return LabelledTable(labels, probabilities, truth, x, order, *described, steps)

    @cached_property
    def smoothed(self) -> Labeller:
        """The model for new tables, whose sequences need not begin as the few in training did."""
        if self.n_starts is None:
            return self.labeller
        hmm = self.labeller.hmm
        counts = hmm.start * self.n_starts + np.asarray(PRIOR.start)
        smoothed = hmm.with_parts(counts / counts.sum(), hmm.chain.part, hmm.emissions)
        return replace(self.labeller, hmm=smoothed)

    def _parse(
        self, sheet: Sheet, columns: Columns
    ) -> tuple[Floats, Order, Steps, NDArray[Any] | None, str]:
        """Return the observations, their order, the steps, the known labels and the decimal mark.

        This is a function of its own so that the parsed cells are freed before decoding.
        """
        load_columns(cells := Cells(sheet), columns)
        position = None if columns.labels is None else sheet.find(columns.labels)
        truth = None if position is None else read_truth(cells, position, self.labeller.labels)
        order, times = find_order(cells, columns), None  # before encoding, for a lower peak memory
        if self.labeller.hmm.takes_times:
            if columns.time is None:
                raise sheet.error("the model runs in continuous time, so it needs --time")
            times = read_clock(sheet, columns.time, order)
        is_regression = self.labeller.hmm.emissions.n_inputs > 0
        x = encode_features(
            cells, columns, self.categories, is_strict=False, is_regression=is_regression
        )
        inputs = self.covariates.encode(cells, order)
        origins, names = [(sheet, order.rows)], self.covariates.names
        steps = Steps(order.arrange(x), order.lengths, origins, inputs, names, times)
        steps = steps.pin_certain(cells, order, columns)
        return x, order, steps, truth, MARKS[cells.decimal or "point"]


def name_symbols(hmm: HMM, columns: Columns, categories: Categories) -> HMM:
    """Return the model with the names of its columns, and its categories in place of codes."""
    symbols = iter(categories)
    families = [
        Categorical(each.probabilities, next(symbols)) if type(each) is Categorical else each
        for each in hmm.emissions.families
    ]
    parts = hmm.start, hmm.transitions, Independent(families, columns.features), hmm.states
    return HMM(*parts, None, hmm.input_names, hmm.start_slopes, hmm.start_origin)
