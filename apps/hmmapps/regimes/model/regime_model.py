"""The saved model: training it, packing it for a file, and validating it on loading."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from hmmapps import BadInputError, Metrics, warn
from hmmapps.regimes.data.choices import LEVELS, PRICES, Quantity
from hmmapps.regimes.data.indicators import Indicators
from hmmapps.regimes.data.panel import align_dates, name_uniquely
from hmmapps.regimes.model.covariates import make_covariates
from hmmapps.regimes.model.features import Features, compute_features
from hmmapps.regimes.model.settings import Settings
from hmmapps.regimes.model.switching import (
    FAMILIES,
    MIN_DOF,
    Refitter,
    marginals,
    stack_returns,
)
from hmmapps.regimes.model.volatility.learning import fit_parameters
from hmmapps.regimes.model.volatility.regressors import make_regressors
from hmmapps.regimes.model.volatility.saving import pack_parameters, unpack_parameters
from hmmcore import HMM
from hmmcore.arrays import Floats

_MAX_FREQUENCY_RATIO = 1.7  # Five-day and seven-day weeks are alike; days and weeks are not.
_MAX_SCALE_RATIO = 20  # Percent and basis points differ by 100.
_MAX_VALUE, _MAX_CHANGE, _MAX_SLOPE = 1e12, 1e100, 1e3


@dataclass(frozen=True)
class RegimeModel:
    """A model from `adapter.train`, which labels later days without refitting.

    Attributes:
        settings: The method and its options, all resolved.
        fitted: The volatility model's parameters, or else the regime-switching HMM.
        fitted_until: The last day of the training data.
        periods_per_year: The sampling frequency of the training data.
        series: The names of a joint regime-switching HMM's columns. Other models have none.
        quantity: Whether the model is for prices or for levels.
    """

    settings: Settings
    fitted: Floats | HMM
    fitted_until: date
    periods_per_year: float
    series: tuple[str, ...]
    quantity: Quantity = PRICES

    def summarise(self) -> Metrics:
        """Return what `hmm inspect` lists, leaving out the settings that do not apply."""
        settings, fitted = self.settings, self.fitted
        facts: Metrics = {
            "method": settings.method,
            "values": f"{self.quantity.value}s",
            "states": fitted.n_states if isinstance(fitted, HMM) else settings.states,
            "threshold": settings.choose_threshold(self.quantity),
            "joint": list(self.series) or ("yes" if settings.joint else "no"),
            "indicators": list(settings.indicators) or None,
            "lag": settings.lag,
            "fitted_until": self.fitted_until.isoformat(),
            "periods_a_year": round(self.periods_per_year),
        }
        if not isinstance(fitted, HMM):
            parameters = pack_parameters(fitted).items()
            facts["volatility_model"] = {name: value for name, value in parameters if value != []}
        return {name: value for name, value in facts.items() if value is not None}

    def pack(self) -> dict[str, Any]:
        fitted = self.fitted if isinstance(self.fitted, HMM) else pack_parameters(self.fitted)
        return vars(self.settings) | {
            "learnt": fitted,
            "fitted_until": self.fitted_until.isoformat(),
            "steps_a_year": self.periods_per_year,
            "series": list(self.series),
            "indicators": list(self.settings.indicators),
            **({"levels": True} if self.quantity == LEVELS else {}),
        }

    @classmethod
    def unpack(cls, content: dict[str, Any]) -> "RegimeModel":
        choices = {name: content[name] for name in ("method", "states", "joint", "lag")}
        choices["threshold"] = content.get("threshold")
        settings = Settings(**choices, indicators=_unpack_names(content, "indicators"))
        if settings != settings.resolve():
            raise ValueError("its settings are not complete")
        series, per_year = _unpack_names(content, "series"), content["steps_a_year"]
        if len(set(series)) != len(series) or bool(series) != settings.is_multivariate:
            raise ValueError("its series do not fit its settings")
        if not (isinstance(per_year, float) and 0 < per_year < _MAX_VALUE):
            raise ValueError("its steps_a_year is not a number above zero")
        if not isinstance(is_levels := content.get("levels", False), bool):
            raise ValueError("it does not say whether it is for levels")
        quantity = LEVELS if is_levels else PRICES
        fitted = (
            unpack_parameters(content["learnt"], quantity, len(settings.indicators))
            if settings.method == "trend"
            else _unpack_hmm(content["learnt"], settings, len(series) or 1, quantity)
        )
        until = date.fromisoformat(content["fitted_until"])
        return cls(settings, fitted, until, per_year, series, quantity)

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

    def check_series(self, group: Sequence[Features]) -> None:
        """Refuse series, which share one regime, if the model cannot serve them.

        A regime-switching HMM serves one sampling frequency, and levels in one unit. The volatility
        model serves any.
        """
        word, method, first = self.quantity.value, self.settings.method, group[0]
        if first.quantity != self.quantity:
            advice = "give" if self.quantity == LEVELS else "leave out"
            raise BadInputError(
                f"the model is for {word}s, not {first.quantity.value}s; "
                f"{advice} --values levels, or train another"
            )
        if not isinstance(self.fitted, HMM):
            return
        ratio = first.periods_per_year / self.periods_per_year
        if not 1 / _MAX_FREQUENCY_RATIO < ratio < _MAX_FREQUENCY_RATIO:
            raise BadInputError(
                f"a {method} model for about {self.periods_per_year:.0f} {word}s a "
                f"year cannot serve a series with {first.periods_per_year:.0f}"
            )
        if self.quantity == LEVELS:
            for own, scales in zip(group, marginals(self.fitted)[1].T, strict=True):
                _check_unit(own, scales, method)


def train(
    items: Iterable["pd.Series[float]"], settings: Settings, indicators: Indicators
) -> RegimeModel:
    """Fit one model. The series are its columns if it is joint, and else independent sequences."""
    series, settings = list(name_uniquely(items)), settings.resolve()
    if settings.joint:
        settings.check_joint_size(len(series))
        series = align_dates(series)
    features = [compute_features(prices) for prices in series]
    groups = [features] if settings.joint else [[each] for each in features]
    fitted: Floats | HMM
    covariates = [make_covariates(group[0].days, indicators, settings.lag) for group in groups]
    if settings.method == "trend":
        pairs = zip(groups, covariates, strict=True)
        fitted = fit_parameters(
            [make_regressors(each, own) for group, own in pairs for each in group]
        )
    else:
        returns = [stack_returns(group) for group in groups]
        fitted = Refitter(settings, groups[0]).fit(returns, covariates)
    until = max(prices.index[-1].date() for prices in series)
    names = tuple(str(prices.name) for prices in series) if settings.is_multivariate else ()
    first = features[0]
    model = RegimeModel(settings, fitted, until, first.periods_per_year, names, first.quantity)
    for group in groups:
        model.check_series(group)
    return model


def _check_unit(features: Features, scales: Floats, method: str | None) -> None:
    """Refuse levels whose usual change is far from the middle of the states' `scales` (K,)."""
    sizes, expected = np.abs(features.returns[1:]), np.exp(np.log(scales).mean())
    usual = np.median(sizes[sizes > 0]) if sizes.any() else expected
    if not 1 / _MAX_SCALE_RATIO < usual / expected < _MAX_SCALE_RATIO:
        raise BadInputError(
            f"a {method} model for changes of about {expected:.2g} cannot serve a series with "
            f"{usual:.2g}; give all levels in one unit, or use --method trend"
        )


def _unpack_names(content: dict[str, Any], key: str) -> tuple[str, ...]:
    names = content[key]
    if not (isinstance(names, list) and all(isinstance(name, str) for name in names)):
        raise ValueError(f"its {key} are not a list of names")
    return tuple(names)


def _unpack_hmm(hmm: object, settings: Settings, n_series: int, quantity: Quantity) -> HMM:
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
    limit = _MAX_CHANGE if quantity == LEVELS else _MAX_VALUE
    if max(np.abs(means).max(), scales.max(), 1 / scales.min()) > limit or dof.min() < MIN_DOF:
        raise ValueError(f"its states are not those of {quantity.value}s")
    return hmm
