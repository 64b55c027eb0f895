"""The state graph: a model's states on a circle, with an arrow for each transition."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.colors import LogNorm
from matplotlib.patches import Circle, FancyArrowPatch
from matplotlib.path import Path

from hmmapps.console.user_text import shorten
from hmmapps.diagrams.captions import format_probability, format_state_names
from hmmapps.io.plots import save_plot
from hmmapps.io.sources import PathLike
from hmmcore import HMM, Categorical

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MAX_STATES_ON_CIRCLE = 12
MAX_NAMED_STATES = 60
MAX_VALUES_SHOWN = 3
MIN_EXIT_FRACTION = 0.02  # of the probability of leaving, which is small for a sticky state
RADIUS = 0.62  # of a state, in inches, as are all lengths here
COLOUR = "#27496d"


def plot_state_graph(model: HMM, path: PathLike) -> None:
    """Save the diagram of `draw_state_graph` to a file.

    Args:
        model: The model to draw.
        path: A .png, .svg or .pdf file.
    """
    save_plot(path, lambda figure: draw_state_graph(figure, model))


def draw_state_graph(figure: "Figure", model: HMM) -> None:
    """Draw a model's states and transition probabilities.

    A model with more than 12 states is drawn as a heat map of its transition matrix.

    Args:
        figure: An empty matplotlib figure, which is resized to fit.
        model: The model to draw.
    """
    transitions = model.mean_moves().tocoo()
    if model.n_states > MAX_STATES_ON_CIRCLE:
        _draw_matrix(figure, model, transitions)
        return
    n, matrix = model.n_states, transitions.toarray()
    outwards = -np.exp(-2j * np.pi * np.arange(n) / n)  # points are complex numbers
    centres = outwards * (1.4 / math.sin(math.pi / n) if n > 1 else 0)
    axes = _make_axes(figure, centres)
    for state, name in enumerate(format_state_names(model)):
        _draw_state(axes, centres[state], name, _describe_state(model, state))
    leaving = matrix * (1 - np.eye(n))
    is_faint = (leaving > 0) & (leaving < MIN_EXIT_FRACTION * leaving.sum(axis=1, keepdims=True))
    label_spots: list[complex] = []
    for a, b in np.argwhere((matrix > 0) & ~is_faint):
        curve = (
            _make_self_loop(centres[a], outwards[a])
            if a == b
            else _make_arc(centres[a], centres[b])
        )
        label_spots.append(_place_label(curve, label_spots, at=0.5 if a == b or n < 4 else 0.3))
        _draw_transition(axes, curve, matrix[a, b], label_spots[-1])
    remarks = ["With every covariate at zero."] if model.n_inputs else []
    if is_faint.any():
        remarks.append(
            f"Not drawn: {is_faint.sum()} transitions, "
            f"each under {MIN_EXIT_FRACTION:.0%} of a state's exits."
        )
    axes.text(0, 0, " ".join(remarks), transform=axes.transAxes, color="0.4", size=8)


def _make_axes(figure: "Figure", centres: Any) -> "Axes":
    across, up = RADIUS + 1.1, RADIUS + (1.0 if len(centres) > 2 else 0.25)
    left, right = centres.real.min() - across, centres.real.max() + across
    bottom, top = centres.imag.min() - up, centres.imag.max() + up
    figure.set_size_inches(right - left, top - bottom)
    axes = figure.subplots()
    axes.set(xlim=(left, right), ylim=(bottom, top), aspect="equal")
    axes.set_axis_off()
    return axes


def _describe_state(model: HMM, state: int) -> list[str]:
    notes, family = [f"start {format_probability(round(model.start[state], 3))}"], model.emissions
    if isinstance(family, Categorical):
        row, symbols = family.probabilities[state], family.symbols or range(family.n_symbols)
        likeliest = sorted(np.argsort(-row, kind="stable")[:MAX_VALUES_SHOWN])
        return notes + [
            f"{shorten(symbols[k], 12)} {format_probability(row[k])}" for k in likeliest
        ]
    means = family.expected_value()
    if means is not None and np.size(means[state]) <= MAX_VALUES_SHOWN:
        notes += [f"mean {mean:.4g}" for mean in np.ravel(means[state])]
    return notes


def _draw_state(axes: "Axes", centre: complex, name: str, notes: list[str]) -> None:
    x, y = centre.real, centre.imag
    axes.add_patch(Circle((x, y), RADIUS, facecolor="#e4eef8", edgecolor=COLOUR))
    y += 0.06 * len(notes) - 0.06
    size = min(11, 105 / max(len(name), 1))
    axes.text(x, y, name, ha="center", va="bottom", weight="bold", size=size)
    axes.text(x, y - 0.03, "\n".join(notes), ha="center", va="top", size=7.5, color="0.25")


def _make_arc(source: complex, target: complex) -> list[complex]:
    """Return the control points of a Bezier curve that bends left, clear of the reverse arrow."""
    direction = (target - source) / abs(target - source)
    begin = source + RADIUS * direction * np.exp(0.25j)
    end = target - RADIUS * direction * np.exp(-0.25j)
    third, bulge = (end - begin) / 3, 0.18j * direction
    return [begin, begin + third + bulge, end - third + bulge, end]


def _make_self_loop(centre: complex, outwards: complex) -> list[complex]:
    reaches, turns = RADIUS + np.array([0, 0.8, 0.8, 0]), np.array([0.3, 0.4, -0.4, -0.3])
    return list(centre + outwards * reaches * np.exp(1j * turns))


def _place_label(curve: list[complex], taken: list[complex], at: float) -> complex:
    """Return a point of the curve, near the fraction `at` along it, clear of other labels."""
    spots = [
        sum(math.comb(3, k) * t**k * (1 - t) ** (3 - k) * point for k, point in enumerate(curve))
        for t in at + np.array([0, -0.08, 0.08, -0.16, 0.16, 0.24, 0.32])
    ]
    gaps = np.subtract.outer(spots, taken)
    clashes = ((abs(gaps.real) < 0.6) & (abs(gaps.imag) < 0.2)).sum(axis=1)
    return complex(spots[clashes.argmin()])


def _draw_transition(axes: "Axes", curve: list[complex], probability: float, spot: complex) -> None:
    path = Path([(p.real, p.imag) for p in curve], [Path.MOVETO, *[Path.CURVE4] * 3])
    style: dict[str, Any] = {"arrowstyle": "-|>", "mutation_scale": 13, "color": COLOUR}
    axes.add_patch(FancyArrowPatch(path=path, linewidth=0.6 + 1.8 * probability, **style))
    box = {"facecolor": "white", "edgecolor": "none", "pad": 1.5}
    axes.text(
        spot.real, spot.imag, format_probability(probability), ha="center", va="center", bbox=box
    )


def _draw_matrix(figure: "Figure", model: HMM, transitions: Any) -> None:
    """Draw a mark for each non-zero transition, so that a sparse model is never made dense."""
    n = model.n_states
    figure.set_size_inches(9, 8)
    axes = figure.subplots()
    marks = axes.scatter(
        transitions.col,
        transitions.row,
        c=transitions.data.clip(min=1e-4),
        s=max(400 / n, 1) ** 2,
        marker="s",
        linewidths=0,
        cmap="Blues",
        norm=LogNorm(1e-4, 1),
        rasterized=True,
    )
    figure.colorbar(marks, label="transition probability", shrink=0.6, format="%g")
    axes.set(xlabel="to", ylabel="from", xlim=(-1, n), ylim=(n, -1), aspect="equal")
    if n <= MAX_NAMED_STATES:
        axes.set_xticks(range(n), format_state_names(model), rotation=90, size=7)
        axes.set_yticks(range(n), format_state_names(model), size=7)
