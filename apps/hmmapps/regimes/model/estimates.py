"""Probabilities and forecasts for each row, from parameters fitted to earlier rows."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from hmmapps import track
from hmmapps.regimes.model import switching
from hmmapps.regimes.model.features import Features, Floats
from hmmapps.regimes.model.history import WARM_UP
from hmmapps.regimes.model.regime_model import RegimeModel
from hmmapps.regimes.model.risk import RISK_LEVELS, Forecasts
from hmmapps.regimes.model.schedule import stretches
from hmmapps.regimes.model.settings import Settings
from hmmapps.regimes.model.trend import trend_model
from hmmapps.regimes.model.volatility import Ladder
from hmmcore import HMM


class Estimates:
    """For one series, or for several on the same days with one regime. NaN in the warm-up."""

    def __init__(
        self,
        features: Sequence[Features],
        days: pd.DatetimeIndex,
        settings: Settings,
        saved: RegimeModel | None,
        inputs: Floats | None,
        known_rows: int = 0,
    ) -> None:
        """A saved model serves the days that it has not seen. `known_rows` may be left out."""
        self._features, self._settings, self._saved = features, settings, saved
        self._inputs, rows = inputs, len(days)
        self.probabilities = np.full((rows, len(settings.regimes)), np.nan)
        self.forecasts = np.full((len(features), rows, 2 + len(RISK_LEVELS)), np.nan)
        """For each series and row: log score, volatility, and value at risk at each level."""
        self.states = np.full(rows, np.nan)
        self.fitted_until = np.full(rows, "NaT", "datetime64[D]")

        handover = rows if saved is None else int((days.date <= saved.fitted_until).sum())
        refitted = stretches(handover) if handover > known_rows else []
        served = (max(handover, WARM_UP + 1), rows) if handover < rows else None
        if settings.method == "trend":
            self._by_trend(refitted, served)
        else:
            self._by_switching(refitted, served)
        for first, end in refitted[1:]:
            self.fitted_until[first:end] = days[first - 1].date()
        if saved and served:
            self.fitted_until[slice(*served)] = saved.fitted_until

    def with_hindsight(self) -> Floats:
        """The probabilities given the whole history, for every row."""
        if self._settings.method == "trend":
            trend, strength = self._trend()
            return np.asarray(trend.smooth(strength))
        moves = switching.moves_of(self._features)
        hmm = switching.Refitter(self._settings).fitted([moves], [self._inputs])
        smoothed = hmm.smooth(moves, inputs=self._inputs)
        return switching.by_regime(hmm, smoothed, self._settings.regimes)

    def _inputs_of(self, first: int, end: int) -> Floats | None:
        return None if self._inputs is None else self._inputs[first:end]

    def _trend(self) -> tuple[HMM, Floats]:
        strengths = pd.DataFrame(np.column_stack([each.strength for each in self._features]))
        hmm = trend_model(self._settings.states == 3, self._features[0].days_a_step)
        return hmm, strengths.mean(axis=1).to_numpy()

    def _by_trend(self, refitted: list[tuple[int, int]], served: tuple[int, int] | None) -> None:
        trend, strength = self._trend()
        self.probabilities[WARM_UP + 1 :] = trend.filter(strength)[WARM_UP + 1 :]
        for series, features in enumerate(self._features):
            ladder = Ladder.untrained()
            for before, (first, end) in track([*pairwise(refitted)], "refits"):
                ladder = ladder.learnt(features, *before)
                self._record(series, first, ladder.forecasts(features, first, end))
            if served and self._saved and isinstance(self._saved.learnt, Ladder):
                self._record(series, served[0], self._saved.learnt.forecasts(features, *served))

    def _by_switching(
        self, refitted: list[tuple[int, int]], served: tuple[int, int] | None
    ) -> None:
        moves, refitter = switching.moves_of(self._features), switching.Refitter(self._settings)
        plan = [
            (refitter.fitted([moves[:first]], [self._inputs_of(0, first)]), first, end)
            for first, end in track(refitted[1:], "refits")
        ]
        if served and self._saved and isinstance(self._saved.learnt, HMM):
            plan.append((self._saved.learnt, *served))
        for hmm, first, end in plan:
            filtered = hmm.filter(moves[:end], inputs=self._inputs_of(0, end))[first - 1 :]
            regimes, inputs = self._settings.regimes, self._inputs_of(first - 1, end)
            self.probabilities[first:end] = switching.by_regime(hmm, filtered[1:], regimes)
            self.states[first:end] = hmm.n_states
            for series, features in enumerate(self._features):
                made = switching.forecasts(
                    hmm, filtered, features.returns[first:end], series, inputs
                )
                self._record(series, first, made)

    def _record(self, series: int, first: int, made: Forecasts) -> None:
        block = np.column_stack([made.log_scores, made.volatility, -made.quantiles])
        self.forecasts[series, first : first + len(block)] = block
