"""The `table` adapter. An item is a whole table, since only a model knows what its columns mean."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Annotated, Any, Literal

from hmmapps import Adapter, Metrics, Source, Writer
from hmmapps.io.tables.options import (
    DateOrderOption,
    DecimalOption,
    HeaderLineOption,
    SheetOption,
    TableOptions,
)
from hmmapps.lazy import lazy_imports
from hmmapps.sequence.app import SeedOption, StatesOption

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from hmmapps.io.tables.sheet import Sheet
    from hmmapps.table.data.labelled_table import LabelledTable
    from hmmapps.table.model.table_model import TableModel

with lazy_imports():
    from hmmapps.table import evaluation, plot
    from hmmapps.table.formats import options, reading, writing
    from hmmapps.table.model import table_model

SequenceOption = Annotated[str | None, "Columns whose values identify the sequences, as in a,b."]
TimeOption = Annotated[str | None, "A column to sort each sequence by. Default: the file's order."]
IgnoreOption = Annotated[str | None, "Columns never to take for a feature, an id or a time."]

SEPARATORS = {"": None, ".csv": ",;", ".tsv": "\t"}
"""The separators that each file extension allows. Standard output allows any."""


class TableAdapter(Adapter["Sheet", "TableModel", "LabelledTable"]):
    name = "table"
    summary = "Label the rows of any table: CSV, .xlsx or Parquet."
    input_help = "Tables with a row of column names, folders of them, or - for standard input."
    labels_help = "The column of known labels. An empty cell is an unknown label."

    def read(
        self,
        source: Source,
        *,
        header_line: HeaderLineOption = None,
        decimal: DecimalOption = None,
        date_order: DateOrderOption = None,
        sheet: SheetOption = None,
    ) -> Iterator[Sheet]:
        return reading.read_sheets(source, TableOptions(header_line, decimal, date_order, sheet))

    def convert(self, data: Any) -> Iterable[Sheet]:
        """Take a DataFrame, or anything that makes one, such as a dict of columns."""
        return [reading.to_sheet(data)]

    def fit(
        self,
        items: Iterable[Sheet],
        labels: Any,
        *,
        features: Annotated[
            str | None, "The columns to learn from, as in a,b. Default: those of measurements."
        ] = None,
        numeric: Annotated[str | None, "Features to model as Gaussian."] = None,
        counts: Annotated[str | None, "Features to model as Poisson."] = None,
        categorical: Annotated[str | None, "Features to model as categorical."] = None,
        sequence: SequenceOption = None,
        time: TimeOption = None,
        ignore: IgnoreOption = None,
        states: StatesOption = None,
        covariance: Annotated[
            Literal["full", "diagonal"], "The covariance matrix of the numeric features."
        ] = "full",
        seed: SeedOption = 0,
    ) -> TableModel:
        sheets = list(items)
        given = options.parse_columns(
            sheets[0], labels, sequence, time, ignore, numeric, counts, categorical
        )
        untyped = options.split_names(sheets[0], features)
        return table_model.train(sheets, given, untyped, states, covariance, seed)

    def predict(
        self,
        model: TableModel,
        item: Sheet,
        *,
        sequence: SequenceOption = None,
        time: TimeOption = None,
        ignore: IgnoreOption = None,
    ) -> LabelledTable:
        return model.label(item, options.parse_columns(item, None, sequence, time, ignore))

    def score(
        self,
        model: TableModel,
        items: Iterable[Sheet],
        labels: Any,
        *,
        sequence: SequenceOption = None,
        time: TimeOption = None,
        ignore: IgnoreOption = None,
    ) -> Metrics:
        tables = (
            model.label(sheet, options.parse_columns(sheet, labels, sequence, time, ignore))
            for sheet in items
        )
        return evaluation.score_tables(model, tables)

    def writers(self) -> Mapping[str, Writer[LabelledTable]]:
        return {
            extension: partial(writing.write_tables, separators=separators)
            for extension, separators in SEPARATORS.items()
        }

    def import_families(self) -> None:
        import_module("hmmapps.table.model.family")

    def pack(self, model: TableModel) -> dict[str, Any]:
        return model.pack()

    def unpack(self, content: dict[str, Any]) -> TableModel:
        return table_model.TableModel.unpack(content)

    def draw(self, figure: Figure, results: list[LabelledTable]) -> None:
        plot.draw_table(figure, results[0])

    def draw_scores(self, figure: Figure, metrics: Metrics) -> None:
        plot.draw_label_scores(figure, metrics)


adapter = TableAdapter()
