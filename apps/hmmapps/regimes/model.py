"""The two HMMs: one names the regime, the other forecasts returns. And how they are fitted."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cache
from typing import Any

import numpy as np

from hmmapps.regimes.features import TREND, Features, Floats
from hmmcore import HMM, Gaussian, Prior, StudentT

# Each fit also sees a labelled history drawn from the starting model, which counts as so many
# days. Without it, a first year of rising prices would be split in two and one half called bear.
PRIOR_DAYS = 250
PRIOR_DRAWS = 2000
MAX_ITER = 50
TOL = 0.5  # in log-likelihood: within the parameters' own uncertainty


@dataclass(frozen=True)
class RegimeModel:
    trend: HMM
    """Two Gaussian states over `Features.trend`."""
    volatility: HMM
    """Student-t states over `Features.scaled_returns`."""
    fitted_until: date
    """The last day that the parameters have seen."""

    @property
    def bear(self) -> int:
        """The state in which prices lie further below their long mean."""
        return int(self.trend.emissions.means[:, TREND].argmin())

    def pack(self) -> dict[str, Any]:
        until = self.fitted_until.isoformat()
        return {"trend": self.trend, "volatility": self.volatility, "fitted_until": until}

    @classmethod
    def unpack(cls, content: dict[str, Any]) -> "RegimeModel":
        trend, volatility = content["trend"], content["volatility"]
        if not _is_shaped_like(trend, starting_model().trend):
            raise ValueError("its trend model is not two Gaussian states over two features")
        if not _is_shaped_like(volatility, starting_model().volatility):
            raise ValueError("its volatility model is not three Student-t states over returns")
        return cls(trend, volatility, date.fromisoformat(content["fitted_until"]))


@cache
def starting_model() -> RegimeModel:
    """What bull and bear mean before any price is seen. The values are chosen, not fitted."""
    trend = HMM(
        [0.7, 0.3],
        [[0.99, 0.01], [0.02, 0.98]],
        Gaussian([[-0.7, 0.7], [-0.1, -0.9]], [[0.15, 0.5], [0.15, 0.8]]),
    )
    volatility = HMM(
        [0.4, 0.45, 0.15],
        [[0.97, 0.025, 0.005], [0.025, 0.96, 0.015], [0.005, 0.045, 0.95]],
        StudentT([0.05, 0.0, -0.1], [0.3, 0.8, 2.5], [6.0, 6.0, 6.0]),
    )
    return RegimeModel(trend, volatility, date.min)


def refit(
    model: RegimeModel, histories: Sequence[Features], until: date, rows: int | None = None
) -> RegimeModel:
    """Fit to the first `rows` of each history, or to all, going on from `model`'s values."""
    trends = [np.where(h.informative[:, None], h.trend, np.nan)[:rows] for h in histories]
    returns = [np.where(h.informative, h.scaled_returns, np.nan)[:rows] for h in histories]
    prior = starting_model()
    return RegimeModel(
        _fit(model.trend, trends, prior.trend),
        _fit(model.volatility, returns, prior.volatility),
        until,
    )


def _fit(hmm: HMM, sequences: list[Floats], prior: HMM) -> HMM:
    imagined = prior.sample(PRIOR_DRAWS, seed=0)
    return hmm.fit(
        [imagined.observations, *sequences],
        labels=[imagined.states, *(np.full(len(x), -1) for x in sequences)],
        weights=[PRIOR_DAYS / PRIOR_DRAWS, *(1.0 for _ in sequences)],
        prior=Prior(transitions=0.1),  # no move becomes impossible
        frozen=("start",),
        max_iter=MAX_ITER,
        tol=TOL,
    ).model


def _is_shaped_like(hmm: object, example: HMM) -> bool:
    return (
        isinstance(hmm, HMM)
        and type(hmm.emissions) is type(example.emissions)
        and hmm.emissions.means.shape == example.emissions.means.shape
    )
