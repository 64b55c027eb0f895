"""The probability that today lies in a bear market, as a first passage, and the label.

After a confirmed trough, today lies in a bear market just if the price falls by the threshold from
its running peak before it passes that peak. After a confirmed peak, it does just if the price makes
a new low before it rises by the threshold. Until then the price is taken as a Brownian motion, with
the volatility that the HMM forecasts and a drift that depends on the phase.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from hmmapps.regimes.model.cycles.dating import Phases
from hmmcore.arrays import Bools, Floats

_OVERSHOOT = 0.3  # Closes jump over a barrier, which acts as if it were this many deviations away.
_LONG_RUN_HALF_LIFE = 750  # in trading days
_PRIOR_BEAR_FRACTION, _PRIOR_DAYS = 0.33, 1000
_ENTRY_RANGE, _MAX_TILT = (0.12, 0.62), 50.0


class Constants(NamedTuple):
    """The defaults are those that `hmm report regimes` picks on all its markets.

    Balanced accuracy calls for a lower cutoff where bear markets are rare, and while prices are
    volatile. So the label turns bear above `entry_factor` times the square of the mean probability
    so far, times the long-run volatility over today's to the power `calm_power`.

    Attributes:
        drift: A trading day's, in standard deviations: up after a trough, and down after a peak.
        entry_factor: See above.
        calm_power: See above.
        exit_ratio: The label turns bull below this fraction of that cutoff.
    """

    drift: float = 0.013
    entry_factor: float = 11.0
    calm_power: float = 2.0
    exit_ratio: float = 0.16


DEFAULTS = Constants()


class BearEstimates(NamedTuple):
    """Each array has shape (T,), and starts at the first labelled row.

    Attributes:
        probabilities: That the day lies in a bear market, given the past.
        is_bear: The label, which switches with hysteresis.
        margins: About how many of a period's standard deviations the price is from a switch.
    """

    probabilities: Floats
    is_bear: Bools
    margins: Floats


def estimate_bear_probabilities(
    phases: Phases,
    volatility: Floats,
    trading_days_per_period: float,
    constants: Constants = DEFAULTS,
) -> BearEstimates:
    variances = pd.Series(volatility**2)
    long_run = variances.ewm(halflife=_LONG_RUN_HALF_LIFE / trading_days_per_period).mean()
    # A passage takes months, in which today's volatility partly reverts.
    ahead = np.sqrt(((variances + long_run) / 2).to_numpy())
    signs = np.where(phases.is_falling, -1, 1)
    drifts = signs * constants.drift * trading_days_per_period**0.5 * ahead
    overshoot, retreats = _OVERSHOOT * volatility, phases.retreats
    heights = np.where(phases.is_falling, retreats, phases.reversals - retreats) + overshoot
    widths = phases.reversals + 2 * overshoot
    falls_first = compute_first_passage(heights, widths, drifts, ahead)
    probabilities = np.where((retreats == 0) | np.isnan(volatility), phases.is_falling, falls_first)

    prior_rows, n_rows = _PRIOR_DAYS / trading_days_per_period, np.arange(1, len(retreats) + 1)
    usual = (probabilities.cumsum() + _PRIOR_BEAR_FRACTION * prior_rows) / (n_rows + prior_rows)
    calm = np.nan_to_num(np.sqrt(long_run.to_numpy()) / volatility, nan=1)
    entries = (constants.entry_factor * usual**2 * calm**constants.calm_power).clip(*_ENTRY_RANGE)
    exits = constants.exit_ratio * entries
    is_bear = apply_hysteresis(probabilities, entries, exits)
    cutoffs = np.where(is_bear, exits, entries)
    margins = np.nan_to_num(np.abs(probabilities - cutoffs) * widths / volatility, nan=np.inf)
    return BearEstimates(probabilities, is_bear, margins)


def compute_first_passage(
    heights: Floats, widths: Floats, drifts: Floats, deviations: Floats
) -> Floats:
    """The probability that a Brownian motion leaves (0, width) at 0, from a height within it."""
    tilts = (2 * drifts / deviations**2 * widths).clip(-_MAX_TILT, _MAX_TILT)
    tilts = np.where(tilts == 0, 1e-12, tilts)
    return np.asarray(np.expm1(tilts * (1 - heights / widths)) / np.expm1(tilts))


def apply_hysteresis(values: Floats, entries: Floats, exits: Floats) -> Bools:
    """Turn on above `entries`, and stay on until below `exits`."""
    is_on, days = values > entries, np.arange(len(values))
    return np.asarray(is_on[np.maximum.accumulate(days * (is_on | (values < exits)))])
