"""Compares recomputed figures with the recorded ones."""

from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from hmmapps.metrics import Metrics
from hmmapps.reports.report import Report, Tolerance

DEFAULT_TOLERANCE = Tolerance(absolute=0.001, relative=0.001)
NOT_COMPARED = "timings"
ABSENT = object()


class Change(NamedTuple):
    """A figure that is not exactly as recorded. Either value may be `ABSENT`."""

    name: str
    recorded: Any
    found: Any
    tolerance: Tolerance

    @property
    def distance(self) -> float | None:
        are_numbers = {type(self.recorded), type(self.found)} <= {int, float}
        return self.found - self.recorded if are_numbers else None

    @property
    def allowed(self) -> float:
        return max(self.tolerance.absolute, self.tolerance.relative * abs(float(self.recorded)))

    @property
    def is_tolerated(self) -> bool:
        return self.distance is not None and abs(self.distance) <= self.allowed

    def __str__(self) -> str:
        if self.found is ABSENT:
            return f"{self.name} is recorded as {self.recorded!r}, but is no longer computed"
        if self.recorded is ABSENT:
            return f"{self.name} is {self.found!r}, but is not recorded"
        line = f"{self.name} is {self.found!r}, recorded as {self.recorded!r}"
        if self.distance is None:
            return line
        return f"{line} (tolerance {self.allowed:.3g}); it moved by {self.distance:+.3g}"


class Comparison(NamedTuple):
    n_figures: int
    changes: list[Change]

    @property
    def differences(self) -> list[Change]:
        return [change for change in self.changes if not change.is_tolerated]

    def summarise(self) -> str:
        n_agreeing = self.n_figures - sum(change.found is not ABSENT for change in self.differences)
        count = f"{n_agreeing:,} of" if self.differences else "all"
        return f"{count} {self.n_figures:,} figures agree with the record"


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


def compare(
    recorded: Metrics, found: Metrics, tolerances: Mapping[str, Tolerance], *, is_partial: bool
) -> Comparison:
    """Compare two sets of figures. If `found` is partial, those that it lacks have not moved."""
    before, now = flatten_figures(recorded), flatten_figures(found)
    changes = []
    for name in now if is_partial else before | now:
        if (old := before.get(name, ABSENT)) != (new := now.get(name, ABSENT)):
            rule = next(rule for pattern, rule in tolerances.items() if fnmatchcase(name, pattern))
            changes.append(Change(name, old, new, rule))
    return Comparison(len(now), changes)
