"""The HMM that forecasts returns: a ladder of volatility levels, on which shocks tilt the moves.

It is learnt as the series unfolds, by one step of Gauss-Newton for each stretch, so the work grows
in step with the history.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hmmapps.regimes.model.features import TRADING_DAYS_A_YEAR, Features, Floats
from hmmapps.regimes.model.risk import Forecasts, spread_of
from hmmcore import HMM, Logistic, StudentT

_RUNGS = np.linspace(-1, 1, 10)
_UP, _DOWN = np.eye(len(_RUNGS), k=1), np.eye(len(_RUNGS), k=-1)
_USUAL_SHOCK = 0.75
_LEAD_IN = 80  # Steps in which the filter finds its rung.
_KEPT_AFTER_A_YEAR = 0.85
_NUDGE, _FURTHEST = 1e-4, 5.0  # In the prior's deviations.


class Values(NamedTuple):
    level: float
    """The middle rung's log scale, against the recent size of returns."""
    log_height: float
    """Of the top rung's log scale above the middle's."""
    log_tail: float
    """Of the degrees of freedom above two."""
    drift: float
    """For a trading day."""
    carry_over: float
    """The share of a return that is expected again."""
    fast_share: float
    """The last month's share in the recent size, beside that of the last months."""
    break_power: float
    moving: float
    """The log odds of leaving the middle rung in one direction."""
    pull: float
    """Towards the middle."""
    by_shock: float
    by_size: float
    """What a return, and its size, add to the log odds of climbing."""


USUAL = np.array(Values(-0.05, 0.0, 2.0, 0.04, 0.0, 0.1, 0.04, -2.5, 1.0, -1.1, -0.4))
DOUBT = np.array(Values(0.1, 0.2, 0.5, 0.02, 0.05, 0.15, 0.05, 0.6, 0.5, 0.4, 0.25))
"""The prior's means and deviations: round figures for shares, indices and oil."""


@dataclass(frozen=True)
class Ladder:
    """The likelihood so far, as a quadratic in how many `DOUBT`s the values lie from `USUAL`."""

    slope: Floats
    curvature: Floats

    @classmethod
    def untrained(cls) -> "Ladder":
        return cls(np.zeros(len(USUAL)), np.zeros((len(USUAL), len(USUAL))))

    @property
    def _offsets(self) -> Floats:
        best = np.linalg.solve(self.curvature + np.eye(len(USUAL)), self.slope)
        return np.asarray(best.clip(-_FURTHEST, _FURTHEST))

    @property
    def values(self) -> Values:
        return _values(self._offsets)

    def forecasts(self, features: Features, first: int, end: int) -> Forecasts:
        stretch = _Stretch(self.values, features, first, end)
        hmm, kept = stretch.hmm, stretch.kept
        filtered = hmm.filter(stretch.x, inputs=stretch.inputs)[kept]
        shares = np.einsum("ti,tij->tj", filtered, hmm.transitions.at(stretch.inputs[kept]))
        family = hmm.emissions
        deviations, quantiles = spread_of(
            shares, family.means, family.squared_scales**0.5, family.dof
        )
        centres, scales = stretch.centres[1:][kept], stretch.scales[1:][kept]
        return Forecasts(
            stretch.log_scores(),
            deviations * scales,
            centres[:, None] + quantiles * scales[:, None],
        )

    def learnt(self, features: Features, first: int, end: int) -> "Ladder":
        """With those rows' evidence added, and older evidence worth a little less."""
        offsets = self._offsets
        here, *nudged = (
            _Stretch(_values(offsets + nudge), features, first, end).log_scores()
            for nudge in (0, *_NUDGE * np.eye(len(offsets)))
        )
        # A rung fitted to unchanged prices would have no variance.
        slopes = (np.array(nudged) - here) / _NUDGE * (features.returns[first:end] != 0)
        curvature = np.einsum("it,jt->ij", slopes, slopes)
        kept = _KEPT_AFTER_A_YEAR ** ((end - first) / TRADING_DAYS_A_YEAR)
        return Ladder(
            kept * self.slope + slopes.sum(axis=1) + curvature @ offsets,
            kept * self.curvature + curvature,
        )


def _values(offsets: Floats) -> Values:
    return Values(*(USUAL + DOUBT * offsets).tolist())


class _Stretch:
    """Rows from `first`, which is not the series' first, to `end`, as the HMM sees them."""

    def __init__(self, values: Values, features: Features, first: int, end: int) -> None:
        begin = max(first - _LEAD_IN, 1)
        self.kept, before = slice(first - begin, None), slice(begin - 1, end)
        slow, fast, shocks = features.slow[before], features.fast[before], features.shocks[before]
        recent = slow + values.fast_share * (fast - slow)
        self.scales = np.exp(recent + values.break_power * features.breaks[before])
        self.centres = values.carry_over * shocks * np.exp(fast)
        """Each is for the step after its row, and they begin one row early."""
        self.x = (features.returns[begin:end] - self.centres[:-1]) / self.scales[:-1]
        self.inputs = values.by_shock * shocks[1:] + values.by_size * (
            np.abs(shocks[1:]) - _USUAL_SHOCK
        )

        pulls = np.exp(values.pull * _RUNGS)[:, None]
        odds = np.eye(len(_RUNGS)) + np.exp(values.moving) * (_UP / pulls + _DOWN * pulls)
        moves = Logistic(odds / odds.sum(axis=1, keepdims=True), _UP - _DOWN)
        means = np.full(len(_RUNGS), values.drift * features.days_a_step**0.5)
        scales = np.exp(values.level + np.exp(values.log_height) * _RUNGS)
        emissions = StudentT(means, scales**2, 2 + np.exp(values.log_tail))
        self.hmm = HMM(np.full(len(_RUNGS), 1 / len(_RUNGS)), moves, emissions)

    def log_scores(self) -> Floats:
        scores = self.hmm.step_log_likelihoods(self.x, inputs=self.inputs)
        return np.asarray(scores - np.log(self.scales[:-1]))[self.kept]
