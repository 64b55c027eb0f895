"""The `regimes` adapter, and the functions that wrap it for pandas."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from datetime import date
from functools import partial
from itertools import chain, islice
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

from hmmapps import Adapter, BadInputError, Metrics, Source, Writer, warn
from hmmapps.adapter.distributed import predict_in_processes
from hmmapps.adapter.options import select_options
from hmmapps.io.tables.options import (
    DateOrderOption,
    DecimalOption,
    HeaderLineOption,
    SheetOption,
    TableOptions,
)
from hmmapps.lazy import lazy_imports
from hmmapps.regimes.data.choices import Selection, ValueKind
from hmmapps.regimes.formats.options import parse_threshold, parse_weights
from hmmapps.regimes.model.settings import MAX_STATES, Lag, Method, Settings, StateCount

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from numpy import float64
    from numpy.typing import NDArray
    from pandas import DataFrame, Series

    from hmmapps.regimes.data.indicators import Indicators
    from hmmapps.regimes.model.regime_model import RegimeModel

with lazy_imports():
    import hmmcore
    from hmmapps.regimes.data import panel
    from hmmapps.regimes.evaluation import pooling, scorecard
    from hmmapps.regimes.formats import inputs, recessions, writing
    from hmmapps.regimes.formats.printing import overview, summary
    from hmmapps.regimes.model import regime_model
    from hmmapps.regimes.model.walk_forward import daily_table, updating
    from hmmapps.regimes.model.walk_forward import paths as simulation
    from hmmapps.regimes.plot import prices as price_plot
    from hmmapps.regimes.plot import scores as score_plot

ColumnOption = Annotated[
    list[str] | None,
    "A column's name or number; repeat it for several. Default: adjusted close, else close.",
]
SeriesOption = Annotated[
    str | None, "The column of tickers in a long panel, or none. Default: it is found."
]
DropOption = Annotated[bool, "Leave out rows whose price is zero or less."]
ValuesOption = Annotated[
    ValueKind | None, "What the numbers are. Levels are yields or spreads; returns are compounded."
]
StartOption = Annotated[str | None, "Leave out prices before this date, as in 1950 or 1950-01-31."]
EndOption = Annotated[str | None, "Leave out prices after this date."]
MethodOption = Annotated[
    Method | None,
    "trend (the default) is a hybrid; the others are textbook regime-switching HMMs of returns.",
]
StatesOption = Annotated[
    StateCount | None,
    f"2 (the default), or 3 to add choppy. gaussian and student-t take up to {MAX_STATES}, or bic.",
]
JointOption = Annotated[bool | None, "One regime for all the series, on the days that they share."]
IndicatorsOption = Annotated[
    str | None, "A file of dated indicators, such as the VIX, with a column for each."
]
LagOption = Annotated[
    Lag | None,
    "Days from an indicator's date to its publication. Default: auto, twice its sampling interval.",
]

ThresholdOption = Annotated[
    str | None,
    "The drawdown that makes a bear market, as 0.2, 20 or 20% (the default). For levels, a change.",
]
HorizonOption = Annotated[int | None, "Also forecast the risk over this many periods ahead."]
WeightsOption = Annotated[
    str | None, "A portfolio's weights, as 0.6,0.4 or SPY=0.6,TLT=0.4. It implies --joint."
]

MAX_PLOTTED = 8
_MANY_SERIES, _CHUNK = 120, 10  # Fewer would not repay the start of more processes.


class RegimesAdapter(Adapter["Series[float]", "RegimeModel | None", "DataFrame"]):
    """An item is a price series, and its result is the daily table."""

    name = "regimes"
    summary = "Label bull and bear markets from prices, without looking ahead."
    input_help = (
        "Tickers such as SPY, price files (CSV, .xlsx or Parquet), -, or names such as sp500."
    )
    labels_help: ClassVar = {
        "evaluate": "Recessions, as rows like 2007-12,2009-06. Default: NBER's."
    }
    model_help = "A model file that `train` wrote. Default: fit each series on its own past."
    results_drawn = MAX_PLOTTED + 1  # to know when some are left out

    def read(
        self,
        source: Source,
        *,
        column: ColumnOption = None,
        all_columns: Annotated[bool, "Read a series from every column of prices."] = False,
        series: SeriesOption = None,
        values: ValuesOption = None,
        start: StartOption = None,
        end: EndOption = None,
        drop_nonpositive: DropOption = False,
        date_order: DateOrderOption = None,
        decimal: DecimalOption = None,
        header_line: HeaderLineOption = None,
        sheet: SheetOption = None,
    ) -> Iterator[Series[float]]:
        selection = Selection(column, all_columns, series, values, start, end, drop_nonpositive)
        options = TableOptions(header_line, decimal, date_order, sheet)
        return inputs.read_prices(source, selection, options)

    def convert(
        self,
        data: Any,
        *,
        column: ColumnOption = None,
        series: SeriesOption = None,
        values: ValuesOption = None,
        start: StartOption = None,
        end: EndOption = None,
        drop_nonpositive: DropOption = False,
    ) -> list[Series[float]]:
        selection = Selection(column, False, series, values, start, end, drop_nonpositive)
        return inputs.convert_prices(data, selection)

    def default_model(self) -> None:
        """No model is needed: each series is fitted walk-forward on its own past."""

    def fit(
        self,
        items: Iterable[Series[float]],
        labels: None,
        *,
        method: MethodOption = None,
        states: StatesOption = None,
        joint: JointOption = None,
        indicators: IndicatorsOption = None,
        lag: LagOption = None,
        date_order: DateOrderOption = None,
        decimal: DecimalOption = None,
        threshold: ThresholdOption = None,
        values: ValuesOption = None,
    ) -> RegimeModel:
        reading = indicators, date_order, decimal, threshold, values
        setup = _configure(*reading, method=method, states=states, joint=joint, lag=lag)
        return regime_model.train(items, *setup)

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
        date_order: DateOrderOption = None,
        decimal: DecimalOption = None,
        threshold: ThresholdOption = None,
        values: ValuesOption = None,
        horizon: HorizonOption = None,
        weights: WeightsOption = None,
        hindsight: Annotated[bool, "Add the smoothed regimes, which use later prices too."] = False,
    ) -> DataFrame:
        reading = indicators, date_order, decimal, threshold, values, weights
        setup = _configure(
            *reading, method=method, states=states, joint=joint, lag=lag, horizon=horizon
        )
        return next(daily_table.make_tables([item], model, *setup, hindsight))

    def predict_many(
        self, model: RegimeModel | None, items: Iterable[Series[float]], **options: Any
    ) -> Iterator[DataFrame]:
        hindsight = options.pop("hindsight", False)
        settings, indicators = _configure(**options)
        label_all = partial(
            daily_table.make_tables,
            saved=model,
            settings=settings,
            indicators=indicators,
            hindsight=hindsight,
        )
        series = panel.name_uniquely(items)
        head = list(islice(series, _MANY_SERIES))
        is_joint = settings.resolve(model.settings if model else None).joint
        if len(head) < _MANY_SERIES or is_joint or hmmcore.get_threads() == 1:
            return label_all(chain(head, series))
        unread = chain(head, series)
        return predict_in_processes(label_all, iter(lambda: list(islice(unread, _CHUNK)), []))

    def parcels(
        self, model: RegimeModel | None, items: Iterable[Series[float]], **options: Any
    ) -> Iterable[list[Series[float]]]:
        is_joint = options.get("joint") or options.get("weights") is not None
        if is_joint or (model is not None and model.settings.joint):
            warn("a joint model cannot be distributed; one worker labels all the series")
            return [list(items)]
        return ([prices] for prices in panel.name_uniquely(items))

    def describe(self, result: DataFrame) -> str:
        return summary.summarise(result)

    def describe_many(self, results: list[DataFrame]) -> str:
        return overview.tabulate(results) if len(results) > 1 else self.describe(results[0])

    def summarise(self, results: list[DataFrame]) -> Metrics:
        return overview.collect_figures(results)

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
        date_order: DateOrderOption = None,
        decimal: DecimalOption = None,
        threshold: ThresholdOption = None,
        values: ValuesOption = None,
    ) -> Metrics:
        if labels is not None and values == "levels":
            raise BadInputError("levels are not scored against recessions; leave out --labels")
        scorecard.check_warm_up(warm_up)
        series = list(items)
        is_one = len(series) == 1 and not series[0].attrs.get("is_one_of_several")
        if is_one:
            scorecard.resolve_warm_up(series[0], warm_up)  # to refuse before any fitting
        known_recessions = recessions.read_recessions(labels)
        reading = indicators, date_order, decimal, threshold, values
        settings, found = _configure(*reading, method=method, states=states, lag=lag)
        cards = pooling.score_tables(
            daily_table.make_tables(series, model, settings, found),
            warm_up,
            known_recessions,
            settings.threshold,
        )
        return cards[0] if is_one else pooling.pool_scorecards(cards)

    def writers(
        self, *, last: Annotated[int | None, "Write only each series' latest N days."] = None
    ) -> Mapping[str, Writer[DataFrame]]:
        if not (last is None or (isinstance(last, Integral) and last > 0)):
            raise BadInputError(f"--last {last}: give a number of days, 1 or more")
        write = partial(writing.write_tables, last=last)
        return {".csv": write, ".tsv": partial(write, separator="\t")}

    def summarise_model(self, model: RegimeModel | None) -> Metrics:
        return {} if model is None else model.summarise()

    def pack(self, model: RegimeModel | None) -> dict[str, Any]:
        if model is None:
            raise BadInputError("there is no model to save; `train` makes one")
        return model.pack()

    def unpack(self, content: dict[str, Any]) -> RegimeModel:
        return regime_model.RegimeModel.unpack(content)

    def draw(self, figure: Figure, results: list[DataFrame]) -> None:
        if len(results) > MAX_PLOTTED:
            warn(f"the plot shows the first {MAX_PLOTTED} series")
        price_plot.draw_regimes(figure, results[:MAX_PLOTTED])

    def draw_scores(self, figure: Figure, metrics: Metrics) -> None:
        is_pooled = not isinstance(metrics["series"], str)
        (score_plot.draw_pooled if is_pooled else score_plot.draw_scorecard)(figure, metrics)

    def demo(self, folder: Path) -> str:
        (table,) = self.label(
            "sample-prices", output=folder / "regimes.csv", plot=folder / "regimes.png"
        )
        bears, today = summary.describe_bear_episodes(table), summary.describe_last_day(table)
        return f"S&P 500, 1999-2018. {bears}\n{today}"


def _configure(
    indicators: object = None,
    date_order: DateOrderOption = None,
    decimal: DecimalOption = None,
    threshold: object = None,
    values: ValuesOption = None,
    weights: object = None,
    **choices: Any,
) -> tuple[Settings, Indicators]:
    """Read the indicators, and gather their names and the other options into `Settings`."""
    found = inputs.read_indicators(indicators, TableOptions(None, decimal, date_order))
    choices["weights"] = parse_weights(weights)
    choices["threshold"] = parse_threshold(threshold, values == "levels")
    return Settings(**choices, indicators=tuple(found)), found


adapter = RegimesAdapter()


def label(*prices: Series[float] | DataFrame | str | os.PathLike[str], **options: Any) -> DataFrame:
    """Label each day's market regime and forecast the next day's risk, walk-forward.

    Args:
        *prices: Series indexed by date, DataFrames with a series in each price column, price
            files, tickers, or names of data sets.
        **options: The options of `hmm regimes label`, such as `method`, `states` and `model`.

    Returns:
        The daily table, indexed by date. Several series are stacked, with a `series` column.
    """
    return writing.stack_tables(adapter.label(*prices, **options), options.get("last"))


def update(
    table: DataFrame,
    prices: Series[float] | DataFrame | Mapping[str, Any] | Mapping[date, Any],
    model: RegimeModel | str | os.PathLike[str],
    indicators: Series[float] | DataFrame | str | os.PathLike[str] | None = None,
) -> DataFrame:
    """Extend a daily table with new prices, using a saved model without refitting.

    Days that the table has may come again. A revised one gets a warning, and the table is
    recomputed from there. If they all differ by one factor, the earlier prices are rescaled too.

    Args:
        table: The whole table that `label` or an earlier `update` returned for this model.
        prices: The new prices or levels: a Series, a dict by date, or a DataFrame as for `label`,
            which may have open, high and low, and must have each of the table's series.
        model: A model from `adapter.train`, or its file.
        indicators: The whole history of the model's indicators, if it has any.

    Returns:
        A new table, equal to what `label` with that model gives for the whole history.
    """
    saved = adapter.load(model) if isinstance(model, str | os.PathLike) else model
    if saved is None:
        raise BadInputError("give a model; `adapter.train` makes one")
    names = list(updating.split_table(table, saved))
    additions = inputs.convert_additions(prices, names, saved.quantity)
    tables = updating.extend_tables(table, additions, saved, inputs.read_indicators(indicators))
    return writing.stack_tables(tables)


def simulate(
    *prices: Series[float] | DataFrame | str | os.PathLike[str],
    horizon: int,
    paths: int = 1000,
    seed: int | None = None,
    model: RegimeModel | str | os.PathLike[str] | None = None,
    **options: Any,
) -> NDArray[float64]:
    """Draw future prices or levels from the state on the last day.

    Args:
        *prices: One series as for `label`, or all those of a joint `gaussian` or `student-t` model.
        horizon: The number of periods, up to a year.
        paths: The number of paths.
        seed: The same seed gives the same paths.
        model: A model from `adapter.train`, or its file. By default one is fitted to the prices.
        **options: Those of `label` that choose the input and the model.

    Returns:
        Shape (paths, horizon), with a last axis for the series if there are several.
    """
    saved = adapter.load(model) if isinstance(model, str | os.PathLike) else model
    reading = select_options([adapter.read], options)
    series = list(panel.name_uniquely(adapter.read_inputs(prices, reading)))
    shared = {"date_order", "decimal", "values"}
    setup = _configure(**{k: v for k, v in options.items() if k not in reading or k in shared})
    return simulation.simulate_paths(series, saved, *setup, horizon, paths, seed)
