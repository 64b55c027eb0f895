"""How well each step's return was forecast, by us and by a plain moving volatility."""

import numpy as np
import pandas as pd

from hmmapps.regimes.evaluation.bootstrap import Blocks, Draws
from hmmapps.regimes.model.risk import RISK_LEVELS
from hmmcore import StudentT

BREACHES = {f"beyond_var_{100 - round(100 * level)}": level for level in RISK_LEVELS}
"""Each measure of coverage, and what it should be."""

RIVAL = "moving volatility"
_DECAY = 0.94  # as in RiskMetrics
_DOF = 6.0  # its Gaussian tails would be too easy to beat


def moving_volatility(table: pd.DataFrame) -> pd.DataFrame:
    """The forecast columns of a daily table, from a Student-t with a moving variance."""
    from scipy.special import stdtrit

    returns = table["log_return"]
    variances = (returns.where(returns != 0) ** 2).ewm(alpha=1 - _DECAY).mean().fillna(1.0)
    scales = (variances * (_DOF - 2) / _DOF) ** 0.5
    before = scales.shift().to_numpy()
    densities = StudentT([0.0], [1.0], _DOF).log_density(returns.fillna(0).to_numpy() / before)
    risks = {
        name.removeprefix("beyond_"): -scales * stdtrit(_DOF, level)
        for name, level in BREACHES.items()
    }
    return table.assign(log_score=densities[:, 0] - np.log(before), **risks)


def forecast_measures(blocks: Blocks, table: pd.DataFrame, first: int) -> dict[str, Draws]:
    losses = -table["log_return"].iloc[first:]
    return {"log_score": blocks.mean(table["log_score"].iloc[first:])} | {
        name: blocks.mean(losses > table[name.removeprefix("beyond_")].shift().iloc[first:])
        for name in BREACHES
    }
