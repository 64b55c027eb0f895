"""Yields and spreads: modelled by their changes, and told apart from prices and returns."""

import io
import pickle

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from pandas.testing import assert_frame_equal

from hmmapps import BadInputError, Source
from hmmapps.regimes import adapter, label, update
from hmmapps.regimes.data.raw_series import RawSeries
from shell import hmm, refusal

RNG = np.random.default_rng(0)
IS_FALLING = np.repeat([False, True, False, True], 200)
DAYS = pd.bdate_range("2001-01-01", periods=800, name="date").as_unit("s")
# The falling regime is the calm one, which a ranking by risk would take for the best.
CHANGES = RNG.normal(np.where(IS_FALLING, -0.015, 0.015), np.where(IS_FALLING, 0.02, 0.05))
SPREAD = pd.Series(CHANGES.cumsum() - 1, DAYS, name="spread").round(2)
PAIR = pd.DataFrame({"a": SPREAD, "b": (SPREAD + RNG.normal(0, 0.03, 800).cumsum()).round(2)})
PRICES = pd.Series(50 * np.exp(RNG.normal(0, 0.01, 800).cumsum()), DAYS, name="Close")
PEGGED = SPREAD.clip(lower=0.5)[:300]  # It first moves after the warm-up.
METHODS = ["trend", "gaussian", "student-t"]
IN_UNITS = ["change", "volatility", "var_95", "var_99", "es_95", "es_99"]
CASES = pytest.mark.parametrize(
    ("levels", "options"),
    [(SPREAD[:300], {}), (PEGGED, {}), (PAIR[:300], {"joint": True, "states": 3})],
    ids=["one", "pegged", "joint"],
)


def label_levels(levels, **options):
    return label(levels, values="levels", **options)


@pytest.fixture(scope="module")
def table():
    return label_levels(SPREAD)


@pytest.fixture
def csv(tmp_path):
    SPREAD.to_csv(tmp_path / "spread.csv")
    return tmp_path / "spread.csv"


def test_the_table_holds_the_levels_and_their_changes(table):
    assert list(table.columns[:5]) == ["level", "regime", "p_falling", "log_score", "change"]
    assert table["level"].tolist() == SPREAD.tolist()
    np.testing.assert_allclose(table["change"], SPREAD.diff(), atol=1e-12)
    assert table.iloc[61:].notna().all(axis=None)


@pytest.mark.parametrize("method", METHODS)
def test_planted_regimes_are_found(method):
    found = label_levels(SPREAD, method=method, hindsight=True)
    assert set(found["regime"].dropna()) == {"rising", "falling"}
    assert ((found["hindsight_regime"] == "falling") == IS_FALLING).mean() > 0.7
    assert ((found["regime"] == "falling") == IS_FALLING)[400:].mean() > 0.65


@CASES
@pytest.mark.parametrize("method", METHODS)
def test_the_unit_and_the_offset_do_not_matter(levels, options, method):
    options = options | {"method": method, "hindsight": True}
    expected = label_levels(levels, **options).drop(columns="level")
    for unit, offset in (100, 700), (1e-9, 0):
        found = label_levels(levels * unit + offset, **options).drop(columns="level")
        found[IN_UNITS] /= unit
        found["log_score"] += np.log(unit)
        assert_frame_equal(found, expected, atol=1e-5, rtol=0)


@pytest.mark.parametrize("method", METHODS)
def test_joint_series_may_differ_in_unit(method):
    alike, unlike = (
        label_levels(PAIR[:300] * [1, unit], joint=True, method=method) for unit in (1, 100)
    )
    np.testing.assert_allclose(unlike["p_falling"], alike["p_falling"], atol=1e-5)


@CASES
@pytest.mark.parametrize("method", METHODS)
def test_later_rows_change_no_earlier_value(levels, options, method):
    whole = label_levels(levels, method=method, **options)
    for end in 70, 200:
        cut = label_levels(levels[:end], method=method, **options)
        assert_frame_equal(cut, whole[whole.index < DAYS[end]], check_exact=True)


