"""A plot of the first sentences, with each token above its tag."""

from collections.abc import Iterator
from itertools import islice

from matplotlib import colormaps
from matplotlib.figure import Figure

from hmmapps.console.user_text import shorten
from hmmapps.pos.data.sentence import Sentence

ROW_CHARACTERS = 112
MAX_ROWS = 7
MAX_TEXT_LENGTH = 30

PlacedToken = tuple[float, str, str]  # centre, word, tag


def draw_sentences(figure: Figure, sentences: list[Sentence]) -> None:
    rows = list(
        islice((row for sentence in sentences for row in _wrap_sentence(sentence)), MAX_ROWS)
    )
    figure.set_layout_engine("none")
    figure.set_size_inches(10, 0.6 * (len(rows) + 1))
    axes = figure.add_axes((0.03, 0, 0.94, 1), xlim=(0, ROW_CHARACTERS), ylim=(len(rows), -1))
    axes.set_axis_off()
    axes.text(0, -0.5, "The first sentences and their tags", size=12, weight="bold")

    # Related tags mostly start alike (NN, NNS, NNP), and so share a colour.
    prefixes = sorted({tag[:2] for row in rows for _, _, tag in row})
    palette = colormaps["tab20"]
    for y, row in enumerate(rows):
        for x, word, tag in row:
            colour = palette(prefixes.index(tag[:2]) % palette.N, alpha=0.45)
            box = {"boxstyle": "round,pad=0.25", "facecolor": colour, "linewidth": 0}
            axes.text(x, y + 0.1, word, ha="center", family="monospace", size=10)
            axes.text(x, y + 0.45, tag, ha="center", family="monospace", size=8, bbox=box)


def _wrap_sentence(sentence: Sentence) -> Iterator[list[PlacedToken]]:
    row: list[PlacedToken] = []
    used = 0
    for word, tag in sentence.pairs:
        word, tag = shorten(word, MAX_TEXT_LENGTH), shorten(tag or "", MAX_TEXT_LENGTH)
        width = max(len(word), len(tag))
        if used + width > ROW_CHARACTERS:
            yield row
            row, used = [], 0
        row.append((used + width / 2, word, tag))
        used += width + 1
    if row:
        yield row
