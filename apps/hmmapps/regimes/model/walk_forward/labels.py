"""The daily table's regime and probabilities, from a hidden state or from the market's cycle."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hmmapps.regimes.data.history import WARM_UP
from hmmapps.regimes.model.cycles.dating import follow_phases
from hmmapps.regimes.model.cycles.passage import estimate_bear_probabilities
from hmmapps.regimes.model.features import Features
from hmmcore.arrays import Floats

LABELLED = slice(WARM_UP + 1, None)
DECIMALS = 6  # the filter's last bits depend on the length of its input


class Labels(NamedTuple):
    """The regimes of the rows after the warm-up.

    Attributes:
        regimes: (rows,) Each one's index among the regimes, from the upward one.
        probabilities: (rows, regimes) Given that day and earlier ones.
        margins: (rows,) How safe each label is from a switch, from 0 up.
    """

    regimes: NDArray[np.intp]
    probabilities: Floats
    margins: Floats


def label_by_state(probabilities: Floats) -> Labels:
    """Take the most probable state. Its margin is its log odds."""
    rounded = probabilities[LABELLED].round(DECIMALS)
    confidence = rounded.max(axis=1).clip(0.5, 1 - 1e-6)
    return Labels(rounded.argmax(axis=1), rounded, np.log(confidence / (1 - confidence)))


def label_by_cycle(
    prices: "pd.Series[float]", features: Features, volatility: Floats, threshold: float
) -> tuple[Labels, Floats]:
    """Return the labels, and the probabilities (T, 2) given the whole history."""
    phases = follow_phases(np.asarray(prices, np.float64), threshold, features.quantity)
    bear = estimate_bear_probabilities(
        phases.select(LABELLED), volatility[LABELLED], features.trading_days_per_period
    )
    hindsight = phases.is_bear.astype(float)
    # The days since the last extreme are not dated yet, and will share the last one's fate.
    hindsight[np.flatnonzero(phases.retreats == 0)[-1] + 1 :] = bear.probabilities[-1]
    now, later = (np.column_stack([1 - p, p]) for p in (bear.probabilities, hindsight))
    return Labels(bear.is_bear.astype(np.intp), now.round(DECIMALS), bear.margins), later
