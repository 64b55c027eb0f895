"""Plots the price or level shaded by regime, above the regimes' probabilities."""

from collections.abc import Sequence

import pandas as pd
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import LogLocator, NullLocator, PercentFormatter

from hmmapps.console.user_text import shorten
from hmmapps.regimes.data.choices import LEVELS, get_quantity
from hmmapps.regimes.data.frequency import to_local_dates
from hmmcore.arrays import Floats

SHADES = {"bull": "#d7e8f5", "choppy": "#f7ebb5", "bear": "#f6c3ac", "warm-up": "#e8e8e8"}
FILLS = {"bear": "#dd7a52", "choppy": "#e9cf62", "bull": "#a9cbe6"}
PRICE_COLOUR = "#1d2733"
MAX_NAME_LENGTH = 45

_VIEWS = {"": "as known on each day", "hindsight_": "WITH HINDSIGHT, from later {}s too"}


@rc_context({"date.converter": "concise"})
def draw_regimes(figure: Figure, tables: Sequence[pd.DataFrame]) -> None:
    views = [(table, view) for table in tables for view in _VIEWS if f"{view}regime" in table]
    figure.set_figheight(1.5 + 3.5 * len(views))
    panels = figure.subplots(2 * len(views), sharex=True, height_ratios=[3, 1] * len(views))
    for (table, view), above, below in zip(views, panels[::2], panels[1::2], strict=True):
        _draw_price(above, table, view)
        _draw_probabilities(below, table, view)
        below.tick_params(labelbottom=True)
    days = [to_local_dates(table.index) for table in tables]
    panels[0].set_xlim(min(own[0] for own in days), max(own[-1] for own in days))


def set_price_scale(axes: Axes, prices: Floats, label: str) -> None:
    axes.set_ylabel(label)
    if (ratio := prices.max() / prices.min()) > 3:
        axes.set(yscale="log", ylabel=f"{label} (log scale)")
        steps = (1, 1.5, 2, 3, 5, 7) if ratio < 20 else (1, 2, 5) if ratio < 2000 else (1,)
        axes.yaxis.set(major_locator=LogLocator(subs=steps), minor_locator=NullLocator())
        axes.yaxis.set_major_formatter("{x:,.10g}")


def _draw_price(axes: Axes, table: pd.DataFrame, view: str) -> None:
    days, regime = to_local_dates(table.index).to_numpy(), table[f"{view}regime"].fillna("warm-up")
    starts = (regime != regime.shift()).to_numpy()
    edges = [*days[starts], days[-1]]  # a label holds from its close to the next one
    quantity = get_quantity(table)
    named = zip([*quantity.regimes, "warm-up"], SHADES.values(), strict=True)
    shades = {name: shade for name, shade in named if (regime == name).any()}
    for name, shade in shades.items():
        spans = [
            (edges[n], edges[n + 1] - edges[n]) for n, r in enumerate(regime[starts]) if r == name
        ]
        axes.broken_barh(
            spans, (0, 1), transform=axes.get_xaxis_transform(), color=shade, linewidth=0
        )
    axes.plot(days, table[quantity.value], color=PRICE_COLOUR, linewidth=0.8)
    if quantity == LEVELS:
        axes.set_ylabel("Level")
    else:
        set_price_scale(axes, table["price"].to_numpy(), "Price")
    subject = shorten(table.attrs["name"], MAX_NAME_LENGTH)
    axes.set_title(f"{subject}, {_VIEWS[view].format(quantity.value)}", loc="left")
    axes.legend(
        handles=[Patch(color=shade, label=name) for name, shade in shades.items()],
        loc="lower right",
        bbox_to_anchor=(1, 1),
        borderaxespad=0,
        ncols=len(shades),
        frameon=False,
    )


def _draw_probabilities(axes: Axes, table: pd.DataFrame, view: str) -> None:
    named = zip(reversed(get_quantity(table).regimes), FILLS.values(), strict=True)
    fills = {f"{view}p_{name}": fill for name, fill in named if f"p_{name}" in table}
    days, probabilities = to_local_dates(table.index).to_numpy(), table[list(fills)].to_numpy().T
    subject = "Probability"
    if len(fills) == 2:  # The second is the rest, and a line is easier to read against a grid.
        down = get_quantity(table).regimes[-1]
        axes.fill_between(days, probabilities[0], color=SHADES["bear"], linewidth=0)
        axes.plot(days, probabilities[0], color=FILLS["bear"], linewidth=0.6)
        axes.set_yticks([0, 0.5, 1])
        axes.grid(axis="y", linewidth=0.4)
        subject += f"\nof {down}"
    else:
        axes.stackplot(days, probabilities, colors=list(fills.values()), linewidth=0)
    axes.set(ylabel=f"{subject}\nwith hindsight" if view else subject, ylim=(0, 1))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
