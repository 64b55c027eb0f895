"""Plots of a labelled recording, and of each label's scores."""

import textwrap
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib import colormaps
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from hmmapps.console.user_text import printable
from hmmapps.errors import BadInputError
from hmmapps.metrics import Metrics
from hmmapps.sequence.recording import Labelled, Segment, find_segments

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MAX_FEATURES = 4
MAX_LABELS = 20
MAX_SYMBOLS = 12
PALETTE = [colormaps["tab20"](k) for k in (*range(0, 20, 2), *range(1, 20, 2))]


def draw_labelled(figure: "Figure", result: Labelled) -> None:
    """Plot the observations, the predicted and true segments, and the posterior probability."""
    recording = result.recording
    bands = {"found": result.segments}
    if truth := find_segments(recording.labels or ()):
        bands["true"] = truth
    features = _select_features(recording.observations)
    heights = [3.0] * len(features) + [len(bands), 1.5]
    figure.set_size_inches(10, 1.5 + 0.4 * sum(heights))
    *panels, strip, posterior = figure.subplots(len(heights), sharex=True, height_ratios=heights)
    rows = (np.arange(len(recording.observations)) + 0.5) * recording.rows_per_step
    for panel, (name, values) in zip(panels, features, strict=True):
        _draw_feature(panel, rows, values)
        panel.set_ylabel(_wrap_label(name))
    panels[0].set_title(printable(recording.name), loc="left")

    labels = sorted({segment.label for band in bands.values() for segment in band})
    colours = {label: PALETTE[k % len(PALETTE)] for k, label in enumerate(labels)}
    for level, band in enumerate(bands.values()):
        _draw_band(strip, band, level, colours)
    strip.set_yticks(range(len(bands)), list(bands))
    strip.set_ylim(len(bands) - 0.5, -0.5)
    posterior.plot(np.arange(recording.n_rows) + 0.5, result.probabilities, color="0.3", lw=0.8)
    posterior.set(xlabel="row", ylabel="probability", xlim=(0, recording.n_rows), ylim=(0, 1.05))
    shown = labels[:MAX_LABELS]
    keys = [Patch(color=colours[label]) for label in shown]
    figure.legend(keys, map(_wrap_label, shown), loc="outside right upper", frameon=False)


def draw_label_scores(figure: "Figure", metrics: Metrics) -> None:
    """Plot each label's precision and recall, or else the scores of the transcripts."""
    if "by_label" not in metrics and "transcripts" in metrics:
        _draw_transcript_scores(figure, metrics["transcripts"])
        return
    if "by_label" not in metrics:
        raise BadInputError("no row has a true label, so there are no scores to draw")
    rows = metrics["by_label"][:MAX_LABELS]
    figure.set_size_inches(7, 1.5 + 0.4 * len(rows))
    axes, levels = figure.subplots(), np.arange(len(rows))
    for shift, score in ((-0.2, "precision"), (0.2, "recall")):
        axes.barh(levels + shift, [row[score] or 0 for row in rows], height=0.4, label=score)
    axes.set_yticks(levels, [_wrap_label(row["label"]) for row in rows])
    axes.set(xlim=(0, 1), ylim=(len(rows) - 0.5, -0.5))
    figure.legend(loc="outside upper right", ncols=2, frameon=False)


def _draw_transcript_scores(figure: "Figure", scores: Metrics) -> None:
    figure.set_size_inches(7, 1.6)
    axes = figure.subplots()
    rates = [scores["accuracy"], scores["label_error_rate"] or 0]
    bars = axes.barh(["transcript accuracy", "label error rate"], rates)
    axes.bar_label(bars, fmt="{:.1%}", padding=3)
    axes.set(xlim=(0, 1.12 * max(1, *rates)), ylim=(1.5, -0.5))


def _select_features(observations: Any) -> list[tuple[str, Any]]:
    columns = np.asarray(observations).reshape(len(observations), -1).T[:MAX_FEATURES]
    numbered = [f"feature {k + 1}" for k in range(len(columns))]
    names = getattr(observations, "columns", numbered if len(columns) > 1 else ["observed"])
    return list(zip(map(str, names), columns, strict=False))


def _draw_feature(axes: "Axes", rows: Any, values: Any) -> None:
    if not any(isinstance(value, str) for value in values):
        axes.plot(rows, values.astype(float), color="0.2", lw=0.7)
        return
    present = np.array([isinstance(value, str) for value in values])
    symbols, levels = np.unique(values[present], return_inverse=True)
    axes.plot(rows[present], levels, "|", color="0.2")
    ticks = MaxNLocator(MAX_SYMBOLS, integer=True).tick_values(0, len(symbols) - 1)
    shown = [int(tick) for tick in ticks if 0 <= tick < len(symbols)]
    axes.set_yticks(shown, [_wrap_label(symbols[tick]) for tick in shown])
    axes.set_ylim(-0.5, len(symbols) - 0.5)


def _draw_band(axes: "Axes", band: list[Segment], level: int, colours: dict[str, Any]) -> None:
    spans = [(segment.start, segment.end - segment.start) for segment in band]
    axes.broken_barh(spans, (level - 0.4, 0.8), facecolors=[colours[s.label] for s in band])


def _wrap_label(text: str) -> str:
    return textwrap.fill(printable(text), 24, max_lines=2, placeholder="…")
