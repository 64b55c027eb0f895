"""The files under reports/. Nothing there is replaced unless `hmm report` wrote it."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from hmmapps.errors import BadInputError
from hmmapps.io.outputs import open_binary_output
from hmmapps.io.plots import save_plot
from hmmapps.lazy import lazy_imports
from hmmapps.reports.building.composing import SIGNATURE

with lazy_imports():
    from PIL import Image

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PAPER = "README.md"
PAGE = "index.html"
PLOT_LINK = re.compile(r"^!\[.*\]\(([\w-]+\.png)\)$", re.MULTILINE)
PALETTE_SIZE = 128


def is_generated(file: Path) -> bool:
    """Return whether `hmm report` wrote this file."""
    if not file.is_file():
        return False
    with file.open("rb") as opened:
        return SIGNATURE.encode() in opened.read(200)


def check_replaceable(file: Path) -> None:
    if file.exists() and not is_generated(file):
        raise BadInputError(f"{file}: `hmm report` did not write this; choose a folder with -o")


def check_report_folder(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise BadInputError(f"{folder}: this is a file; choose a folder with -o")
    if folder.exists() and any(folder.glob("[!.]*")) and not is_generated(folder / PAPER):
        raise BadInputError(f"{folder}: `hmm report` did not write this; choose a folder with -o")


def read_paper(folder: Path) -> str | None:
    file = folder / PAPER
    return file.read_text(encoding="utf-8-sig", errors="replace") if file.is_file() else None


def list_plots(folder: Path) -> list[Path]:
    """Return the plots that the folder's paper shows."""
    files = (folder / name for name in PLOT_LINK.findall(read_paper(folder) or ""))
    return [file for file in files if file.is_file()]


def render_small_png(draw: Callable[["Figure"], None]) -> bytes:
    """Render a plot as a palette PNG, which takes a third of the space in a repository."""
    with TemporaryDirectory() as scratch:
        save_plot(file := Path(scratch, "plot.png"), draw)
        with Image.open(file) as image:
            small = image.convert("RGB").quantize(PALETTE_SIZE, Image.Quantize.MAXCOVERAGE)
        small.save(file, optimize=True)
        return file.read_bytes()


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    """Write each file atomically, and remove the plots that the new paper does not show."""
    outdated = [file for file in list_plots(folder) if file.name not in files]
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        with open_binary_output(folder / name) as file:
            file.write(content)
    for plot in outdated:
        plot.unlink()
