"""The adapter. Its items are whole tables, since only a model knows what their columns mean."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Annotated, Any, Literal, TextIO

from hmmapps import Adapter, BadInputError, Labelled, Labeller, Metrics, Source, Writer, warn
from hmmapps.io.tables.numerals import DecimalMark
from hmmapps.sequence.app import SeedOption, StatesOption
from hmmapps.table.formats.columns import Columns

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from hmmapps.io.tables.sheet import Sheet
    from hmmapps.table.model.table_model import LabelledTable, TableModel

Names = str | list[str] | None
"""In Python, a list may stand for the names with commas between them."""

SequenceOption = Annotated[str | None, "Columns whose values tell the sequences apart, as in a,b."]
TimeOption = Annotated[str | None, "A column to sort each sequence by. Default: the file's order."]
IgnoreOption = Annotated[str | None, "Columns to guess nothing about."]


class TableAdapter(Adapter["Sheet", "TableModel", "LabelledTable"]):
    name = "table"
    summary = "Label the rows of any CSV or TSV file."
    input_help = "Tables with a row of column names, folders of them, or - for standard input."
    labels_help = "The column of known labels. An empty cell is not known."

    def read(
        self,
        source: Source,
        *,
        header_line: Annotated[int | None, "The line of the columns' names."] = None,
        decimal: Annotated[DecimalMark | None, "The decimal mark."] = None,
    ) -> Iterator["Sheet"]:
        from hmmapps.io.tables.reading import read_sheet

        if header_line is not None and header_line < 1:
            raise BadInputError("--header-line counts from 1")
        for file in source.files(".csv", ".tsv"):
            yield read_sheet(file, header_line, decimal)

    def convert(self, data: Any) -> Iterable["Sheet"]:
        """A DataFrame, or what makes one, such as a dict of columns."""
        import pandas as pd

        from hmmapps.io.tables.sheet import sheet_of_frame

        return [sheet_of_frame(pd.DataFrame(data))]

    def fit(
        self,
        items: Iterable["Sheet"],
        labels: Any,
        *,
        features: Annotated[
            str | None, "The columns to learn from, as in a,b. Default: those of measurements."
        ] = None,
        numeric: Annotated[str | None, "Features to model as Gaussian."] = None,
        counts: Annotated[str | None, "Features to model as Poisson."] = None,
        categorical: Annotated[str | None, "Features to model as categories."] = None,
        sequence: SequenceOption = None,
        time: TimeOption = None,
        ignore: IgnoreOption = None,
        states: StatesOption = None,
        covariance: Annotated[Literal["full", "diagonal"], "Of the numeric features."] = "full",
        seed: SeedOption = 0,
    ) -> "TableModel":
        from hmmapps.table.model.table_model import fit_tables

        sheets = list(items)
        names = partial(_names, sheets[0])
        kinds = names(numeric), names(counts), names(categorical)
        given = Columns(*kinds, names(sequence), _column(labels), time, names(ignore))
        return fit_tables(sheets, given, names(features), states, covariance, seed)

    def predict(
        self,
        model: "TableModel",
        item: "Sheet",
        *,
        sequence: SequenceOption = None,
        time: TimeOption = None,
        ignore: IgnoreOption = None,
    ) -> "LabelledTable":
        return model.label(item, _given(item, None, sequence, time, ignore))

    def score(
        self,
        model: "TableModel",
        items: Iterable["Sheet"],
        labels: Any,
        *,
        sequence: SequenceOption = None,
        time: TimeOption = None,
        ignore: IgnoreOption = None,
    ) -> Metrics:
        from hmmapps.sequence.evaluation import score_model

        results: list[Labelled] = []
        for sheet in items:
            table = model.label(sheet, _given(sheet, _column(labels), sequence, time, ignore))
            if table.truth is None:
                warn(f"{sheet.name}: to score the labels, name the true ones' column with --labels")
            results += table.sequences()
        return score_model(model.labeller, results)

    def writers(self) -> Mapping[str, Writer["LabelledTable"]]:
        kept = {"": None, ".csv": ",;", ".tsv": "\t"}
        return {ending: partial(_write, separators=marks) for ending, marks in kept.items()}

    def import_families(self) -> None:
        import_module("hmmapps.table.model.family")

    def pack(self, model: "TableModel") -> dict[str, Any]:
        labeller, columns = vars(model.labeller), asdict(model.columns)
        return {"columns": columns, "categories": model.categories, "labeller": labeller}

    def unpack(self, content: dict[str, Any]) -> "TableModel":
        from hmmapps.table.model.table_model import TableModel

        labeller, columns = Labeller(**content["labeller"]), Columns(**content["columns"])
        return TableModel(labeller, columns, content["categories"])

    def draw(self, figure: "Figure", results: list["LabelledTable"]) -> None:
        from hmmapps.sequence.plot import draw_labelled

        draw_labelled(figure, results[0].as_one())

    def draw_scores(self, figure: "Figure", metrics: Metrics) -> None:
        from hmmapps.sequence.plot import draw_label_scores

        draw_label_scores(figure, metrics)


def _write(tables: Iterable["LabelledTable"], file: TextIO, separators: str | None) -> None:
    from hmmapps.table.formats.writing import write_tables

    write_tables(tables, file, separators)


def _given(
    sheet: "Sheet", labels: str | None, sequence: Names, time: str | None, ignore: Names
) -> Columns:
    return Columns(
        sequence=_names(sheet, sequence), labels=labels, time=time, ignored=_names(sheet, ignore)
    )


def _names(sheet: "Sheet", given: Names) -> list[str]:
    from hmmapps.io.tables.sheet import split

    if not isinstance(given, str):
        return list(given or ())
    return [given] if given in sheet.header else [name.strip() for name in split(given, ",")]


def _column(labels: Any) -> str | None:
    if labels is not None and not isinstance(labels, Source):
        raise BadInputError("labels must be the name of a column")
    return None if labels is None else labels.given
