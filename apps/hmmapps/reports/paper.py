"""A paper in Markdown, put together block by block."""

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
    """Anyone's text, as Markdown that shows just that text within a line."""
    return MARKUP.sub(r"\\\g<0>", printable(str(text)))


def number(value: float | None, interval: Interval = None, digits: int = 3) -> str:
    """As in `0.915 (0.902 to 0.927)`."""
    if value is None:
        return UNDEFINED
    ends = " to ".join(f"{end:z,.{digits}f}" for end in interval or ())
    return f"{value:z,.{digits}f}" + (f" ({ends})" if ends else "")


def percent(share: float | None, interval: Interval = None, digits: int = 1) -> str:
    """As in `91.5% (90.2 to 92.7)`."""
    if share is None:
        return UNDEFINED
    text = number(100 * share, [100 * end for end in interval or ()], digits)
    value, space, ends = text.partition(" ")
    return f"{value}%{space}{ends}"


class Paper:
    """A report's text, tables and pictures, as they are added."""

    def __init__(self, data: Sequence[Metrics] = (), recorded_peers: Collection[str] = ()) -> None:
        self.blocks: list[str] = []
        self.pictures: dict[str, Callable[[Figure], None]] = {}
        self._data, self._recorded_peers = data, recorded_peers

    def section(self, title: str) -> None:
        self.blocks.append(f"## {escape(title)}")

    def text(self, markdown: str) -> None:
        """Add paragraphs, which may be indented. Pass words from the data through `escape`."""
        if markdown.strip():
            self.blocks.append(textwrap.dedent(markdown).strip())

    def table(self, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        """Cells are plain text. One that names a peer that was not rerun is marked."""
        self._add_table([[self._cell(cell) for cell in row] for row in (header, *rows)])

    def picture(self, name: str, caption: str, draw: Callable[["Figure"], None]) -> None:
        """Add `name`.png, which `draw` draws on an empty figure. The caption is plain text."""
        if not re.fullmatch(r"[\w-]+", name) or f"{name}.png" in self.pictures:
            raise ValueError(f"a picture needs a name of its own, of letters and digits: {name!r}")
        self.pictures[f"{name}.png"] = draw
        shown = escape(" ".join(caption.split()))
        self.blocks += [f"![{shown}]({name}.png)", f"*{shown}*"]

    def credits(self) -> None:
        """A table of the data sets that have a credit in the catalogue."""
        names: dict[tuple[str, str, str], list[str]] = {}
        for entry in self._data:
            if "credit" in entry:
                origin = entry["credit"], entry["licence"], entry["source"]
                names.setdefault(origin, []).append(entry["name"])
        if names:
            rows = (
                [escape(", ".join(own)), _link(credit, source), escape(licence)]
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

    def _cell(self, value: object) -> str:
        if value is None or isinstance(value, float):
            return number(value)
        if isinstance(value, int):
            return f"{value:,}"
        return escape(value) + (f" {RECORDED_MARK}" if value in self._recorded_peers else "")


def _link(text: str, address: str) -> str:
    if not address.startswith(("https://", "http://")):
        return escape(f"{text} ({address})")
    return f"[{escape(text)}]({quote(address, safe=':/?=&%+#')})"
