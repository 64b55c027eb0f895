"""The price shaded by regime, over the probability of a bear market."""

import pandas as pd
from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import LogLocator, NullLocator, PercentFormatter

from hmmapps.regimes.reading.quotes import local_days

SHADES = {"bull": "#d7e8f5", "bear": "#f6c3ac", "warm-up": "#e8e8e8"}
PRICE_COLOUR, BEAR_COLOUR = "#1d2733", "#c4491d"


@rc_context({"date.converter": "concise"})
def draw_regimes(figure: Figure, table: pd.DataFrame) -> None:
    above, below = figure.subplots(2, sharex=True, height_ratios=[3, 1])
    days, regime = local_days(table.index).to_numpy(), table["regime"].fillna("warm-up")

    starts = (regime != regime.shift()).to_numpy()
    edges = [*days[starts], days[-1]]  # a label holds from its close to the next one
    for name, shade in SHADES.items():
        spans = [
            (edges[n], edges[n + 1] - edges[n]) for n, r in enumerate(regime[starts]) if r == name
        ]
        above.broken_barh(
            spans, (0, 1), transform=above.get_xaxis_transform(), color=shade, linewidth=0
        )
    above.plot(days, table["price"], color=PRICE_COLOUR, linewidth=0.8)
    above.set_ylabel("Price")
    if (spread := table["price"].max() / table["price"].min()) > 3:
        above.set(yscale="log", ylabel="Price (log scale)")
        steps = (1, 1.5, 2, 3, 5, 7) if spread < 20 else (1, 2, 5) if spread < 2000 else (1,)
        above.yaxis.set(major_locator=LogLocator(subs=steps), minor_locator=NullLocator())
        above.yaxis.set_major_formatter("{x:,.10g}")
    above.set_title(table.attrs.get("name") or "Regimes", loc="left")
    above.legend(
        handles=[Patch(color=shade, label=name) for name, shade in SHADES.items()],
        loc="lower right",
        bbox_to_anchor=(1, 1),
        ncols=len(SHADES),
        frameon=False,
    )

    below.plot(days, table["p_bear"], color=BEAR_COLOUR, linewidth=0.6)
    below.fill_between(days, table["p_bear"], color=SHADES["bear"], linewidth=0)
    below.set(ylabel="P(bear), known\nat the time", xlim=(days[0], days[-1]), ylim=(-0.03, 1.03))
    below.yaxis.set_major_formatter(PercentFormatter(1))
