"""The saved model: training it, packing it for a file, and validating it on loading."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from hmmapps import BadInputError, warn
from hmmapps.regimes.data.frequency import to_local_dates
from hmmapps.regimes.data.indicators import Indicators
from hmmapps.regimes.data.panel import align_dates, name_uniquely
from hmmapps.regimes.model.covariates import make_covariates
from hmmapps.regimes.model.features import Features, compute_features
from hmmapps.regimes.model.schedule import split_windows
from hmmapps.regimes.model.settings import Settings
from hmmapps.regimes.model.switching import FAMILIES, MIN_DOF, Refitter, marginals, stack_returns
from hmmapps.regimes.model.volatility import VolatilityModel
from hmmcore import HMM

_MAX_FREQUENCY_RATIO = 1.7  # Five-day and seven-day weeks are alike; days and weeks are not.
_MAX_VALUE, _MAX_SLOPE = 1e12, 1e3
_FILE_KEYS = {"gradient": "slope", "information": "curvature"}  # of a `VolatilityModel`


@dataclass(frozen=True)
class RegimeModel:
    """A model from `adapter.train`, which labels later days without refitting.

    Attributes:
        settings: The method and its options, all resolved.
        fitted: The trend method's volatility model, or else the regime-switching HMM.
        fitted_until: The last day of the training data.
        periods_per_year: The sampling frequency of the training data.
        series: The names of a joint regime-switching HMM's columns. Other models have none.
    """

    settings: Settings
    fitted: VolatilityModel | HMM
    fitted_until: date
    periods_per_year: float
    series: tuple[str, ...]

    def pack(self) -> dict[str, Any]:
        fitted: object = self.fitted
        if isinstance(fitted, VolatilityModel):
            fitted = {key: getattr(fitted, name) for name, key in _FILE_KEYS.items()}
        return vars(self.settings) | {
            "learnt": fitted,
            "fitted_until": self.fitted_until.isoformat(),
            "steps_a_year": self.periods_per_year,
            "series": list(self.series),
            "indicators": list(self.settings.indicators),
        }

    @classmethod
    def unpack(cls, content: dict[str, Any]) -> "RegimeModel":
        choices = {name: content[name] for name in ("method", "states", "joint", "lag")}
        settings = Settings(**choices, indicators=_unpack_names(content, "indicators"))
        if settings != settings.resolve():
            raise ValueError("its settings are not complete")
        series, per_year = _unpack_names(content, "series"), content["steps_a_year"]
        if len(set(series)) != len(series) or bool(series) != settings.is_multivariate:
            raise ValueError("its series do not fit its settings")
        if not (isinstance(per_year, float) and 0 < per_year < _MAX_VALUE):
            raise ValueError("its steps_a_year is not a number above zero")
        fitted = (
            _unpack_volatility(content["learnt"])
            if settings.method == "trend"
            else _unpack_hmm(content["learnt"], settings, len(series) or 1)
        )
        return cls(settings, fitted, date.fromisoformat(content["fitted_until"]), per_year, series)

    def order_series(self, series: Sequence["pd.Series[float]"]) -> list["pd.Series[float]"]:
        """Put the series in the order of a multivariate HMM's columns, by name if possible."""
        by_name = {prices.name: prices for prices in series}
        if set(by_name) == set(self.series):
            return [by_name[name] for name in self.series]
        if self.series:
            trained = f"the joint model is for {', '.join(self.series)}"
            if len(series) != len(self.series):
                raise BadInputError(f"{trained}; give {len(self.series)} series")
            warn(f"{trained}; the series given are taken for those, in that order")
        return list(series)

    def check_frequency(self, features: Features) -> None:
        """A regime-switching HMM serves one sampling frequency. The volatility model serves any."""
        ratio = features.periods_per_year / self.periods_per_year
        is_similar = 1 / _MAX_FREQUENCY_RATIO < ratio < _MAX_FREQUENCY_RATIO
        if isinstance(self.fitted, HMM) and not is_similar:
            raise BadInputError(
                f"a {self.settings.method} model for about {self.periods_per_year:.0f} prices a "
                f"year cannot serve a series with {features.periods_per_year:.0f}"
            )


