"""The trellis of a short sequence: a column of states for each step."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from matplotlib import colormaps
from matplotlib.collections import LineCollection

from hmmapps.console.user_text import shorten
from hmmapps.diagrams.captions import format_state_names
from hmmapps.errors import BadInputError
from hmmapps.io.plots import save_plot
from hmmapps.io.sources import PathLike
from hmmcore import HMM
from hmmcore.arrays import Array
from hmmcore.models.hmm import Pandas

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Steps: TypeAlias = "Sequence[Any] | Array | Pandas"

MAX_STEPS = 30
MAX_STATES = 12


def plot_trellis(model: HMM, x: Steps, path: PathLike) -> None:
    """Save the diagram of `draw_trellis` to a file.

    Args:
        model: A model with at most 12 states.
        x: One sequence of at most 30 observations.
        path: A .png, .svg or .pdf file.
    """
    save_plot(path, lambda figure: draw_trellis(figure, model, x))


def draw_trellis(figure: "Figure", model: HMM, x: Steps) -> None:
    """Draw a trellis, with the posterior probabilities, the transitions and the Viterbi path.

    Args:
        figure: An empty matplotlib figure, which is resized to fit.
        model: A model with at most 12 states.
        x: One sequence of at most 30 observations.
    """
    if model.n_states > MAX_STATES or len(x) > MAX_STEPS:
        raise BadInputError(f"a trellis shows at most {MAX_STATES} states and {MAX_STEPS} steps")
    smoothed = model.smooth(x)
    if isinstance(smoothed, list) or len(smoothed) != len(x):
        raise BadInputError("a trellis shows one sequence; give several rows as an array")
    smoothed, path = np.asarray(smoothed), np.asarray(model.viterbi(x).states)
    steps, n = smoothed.shape
    figure.set_size_inches(max(1.2 + 0.95 * steps, 5), 1.1 + 0.8 * n)
    axes = figure.subplots()

    allowed = np.argwhere(model.mean_moves().toarray())
    edges = [[(t, a), (t + 1, b)] for t in range(steps - 1) for a, b in allowed]
    axes.add_collection(LineCollection(edges, colors="0.8", linewidths=0.8, zorder=1))
    axes.plot(path, color="#e07b00", linewidth=3.5, zorder=2, label="most probable path")
    for (t, state), probability in np.ndenumerate(smoothed):
        shade = colormaps["Blues"](0.9 * probability)
        axes.scatter(t, state, s=850, color=shade, edgecolors="0.3", linewidths=0.8, zorder=3)
        ink = "white" if probability > 0.6 else "black"
        axes.text(t, state, f"{probability:.2f}", ha="center", va="center", color=ink)

    seen = x.to_numpy() if hasattr(x, "to_numpy") else x
    axes.set_xticks(range(steps), [_format_observation(observation) for observation in seen])
    axes.set_yticks(range(n), format_state_names(model))
    axes.set(xlim=(-0.5, steps - 0.5), ylim=(n - 0.5, -0.5))
    axes.set_xlabel("observed; a circle holds its state's probability, given all the steps")
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    figure.legend(loc="outside upper right", frameon=False)


def _format_observation(observation: Any) -> str:
    values = np.ravel(observation).tolist()[:3]
    return "\n".join(f"{v:.3g}" if isinstance(v, float) else shorten(v, 12) for v in values)
