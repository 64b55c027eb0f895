"""Scores `p_bear` as a probability, against bear markets dated with hindsight."""

import numpy as np

from hmmapps import Metrics, Table
from hmmapps.metrics import calibration
from hmmapps.regimes.evaluation.backtest import OURS
from hmmcore.arrays import Bools, Floats

CONSTANT = "a constant"


def score_probabilities(p_bear: Floats, is_bear: Bools) -> Metrics:
    """The Brier score beside that of the best constant, and the reliability by tenths."""
    forecasts = {OURS: p_bear, CONSTANT: is_bear.mean()}
    return {
        "probabilities": Table(
            {"forecast": name, "brier_score": float(np.mean((p - is_bear) ** 2))}
            for name, p in forecasts.items()
        ),
        "reliability": Table(
            {
                "tenth": f"{row['from']:.1f}-{row['to']:.1f}",
                "days": row["count"],
                "mean_p_bear": row["confidence"],
                "in_a_bear_market": row["accuracy"],
            }
            for row in calibration(p_bear, is_bear)["reliability"]
        ),
    }