def train(
    items: Iterable["pd.Series[float]"], settings: Settings, indicators: Indicators
) -> RegimeModel:
    """Fit one model. The series are its columns if it is joint, and else independent sequences."""
    series, settings = list(name_uniquely(items)), settings.resolve()
    if settings.joint:
        settings.check_joint_size(len(series))
        series = align_dates(series)
    features = [compute_features(prices) for prices in series]
    fitted: VolatilityModel | HMM
    if settings.method == "trend":
        models = [_fit_volatility(each) for each in features]
        fitted = VolatilityModel(
            np.sum([each.gradient for each in models], axis=0),
            np.sum([each.information for each in models], axis=0),
        )
    else:
        groups = [features] if settings.joint else [[each] for each in features]
        days = (to_local_dates(prices.index) for prices in series[: len(groups)])
        covariates = [make_covariates(own, indicators, settings.lag) for own in days]
        fitted = Refitter(settings).fit([stack_returns(group) for group in groups], covariates)
    until = max(prices.index[-1].date() for prices in series)
    names = tuple(str(prices.name) for prices in series) if settings.is_multivariate else ()
    model = RegimeModel(settings, fitted, until, features[0].periods_per_year, names)
    for each in features:
        model.check_frequency(each)
    return model


def _fit_volatility(features: Features) -> VolatilityModel:
    model = VolatilityModel.from_prior()
    for first, end in split_windows(len(features.returns)):
        model = model.update(features, first, end)
    return model


def _unpack_names(content: dict[str, Any], key: str) -> tuple[str, ...]:
    names = content[key]
    if not (isinstance(names, list) and all(isinstance(name, str) for name in names)):
        raise ValueError(f"its {key} are not a list of names")
    return tuple(names)


def _unpack_volatility(arrays: object) -> VolatilityModel:
    if not (isinstance(arrays, dict) and set(arrays) == set(_FILE_KEYS.values())):
        raise ValueError("it holds no volatility model")
    model = VolatilityModel(**{name: arrays[key] for name, key in _FILE_KEYS.items()})
    for name, example in vars(VolatilityModel.from_prior()).items():
        array = getattr(model, name)
        has_shape = isinstance(array, np.ndarray) and array.shape == example.shape
        if not (has_shape and array.dtype == example.dtype and (np.abs(array) < _MAX_VALUE).all()):
            raise ValueError(f"its {name} is not an array of finite numbers, {example.shape}")
    matrix = model.information
    if not np.allclose(matrix, matrix.T) or np.linalg.eigvalsh(matrix).min() < -0.01:
        raise ValueError("its information matrix is not symmetric and positive semidefinite")
    return model


def _unpack_hmm(hmm: object, settings: Settings, n_series: int) -> HMM:
    if not (isinstance(hmm, HMM) and type(hmm.emissions) is FAMILIES[settings.method]):
        raise ValueError(f"it holds no {settings.method} HMM")
    if hmm.n_states not in settings.state_counts or hmm.emissions.n_features != n_series:
        raise ValueError("its HMM has the wrong number of states or series")
    if hmm.n_inputs != len(settings.indicators):
        raise ValueError("its HMM has the wrong number of indicators")
    matrix = hmm.transitions.base if hmm.n_inputs else hmm.transitions
    if hmm.n_inputs and np.abs(hmm.transitions.slopes).max() > _MAX_SLOPE:
        raise ValueError("its slopes are not those of standardised indicators")
    if not (isinstance(matrix, np.ndarray) and (matrix > 0).all()):
        raise ValueError("its transitions are not a matrix of numbers above zero")
    means, scales, dof = marginals(hmm)
    if max(np.abs(means).max(), scales.max(), 1 / scales.min()) > _MAX_VALUE or dof.min() < MIN_DOF:
        raise ValueError("its states are not those of percent returns")
    return hmm
