"""Formats scores as text and as JSON."""

import json
import math
from collections.abc import Iterator, Mapping
from typing import Any

from hmmapps.console.user_text import printable
from hmmapps.lazy import lazy_imports
from hmmapps.metrics import Table

with lazy_imports():
    from rich import cells

FLOAT_DIGITS = 17  # enough to represent any float exactly


def format_metrics(metrics: Mapping[str, Any]) -> str:
    """Format scores as `hmm APP evaluate` prints them.

    Args:
        metrics: Scores by name. They may nest, and may hold `Table`s.

    Returns:
        Two columns of names and values, with nested scores indented, followed by the tables.
    """
    entries = list(_walk_entries(metrics))
    rows = [
        ("  " * (len(path) - 1) + path[-1], _format_cell(to_json_value(value)))
        for path, value in entries
        if not isinstance(value, Table)
    ]
    width = max((len(name) for name, _ in rows), default=0)
    blocks = ["\n".join(f"{name:<{width}}  {value}".rstrip() for name, value in rows)]
    for path, value in entries:
        if isinstance(value, Table) and value:
            blocks.append("\n  ".join([": ".join(path), *_format_table(value)]))
    return "\n\n".join(filter(None, blocks))


def metrics_to_json(metrics: Mapping[str, Any]) -> str:
    return json.dumps(to_json_value(metrics), indent=2, ensure_ascii=False)


def to_json_value(value: Any, digits: int = FLOAT_DIGITS) -> Any:
    """Convert numpy's values to Python's, round floats to `digits`, and make NaN and inf None."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(name): to_json_value(inner, digits) for name, inner in value.items()}
    if isinstance(value, list | tuple):
        return [to_json_value(inner, digits) for inner in value]
    if isinstance(value, float):
        return float(f"{value:.{digits}g}") if math.isfinite(value) else None
    return value


def _walk_entries(metrics: Mapping[str, Any], *path: str) -> Iterator[tuple[tuple[str, ...], Any]]:
    for name, value in metrics.items():
        here = (*path, _format_name(name))
        if isinstance(value, Mapping):
            yield here, ""
            yield from _walk_entries(value, *here)
        else:
            yield here, value


def _format_table(table: Table) -> Iterator[str]:
    rows = to_json_value(table[: table.shown])
    columns = []
    for name, first in rows[0].items():
        texts = [_format_name(name), *(_format_cell(row[name], separator=" ") for row in rows)]
        width = max(map(cells.cell_len, texts))  # a CJK character takes two columns, an accent none
        pad = str.ljust if isinstance(first, str | list) else str.rjust
        columns.append([pad(text, width + len(text) - cells.cell_len(text)) for text in texts])
    yield from ("  ".join(line).rstrip() for line in zip(*columns, strict=True))
    if len(table) > len(rows):
        yield f"and {len(table) - len(rows):,} more, which --json lists"


def _format_name(name: object) -> str:
    return printable(str(name)).replace("_", " ")


def _format_cell(value: Any, separator: str = ", ") -> str:
    if isinstance(value, list):
        return separator.join(map(_format_cell, value))
    if isinstance(value, float):
        return f"{value:.4f}"
    return "n/a" if value is None else printable(str(value))
