"""Builds a report's Markdown block by block."""

import re
import textwrap
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import TYPE_CHECKING
from urllib.parse import quote

from hmmapps.console.user_text import printable
from hmmapps.metrics import Metrics

if TYPE_CHECKING:
    from matplotlib.figure import Figure

RECORDED_MARK = "†"
UNDEFINED = "n/a"
# An underscore inside a word is no markup, and `$` starts a formula on code hosts.
MARKUP = re.compile(r"[\\`*\[\]<>|$~#]|&(?!\w+ )|(?<![^\W_])_|_(?![^\W_])")
FIGURE = re.compile(rf"[-+]?\d[\d,.]*%?( \(.*\))?|{UNDEFINED}|")

Interval = Sequence[float] | None


def escape(text: object) -> str:
    """Escape text, so that Markdown shows it literally within a line.

    Args:
        text: Any value, such as a label from the data.
    """
    return MARKUP.sub(r"\\\g<0>", printable(str(text)))


def number(value: float | None, interval: Interval = None, digits: int = 3) -> str:
    """Format a number with its interval, as in `0.915 (0.902 to 0.927)`.

    Args:
        value: The number. None gives `n/a`.
        interval: Its `(low, high)` interval, if any.
        digits: The number of decimals.
    """
    if value is None:
        return UNDEFINED
    ends = " to ".join(f"{end:z,.{digits}f}" for end in interval or ())
    return f"{value:z,.{digits}f}" + (f" ({ends})" if ends else "")


def percent(share: float | None, interval: Interval = None, digits: int = 1) -> str:
    """Format a fraction as a percentage with its interval, as in `91.5% (90.2 to 92.7)`.

    Args:
        share: The fraction, where 1 is 100%. None gives `n/a`.
        interval: Its `(low, high)` interval, as fractions, if any.
        digits: The number of decimals.
    """
    if share is None:
        return UNDEFINED
    text = number(100 * share, [100 * end for end in interval or ()], digits)
    value, space, ends = text.partition(" ")
    return f"{value}%{space}{ends}"


class Paper:
    """The text, tables and plots of a report. `hmm report` passes one to `Report.write`.

    Args:
        data: The record's entries for the data sets, from which `credits` is made.
        recorded_peers: The peers that were not rerun, which tables mark with a dagger.

    Attributes:
        blocks: The Markdown blocks added so far.
        pictures: The drawing function of each plot, by file name.
    """

    def __init__(self, data: Sequence[Metrics] = (), recorded_peers: Collection[str] = ()) -> None:
        self.blocks: list[str] = []
        self.pictures: dict[str, Callable[[Figure], None]] = {}
        self._data, self._recorded_peers = data, recorded_peers

    def section(self, title: str) -> None:
        """Add a heading.

        Args:
            title: The heading, as plain text.
        """
        self.blocks.append(f"## {escape(title)}")

    def text(self, markdown: str) -> None:
        """Add paragraphs.

        Args:
            markdown: The text, which may be indented. Pass words from the data through `escape`.
        """
        if markdown.strip():
            self.blocks.append(textwrap.dedent(markdown).strip())

    def table(self, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        """Add a table.

        Args:
            header: The columns' titles.
            rows: The cells, as numbers or plain text. A peer that was not rerun is marked.
        """
        self._add_table([[self._format_cell(cell) for cell in row] for row in (header, *rows)])

    def picture(self, name: str, caption: str, draw: Callable[["Figure"], None]) -> None:
        """Add a plot.

        Args:
            name: The file's name without `.png`, unique in this paper.
            caption: The caption, as plain text.
            draw: A function that draws the plot on an empty matplotlib figure.
        """
        if not re.fullmatch(r"[\w-]+", name) or f"{name}.png" in self.pictures:
            raise ValueError(f"a picture needs a name of its own, of letters and digits: {name!r}")
        self.pictures[f"{name}.png"] = draw
        shown = escape(" ".join(caption.split()))
        self.blocks += [f"![{shown}]({name}.png)", f"*{shown}*"]

    def credits(self) -> None:
        """Add a table of the credits and licences of the report's catalogue data sets."""
        names: dict[tuple[str, str, str], list[str]] = {}
        for entry in self._data:
            if "credit" in entry:
                origin = entry["credit"], entry["licence"], entry["source"]
                names.setdefault(origin, []).append(entry["name"])
        if names:
            rows = (
                [escape(", ".join(own)), _format_link(credit, source), escape(licence)]
                for (credit, licence, source), own in names.items()
            )
            self._add_table([["Data", "Credit", "Terms"], *rows])

    def _add_table(self, cells: list[list[str]]) -> None:
        head, *body = cells
        rule = [
            "---:" if all(FIGURE.fullmatch(row[place]) for row in body) else "---"
            for place in range(len(head))
        ]
        self.blocks.append("\n".join(f"| {' | '.join(row)} |" for row in (head, rule, *body)))

    def _format_cell(self, value: object) -> str:
        if value is None or isinstance(value, float):
            return number(value)
        if isinstance(value, int):
            return f"{value:,}"
        return escape(value) + (f" {RECORDED_MARK}" if value in self._recorded_peers else "")


def _format_link(text: str, address: str) -> str:
    if not address.startswith(("https://", "http://")):
        return escape(f"{text} ({address})")
    return f"[{escape(text)}]({quote(address, safe=':/?=&%+#')})"
