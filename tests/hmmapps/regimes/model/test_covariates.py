"""Exogenous indicators as covariates of the transitions."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from scipy import stats

from hmmapps import BadInputError
from hmmapps.regimes import adapter, label, update
from hmmapps.regimes.formats.inputs import read_indicators
from hmmapps.regimes.model.covariates import make_covariates
from hmmcore import HMM, Gaussian, Logistic
from shell import hmm, refusal

DAYS = pd.bdate_range("2001-01-01", periods=1500, name="date")
RNG = np.random.default_rng(0)
STRESS = pd.Series(RNG.normal(size=len(DAYS)), DAYS, name="stress")
MONTHS = pd.date_range("1999-01-01", DAYS[-1], freq="MS")
NOISE = pd.Series(RNG.normal(50, 10, len(MONTHS)), MONTHS, name="noise")
BOTH = pd.concat([STRESS, NOISE], axis=1, sort=True).round(6)
TRUTH = HMM(
    [1, 0],
    Logistic([[0.97, 0.03], [0.08, 0.92]], [[0, 2], [0, 0]]),
    Gaussian([0.1, -0.3], [0.25, 6]),
)
RETURNS = TRUTH.sample(len(DAYS), 0, inputs=STRESS.to_numpy()).observations
PRICES = pd.Series(50 * np.exp(RETURNS.cumsum() / 100), DAYS, name="A")


@cache
def label_whole(lag):
    return label(PRICES.iloc[:600], indicators=BOTH, lag=lag)


@cache
def train_model():
    return adapter.train(PRICES.iloc[:1200], indicators=BOTH, lag=0, method="gaussian")


@pytest.mark.parametrize("lag", [None, 0, 45])
@pytest.mark.parametrize("rows", [62, 253, 411])
def test_cutting_later_prices_and_indicators_changes_no_earlier_value(rows, lag):
    published = BOTH.loc[: DAYS[rows - 1] - pd.Timedelta(days=lag or 0)]
    cut = label(PRICES.iloc[:rows], indicators=published, lag=lag)
    assert_frame_equal(label_whole(lag).iloc[:rows], cut, check_exact=True)


@pytest.mark.parametrize(
    ("lag", "first"), [("auto", "2001-08-02"), (0, "2001-06-01"), (10, "2001-06-11")]
)
def test_a_value_counts_from_its_publication_on_the_scale_of_its_past(lag, first):
    days = pd.date_range("2001-01-01", "2001-12-31")
    [column] = make_covariates(days, {"noise": NOISE}, lag).T
    june = stats.zscore(NOISE[:"2001-06-01"].to_numpy(), ddof=1)[-1]
    assert days[np.isclose(column, june)][0] == pd.Timestamp(first)


def test_an_indicator_has_no_effect_when_new_stale_or_constant(caplog):
    days = pd.date_range("1999-01-01", "2001-12-31")
    found = make_covariates(days, {"ended": NOISE[:"2000"], "flat": 0 * NOISE + 0.1}, 0)
    assert list(days[found[:, 0] != 0][[0, -1]].strftime("%Y-%m-%d")) == [
        "1999-08-01",
        "2001-03-04",
    ]
    assert not found[:, 1].any()
    assert "among them the last" in caplog.text


def test_the_true_covariate_is_told_from_noise_and_improves_the_forecasts():
    slopes = train_model().fitted.transitions.slopes
    calm = train_model().fitted.emissions.covariances.ravel().argmin()
    noise, stress = slopes[calm, 1 - calm] - slopes[calm, calm]
    assert (noise, stress) == pytest.approx((0, 2), abs=0.5)
    constant, informed, noisy = (
        label(PRICES, method="gaussian", **more)["log_score"].iloc[253:].mean()
        for more in ({}, {"indicators": STRESS, "lag": 0}, {"indicators": NOISE})
    )
    best = TRUTH.step_log_likelihoods(RETURNS, inputs=STRESS.to_numpy())[253:].mean()
    assert informed - constant > (best - constant) / 3 > 0
    assert noisy > constant - 0.01


def test_a_forecast_is_the_models_own_density():
    table = label(PRICES, model=train_model(), indicators=BOTH)
    inputs = make_covariates(DAYS, read_indicators(BOTH), 0)
    scores = train_model().fitted.step_log_likelihoods(np.r_[np.nan, RETURNS[1:]], inputs=inputs)
    assert table["log_score"].iloc[1200:].to_numpy() == pytest.approx(scores[1200:], abs=1e-5)


def test_a_saved_model_updates_whatever_the_units_and_the_order_of_columns(tmp_path):
    adapter.save(train_model(), path := tmp_path / "model.hmmz")
    table = label(PRICES.iloc[:-2], model=path, indicators=BOTH)
    table = update(table, PRICES.iloc[-2:], path, 1e6 * BOTH.iloc[:, ::-1] - 5)
    whole = label(PRICES, model=train_model(), indicators=BOTH)
    assert_frame_equal(table, whole, check_freq=False, atol=1e-5)


def test_joint_models_hindsight_and_constant_prices_take_indicators():
    pair = pd.DataFrame({"A": PRICES, "B": PRICES[::-1].to_numpy()}).iloc[:200]
    table = label(
        pair, indicators=BOTH, joint=True, hindsight=True, method="student-t", states="bic"
    )
    assert table.groupby("series").tail(139).notna().all(axis=None)
    assert (
        label(0 * PRICES.iloc[:70] + 5, method="student-t", indicators=BOTH)["p_bear"].iloc[-1]
        == 0.5
    )


def test_the_command_reads_a_file_as_people_save_it(tmp_path):
    prices, macro, out = (tmp_path / name for name in ("A.csv", "macro.csv", "out.csv"))
    PRICES.iloc[:600].to_csv(prices)
    rows = BOTH.iloc[::-1].rename_axis("Datum").to_csv(sep=";", decimal=",", date_format="%d.%m.%Y")
    macro.write_text(f"Indikatoren\n\n{rows}", "utf-8-sig", newline="\r\n")
    done = hmm("regimes", "label", prices, "--indicators", macro, "--lag", "45", "-o", out)
    assert "trend model, with covariates noise, stress" in done.out
    found = pd.read_csv(out)["p_bear"].to_numpy()
    assert found == pytest.approx(label_whole(45)["p_bear"].to_numpy(), abs=1e-5, nan_ok=True)
    assert "also an input" in refusal(
        "regimes", "label", prices, "--indicators", macro, "-o", macro
    )
    macro.write_text("date,a\n2001-01-01,1\n2001-02-01,one\n2001-03-01,3\n")
    assert "macro.csv, line 3" in refusal(
        "regimes", "evaluate", prices, "--indicators", macro, "--quiet"
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"lag": 5}, "give them with --indicators"),
        ({"indicators": BOTH, "lag": -1}, "0 to 3660"),
        ({"indicators": NOISE.to_numpy()}, "indexed by date"),
        ({"indicators": NOISE * np.nan}, "needs values"),
        ({"indicators": pd.concat([NOISE, NOISE + 1])}, "conflicts"),
        ({"indicators": pd.concat([NOISE] * 2, axis=1)}, "two indicators are named"),
        ({"indicators": pd.concat([NOISE] * 11, axis=1)}, "1 to 10"),
    ],
)
def test_bad_indicators_are_refused(options, cause):
    with pytest.raises(BadInputError, match=cause):
        label(PRICES, **options)


@pytest.mark.parametrize("options", [{}, {"indicators": NOISE}, {"indicators": BOTH, "lag": 9}])
def test_a_saved_model_needs_its_own_indicators_and_lag(options):
    with pytest.raises(BadInputError, match="the model was trained with"):
        label(PRICES, model=train_model(), **options)
