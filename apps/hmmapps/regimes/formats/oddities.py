"""What may be a fault in a series, but may also be true, and so is labelled with a warning."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from hmmapps.regimes.formats.frequency import LONGEST_HOLIDAY, waits_between
from hmmapps.regimes.formats.quotes import local_days

SMALLEST_JUMP = 1.8  # A factor. A split of two for one is larger.
JUMP_IN_USUAL_MOVES = 20
SHORTEST_GAP = 31  # In days.


def oddities(prices: "pd.Series[float]") -> Iterator[str]:
    days = local_days(prices.index)
    moves = np.abs(np.diff(np.log(prices.to_numpy())))
    if not moves.any():
        yield "the price never changes, so the labels and forecasts say nothing about it"
        return
    usual = np.median(moves[moves > 0])
    if jumps := int((moves > max(np.log(SMALLEST_JUMP), JUMP_IN_USUAL_MOVES * usual)).sum()):
        row = int(moves.argmax())
        yield (
            f"the price jumps from {prices.iloc[row]:g} to {prices.iloc[row + 1]:g} on "
            f"{days[row + 1]:%Y-%m-%d}{_among(jumps)}; if that is a split or a slip, "
            "the labels after it are wrong"
        )
    waits = waits_between(days)
    if gaps := int((waits > max(SHORTEST_GAP, LONGEST_HOLIDAY * waits.median())).sum()):
        row = int(waits.argmax())
        yield (
            f"there is no price between {days[row]:%Y-%m-%d} and {days[row + 1]:%Y-%m-%d}"
            f"{_among(gaps)}; the change over a gap counts as one step's return"
        )


def _among(count: int) -> str:
    return f" (the largest of {count:,})" if count > 1 else ""
