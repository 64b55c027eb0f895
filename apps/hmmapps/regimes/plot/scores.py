"""Plots the backtest's equity curves and drawdowns, above the differences from each baseline.

Levels have no backtest, so their plot shows the forecasts alone. Many series get `draw_pooled`.
"""

from typing import cast

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from hmmapps import Metrics
from hmmapps.console.user_text import shorten
from hmmapps.regimes.evaluation.forecasts import BASELINE
from hmmapps.regimes.evaluation.scorecard import HIGHER_IS_BETTER, Scorecard
from hmmapps.regimes.plot.prices import MAX_NAME_LENGTH, set_price_scale

RULE_COLOURS = ("#1d5f9b", "#8a8f98", "#d9902f")
VERDICT_COLOURS = {"better": "#1d5f9b", "worse": "#c2452d", "the same": "#8a8f98"}


@rc_context({"date.converter": "concise"})
def draw_scorecard(figure: Figure, metrics: Metrics) -> None:
    card, name = cast(Scorecard, metrics), shorten(metrics["series"], MAX_NAME_LENGTH)
    if (wealth := card.wealth) is None:
        _draw_gain(figure.subplots(), card, name)
        return
    figure.set_figheight(8.5)
    above, below = figure.subfigures(2, squeeze=False, height_ratios=[5, 3]).flat
    growth, drawdowns = above.subplots(2, sharex=True, height_ratios=[2, 1])
    for (rule, own), colour in zip(wealth.items(), RULE_COLOURS, strict=True):
        growth.plot(own, color=colour, linewidth=0.9, label=rule)
        drawdowns.plot(own / own.cummax() - 1, color=colour, linewidth=0.6)
    set_price_scale(growth, wealth.to_numpy(), "Growth of 1")
    growth.set_title(f"{name}, long or cash, after delay and costs", loc="left")
    growth.legend(frameon=False)
    growth.set_xlim(*wealth.index[[0, -1]])
    drawdowns.set_ylabel("Drawdown")
    drawdowns.yaxis.set_major_formatter(PercentFormatter(1))

    below.suptitle(
        "Regimes less each baseline, with 95% intervals. Blue is better, red worse, "
        "and hollow not significant.",
        fontsize="medium",
    )
    for measure, axes in zip(HIGHER_IS_BETTER, below.subplots(2, 3).flat, strict=True):
        axes.set_title(measure.replace("_", " ").capitalize(), loc="left", fontsize="medium")
        _draw_differences(axes, [r for r in metrics["comparisons"] if r["measure"] == measure])


def draw_pooled(figure: Figure, metrics: Metrics) -> None:
    """Plot the losses beyond the value at risk and, for prices, the labels' scores."""
    rows, has_labels = metrics["series"], "reliability" in metrics
    risk, *others = figure.subplots(1, 3 if has_labels else 1, squeeze=False).flat
    risk.hist([row["beyond_var_99"] for row in rows], color=RULE_COLOURS[0])
    risk.axvline(0.01, color="black", linewidth=0.6)
    risk.set(xlabel="Losses beyond the value at risk at 99%", ylabel="Series")
    risk.xaxis.set(major_locator=MaxNLocator(4), major_formatter=PercentFormatter(1))
    risk.yaxis.set_major_locator(MaxNLocator(integer=True))
    figure.suptitle(f"{len(rows):,} series, out of sample")
    if not has_labels:
        return
    panels = [
        (metrics["reliability"], "mean_p_bear", "in_a_bear_market"),
        (rows, "banded_average's", "balanced_accuracy"),
    ]
    titles = [
        ("Probability of a bear market, by tenths", "Share of days in one"),
        ("The banded average's balanced accuracy", "Our balanced accuracy"),
    ]
    for axes, (own, x, y), (xlabel, ylabel) in zip(others, panels, titles, strict=True):
        axes.axline((0.6, 0.6), slope=1, color="black", linewidth=0.6)
        axes.plot([row[x] for row in own], [row[y] for row in own], "o", color=RULE_COLOURS[0])
        axes.set(xlabel=xlabel, ylabel=ylabel)


def _draw_gain(axes: Axes, card: Scorecard, name: str) -> None:
    axes.axhline(0, color="black", linewidth=0.6)
    axes.plot(card.gain, color=RULE_COLOURS[0], linewidth=0.9)
    axes.set_title(f"{name}, forecasts against the {BASELINE}: up is better", loc="left")
    axes.set_ylabel("Cumulative difference in log score")
    axes.margins(x=0)


def _draw_differences(axes: Axes, rows: list[Metrics]) -> None:
    if not rows:
        axes.text(0.5, 0.5, "n/a", ha="center", transform=axes.transAxes)
        axes.set_axis_off()
        return
    axes.axvline(0, color="black", linewidth=0.6)
    for y, row in enumerate(rows):
        side, _, caveat = row["verdict"].partition(",")
        colour = VERDICT_COLOURS[side]
        if row["95%_interval"]:
            axes.hlines(y, *row["95%_interval"], color=colour)
        axes.plot(row["difference"], y, "o", color=colour, mfc="white" if caveat else colour)
    axes.set_yticks(range(len(rows)), [row["against"] for row in rows])
    axes.set_ylim(len(rows) - 0.4, -0.6)
    axes.xaxis.set_major_locator(MaxNLocator(4))
