"""The default method's HMM of the regime. It observes `Features.trend_signal`, not returns.

Its parameters are fixed, so a regime means the same in every year and market. Several ways of
refitting them to a series' own past all dated regimes less accurately.
"""

import numpy as np

from hmmcore import HMM, Gaussian

_MEANS = {"bull": 1.3, "choppy": -0.3, "bear": -2.2}
_DAILY_SWITCH_RATE = 0.004


def make_trend_hmm(with_choppy: bool, trading_days_per_period: float) -> HMM:
    """Build the HMM for a sampling frequency, by discretising a continuous-time Markov chain.

    The emission variance shrinks with the period, so a weekly observation weighs as five daily.
    """
    means = _MEANS if with_choppy else {"bull": 1.0, "bear": -1.0}
    n = len(means)
    variances = np.full(n, 2 / trading_days_per_period)
    mixing = -np.expm1(-n * _DAILY_SWITCH_RATE * trading_days_per_period)
    transitions = (1 - mixing) * np.eye(n) + mixing / n
    return HMM(np.full(n, 1 / n), transitions, Gaussian(list(means.values()), variances), means)
