"""Plot a profile's sequence logo, or a map of the domains that a search found."""

from collections import Counter, defaultdict
from functools import cache
from math import ceil

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.patches import Patch
from matplotlib.path import Path
from matplotlib.textpath import TextPath
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Affine2D

from hmmapps import printable
from hmmapps.genome.profile.data.alphabets import DNA
from hmmapps.genome.profile.data.family import Family
from hmmapps.genome.profile.data.hits import Hit, Search
from hmmapps.genome.profile.model.scoring import relative_entropy

MAX_COLUMNS_DRAWN, MAX_TARGETS_DRAWN, MAX_FAMILIES_NAMED = 1200, 40, 10

_OTHER_COLOUR = (0.0, 0.0, 0.0, 1.0)
_COLUMNS_PER_ROW = 80
_MIN_LETTER_HEIGHT = 0.01  # bits
_BASE_COLOURS = {"A": "#009e73", "C": "#0072b2", "G": "#e69f00", "T": "#d55e00"}
_GROUP_COLOURS = {
    "AVLIMFW": "#333333",
    "DE": "#d55e00",
    "KRH": "#0072b2",
    "STNQY": "#009e73",
    "GPC": "#e69f00",
}
_AMINO_ACID_COLOURS = {
    letter: colour for letters, colour in _GROUP_COLOURS.items() for letter in letters
}


def draw_logo(figure: Figure, family: Family) -> None:
    """Draw a stack per column: its height is the relative entropy, divided up by probability."""
    bits = relative_entropy(family.alphabet, family.emissions)
    n = min(len(bits), MAX_COLUMNS_DRAWN)
    width = ceil(n / ceil(n / _COLUMNS_PER_ROW))
    starts = range(0, n, width)
    figure.set_size_inches(min(max(2 + width / 3, 5), 12), 1.4 + 1.2 * len(starts))
    colours = _BASE_COLOURS if family.alphabet is DNA else _AMINO_ACID_COLOURS
    for axes, start in zip(figure.subplots(len(starts), squeeze=False)[:, 0], starts, strict=True):
        shapes, fills = [], []
        for k in range(start, min(start + width, n)):
            heights, bottom = family.emissions[k] * bits[k], 0.0
            for symbol in np.argsort(heights):
                if heights[symbol] >= _MIN_LETTER_HEIGHT:
                    letter = family.alphabet.letters[symbol]
                    place = Affine2D().scale(0.9, heights[symbol]).translate(k + 0.55, bottom)
                    shapes.append(place.transform_path(_make_glyph(letter)))
                    fills.append(colours[letter])
                bottom += heights[symbol]
        axes.add_collection(PathCollection(shapes, facecolors=fills, linewidths=0))
        axes.set(xlim=(start + 0.5, start + width + 0.5), ylim=(0, max(bits.max(), 2)))
        axes.set_ylabel("bits")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set_xlabel("column")
    figure.suptitle(printable(family.name) + f": the first {n} columns" * (n < len(bits)))


@cache
def _make_glyph(letter: str) -> Path:
    """Return the letter's outline, scaled to the unit square."""
    outline = TextPath(
        (0, 0), letter, prop=FontProperties(family="DejaVu Sans Mono", weight="bold")
    )
    box = outline.get_extents()
    fitting = Affine2D().translate(-box.x0, -box.y0).scale(1 / box.width, 1 / box.height)
    return fitting.transform_path(outline)


def draw_hits(figure: Figure, search: Search) -> None:
    by_target: dict[str, list[Hit]] = defaultdict(list)
    for hit in search.significant:
        by_target[hit.target].append(hit)
    shown = _choose_targets(list(by_target.values()))
    figure.set_size_inches(10, 1.8 + 0.2 * len(shown))
    axes = figure.subplots()
    families = dict.fromkeys(hit.family for hits in shown for hit in hits)
    palette = [colormaps["tab10"](index) for index in range(MAX_FAMILIES_NAMED)]
    named = dict(zip(families, palette, strict=False))
    for row, hits in enumerate(shown):
        axes.plot([0, hits[0].length], [row, row], color="0.7", linewidth=1, zorder=0)
        for hit in reversed(hits):
            spans = [(domain.start, len(domain.letters)) for domain in hit.domains]
            colour = named.get(hit.family, _OTHER_COLOUR)
            axes.broken_barh(spans, (row - 0.35, 0.7), facecolor=(colour, 0.6), edgecolor=colour)
    _name_rows(axes, shown)
    if shown:
        legend = [
            *named.items(),
            *[("other families", _OTHER_COLOUR)] * (len(families) > len(named)),
        ]
        handles = [Patch(color=colour) for _, colour in legend]
        names = [printable(name) for name, _ in legend]
        figure.legend(handles, names, loc="outside lower center", ncols=5)
    axes.set_title(
        f"{len(by_target):,} of {search.n_sequences:,} sequences have a significant hit"
        + f"; here are {len(shown)}, the best of their families" * (len(shown) < len(by_target))
    )


def _choose_targets(targets: list[list[Hit]]) -> list[list[Hit]]:
    """Choose targets round-robin, so that no family fills the map, and group them by family."""
    members: dict[str, list[list[Hit]]] = defaultdict(list)
    for hits in targets:
        members[hits[0].family].append(hits)
    turns = sorted(
        (rank, place) for place, own in enumerate(members.values()) for rank in range(len(own))
    )
    quotas = Counter(place for _, place in turns[:MAX_TARGETS_DRAWN])
    return [hits for place, own in enumerate(members.values()) for hits in own[: quotas[place]]]


def _name_rows(axes: Axes, shown: list[list[Hit]]) -> None:
    names = [f"{printable(best.target[:40])}  E = {best.evalue:.1g}" for best, *_ in shown]
    axes.set_yticks(range(len(shown)), names, fontsize=7)
    axes.set(xlim=(0, None), ylim=(max(len(shown), 1), -1), xlabel="position")
