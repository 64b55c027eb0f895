"""Where two overlapping tiles of one sequence meet.

Such a tile starts from a guess, some way before its own steps, and so needs no other tile. Its
results are the plain recursion's if, at each seam, both tiles have come to the same values.
"""

import math
from collections.abc import Hashable

_AGREEMENT = 1e-13  # A few times what two lanes may differ by.


class Unsettled(Exception):
    """The chain has not forgotten its guess by a seam."""


class Seams:
    def __init__(self) -> None:
        self._first: dict[Hashable, tuple[bool, list[float]]] = {}
        self.have_failed = False

    def meet(self, place: Hashable, are_logs: bool, values: list[float]) -> None:
        """Note one side's message, with its bound last, and compare it with the other side's."""
        ours = (are_logs, values)
        if (theirs := self._first.setdefault(place, ours)) is ours:
            return
        del self._first[place]
        if len(values) != len(theirs[1]):
            raise Unsettled
        slack = _AGREEMENT * (are_logs or theirs[0])
        pairs = zip(*(_logs(*side) if slack else side[1] for side in (ours, theirs)), strict=True)
        if not all(math.isclose(a, b, rel_tol=_AGREEMENT, abs_tol=slack) for a, b in pairs):
            raise Unsettled


def _logs(are_logs: bool, values: list[float]) -> list[float]:
    if are_logs:
        return values
    *entries, bound = values
    return [math.log(v) if v > 0 else -math.inf for v in entries] + [math.inf if bound else 0.0]
