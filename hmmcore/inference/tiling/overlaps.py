"""Checking that overlapping tiles of one sequence agree.

Such a tile starts from a guess, a margin before its own steps, and so needs no other tile. Its
results are the plain recursion's if it and its neighbour have the same values at their *junction*,
the step where the own steps of one end and those of the other begin.
"""

import math
from collections.abc import Hashable
from functools import partial

_TOLERANCE = 1e-13  # A few times what two lanes may differ by.


class OverlapMismatch(Exception):
    """Two tiles disagree at their junction: the chain had not yet forgotten the guess."""


class OverlapCheck:
    """Holds one tile's values at each junction until its neighbour's arrive, on any thread."""

    def __init__(self) -> None:
        self._first: dict[Hashable, tuple[bool, list[float]]] = {}
        self.has_failed = False

    def compare(self, junction: Hashable, are_logs: bool, values: list[float]) -> None:
        """Record one side's message, with its error bound last, or compare it with the other's."""
        ours = (are_logs, values)
        if (theirs := self._first.setdefault(junction, ours)) is ours:
            return
        del self._first[junction]
        if len(values) != len(theirs[1]):
            raise OverlapMismatch
        are_logs = are_logs or theirs[0]
        sides = (_to_logs(*side) if are_logs else side[1] for side in (ours, theirs))
        if not agree(are_logs, *sides):
            raise OverlapMismatch


def agree(are_logs: bool, ours: list[float], theirs: list[float]) -> bool:
    """Whether two tiles' values at a junction are the same, to rounding."""
    is_close = partial(math.isclose, rel_tol=_TOLERANCE, abs_tol=_TOLERANCE * are_logs)
    return all(map(is_close, ours, theirs))


def _to_logs(are_logs: bool, values: list[float]) -> list[float]:
    if are_logs:
        return values
    *entries, bound = values
    return [math.log(v) if v > 0 else -math.inf for v in entries] + [math.inf if bound else 0.0]
