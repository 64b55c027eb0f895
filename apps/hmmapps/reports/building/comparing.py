"""Compares recomputed figures with the recorded ones."""

from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from typing import Any

from hmmapps.metrics import Metrics
from hmmapps.reports.report import Report, Tolerance

DEFAULT_TOLERANCE = Tolerance(absolute=0.001, relative=0.001)
NOT_COMPARED = "timings"


def get_tolerances(report: Report) -> dict[str, Tolerance]:
    return {**report.tolerances, "*": report.tolerances.get("*", DEFAULT_TOLERANCE)}


def flatten_figures(value: Any, name: str = "") -> dict[str, Any]:
    """Return the figures to compare, under path-like names such as `treebank/interval/0`."""
    if not isinstance(value, dict | list):
        return {name: value}
    figures: dict[str, Any] = {}
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
        if key != NOT_COMPARED:
            figures |= flatten_figures(inner, f"{name}/{key}" if name else str(key))
    return figures


def find_differences(
    recorded: Metrics, found: Metrics, tolerances: Mapping[str, Tolerance]
) -> Iterator[str]:
    before, now = flatten_figures(recorded), flatten_figures(found)
    for name in before | now:
        if name not in now:
            yield f"{name} is recorded as {before[name]!r}, but is no longer computed"
        elif name not in before:
            yield f"{name} is {now[name]!r}, but is not recorded"
        elif {type(before[name]), type(now[name])} <= {int, float}:
            rule = next(rule for pattern, rule in tolerances.items() if fnmatchcase(name, pattern))
            allowed = max(rule.absolute, rule.relative * abs(before[name]))
            if not abs(now[name] - before[name]) <= allowed:
                yield f"{name} is {now[name]}, recorded as {before[name]} (tolerance {allowed:.3g})"
        elif before[name] != now[name]:
            yield f"{name} is {now[name]!r}, recorded as {before[name]!r}"
