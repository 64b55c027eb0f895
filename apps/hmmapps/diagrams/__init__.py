"""Pictures of a model itself: its states, and the trellis of a few steps."""

from typing import Any

from hmmapps.diagrams.state_graph import draw_state_graph
from hmmapps.diagrams.trellis import draw_trellis
from hmmapps.io.pictures import save_picture
from hmmapps.io.sources import PathLike
from hmmcore import HMM

__all__ = ["draw_state_graph", "draw_trellis", "plot_state_graph", "plot_trellis"]


def plot_state_graph(model: HMM, path: PathLike) -> None:
    """Write `draw_state_graph`'s picture to a .png, .svg or .pdf file."""
    save_picture(path, lambda figure: draw_state_graph(figure, model))


def plot_trellis(model: HMM, x: Any, path: PathLike) -> None:
    """Write `draw_trellis`'s picture to a .png, .svg or .pdf file."""
    save_picture(path, lambda figure: draw_trellis(figure, model, x))
