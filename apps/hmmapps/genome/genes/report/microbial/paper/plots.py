"""The paper's plots."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from hmmapps import Metrics
from hmmapps.genome.genes.report.microbial.paper.names import OURS, PYRODIGAL, PYRODIGAL_GV
from hmmapps.reports import draw_reliability
from hmmapps.reports.charts import OTHERS_COLOUR, OUR_COLOUR

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_PANELS = {"f1": "F1", "recall": "recall", "exact_starts": "exact starts"}
_MARKS = {OURS: ("o", OUR_COLOUR), PYRODIGAL: ("s", OTHERS_COLOUR), PYRODIGAL_GV: ("^", "#c2661b")}


def draw_genomes(methods: Mapping[str, Metrics], figure: "Figure") -> None:
    own = methods[OURS]["genomes"]
    names = sorted(own, key=lambda name: -own[name]["f1"])
    draw_trials(
        {n: {title: m["genomes"][n] for title, m in methods.items()} for n in names}, figure
    )


def draw_trials(results: Mapping[str, Mapping[str, Metrics]], figure: "Figure") -> None:
    """Draw a line for each input, with a mark for each finder that was run on it."""
    figure.set_size_inches(8.5, 1 + 0.21 * len(results))
    panels = figure.subplots(1, len(_PANELS), sharey=True)
    for axes, (key, title) in zip(panels, _PANELS.items(), strict=True):
        for name, (marker, colour) in reversed(_MARKS.items()):
            points = [(r[name][key], k) for k, r in enumerate(results.values()) if name in r]
            if points:
                axes.plot(*zip(*points, strict=True), marker, color=colour, ms=4.5, label=name)
        axes.set_xlabel(title)
        axes.locator_params(axis="x", nbins=4)
        axes.grid(color="0.92")
    panels[0].set_yticks(range(len(results)), list(results))
    panels[0].set_ylim(len(results) - 0.5, -0.5)
    handles = panels[0].get_lines()[::-1]
    figure.legend(handles=handles, loc="outside upper center", ncols=len(handles), frameon=False)


def draw_calibration(calibration: Metrics, figure: "Figure") -> None:
    figure.set_size_inches(8.5, 3.8)
    for axes, (name, curves) in zip(figure.subplots(1, 2), calibration.items(), strict=True):
        draw_reliability(axes, curves)
        axes.set(xlabel=name, ylabel="fraction right", xlim=(0.3, 1.01), ylim=(0.3, 1.01))
        axes.legend(frameon=False, loc="upper left", fontsize=8)
