"""Scores density forecasts by log score and value-at-risk exceedances, against an EWMA baseline."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from hmmapps import Metrics
from hmmapps.lazy import lazy_imports
from hmmapps.regimes.data.choices import get_quantity
from hmmapps.regimes.evaluation.bootstrap import BlockBootstrap, Replicates
from hmmapps.regimes.model.risk import RISK_LEVELS
from hmmcore import StudentT

with lazy_imports():
    from scipy import special

VAR_COLUMNS = {f"var_{100 - round(100 * level)}": level for level in RISK_LEVELS}
"""Each value at risk's column, and its nominal rate of exceedances."""

BASELINE = "moving volatility"
_DECAY = 0.94  # as in RiskMetrics
_DOF = 6.0  # its Gaussian tails would be too easy to beat


def forecast_with_ewma(table: pd.DataFrame) -> pd.DataFrame:
    """Replace a daily table's forecasts by those of a Student-t with an EWMA variance."""
    returns = table[get_quantity(table).change]
    variances = (returns.where(returns != 0) ** 2).ewm(alpha=1 - _DECAY).mean().fillna(1.0)
    scales = (variances * (_DOF - 2) / _DOF) ** 0.5
    lagged = scales.shift().to_numpy()
    densities = StudentT([0.0], [1.0], _DOF).log_density(returns.fillna(0).to_numpy() / lagged)
    risks = {name: -scales * special.stdtrit(_DOF, level) for name, level in VAR_COLUMNS.items()}
    return table.assign(log_score=densities[:, 0] - np.log(lagged), **risks)


def score_forecasts(
    bootstrap: BlockBootstrap, table: pd.DataFrame, first: int
) -> dict[str, Replicates]:
    """The mean log score and the rates of exceedances, from row `first` on."""
    losses = -table[get_quantity(table).change].iloc[first:]
    return {"log_score": bootstrap.mean(table["log_score"].iloc[first:])} | {
        f"beyond_{name}": bootstrap.mean(losses > table[name].shift().iloc[first:])
        for name in VAR_COLUMNS
    }


def score_shortfall(table: pd.DataFrame, first: int) -> Iterator[Metrics]:
    """Compare each expected shortfall with the losses that went beyond its value at risk."""
    losses = -table[get_quantity(table).change].to_numpy()[first:]
    for var in VAR_COLUMNS:
        if (name := var.replace("var", "es")) in table:
            limits, expected = table[[var, name]].to_numpy()[first - 1 : -1].T
            beyond, expected = losses[losses > limits], expected[losses > limits]
            means = {
                "mean_loss": beyond,
                "mean_forecast": expected,
                "loss_over_forecast": beyond / np.where(expected > 0, expected, np.nan),
            }
            yield {"forecast": name, "days_beyond_var": len(beyond)} | {
                key: float(own.mean()) if len(own) and np.isfinite(own).all() else None
                for key, own in means.items()
            }
