"""The files under reports/. Nothing there is replaced unless `hmm report` wrote it."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from hmmapps.errors import BadInputError
from hmmapps.io.outputs import open_binary_output
from hmmapps.io.pictures import save_picture
from hmmapps.reports.building.composing import SIGNATURE

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PAPER = "README.md"
PAGE = "index.html"
PICTURE = re.compile(r"^!\[.*\]\(([\w-]+\.png)\)$", re.MULTILINE)
COLOURS = 128


def is_ours(file: Path) -> bool:
    if not file.is_file():
        return False
    with file.open("rb") as opened:
        return SIGNATURE.encode() in opened.read(200)


def refuse_to_replace(file: Path) -> None:
    if file.exists() and not is_ours(file):
        raise BadInputError(f"{file}: `hmm report` did not write this; choose a folder with -o")


def refuse_to_fill(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise BadInputError(f"{folder}: this is a file; choose a folder with -o")
    if folder.exists() and any(folder.glob("[!.]*")) and not is_ours(folder / PAPER):
        raise BadInputError(f"{folder}: `hmm report` did not write this; choose a folder with -o")


def read_paper(folder: Path) -> str | None:
    file = folder / PAPER
    return file.read_text(encoding="utf-8-sig", errors="replace") if file.is_file() else None


def pictures_in(folder: Path) -> list[Path]:
    """Those that its paper shows."""
    files = (folder / name for name in PICTURE.findall(read_paper(folder) or ""))
    return [file for file in files if file.is_file()]


def small_png(draw: Callable[["Figure"], None]) -> bytes:
    """A palette makes a chart a third of the size, which counts in a repository."""
    from PIL import Image

    with TemporaryDirectory() as scratch:
        save_picture(file := Path(scratch, "picture.png"), draw)
        with Image.open(file) as image:
            small = image.convert("RGB").quantize(COLOURS, Image.Quantize.MAXCOVERAGE)
        small.save(file, optimize=True)
        return file.read_bytes()


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    """Write each file whole, and remove the pictures that the new paper no longer shows."""
    outdated = [file for file in pictures_in(folder) if file.name not in files]
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        with open_binary_output(folder / name) as file:
            file.write(content)
    for picture in outdated:
        picture.unlink()
