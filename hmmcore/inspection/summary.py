"""`Summary`: tables of estimates, shown as text, as HTML or as DataFrames."""

import html
import math
import textwrap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from hmmcore.arrays import Floats
from hmmcore.inspection.names import make_printable, shorten

if TYPE_CHECKING:
    import pandas as pd

_MAX_ROWS, _MAX_COLUMNS, _WIDTH = 30, 12, 100
_DIGITS, _MAX_DECIMALS = 4, 6

Grid = list[list[str]]


class Table(NamedTuple):
    """Estimates (rows, columns) under a title, with their standard errors if they are known."""

    title: str
    rows: list[Any]
    columns: list[Any]
    values: Floats
    errors: Floats | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Summary:
    """A model's estimates by name. It prints as text, and shows as tables in a notebook.

    The tables are `"emissions"`, `"states"` (start, long-run fraction and mean duration) and
    `"transitions"`. Some models add `"shared"`, for emission parameters that all states share,
    `"durations"`, or `"coefficients"` and `"start"`, for the parameters behind the transition
    matrix and the start. Printing shortens a long table, but its DataFrame is whole.

    Attributes:
        title: The kind of model, in words.
        tables: The numbers behind `estimates` and `errors`, which need no pandas.
        statistics: For a fit, its `log_likelihood`, `n_parameters`, `aic`, `bic`, `n_observations`,
            `n_sequences`, `converged`, `stop_reason`, `n_starts` and `n_best_starts`.
        notes: What is left out, and why.
    """

    title: str
    tables: dict[str, Table]
    statistics: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    @property
    def estimates(self) -> "dict[str, pd.DataFrame]":
        """Each table as a DataFrame."""
        return {name: _to_frame(table, table.values) for name, table in self.tables.items()}

    @property
    def errors(self) -> "dict[str, pd.DataFrame]":
        """Their standard errors: 0 if a value is fixed, and NaN if it is unknown."""
        return {
            name: _to_frame(table, np.nan if table.errors is None else table.errors)
            for name, table in self.tables.items()
        }

    def to_dict(self) -> dict[str, Any]:
        """Return text, numbers and arrays that `write_archive` can store."""
        tables = {name: table._asdict() for name, table in self.tables.items()}
        rest = {"statistics": dict(self.statistics), "notes": list(self.notes)}
        return {"title": self.title, "tables": tables} | rest

    @classmethod
    def from_dict(cls, content: Mapping[str, Any]) -> Self:
        """Rebuild a summary from the result of `to_dict`."""
        tables = {name: Table(**table) for name, table in content["tables"].items()}
        return cls(content["title"], tables, content["statistics"], content["notes"])

    def __repr__(self) -> str:
        blocks = [_wrap(self._list_headlines())]
        for table in self.tables.values():
            blocks.append(f"{_make_title(table)}\n{_lay_out(_format_cells(table))}")
        return "\n\n".join(filter(None, [*blocks, _wrap(self._list_notes())]))

    def _repr_html_(self) -> str:
        blocks = [_tag("p", "<br>".join(map(_escape, self._list_headlines())))]
        for table in self.tables.values():
            head, *body = ([_escape(cell) for cell in row] for row in _format_cells(table))
            rows = [
                _tag("tr", _tag("th", label) + "".join(_tag("td", cell) for cell in cells))
                for label, *cells in body
            ]
            parts = (
                _tag("caption", _escape(_make_title(table))),
                _tag("thead", _tag("tr", "".join(_tag("th", cell) for cell in head))),
                _tag("tbody", "".join(rows)),
            )
            blocks.append(_tag("table", "".join(parts)))
        blocks += [_tag("p", _escape(note)) for note in self._list_notes()]
        return _tag("div", "\n".join(blocks))

    def _list_headlines(self) -> Iterator[str]:
        yield make_printable(self.title)
        if not (found := self.statistics):
            return
        sequences = format_count(found["n_sequences"], "sequence")
        yield f"Fitted to {format_count(found['n_observations'], 'step')} in {sequences}"
        yield (
            f"Log-likelihood {found['log_likelihood']:.3f}, "
            f"{format_count(found['n_parameters'], 'parameter')}, "
            f"AIC {found['aic']:.2f}, BIC {found['bic']:.2f}"
        )
        end = "Converged" if found["converged"] else f"NOT converged ({found['stop_reason']})"
        if found["n_starts"] == 1:
            yield f"{end}, from one start"
        else:
            best, tried = found["n_best_starts"], found["n_starts"]
            yield f"{end}; {best} of {tried} starts reached this optimum"

    def _list_notes(self) -> Iterator[str]:
        errors = [table.errors for table in self.tables.values() if table.errors is not None]
        if errors:
            note = "Standard errors are in parentheses."
            if any(np.isnan(each).any() for each in errors):
                note += " (-): at the edge of its range, or not determined by the data."
            yield note
        yield from map(make_printable, self.notes)


