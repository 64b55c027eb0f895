"""The HMM of `--states 3`, and of levels. It observes `Features.trend_signal`, not returns.

Its parameters are fixed, so a regime means the same in every year and market.
"""

import numpy as np

from hmmcore import HMM, Gaussian

_MEANS = {
    ("bull", "choppy", "bear"): [1.3, -0.3, -2.2],
    ("rising", "falling"): [1.0, -1.0],
    ("rising", "choppy", "falling"): [1.75, 0.0, -1.75],
}
_DAILY_SWITCH_RATE = 0.004


def make_trend_hmm(regimes: tuple[str, ...], trading_days_per_period: float) -> HMM:
    """Build the HMM for a sampling frequency, by discretising a continuous-time Markov chain.

    A longer period gets a smaller emission variance, so one week weighs as much as five days.
    """
    n = len(regimes)
    variances = np.full(n, 2 / trading_days_per_period)
    mixing = -np.expm1(-n * _DAILY_SWITCH_RATE * trading_days_per_period)
    transitions = (1 - mixing) * np.eye(n) + mixing / n
    return HMM(np.full(n, 1 / n), transitions, Gaussian(_MEANS[regimes], variances), regimes)
