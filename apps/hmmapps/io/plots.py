"""Saves a plot as a .png, .svg or .pdf file."""

from __future__ import annotations

import warnings
from collections.abc import Callable

from hmmapps.console.messages import warn
from hmmapps.console.progress import show_progress
from hmmapps.errors import BadInputError
from hmmapps.io.outputs import open_binary_output
from hmmapps.io.sources import PathLike
from hmmapps.lazy import lazy_imports

with lazy_imports():
    from matplotlib import figure as mpl_figure
    from matplotlib import style

EXTENSIONS = (".png", ".svg", ".pdf")
STYLE = {
    "text.parse_math": False,  # a `$` in a user's text is a dollar sign
    "axes.spines.top": False,
    "axes.spines.right": False,
    "font.size": 9,
}


def check_plot_name(path: PathLike) -> None:
    if not str(path).lower().endswith(EXTENSIONS):
        raise BadInputError(f"{path}: a plot's name must end in one of {', '.join(EXTENSIONS)}")


@show_progress("drawing")
def save_plot(path: PathLike, draw: Callable[[mpl_figure.Figure], None]) -> None:
    """Call `draw` on an empty figure in the suite's style, and write the file atomically."""
    check_plot_name(path)
    with style.context(STYLE), warnings.catch_warnings(record=True) as caught:
        figure = mpl_figure.Figure(figsize=(10, 5), dpi=110, layout="constrained")
        draw(figure)
        with open_binary_output(path) as file:
            figure.savefig(file, format=str(path).lower().rpartition(".")[2])
    if caught:  # one line, not one for each glyph that the font lacks
        warn(f"{path}: {caught[0].message}")
