"""Turns an adapter's drawing into a picture file."""

import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING

from hmmapps.console.messages import warn
from hmmapps.console.progress import working
from hmmapps.errors import BadInputError
from hmmapps.io.outputs import open_binary_output
from hmmapps.io.sources import PathLike

if TYPE_CHECKING:
    from matplotlib.figure import Figure

ENDINGS = (".png", ".svg", ".pdf")
STYLE = {
    "text.parse_math": False,  # a `$` in a user's text is a dollar sign
    "axes.spines.top": False,
    "axes.spines.right": False,
    "font.size": 9,
}


def check_picture_name(path: PathLike) -> None:
    if not str(path).lower().endswith(ENDINGS):
        raise BadInputError(f"{path}: a plot's name must end in one of {', '.join(ENDINGS)}")


@working("drawing")
def save_picture(path: PathLike, draw: Callable[["Figure"], None]) -> None:
    from matplotlib import style
    from matplotlib.figure import Figure

    check_picture_name(path)
    with style.context(STYLE), warnings.catch_warnings(record=True) as complaints:
        figure = Figure(figsize=(10, 5), dpi=110, layout="constrained")
        draw(figure)
        with open_binary_output(path) as file:
            figure.savefig(file, format=str(path).lower().rpartition(".")[2])
    if complaints:  # one line, not one for each glyph that the font lacks
        warn(f"{path}: {complaints[0].message}")
