"""The types that editors see. mypy checks this file, and pytest that its calls run."""

from pathlib import Path
from typing import Any, assert_type

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

import hmmcore as hc
from hmmcore import HMM, Durations, Gaussian, HigherOrder
from hmmcore.arrays import Floats, Pointers

MODEL = HMM([0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]], Gaussian([0, 5], [1, 1]))
X = MODEL.sample(60, 0).observations


def test_a_model_knows_its_parts() -> None:
    assert_type(MODEL, HMM[Gaussian, Floats])
    assert_type(MODEL.emissions, Gaussian)
    assert_type(MODEL.reordered([1, 0]).transitions, Floats)
    durations = Durations.at_least(2, MODEL.transitions)
    assert_type(HMM(MODEL.start, durations, MODEL.emissions).transitions, Durations)
    HMM(MODEL.start, csr_array(MODEL.transitions), MODEL.emissions).transitions.toarray()
    annotated: HMM[Gaussian] = HMM[Gaussian](MODEL.start, durations, MODEL.emissions)
    assert_type(annotated.online().model.emissions, Gaussian)


def test_results_have_the_form_of_the_observations() -> None:
    series = pd.Series(X, dtype=float)
    assert_type(MODEL.filter(X), Floats)
    assert_type(MODEL.filter([0.1, None]), Floats)
    assert_type(MODEL.smooth([X, X]), list[Floats])
    assert_type(MODEL.smooth([[0.1], [0.2]]), list[Floats])
    assert_type(MODEL.smooth(series), pd.DataFrame)
    assert_type(MODEL.smooth(series, states=[0]), "pd.Series[float]")
    assert_type(MODEL.viterbi(X).states, Pointers)
    assert_type(MODEL.viterbi([X]).states, list[Pointers])


def test_learners_know_the_family(tmp_path: Path) -> None:
    quick: dict[str, Any] = {"restarts": 1, "max_iter": 2}
    assert_type(hc.fit(X, Gaussian, 2, restarts=1).model, HMM[Gaussian, Floats])
    assert_type(MODEL.fit(X, max_iter=1).model, HMM[Gaussian, Floats])
    fitted = hc.fit(X, Gaussian, 2, transitions=HigherOrder, restarts=1, max_iter=2)
    assert_type(fitted.model.transitions, HigherOrder)
    assert_type(hc.fit_supervised(X, np.arange(60) % 2, Gaussian).model.emissions, Gaussian)
    assert_type(hc.fit_online([X], Gaussian, 2, **quick).model.emissions, Gaussian)
    assert_type(hc.fit_variational(X, Gaussian, 2, **quick).model.emissions, Gaussian)
    assert_type(hc.fit_gibbs(X, MODEL, draws=1, warm_up=0).draws[0].emissions, Gaussian)
    infinite = hc.fit_infinite(X, Gaussian, draws=1, warm_up=0, restarts=1)
    assert_type(infinite.model.emissions, Gaussian)
    MODEL.save(tmp_path / "m.hmmz")
    assert_type(hc.load(tmp_path / "m.hmmz", Gaussian).emissions, Gaussian)