def test_neither_direction_is_favoured():
    up, down = (label_levels(sign * SPREAD, states=3) for sign in (1, -1))
    np.testing.assert_allclose(up["p_rising"], down["p_falling"], atol=1e-5)
    np.testing.assert_allclose(up["log_score"], down["log_score"], atol=1e-3)


def test_rounding_errors_of_a_difference_are_no_changes():
    short = (PRICES / 10).round(2)
    found = label_levels((short + SPREAD).round(2) - short, method="gaussian")
    assert_frame_equal(found, label_levels(SPREAD, method="gaussian"), atol=1e-5)


def test_there_is_no_forecast_before_the_first_change():
    first = int((PEGGED > 0.5).argmax())
    found = label_levels(PEGGED)
    assert first > 61
    assert found["volatility"].notna().tolist() == [row >= first for row in range(300)]
    scores = adapter.evaluate(PEGGED, values="levels", warm_up=60)
    assert scores["log_score"] == pytest.approx(found["log_score"].mean())


def test_the_value_at_risk_is_exceeded_as_often_as_it_says():
    rng, days = np.random.default_rng(1), pd.bdate_range("1990", periods=5000)
    changes = rng.standard_t(6, 5000) * np.repeat(rng.uniform(2, 8, 20), 250)
    scores = adapter.evaluate(pd.Series(changes.cumsum(), days), values="levels")
    assert scores["forecasts"][0]["beyond_var_95"] == pytest.approx(0.05, abs=0.01)
    assert scores["forecasts"][0]["beyond_var_99"] == pytest.approx(0.01, abs=0.004)


def test_evaluate_scores_only_what_levels_have(csv, table, tmp_path):
    scores, scored = adapter.evaluate(SPREAD, values="levels"), table[253:]
    assert scores["log_score"] == pytest.approx(scored["log_score"].mean())
    falls = (-table["change"] > table["var_95"].shift())[253:]
    assert scores["forecasts"][0]["beyond_var_95"] == pytest.approx(falls.mean())
    switches = (scored["regime"] != scored["regime"].shift()).sum() - 1
    years = (DAYS[-1] - DAYS[252]).days / 365.25
    assert scores["labels"][0]["switches_a_year"] == pytest.approx(switches / years)
    command = ["regimes", "evaluate", csv, "--values", "levels"]
    status, out, _ = hmm(*command, "--plot", tmp_path / "scores.png")
    assert status == 0
    assert not any(word in out for word in ("bear", "cash", "accuracy"))
    assert "leave out --labels" in refusal("-q", *command, "--labels", csv)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("levels", "joint"), [(SPREAD, None), (PAIR, None), (PAIR, True)])
def test_a_saved_model_labels_and_updates(levels, joint, method, tmp_path):
    model = adapter.train(levels[:200], values="levels", method=method, joint=joint)
    adapter.save(model, saved := tmp_path / "model.hmmz")
    updated = update(label_levels(levels[:250], model=saved), levels[250:300], saved)
    assert_frame_equal(updated, label_levels(levels[:300], model=model))


def test_levels_take_indicators():
    options = {"indicators": PRICES.pct_change().dropna(), "lag": 0}
    small, large = (label_levels(SPREAD[:300] * unit, **options) for unit in (1, 100))
    np.testing.assert_allclose(large["var_99"], 100 * small["var_99"], rtol=1e-5)


def test_a_model_refuses_the_other_kind(table):
    of_levels, of_prices = adapter.train(SPREAD, values="levels"), adapter.train(PRICES)
    with pytest.raises(BadInputError, match="for levels, not prices; give --values levels"):
        label(PRICES, model=of_levels)
    with pytest.raises(BadInputError, match="for prices, not levels"):
        label_levels(SPREAD, model=of_prices)
    with pytest.raises(BadInputError, match="for prices"):
        update(table, {"2005-01-03": 1.0}, of_prices)