def format_count(count: float, noun: str) -> str:
    return f"{count:,.10g} {noun}{'s' * (count != 1)}"


def _to_frame(table: Table, values: Any) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame(np.full(table.values.shape, values), table.rows, table.columns)


def _make_title(table: Table) -> str:
    sizes = zip(table.values.shape, (_MAX_ROWS, _MAX_COLUMNS), ("rows", "columns"), strict=True)
    cuts = [f"{most} of {size:,} {what}" for size, most, what in sizes if size > most]
    return make_printable(table.title) + (f" [the first {' and '.join(cuts)}]" if cuts else "")


def _format_cells(table: Table) -> Grid:
    """Return the header and the rows that are shown, each with its label first."""
    shown = np.s_[:_MAX_ROWS, :_MAX_COLUMNS]
    values = table.values[shown]
    errors = np.zeros(values.shape) if table.errors is None else table.errors[shown]
    grid = [["", *map(shorten, table.columns[:_MAX_COLUMNS])]]
    for label, row, own in zip(table.rows, values, errors, strict=False):
        # The intercept of a far covariate, such as a year, would round the slopes away.
        cut = int(table.columns[0] == "intercept" and abs(row[0]) > 100 * np.abs(row).min())
        cells = (*_format_row(row[:cut], own[:cut]), *_format_row(row[cut:], own[cut:]))
        grid.append([shorten(label), *cells])
    return grid


def _format_row(values: Floats, errors: Floats) -> Iterator[str]:
    """Give a row's numbers the same decimals: a few digits, and enough to show the least error."""
    sizes = np.abs(values[np.isfinite(values) & (values != 0)])
    halves = sizes[sizes >= sizes.max(initial=0) / 1e3] / 2  # A median adds two, and may overflow.
    decimals = _count_decimals(2 * np.median(halves)) if len(sizes) else 0
    if len(known := errors[errors > 0]):
        decimals = max(decimals, _count_decimals(np.median(known)) - _DIGITS + 2)
    for value, error in zip(values.tolist(), errors.tolist(), strict=True):
        text = _format_number(value, decimals, _DIGITS + 2 if error > 0 else _DIGITS)
        yield text + (f" ({_format_number(error, decimals, 2)})" if error else "")


def _count_decimals(size: float) -> int:
    """Return the decimals that show a number's first digits. A probability gets as many as 1.0."""
    power = math.floor(math.log10(size))
    return max(_DIGITS - 1 - (0 if power == -1 else power + (power < 0)), 0)


def _format_number(value: float, decimals: int, digits: int) -> str:
    if math.isnan(value):
        return "-"
    if value == 0:
        return "0"
    if abs(value) >= 1e12 or (decimals > _MAX_DECIMALS and abs(value) < 1e-3):
        return f"{value:.{digits - 1}e}"
    return f"{value:z.{decimals}f}"


def _lay_out(grid: Grid) -> str:
    """Align the cells, and continue below with the columns that do not fit on a line."""
    labels, *columns = zip(*grid, strict=True)
    margin = [f"  {label:<{max(map(len, labels))}}" for label in labels]
    blocks = [margin]
    for head, *cells in columns:
        values, _, errors = zip(*(cell.partition(" ") for cell in cells), strict=True)
        value_width, error_width = max(map(len, (head, *values))), max(map(len, errors))
        pairs = zip((head, *values), ("", *errors), strict=True)
        texts = [
            f"  {value:>{value_width}}" + f" {error:<{error_width}}" * bool(error_width)
            for value, error in pairs
        ]
        if len(blocks[-1][0]) + len(texts[0]) > _WIDTH:
            blocks.append(margin)
        blocks[-1] = [line + text for line, text in zip(blocks[-1], texts, strict=True)]
    return "\n".join(line.rstrip() for block in blocks for line in block)


def _wrap(paragraphs: Iterator[str]) -> str:
    return "\n".join(textwrap.fill(text, _WIDTH) for text in paragraphs)


def _escape(text: str) -> str:
    """Escape markup. A notebook would take what lies between two dollar signs as a formula."""
    return html.escape(text).replace("$", "<span>$</span>")


def _tag(name: str, content: str) -> str:
    return f"<{name}>{content}</{name}>"
