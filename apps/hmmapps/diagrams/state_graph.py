"""A model's states on a circle, with an arrow for each move."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.colors import LogNorm
from matplotlib.patches import Circle, FancyArrowPatch
from matplotlib.path import Path

from hmmapps.console.user_text import clipped
from hmmapps.diagrams.captions import chance, state_names
from hmmcore import HMM, Categorical

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_ON_A_CIRCLE = 12
MOST_NAMED = 60
MOST_VALUES = 3
FAINTEST = 0.02  # of the moves out of a state, since a sticky state's moves are all unlikely
RADIUS = 0.62  # of a state, in inches, as are all lengths here
INK = "#27496d"


def draw_state_graph(figure: "Figure", model: HMM) -> None:
    """Draw on an empty figure, and size it. Many states are drawn as a matrix of moves."""
    links = model.mean_moves().tocoo()
    if model.n_states > MOST_ON_A_CIRCLE:
        _draw_matrix(figure, model, links)
        return
    n, moves = model.n_states, links.toarray()
    outwards = -np.exp(-2j * np.pi * np.arange(n) / n)  # points are complex numbers
    places = outwards * (1.4 / math.sin(math.pi / n) if n > 1 else 0)
    axes = _canvas(figure, places)
    for state, name in enumerate(state_names(model)):
        _draw_state(axes, places[state], name, _notes(model, state))
    leaving = moves * (1 - np.eye(n))
    is_faint = (leaving > 0) & (leaving < FAINTEST * leaving.sum(axis=1, keepdims=True))
    written: list[complex] = []
    for a, b in np.argwhere((moves > 0) & ~is_faint):
        curve = _loop(places[a], outwards[a]) if a == b else _arc(places[a], places[b])
        written.append(_free_spot(curve, written, at=0.5 if a == b or n < 4 else 0.3))
        _draw_move(axes, curve, moves[a, b], written[-1])
    remarks = ["With every input at zero."] if model.n_inputs else []
    if is_faint.any():
        remarks.append(
            f"Not drawn: {is_faint.sum()} moves, each under {FAINTEST:.0%} of a state's exits."
        )
    axes.text(0, 0, " ".join(remarks), transform=axes.transAxes, color="0.4", size=8)


def _canvas(figure: "Figure", places: Any) -> "Axes":
    across, up = RADIUS + 1.1, RADIUS + (1.0 if len(places) > 2 else 0.25)
    left, right = places.real.min() - across, places.real.max() + across
    bottom, top = places.imag.min() - up, places.imag.max() + up
    figure.set_size_inches(right - left, top - bottom)
    axes = figure.subplots()
    axes.set(xlim=(left, right), ylim=(bottom, top), aspect="equal")
    axes.set_axis_off()
    return axes


def _notes(model: HMM, state: int) -> list[str]:
    notes, family = [f"start {chance(round(model.start[state], 3))}"], model.emissions
    if isinstance(family, Categorical):
        row, symbols = family.probabilities[state], family.symbols or range(family.n_symbols)
        likeliest = sorted(np.argsort(-row, kind="stable")[:MOST_VALUES])
        return notes + [f"{clipped(symbols[k], 12)} {chance(row[k])}" for k in likeliest]
    means = family.expected_value()
    if means is not None and np.size(means[state]) <= MOST_VALUES:
        notes += [f"mean {mean:.4g}" for mean in np.ravel(means[state])]
    return notes


def _draw_state(axes: "Axes", place: complex, name: str, notes: list[str]) -> None:
    x, y = place.real, place.imag
    axes.add_patch(Circle((x, y), RADIUS, facecolor="#e4eef8", edgecolor=INK))
    y += 0.06 * len(notes) - 0.06
    size = min(11, 105 / max(len(name), 1))
    axes.text(x, y, name, ha="center", va="bottom", weight="bold", size=size)
    axes.text(x, y - 0.03, "\n".join(notes), ha="center", va="top", size=7.5, color="0.25")


def _arc(source: complex, target: complex) -> list[complex]:
    """The four points of a Bezier curve that keeps to the left of the way back."""
    way = (target - source) / abs(target - source)
    begin, end = source + RADIUS * way * np.exp(0.25j), target - RADIUS * way * np.exp(-0.25j)
    third, bulge = (end - begin) / 3, 0.18j * way
    return [begin, begin + third + bulge, end - third + bulge, end]


def _loop(place: complex, outwards: complex) -> list[complex]:
    reaches, turns = RADIUS + np.array([0, 0.8, 0.8, 0]), np.array([0.3, 0.4, -0.4, -0.3])
    return list(place + outwards * reaches * np.exp(1j * turns))


def _free_spot(curve: list[complex], taken: list[complex], at: float) -> complex:
    """A point of the curve, about the share `at` along it, with room for a number."""
    spots = [
        sum(math.comb(3, k) * t**k * (1 - t) ** (3 - k) * point for k, point in enumerate(curve))
        for t in at + np.array([0, -0.08, 0.08, -0.16, 0.16, 0.24, 0.32])
    ]
    gaps = np.subtract.outer(spots, taken)
    clashes = ((abs(gaps.real) < 0.6) & (abs(gaps.imag) < 0.2)).sum(axis=1)
    return complex(spots[clashes.argmin()])


def _draw_move(axes: "Axes", curve: list[complex], probability: float, spot: complex) -> None:
    path = Path([(p.real, p.imag) for p in curve], [Path.MOVETO, *[Path.CURVE4] * 3])
    style: dict[str, Any] = {"arrowstyle": "-|>", "mutation_scale": 13, "color": INK}
    axes.add_patch(FancyArrowPatch(path=path, linewidth=0.6 + 1.8 * probability, **style))
    box = {"facecolor": "white", "edgecolor": "none", "pad": 1.5}
    axes.text(spot.real, spot.imag, chance(probability), ha="center", va="center", bbox=box)


def _draw_matrix(figure: "Figure", model: HMM, links: Any) -> None:
    """A mark for each link, so that a large sparse model is never made dense."""
    n = model.n_states
    figure.set_size_inches(9, 8)
    axes = figure.subplots()
    marks = axes.scatter(
        links.col,
        links.row,
        c=links.data.clip(min=1e-4),
        s=max(400 / n, 1) ** 2,
        marker="s",
        linewidths=0,
        cmap="Blues",
        norm=LogNorm(1e-4, 1),
        rasterized=True,
    )
    figure.colorbar(marks, label="probability of the move", shrink=0.6, format="%g")
    axes.set(xlabel="to", ylabel="from", xlim=(-1, n), ylim=(n, -1), aspect="equal")
    if n <= MOST_NAMED:
        axes.set_xticks(range(n), state_names(model), rotation=90, size=7)
        axes.set_yticks(range(n), state_names(model), size=7)
