"""The charts that several papers share."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from hmmapps.console.user_text import shorten
from hmmapps.lazy import lazy_imports
from hmmapps.metrics import Metrics
from hmmapps.reports.paper import Interval

with lazy_imports():
    import numpy as np

if TYPE_CHECKING:
    from matplotlib.axes import Axes

OUR_COLOUR, OTHERS_COLOUR = "#0b62a4", "#777777"
MAX_NAME_LENGTH = 32
MIN_BIN_COUNT = 20


def draw_estimates(
    axes: "Axes", estimates: Mapping[str, tuple[float | None, Interval]], ours: str = ""
) -> None:
    """Draw a forest plot: a dot and an interval for each method, from the top down.

    Args:
        axes: The matplotlib axes to draw on.
        estimates: Each method's value and `(low, high)` interval. Either may be None.
        ours: The method to highlight.
    """
    for level, (name, (value, interval)) in enumerate(estimates.items()):
        colour = OUR_COLOUR if name == ours else OTHERS_COLOUR
        if interval:
            axes.plot(interval, [level, level], color=colour, lw=1.5)
        if value is not None:
            axes.plot(value, level, "o", color=colour, ms=5)
    axes.set_yticks(range(len(estimates)), [shorten(name, MAX_NAME_LENGTH) for name in estimates])
    axes.set_ylim(len(estimates) - 0.5, -0.5)
    axes.locator_params(axis="x", nbins=5)
    axes.grid(axis="x", color="0.92")


def draw_confusions(axes: "Axes", counts: Mapping[str, Mapping[str, int]]) -> None:
    """Draw a confusion matrix, with the diagonal left blank.

    Args:
        axes: The matplotlib axes to draw on.
        counts: The counts as `counts[true][predicted]`.
    """
    labels = list(counts)
    wrong = np.array([[counts[a].get(b, 0) * (a != b) for b in labels] for a in labels])
    axes.imshow(np.sqrt(wrong), cmap="Blues", vmin=0, vmax=max(wrong.max(), 1) ** 0.5)
    for row, column in zip(*wrong.nonzero(), strict=True):
        colour = "white" if wrong[row, column] > 0.4 * wrong.max() else "black"
        axes.text(column, row, wrong[row, column], ha="center", va="center", c=colour, size=7)
    names = [shorten(label, MAX_NAME_LENGTH) for label in labels]
    axes.set_xticks(range(len(labels)), names, rotation=90 * (max(map(len, names)) > 2))
    axes.set_yticks(range(len(labels)), names)
    axes.set(xlabel="predicted", ylabel="true")


def draw_reliability(axes: "Axes", curves: Mapping[str, Metrics]) -> None:
    """Draw a reliability diagram, leaving out bins with fewer than 20 predictions.

    Args:
        axes: The matplotlib axes to draw on.
        curves: The result of `hmmapps.calibration` for each curve's name.
    """
    axes.plot([0, 1], [0, 1], color="0.8", lw=1)
    for name, curve in curves.items():
        bins = [row for row in curve["reliability"] if row["count"] >= MIN_BIN_COUNT]
        x, y = ([row[key] for row in bins] for key in ("confidence", "accuracy"))
        axes.plot(x, y, "o-", ms=3, lw=1, label=shorten(name, MAX_NAME_LENGTH))
    axes.set(xlabel="confidence", ylabel="accuracy", xlim=(0, 1), ylim=(0, 1.02))
    axes.legend(frameon=False)
