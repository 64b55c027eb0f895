"""The HMM that names the regime. It sees `Features.strength`.

Its values are fixed, so a name means the same in every year and market. Refitting them to a series'
own past was tried in several forms, and each dated regimes less well.
"""

import numpy as np

from hmmcore import HMM, Gaussian

_MEANS = {"bull": 1.3, "choppy": -0.3, "bear": -2.2}
_SWITCHES_A_DAY = 0.004


def trend_model(with_choppy: bool, days_a_step: float) -> HMM:
    """A week's observation weighs as much as five of a day, and has five chances to switch."""
    means = _MEANS if with_choppy else {"bull": 1.0, "bear": -1.0}
    n = len(means)
    variances = np.full(n, 2 / days_a_step)
    forgotten = -np.expm1(-n * _SWITCHES_A_DAY * days_a_step)
    transitions = (1 - forgotten) * np.eye(n) + forgotten / n
    return HMM(np.full(n, 1 / n), transitions, Gaussian(list(means.values()), variances), means)
