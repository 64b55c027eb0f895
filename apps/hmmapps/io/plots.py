"""Saves a plot as a .png, .svg or .pdf file."""

from __future__ import annotations

import io
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

from hmmapps.console.messages import warn
from hmmapps.console.progress import show_progress
from hmmapps.console.user_text import escape_controls
from hmmapps.errors import BadInputError
from hmmapps.io.outputs import is_standard_output, is_stream, open_binary_output
from hmmapps.io.sources import PathLike
from hmmapps.lazy import lazy_imports

with lazy_imports():
    from matplotlib import axis, style, text
    from matplotlib import figure as mpl_figure

EXTENSIONS = (".png", ".svg", ".pdf")
STYLE = {
    "text.parse_math": False,  # a `$` in a user's text is a dollar sign
    "axes.spines.top": False,
    "axes.spines.right": False,
    "font.size": 9,
}


def check_plot_name(path: PathLike) -> None:
    """A stream such as `>(display)` may have no extension. Standard output is for the results."""
    is_bare_stream = not Path(path).suffix and is_stream(path) and not is_standard_output(path)
    if not (is_bare_stream or Path(path).suffix.lower() in EXTENSIONS):
        raise BadInputError(f"{path}: a plot's name must end in one of {', '.join(EXTENSIONS)}")


@show_progress("drawing")
def save_plot(path: PathLike, draw: Callable[[mpl_figure.Figure], None]) -> None:
    """Call `draw` on an empty figure in the suite's style, and write the file atomically."""
    check_plot_name(path)
    with style.context(STYLE), warnings.catch_warnings(record=True) as caught:
        figure = mpl_figure.Figure(figsize=(10, 5), dpi=110, layout="constrained")
        draw(figure)
        _escape_texts(figure)
        # In memory, since a PDF holds offsets, which a stream cannot tell.
        figure.savefig(image := io.BytesIO(), format=Path(path).suffix.lower()[1:] or "png")
    with open_binary_output(path) as file:
        file.write(image.getbuffer())
    if caught:  # one line, not one for each glyph that the font lacks
        warn(f"{path}: {caught[0].message}")


def _escape_texts(figure: mpl_figure.Figure) -> None:
    """Escape control characters, which no font has, and which would make an SVG ill-formed."""
    for artist in figure.findobj():
        if isinstance(artist, text.Text):
            artist.set_text(_escape(artist.get_text()))
        elif isinstance(artist, axis.Axis):  # whose labels are made anew as it is drawn
            _escape_ticks(artist.get_major_formatter())
            _escape_ticks(artist.get_minor_formatter())


def _escape_ticks(formatter: Any) -> None:
    format_ticks = formatter.format_ticks
    formatter.format_ticks = lambda values: list(map(_escape, format_ticks(values)))


def _escape(label: object) -> str:
    return "" if label is None else escape_controls(str(label)).replace("\t", " ")
