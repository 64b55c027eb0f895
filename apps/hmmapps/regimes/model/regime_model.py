"""What `train` learns and saves, and the checks on loading it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from hmmapps import BadInputError, warn
from hmmapps.regimes.formats.indicators import Indicators
from hmmapps.regimes.formats.quotes import local_days
from hmmapps.regimes.model.features import Features, features_of
from hmmapps.regimes.model.indicators import inputs_on
from hmmapps.regimes.model.schedule import stretches
from hmmapps.regimes.model.series import named_apart, on_shared_days
from hmmapps.regimes.model.settings import Settings
from hmmapps.regimes.model.switching import FAMILIES, FEWEST_DOF, Refitter, margins, moves_of
from hmmapps.regimes.model.volatility import Ladder
from hmmcore import HMM

_LIKE_PACE = 1.7  # Five-day and seven-day weeks are alike; days and weeks are not.
_HUGE, _STEEPEST = 1e12, 1e3


@dataclass(frozen=True)
class RegimeModel:
    settings: Settings
    learnt: Ladder | HMM
    """The trend method's ladder, or a plain switching model."""
    fitted_until: date
    """The last day that the parameters have seen."""
    steps_a_year: float
    series: tuple[str, ...]
    """The names of a joint switching model's columns. Other models have none."""

    def pack(self) -> dict[str, Any]:
        return vars(self.settings) | {
            "learnt": self.learnt if isinstance(self.learnt, HMM) else vars(self.learnt),
            "fitted_until": self.fitted_until.isoformat(),
            "steps_a_year": self.steps_a_year,
            "series": list(self.series),
            "indicators": list(self.settings.indicators),
        }

    @classmethod
    def unpack(cls, content: dict[str, Any]) -> "RegimeModel":
        indicators = content["indicators"]
        if not (isinstance(indicators, list) and all(isinstance(name, str) for name in indicators)):
            raise ValueError("its indicators are not a list of names")
        choices = {name: content[name] for name in ("method", "states", "joint", "lag")}
        settings = Settings(**choices, indicators=(*indicators,))
        if settings != settings.completed():
            raise ValueError("its settings are not complete")
        series, pace = content["series"], content["steps_a_year"]
        if not (isinstance(series, list) and all(isinstance(name, str) for name in series)):
            raise ValueError("its series are not a list of names")
        if len(set(series)) != len(series) or bool(series) != _has_columns(settings):
            raise ValueError("its series do not fit its settings")
        if not (isinstance(pace, float) and 0 < pace < _HUGE):
            raise ValueError("its steps_a_year is not a number above zero")
        learnt = (
            _checked_ladder(Ladder(**content["learnt"]))
            if settings.method == "trend"
            else _checked_hmm(content["learnt"], settings, len(series) or 1)
        )
        return cls(settings, learnt, date.fromisoformat(content["fitted_until"]), pace, (*series,))

    def in_order(self, series: Sequence["pd.Series[float]"]) -> list["pd.Series[float]"]:
        """As the columns of a joint switching model are."""
        by_name = {prices.name: prices for prices in series}
        if set(by_name) == set(self.series):
            return [by_name[name] for name in self.series]
        if self.series:
            trained = f"the joint model is for {', '.join(self.series)}"
            if len(series) != len(self.series):
                raise BadInputError(f"{trained}; give {len(self.series)} series")
            warn(f"{trained}; the series given are taken for those, in that order")
        return list(series)

    def check_pace(self, features: Features) -> None:
        """A switching model's values are for steps of one length. The ladder's are for any."""
        ratio = features.steps_a_year / self.steps_a_year
        if isinstance(self.learnt, HMM) and not 1 / _LIKE_PACE < ratio < _LIKE_PACE:
            raise BadInputError(
                f"a {self.settings.method} model for about {self.steps_a_year:.0f} prices a year "
                f"cannot serve a series with {features.steps_a_year:.0f}"
            )


def train(
    items: Iterable["pd.Series[float]"], settings: Settings, indicators: Indicators
) -> RegimeModel:
    """One model from all the series: as its columns if it is joint, and else as examples."""
    series, settings = list(named_apart(items)), settings.completed()
    if settings.joint:
        series = on_shared_days(series, settings)
    features = [features_of(prices) for prices in series]
    learnt: Ladder | HMM
    if settings.method == "trend":
        ladders = [_ladder_of(each) for each in features]
        learnt = Ladder(
            np.sum([ladder.slope for ladder in ladders], axis=0),
            np.sum([ladder.curvature for ladder in ladders], axis=0),
        )
    else:
        groups = [features] if settings.joint else [[each] for each in features]
        days = (local_days(prices.index) for prices in series[: len(groups)])
        inputs = [inputs_on(own, indicators, settings.lag) for own in days]
        learnt = Refitter(settings).fitted([moves_of(group) for group in groups], inputs)
    until = max(prices.index[-1].date() for prices in series)
    names = tuple(str(prices.name) for prices in series) if _has_columns(settings) else ()
    model = RegimeModel(settings, learnt, until, features[0].steps_a_year, names)
    for each in features:
        model.check_pace(each)
    return model


def _has_columns(settings: Settings) -> bool:
    return bool(settings.joint) and settings.method != "trend"


def _ladder_of(features: Features) -> Ladder:
    ladder = Ladder.untrained()
    for first, end in stretches(len(features.returns)):
        ladder = ladder.learnt(features, first, end)
    return ladder


def _checked_ladder(ladder: Ladder) -> Ladder:
    for name, example in vars(Ladder.untrained()).items():
        part = getattr(ladder, name)
        is_alike = isinstance(part, np.ndarray) and part.shape == example.shape
        if not (is_alike and part.dtype == example.dtype and (np.abs(part) < _HUGE).all()):
            raise ValueError(f"its {name} is not an array of finite numbers, {example.shape}")
    curvature = ladder.curvature
    if not np.allclose(curvature, curvature.T) or np.linalg.eigvalsh(curvature).min() < -0.01:
        raise ValueError("its curvature is not symmetric and positive")
    return ladder


def _checked_hmm(hmm: object, settings: Settings, n_series: int) -> HMM:
    if not (isinstance(hmm, HMM) and type(hmm.emissions) is FAMILIES[settings.method]):
        raise ValueError(f"it holds no {settings.method} HMM")
    if hmm.n_states not in settings.state_counts or hmm.emissions.n_features != n_series:
        raise ValueError("its HMM has the wrong number of states or series")
    if hmm.n_inputs != len(settings.indicators):
        raise ValueError("its HMM has the wrong number of indicators")
    matrix = hmm.transitions.base if hmm.n_inputs else hmm.transitions
    if hmm.n_inputs and np.abs(hmm.transitions.slopes).max() > _STEEPEST:
        raise ValueError("its slopes are not those of scaled indicators")
    if not (isinstance(matrix, np.ndarray) and (matrix > 0).all()):
        raise ValueError("its transitions are not a matrix of numbers above zero")
    means, scales, dof = margins(hmm)
    if max(np.abs(means).max(), scales.max(), 1 / scales.min()) > _HUGE or dof.min() < FEWEST_DOF:
        raise ValueError("its states are not those of percent returns")
    return hmm
