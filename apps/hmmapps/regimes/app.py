"""The adapter: its options, and which module serves each hook."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from hmmapps import Adapter, BadInputError, Metrics, Source, Writer, warn
from hmmapps.io.tables.numerals import DecimalMark
from hmmapps.regimes.formats.choices import DateOrder, ValueKind
from hmmapps.regimes.model.settings import (
    IndicatorsOption,
    JointOption,
    LagOption,
    MethodOption,
    Settings,
    StatesOption,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame, Series

    from hmmapps.regimes.formats.indicators import Indicators
    from hmmapps.regimes.model.regime_model import RegimeModel

Columns = Annotated[
    list[str] | None,
    "A column's name or number; repeat it for several. Default: adjusted close, else close.",
]
Order = Annotated[DateOrder | None, "How to read a date like 01/02/03."]
Decimal = Annotated[DecimalMark | None, "The decimal mark, for numbers like 1,234."]
Values = Annotated[ValueKind | None, "What the numbers are. Returns are compounded from 100."]
Start = Annotated[str | None, "Leave out prices before this date, as in 1950 or 1950-01-31."]
End = Annotated[str | None, "Leave out prices after this date."]

MOST_DRAWN = 8


def _chosen(
    method: MethodOption = None,
    states: StatesOption = None,
    joint: JointOption = None,
    indicators: object = None,
    lag: LagOption = None,
    date_order: Order = None,
    decimal: Decimal = None,
) -> tuple[Settings, Indicators]:
    from hmmapps.regimes.formats.indicators import read_indicators

    found = read_indicators(indicators, date_order, decimal)
    return Settings(method, states, joint, lag, tuple(found)), found


class RegimesAdapter(Adapter["Series[float]", "RegimeModel | None", "DataFrame"]):
    name = "regimes"
    summary = "Label bull and bear markets from prices, without looking ahead."
    input_help = "Tickers such as SPY, price files (CSV or .xlsx), -, or names such as sp500."
    labels_help = "For evaluate: recessions, as rows like 2007-12,2009-06. Default: NBER's."
    results_drawn = MOST_DRAWN + 1  # to know when some are left out

    def read(
        self,
        source: Source,
        *,
        column: Columns = None,
        all_columns: Annotated[bool, "Read a series from every column of prices."] = False,
        date_order: Order = None,
        decimal: Decimal = None,
        values: Values = None,
        start: Start = None,
        end: End = None,
    ) -> Iterator[Series[float]]:
        from hmmapps.regimes.formats.inputs import prices_of_source

        return prices_of_source(
            source, column, all_columns, date_order, decimal, values, start, end
        )

    def convert(
        self,
        data: Any,
        *,
        column: Columns = None,
        values: Values = None,
        start: Start = None,
        end: End = None,
    ) -> list[Series[float]]:
        from hmmapps.regimes.formats.inputs import prices_of_object

        return prices_of_object(data, column, values, start, end)

    def default_model(self) -> None:
        """No model: each series is fitted as it unfolds."""

    def fit(
        self,
        items: Iterable[Series[float]],
        labels: Source | None,
        *,
        method: MethodOption = None,
        states: StatesOption = None,
        joint: JointOption = None,
        indicators: IndicatorsOption = None,
        lag: LagOption = None,
        date_order: Order = None,
        decimal: Decimal = None,
    ) -> RegimeModel:
        from hmmapps.regimes.model.regime_model import train

        if labels is not None:
            raise BadInputError("regimes are learnt from prices alone; leave out --labels")
        return train(items, *_chosen(method, states, joint, indicators, lag, date_order, decimal))

    def predict(
        self,
        model: RegimeModel | None,
        item: Series[float],
        *,
        method: MethodOption = None,
        states: StatesOption = None,
        joint: JointOption = None,
        indicators: IndicatorsOption = None,
        lag: LagOption = None,
        date_order: Order = None,
        decimal: Decimal = None,
        hindsight: Annotated[bool, "Add the view that uses later prices too."] = False,
    ) -> DataFrame:
        from hmmapps.regimes.model.walk_forward import daily_tables

        chosen = _chosen(method, states, joint, indicators, lag, date_order, decimal)
        return next(daily_tables([item], model, *chosen, hindsight))

    def predict_many(
        self, model: RegimeModel | None, items: Iterable[Series[float]], **options: Any
    ) -> Iterator[DataFrame]:
        from hmmapps.regimes.model.walk_forward import daily_tables

        hindsight = options.pop("hindsight", False)
        return daily_tables(items, model, *_chosen(**options), hindsight)

    def parcels(
        self, model: RegimeModel | None, items: Iterable[Series[float]], **options: Any
    ) -> Iterable[list[Series[float]]]:
        from hmmapps.regimes.model.series import named_apart

        if options.get("joint") or (model is not None and model.settings.joint):
            warn("a joint model cannot be spread; one worker labels all the series")
            return [list(items)]
        return ([prices] for prices in named_apart(items))

    def describe(self, result: DataFrame) -> str:
        from hmmapps.regimes.summary import summary

        return summary(result)

    def score(
        self,
        model: RegimeModel | None,
        items: Iterable[Series[float]],
        labels: Source | None,
        *,
        warm_up: Annotated[
            int | None, "How many returns are not scored. Default: 252 daily ones, or 60 others."
        ] = None,
        method: MethodOption = None,
        states: StatesOption = None,
        indicators: IndicatorsOption = None,
        lag: LagOption = None,
        date_order: Order = None,
        decimal: Decimal = None,
    ) -> Metrics:
        from hmmapps.regimes.evaluation.scorecard import checked_warm_up, score_table
        from hmmapps.regimes.evaluation.truth import recessions_of
        from hmmapps.regimes.model.walk_forward import daily_tables

        prices, *others = items
        if others:
            raise BadInputError("evaluate one price series at a time")
        warm_up, recessions = checked_warm_up(prices, warm_up), recessions_of(labels)
        chosen = _chosen(method, states, None, indicators, lag, date_order, decimal)
        [table] = daily_tables([prices], model, *chosen)
        return score_table(table, warm_up, recessions)

    def draw_scores(self, figure: Figure, metrics: Metrics) -> None:
        from hmmapps.regimes.evaluation.plot import draw_scorecard

        draw_scorecard(figure, metrics)

    def writers(self) -> Mapping[str, Writer[DataFrame]]:
        from hmmapps.regimes.formats.writing import write_tables

        return {".csv": write_tables, ".tsv": partial(write_tables, separator="\t")}

    def pack(self, model: RegimeModel | None) -> dict[str, Any]:
        if model is None:
            raise BadInputError("there is no model to save; `train` makes one")
        return model.pack()

    def unpack(self, content: dict[str, Any]) -> RegimeModel:
        from hmmapps.regimes.model.regime_model import RegimeModel

        return RegimeModel.unpack(content)

    def draw(self, figure: Figure, results: list[DataFrame]) -> None:
        from hmmapps.regimes.plot import draw_regimes

        if len(results) > MOST_DRAWN:
            warn(f"the plot shows the first {MOST_DRAWN} series")
        draw_regimes(figure, results[:MOST_DRAWN])

    def demo(self, folder: Path) -> str:
        from hmmapps.regimes.summary import describe_bears, describe_today

        (table,) = self.label(
            "sample-prices", output=folder / "regimes.csv", plot=folder / "regimes.png"
        )
        return f"S&P 500, 1999-2018. {describe_bears(table)}\n{describe_today(table)}"
