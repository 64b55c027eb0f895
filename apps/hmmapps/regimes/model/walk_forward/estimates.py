"""Filtered probabilities and forecasts for each row, from parameters fitted to earlier rows."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from hmmapps import track
from hmmapps.regimes.data.history import WARM_UP
from hmmapps.regimes.model import switching
from hmmapps.regimes.model.features import Features
from hmmapps.regimes.model.regime_model import RegimeModel
from hmmapps.regimes.model.risk import Forecasts, check_horizon, name_forecasts
from hmmapps.regimes.model.schedule import Window, split_windows
from hmmapps.regimes.model.settings import Settings
from hmmapps.regimes.model.trend import make_trend_hmm
from hmmapps.regimes.model.volatility import forecasting
from hmmapps.regimes.model.volatility.chain import Filtered, VolatilityChain
from hmmapps.regimes.model.volatility.learning import refit_windows
from hmmapps.regimes.model.volatility.regressors import make_regressors
from hmmapps.regimes.model.volatility.simulation import simulate_returns
from hmmcore import HMM
from hmmcore.arrays import Floats


class Estimates:
    """Runs the walk-forward for one series, or for several aligned ones with a joint regime.

    Args:
        features: The features of each series, with T rows.
        settings: The resolved settings.
        saved: A model to use, without refitting, for the days after its training data.
        covariates: (T, indicators) The indicators' z-scores, if any.
        known_rows: How many leading rows the caller already has. They may be left as NaN.
        horizon: Above 1, the risk of the sum of so many returns is forecast as well.

    Attributes:
        regimes: The regimes' names.
        probabilities: (T, regimes) Those of the hidden regimes, if they are used. All arrays are
            NaN in the warm-up.
        forecasts: For each series, the columns (T,) that `name_forecasts` lists.
        n_states: (T,) The number of states of the regime-switching HMM behind each row.
        fitted_until: (T,) The last training day of the parameters behind each row.
    """

    def __init__(
        self,
        features: Sequence[Features],
        settings: Settings,
        saved: RegimeModel | None,
        covariates: Floats | None,
        known_rows: int = 0,
        horizon: int = 1,
    ) -> None:
        days = features[0].days
        check_horizon(horizon, features[0].periods_per_year)
        self._features, self._settings, self._saved = features, settings, saved
        self._covariates, self._horizon, rows = covariates, horizon, len(days)
        self.regimes = settings.name_regimes(features[0].quantity)
        self.probabilities = np.full((rows, len(self.regimes)), np.nan)
        self.forecasts = [
            {name: np.full(rows, np.nan) for name in name_forecasts(horizon)} for _ in features
        ]
        self._latest: HMM | list[tuple[VolatilityChain, Filtered]] = []
        self.n_states = np.full(rows, np.nan)
        self.fitted_until = np.full(rows, "NaT", "datetime64[D]")

        # The saved model would look ahead on its in-sample rows, so those are refitted as usual.
        in_sample = rows if saved is None else int((days.date <= saved.fitted_until).sum())
        windows = split_windows(in_sample) if in_sample > known_rows else []
        out_of_sample = (max(in_sample, WARM_UP + 1), rows) if in_sample < rows else None
        if settings.method == "trend":
            self._run_trend(windows, out_of_sample)
        else:
            self._run_switching(windows, out_of_sample)
        for forecasts, own in zip(self.forecasts, features, strict=True):
            for column in forecasts.values():
                column[: own.first_forecast] = np.nan
            forecasts["log_score"][: own.first_forecast + 1] = np.nan
        for first, end in windows[1:]:
            self.fitted_until[first:end] = days[first - 1].date()
        if saved and out_of_sample:
            self.fitted_until[slice(*out_of_sample)] = saved.fitted_until

    def smooth(self) -> Floats:
        """The regimes' probabilities (T, regimes) given the whole history, later rows included."""
        if self._settings.method == "trend":
            hmm, signal = self._prepare_trend()
            return np.asarray(hmm.smooth(signal))
        returns = switching.stack_returns(self._features)
        hmm = switching.Refitter(self._settings, self._features).fit([returns], [self._covariates])
        smoothed = hmm.smooth(returns, inputs=self._covariates)
        return self._sum_by_regime(hmm, smoothed)

    def simulate(self, horizon: int, n_paths: int, rng: np.random.Generator) -> Floats:
        """Draw returns (n_paths, horizon, series) from the models behind the last row."""
        if not isinstance(self._latest, HMM):
            drawn = [simulate_returns(*run, horizon, n_paths, rng) for run in self._latest]
            return np.stack(drawn, axis=2)
        returns, inputs = switching.stack_returns(self._features), self._covariates
        if inputs is not None:  # Later days' indicators are not known yet.
            inputs = np.pad(inputs, ((0, horizon), (0, 0)))
        sample = self._latest.sample(horizon, rng, inputs=inputs, after=returns, paths=n_paths)
        return sample.observations.reshape(n_paths, horizon, -1)

    def _sum_by_regime(self, hmm: HMM, probabilities: Floats) -> Floats:
        return switching.sum_by_regime(hmm, probabilities, self._features[0].quantity, self.regimes)

    def _slice_covariates(self, first: int, end: int) -> Floats | None:
        return None if self._covariates is None else self._covariates[first:end]

    def _prepare_trend(self) -> tuple[HMM, Floats]:
        """The trend HMM, and its observations: the trend signal averaged over the series."""
        signals = pd.DataFrame(np.column_stack([each.trend_signal for each in self._features]))
        hmm = make_trend_hmm(self.regimes, self._features[0].trading_days_per_period)
        return hmm, signals.mean(axis=1).to_numpy()

    def _run_trend(self, windows: list[Window], out_of_sample: Window | None) -> None:
        if not self._settings.choose_threshold(self._features[0].quantity):
            hmm, signal = self._prepare_trend()
            self.probabilities[WARM_UP + 1 :] = hmm.filter(signal)[WARM_UP + 1 :]
        self._latest = latest = []
        for series, features in enumerate(self._features):
            regressors = make_regressors(features, self._covariates)
            refits = zip(track(windows, "refits"), refit_windows(regressors, windows), strict=True)
            runs = [(window, refit.chain, refit.filtered) for window, refit in refits][1:]
            if out_of_sample and self._saved and not isinstance(self._saved.fitted, HMM):
                chain = VolatilityChain(self._saved.fitted, regressors)
                runs.append((out_of_sample, chain, chain.filter(*out_of_sample)))
            for (first, end), chain, filtered in runs:
                rows = slice(first, end)
                forecasts = forecasting.forecast(chain, filtered, rows, self._horizon)
                self._store(series, first, forecasts)
            latest += [run[1:] for run in runs[-1:]]

    def _run_switching(self, windows: list[Window], out_of_sample: Window | None) -> None:
        returns = switching.stack_returns(self._features)
        refitter = switching.Refitter(self._settings, self._features)
        models = [
            (refitter.fit([returns[:first]], [self._slice_covariates(0, first)]), first, end)
            for first, end in track(windows[1:], "refits")
        ]
        if out_of_sample and self._saved and isinstance(self._saved.fitted, HMM):
            models.append((self._saved.fitted, *out_of_sample))
        for hmm, first, end in models:
            self._latest = hmm
            filtered = hmm.filter(returns[:end], inputs=self._slice_covariates(0, end))[first - 1 :]
            covariates = self._slice_covariates(first - 1, end)
            self.probabilities[first:end] = self._sum_by_regime(hmm, filtered[1:])
            self.n_states[first:end] = hmm.n_states
            predicted = switching.predict_states(hmm, filtered, covariates)
            for series, features in enumerate(self._features):
                own = features.returns[first:end]
                forecasts = switching.forecast(hmm, predicted, own, series, self._horizon)
                self._store(series, first, forecasts)

    def _store(self, series: int, first: int, forecasts: Forecasts) -> None:
        for name, column in forecasts.items():
            self.forecasts[series][name][first : first + len(column)] = column
