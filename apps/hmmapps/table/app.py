"""The `table` adapter. An item is a whole table, since only a model knows what its columns mean."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from functools import partial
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
from hmmapps.sequence.app import SeedOption

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from hmmapps.io.tables.sheet import Sheet
    from hmmapps.table.data.labelled_table import LabelledTable
    from hmmapps.table.model.table_model import TableModel

with lazy_imports():
    from hmmapps.table import evaluation, plot
    from hmmapps.table.formats import options, reading, writing
    from hmmapps.table.model import plan, table_model, training

SequenceOption = Annotated[str | None, "Columns whose values identify the sequences, as in a,b."]
TimeOption = Annotated[str | None, "A column to sort each sequence by. Default: the file's order."]
IgnoreOption = Annotated[str | None, "Columns never to take for an id or a time."]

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
        family: Annotated[
            list[str] | None,
            "A feature's family, as in step=gamma. It can be repeated. Default: chosen by BIC.",
        ] = None,
        numeric: Annotated[str | None, "Features to model as Gaussian."] = None,
        counts: Annotated[str | None, "Features to model as Poisson."] = None,
        categorical: Annotated[str | None, "Features to model as categorical."] = None,
        sequence: SequenceOption = None,
        time: TimeOption = None,
        spacing: Annotated[
            Literal["auto", "steps", "continuous"],
            "Whether rows at uneven times are equal steps, or lie in continuous time.",
        ] = "auto",
        ignore: Annotated[
            str | None, "Columns never to take for a feature, an id or a time."
        ] = None,
        states: Annotated[
            str | None,
            "The number of states, or a range to choose from by BIC, as in 2-6. "
            "With labels, one number: the states for each label.",
        ] = None,
        covariance: Annotated[
            Literal["full", "diagonal"], "The covariance matrix of the Gaussian features."
        ] = "full",
        covariates: Annotated[str | None, "Columns that drive the transitions, as in a,b."] = None,
        covariates_on: Annotated[
            str | None, "What they drive: some of transitions,means,start."
        ] = None,
        covariate_row: Annotated[
            Literal["from", "to"], "Which of its two rows gives a transition its covariates."
        ] = "from",
        stationary: Annotated[bool, "Start each sequence in the stationary distribution."] = False,
        observed: Annotated[str | None, "A column that records the state itself."] = None,
        allow: Annotated[str | None, "The only transitions between states, as in 1:2,2:3."] = None,
        absorbing: Annotated[str | None, "States that are never left."] = None,
        death: Annotated[str | None, "Absorbing states whose time of entry is exact."] = None,
        misclassified: Annotated[
            str | None, "Errors of --observed; 1:2 lets state 1 be recorded as 2."
        ] = None,
        certain: Annotated[str | None, "A column that is 1 where --observed has no error."] = None,
        errors: Annotated[
            bool | None, "Give standard errors. Default: unless the fit is large."
        ] = None,
        seed: SeedOption = 0,
    ) -> TableModel:
        sheets = list(items)
        first = sheets[0]
        given = options.parse_columns(
            *(first, labels, sequence, time, ignore),
            groups=options.parse_families(
                first, family, gaussian=numeric, poisson=counts, categorical=categorical
            ),
            covariates=options.split_names(first, covariates),
            observed=observed,
            certain=certain,
        )
        wanted = plan.Plan(
            states=options.parse_states(states),
            covariance=covariance,
            covariates_on=options.parse_covariates_on(covariates_on, given),
            on_arrival=covariate_row == "to",
            stationary=stationary,
            spacing="continuous" if death is not None and spacing == "auto" else spacing,
            allowed=options.parse_pairs("--allow", allow),
            absorbing=options.split_list(absorbing),
            deaths=options.split_list(death),
            misclassified=options.parse_pairs("--misclassified", misclassified),
            errors=errors,
            seed=seed,
        )
        options.check_plan(wanted, given)
        return training.train(sheets, given, options.split_names(first, features), wanted)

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

    def describe_model(self, model: TableModel) -> str:
        return str(model.summary())

    def pack(self, model: TableModel) -> dict[str, Any]:
        return model.pack()

    def unpack(self, content: dict[str, Any]) -> TableModel:
        return table_model.TableModel.unpack(content)

    def draw(self, figure: Figure, results: list[LabelledTable]) -> None:
        plot.draw_table(figure, results[0])

    def draw_scores(self, figure: Figure, metrics: Metrics) -> None:
        plot.draw_label_scores(figure, metrics)


adapter = TableAdapter()