def test_a_textbook_model_refuses_another_unit():
    model = adapter.train(SPREAD, values="levels", method="gaussian")
    for unit in 100, 0.01:
        with pytest.raises(BadInputError, match="one unit"):
            label_levels(SPREAD * unit, model=model)
    with pytest.raises(BadInputError, match="one unit"):
        adapter.train(SPREAD, SPREAD * 100, values="levels", method="gaussian")


def test_levels_sent_to_a_worker_stay_levels(csv, table):
    [sent] = adapter.parcels(None, adapter.read(Source(csv), values="levels"))
    [found] = adapter.predict_many(None, pickle.loads(pickle.dumps(sent)))
    assert_frame_equal(found, table)


def test_a_ticker_may_be_a_level(monkeypatch, table):
    closes = RawSeries(SPREAD, "prices")
    monkeypatch.setattr("hmmapps.regimes.formats.inputs.fetch_closes", lambda _: closes)
    assert_frame_equal(label_levels("^TNX"), table)


def test_the_command_and_the_plot_speak_of_levels(csv):
    (SPREAD + 1.2).map("{:.2f}%".format).to_csv(csv)
    status, out, err = hmm("regimes", "label", csv, "--values", "levels", "-o", "-")
    assert status == 0
    np.testing.assert_allclose(pd.read_csv(io.StringIO(out))["level"], SPREAD + 1.2, atol=1e-12)
    assert not any(
        word in err.replace(str(csv), "") for word in ("price", "return", "bull", "bear")
    )
    assert "%" not in next(line for line in err.splitlines() if "day's volatility" in line)

    adapter.draw(figure := Figure(), [label_levels(SPREAD + 1.2, hindsight=True)])
    assert figure.axes[2].get_title("left").endswith("from later levels too")
    axes = figure.axes[0]
    assert (axes.get_ylabel(), axes.get_yscale()) == ("Level", "linear")
    assert [text.get_text() for text in axes.get_legend().texts] == ["rising", "falling", "warm-up"]


@pytest.mark.parametrize("values", [None, "prices"])
@pytest.mark.parametrize(
    "levels",
    [SPREAD, SPREAD - 9, SPREAD - SPREAD.min(), SPREAD.clip(lower=0), (SPREAD * 4).round() / 4],
    ids=["crossing", "negative", "touching", "floored", "steps"],
)
def test_levels_that_reach_zero_are_pointed_to_the_option(levels, values):
    with pytest.raises(BadInputError, match="--values levels") as error:
        label(levels, values=values)
    assert "return" not in str(error.value)


def test_a_yield_with_percent_signs_is_pointed_to_the_option(csv):
    (SPREAD + 5).map("{:.2f}%".format).to_csv(csv)
    assert "--values levels" in refusal("regimes", "label", csv)


@pytest.mark.parametrize("bad", [0, -0.01, -37.63, -9999])
@pytest.mark.parametrize("rows", [[0], [400], [799], range(100)])
def test_bad_prices_are_not_taken_for_levels(bad, rows):
    with pytest.raises(BadInputError, match="--drop-nonpositive"):
        label(PRICES.mask(DAYS.isin(DAYS[rows]), bad))


@pytest.mark.parametrize("values", ["returns", "percent-returns", "log-returns"])
def test_levels_given_as_returns_are_refused(values):
    with pytest.raises(BadInputError, match="--values levels"):
        label(SPREAD, values=values)


def test_persistent_returns_are_labelled(caplog):
    months = pd.date_range("1950", periods=800, freq="ME")
    bills = ((SPREAD + 1.5) / 3).set_axis(months)  # Up to 15% a year.
    for returns, name in (bills, "RF"), (SPREAD, "fund return"), (bills, "bills"):
        assert "--values levels" not in caplog.text
        found = label(returns.rename(name), values="percent-returns")
        np.testing.assert_allclose(found["price"], 100 * (1 + returns / 100).cumprod())
    assert "--values levels" in caplog.text
