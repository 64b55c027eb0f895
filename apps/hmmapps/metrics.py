"""Scores that several apps share, and how scores are printed."""

import json
import math
from collections.abc import Iterator, Mapping
from typing import Any

Metrics = dict[str, Any]
"""Names to plain numbers, strings, None (undefined) or further Metrics."""


def ratio(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None


def precision_recall_f1(
    correct: float, predicted: float, actual: float, *, found: float | None = None
) -> Metrics:
    """Score `predicted` calls, of which `correct` are right, against `actual` true things.

    `found` counts the true things that were hit, where that differs from `correct`: with
    matching by overlap, two calls can hit one thing.
    """
    precision = ratio(correct, predicted)
    recall = ratio(correct if found is None else found, actual)
    if precision and recall:
        f1: float | None = 2 * precision * recall / (precision + recall)
    else:
        f1 = 0.0 if predicted or actual else None
    return {"precision": precision, "recall": recall, "f1": f1}


def format_metrics(metrics: Mapping[str, Any]) -> str:
    """Lay scores out in two columns, nested ones indented under their name."""
    rows = list(_rows(metrics, indent=""))
    width = max((len(name) for name, _ in rows), default=0)
    return "\n".join(f"{name:<{width}}  {value}".rstrip() for name, value in rows)


def metrics_to_json(metrics: Mapping[str, Any]) -> str:
    return json.dumps(_plain(metrics), indent=2, ensure_ascii=False)


def _rows(metrics: Mapping[str, Any], indent: str) -> Iterator[tuple[str, str]]:
    for name, value in _plain(metrics).items():
        title = indent + name.replace("_", " ")
        if isinstance(value, dict):
            yield title, ""
            yield from _rows(value, indent + "  ")
        else:
            yield title, _cell(value)


def _cell(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_cell, value))
    if isinstance(value, float):
        return f"{value:.4f}"
    return "n/a" if value is None else str(value)


def _plain(value: Any) -> Any:
    """Replace numpy's numbers with Python's, and what JSON cannot say (NaN, inf) with None."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(name): _plain(inner) for name, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(inner) for inner in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
