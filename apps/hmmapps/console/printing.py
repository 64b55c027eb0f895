"""How scores are printed, for people and as JSON."""

import json
import math
from collections.abc import Iterator, Mapping
from typing import Any

from hmmapps.console.user_text import printable
from hmmapps.metrics import Table

EVERY_DIGIT = 17  # of a float


def format_metrics(metrics: Mapping[str, Any]) -> str:
    """Lay scores out in two columns, nested ones indented under their name. Tables come last."""
    entries = list(_entries(metrics))
    rows = [
        ("  " * (len(path) - 1) + path[-1], _cell(plain(value)))
        for path, value in entries
        if not isinstance(value, Table)
    ]
    width = max((len(name) for name, _ in rows), default=0)
    blocks = ["\n".join(f"{name:<{width}}  {value}".rstrip() for name, value in rows)]
    for path, value in entries:
        if isinstance(value, Table) and value:
            blocks.append("\n  ".join([": ".join(path), *_table_lines(value)]))
    return "\n\n".join(filter(None, blocks))


def metrics_to_json(metrics: Mapping[str, Any]) -> str:
    return json.dumps(plain(metrics), indent=2, ensure_ascii=False)


def plain(value: Any, digits: int = EVERY_DIGIT) -> Any:
    """Replace numpy's numbers with Python's, and what JSON cannot say (NaN, inf) with None."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(name): plain(inner, digits) for name, inner in value.items()}
    if isinstance(value, list | tuple):
        return [plain(inner, digits) for inner in value]
    if isinstance(value, float):
        return float(f"{value:.{digits}g}") if math.isfinite(value) else None
    return value


def _entries(metrics: Mapping[str, Any], *path: str) -> Iterator[tuple[tuple[str, ...], Any]]:
    for name, value in metrics.items():
        here = (*path, _title(name))
        if isinstance(value, Mapping):
            yield here, ""
            yield from _entries(value, *here)
        else:
            yield here, value


def _table_lines(table: Table) -> Iterator[str]:
    from rich.cells import cell_len  # a Chinese character takes two columns, an accent none

    rows = plain(table[: table.shown])
    columns = []
    for name, first in rows[0].items():
        cells = [_title(name), *(_cell(row[name], separator=" ") for row in rows)]
        width = max(map(cell_len, cells))
        pad = str.ljust if isinstance(first, str | list) else str.rjust
        columns.append([pad(cell, width + len(cell) - cell_len(cell)) for cell in cells])
    yield from ("  ".join(line).rstrip() for line in zip(*columns, strict=True))
    if len(table) > len(rows):
        yield f"and {len(table) - len(rows):,} more, which --json lists"


def _title(name: object) -> str:
    return printable(str(name)).replace("_", " ")


def _cell(value: Any, separator: str = ", ") -> str:
    if isinstance(value, list):
        return separator.join(map(_cell, value))
    if isinstance(value, float):
        return f"{value:.4f}"
    return "n/a" if value is None else printable(str(value))
