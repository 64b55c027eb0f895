import io
import json
from datetime import date

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from hmmapps import BadInputError
from hmmapps.regimes import adapter, label
from hmmcore import write_archive
from shell import hmm, refusal

IS_BEAR = np.repeat([False, True, False, True, False], [400, 150, 350, 150, 250])
DRIFT, VOLATILITY = np.where(IS_BEAR, -0.3, 0.12), np.where(IS_BEAR, 1.8, 0.7)
RETURNS = np.random.default_rng(0).normal(DRIFT, VOLATILITY)


def prices_from(returns, frequency="B"):
    days = pd.date_range("2001-01-01", periods=len(returns), freq=frequency)
    return pd.Series(50 * np.exp(np.cumsum(returns) / 100), days, name="Close")


PRICES = prices_from(RETURNS)


@pytest.fixture(scope="module")
def table():
    return label(PRICES)


@pytest.fixture(scope="module")
def model():
    return adapter.train(PRICES.iloc[:800])


@pytest.fixture
def csv(tmp_path):
    PRICES.to_csv(tmp_path / "prices.csv", index_label="Date")
    return tmp_path / "prices.csv"


def test_a_series_gives_a_row_for_each_price(table):
    assert list(table.columns[:4]) == ["price", "regime", "p_bear", "log_score"]
    assert table.index.equals(PRICES.index)
    assert table["price"].tolist() == PRICES.tolist()
    assert table.iloc[:61][["regime", "p_bear", "log_score"]].isna().all(axis=None)
    assert table.iloc[61:].notna().all(axis=None)
    assert (table["fitted_until"] < table.index).iloc[61:].all()


def test_planted_regimes_are_found(table):
    called = (table["regime"] == "bear").to_numpy()
    assert called[IS_BEAR].mean() > 0.8
    assert called[~IS_BEAR].mean() < 0.25


def test_forecasts_come_near_the_true_density_and_do_not_beat_it(table):
    best = -np.log(VOLATILITY * (2 * np.pi) ** 0.5) - ((RETURNS - DRIFT) / VOLATILITY) ** 2 / 2
    assert 0 < best[61:].mean() - table["log_score"].mean() < 0.1


def test_the_log_score_is_a_density_of_the_percent_log_return():
    grid = np.sinh(np.linspace(-4, 4, 41))
    scores = [label(prices_from([*RETURNS[:61], last]))["log_score"].iloc[-1] for last in grid]
    assert np.trapezoid(np.exp(scores), grid) == pytest.approx(1, abs=0.02)


def test_a_saved_model_serves_only_days_that_it_has_not_seen(table, model, tmp_path, caplog):
    adapter.save(model, tmp_path / "model.hmmz")
    served = label(PRICES, model=tmp_path / "model.hmmz")
    assert_frame_equal(served.iloc[:800], table.iloc[:800], check_exact=True)
    assert (served["fitted_until"].iloc[800:] == PRICES.index[799]).all()
    assert_frame_equal(served, label(PRICES, model=model), check_exact=True)
    assert "serves only later days" in caplog.text


def test_a_model_of_several_series_has_seen_the_latest():
    trained = adapter.train(PRICES.iloc[:900], PRICES.iloc[:100])
    assert trained.fitted_until == PRICES.index[899].date()


@pytest.mark.parametrize("drift", [0.15, -0.15])
def test_a_one_way_market_gets_one_name(drift):
    regimes = label(prices_from(np.random.default_rng(1).normal(drift, 0.6, 1500)))["regime"]
    assert (regimes.dropna() == ("bull" if drift > 0 else "bear")).mean() > 0.9


def test_units_do_not_matter_to_a_series_calmer_than_an_index():
    calm, calmer = (
        label(x, states=3) for x in (prices_from(RETURNS / 5), prices_from(RETURNS / 500) * 1e6)
    )
    np.testing.assert_allclose(calmer["p_bear"], calm["p_bear"], atol=1e-4)
    np.testing.assert_allclose(calmer["log_score"], calm["log_score"] + np.log(100), atol=0.05)


def test_a_frame_from_yfinance_gives_a_table_for_each_ticker(table):
    columns = {(field, ticker): PRICES for field in ["Close", "Volume"] for ticker in ["AA", "BB"]}
    found = label(pd.DataFrame(columns))
    assert found["series"].unique().tolist() == ["AA", "BB"]
    assert found["p_bear"].iloc[len(PRICES) :].equals(table["p_bear"])
    assert label(pd.DataFrame({"Open": 5.0, "Close": PRICES})).equals(table)


def test_a_series_keeps_its_time_zone_and_loses_its_gaps(table):
    local = PRICES.reindex(pd.date_range("2001-01-01", "2006-01-01")).tz_localize("Asia/Tokyo")
    found = label(local.iloc[::-1])
    assert found.index.equals(PRICES.index.tz_localize("Asia/Tokyo"))
    np.testing.assert_array_equal(found["p_bear"], table["p_bear"])


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (PRICES.iloc[:61], "too short: 61 prices"),
        (PRICES.pct_change(), "look like returns"),
        (PRICES.reset_index(drop=True), "needs a date"),
        (PRICES.astype(str), "must hold numbers"),
        (PRICES.tolist(), "not a list"),
    ],
)
def test_a_bad_series_is_refused(given, cause):
    with pytest.raises(BadInputError, match=cause):
        label(given)


def test_the_command_writes_the_table_and_a_summary(csv, table, tmp_path):
    status, out, err = hmm("regimes", "label", csv, "-o", "-", "--plot", tmp_path / "plot.png")
    assert status == 0
    assert out.startswith("date,price,regime,p_bear,log_score,")
    written = pd.read_csv(io.StringIO(out))
    assert written["date"].tolist() == PRICES.index.strftime("%Y-%m-%d").tolist()
    np.testing.assert_array_equal(written["log_score"], table["log_score"])
    assert f"prices on {PRICES.index[-1]:%Y-%m-%d}, by the trend model" in err
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")


def test_train_and_evaluate_take_a_period(csv, tmp_path):
    saved = tmp_path / "model.hmmz"
    assert hmm("regimes", "train", csv, "--end", "2002", "-o", saved).status == 0
    assert adapter.load(saved).fitted_until == date(2002, 12, 31)
    options = ["-m", saved, "--start", "2003", "--warm-up", 100, "--json"]
    scores = json.loads(hmm("regimes", "evaluate", csv, *options).out)
    expected = label(PRICES["2003":], model=saved).iloc[101:]
    assert scores["days"] == len(expected)
    assert scores["log_score"] == pytest.approx(expected["log_score"].mean())
    ours, buy_and_hold, _ = scores["long_or_cash"]
    assert ours["worst_drawdown"] < buy_and_hold["worst_drawdown"]


def test_the_command_names_file_line_and_cause(csv, tmp_path):
    csv.write_text(csv.read_text() + "2006-01-02,-4\n")
    message = refusal("regimes", "label", csv, "-o", tmp_path / "out.csv")
    assert "prices.csv, line 1302: -4 on 2006-01-02 is not above zero" in message
    assert not (tmp_path / "out.csv").exists()


def test_a_bad_price_outside_the_period_does_no_harm(csv):
    clean = hmm("regimes", "label", csv, "--end", "2002")
    csv.write_text(csv.read_text() + "2006-01-02,-4\n")
    assert hmm("regimes", "label", csv, "--end", "2002") == clean
    assert "line 1302: -4" in refusal("regimes", "label", csv, "--start", "2002")
    assert "run from 2001-01-01 to 2006-01-02" in refusal("regimes", "label", csv, "--end", "1999")


def test_bad_options_are_refused(csv):
    assert "1950-01-31" in refusal("regimes", "label", csv, "--start", "01/02/2003")
    assert "too few" in refusal("regimes", "evaluate", csv, "--warm-up", 2520, "--quiet")
    assert "at least 60" in refusal("regimes", "evaluate", csv, "--warm-up", 5, "--quiet")


@pytest.mark.parametrize("part", ["learnt", "states", "series", "steps_a_year", "fitted_until"])
def test_a_model_with_a_wrong_part_is_refused(csv, model, tmp_path, part):
    wrong = {"slope": np.zeros(3), "curvature": np.eye(3)}
    write_archive(tmp_path / "model.hmmz", "regimes", model.pack() | {part: wrong})
    assert "not a usable" in refusal("regimes", "label", csv, "-m", tmp_path / "model.hmmz")


def test_the_demo_finds_the_bear_market_of_2008(tmp_path):
    assert "On 2018-12-31 the regime is bear" in adapter.demo(tmp_path)
    regime = pd.read_csv(tmp_path / "regimes.csv", index_col="date")["regime"]
    assert set(regime["2008-09-15":"2008-11-20"]) == {"bear"}
    assert set(regime["2017":"2018"]) == {"bull"}
    assert (tmp_path / "regimes.png").exists()


@pytest.mark.parametrize(("first", "then"), [("ME", "B"), ("B", "W"), ("W", "ME"), ("W", "D")])
def test_a_series_that_changes_its_frequency_is_refused_with_the_date(first, then):
    early = pd.date_range(end="2000-12-31", periods=100, freq=first)
    days = early.append(pd.date_range("2001-01-01", periods=100, freq=then))
    with pytest.raises(BadInputError, match=r"around 200(0-12|1-01).*--start or --end"):
        label(PRICES[:200].set_axis(days))
    assert len(label(PRICES[:200].set_axis(days), start="2001")) == 100


def test_a_gap_in_the_first_days_does_not_change_the_later_labels(table):
    days = PRICES.index[:30].shift(-1000, "D").append(PRICES.index[30:])
    found = label(PRICES.set_axis(days))
    assert (found["regime"] == table["regime"].to_numpy())[300:].mean() > 0.98


@pytest.mark.parametrize(
    ("prices", "warning"),
    [
        (PRICES, None),
        (prices_from(RETURNS[:99] * 4, "ME"), None),
        (
            PRICES.mask(PRICES.index >= "2002-03-04", PRICES / 2),
            "on 2002-03-04; if that is a split",
        ),
        (prices_from(np.r_[RETURNS[:500], [0.06, -0.06] * 8, -0.65, [0.06, -0.06] * 8]), None),
        (PRICES.mask(PRICES.index == "2002-03-04", PRICES * 100), "the largest of 2"),
        (PRICES[PRICES.index.year != 2002], "no price between 2001-12-31 and 2003-01-01"),
        (PRICES * 0 + 5, "never changes"),
    ],
    ids=["daily", "monthly", "split", "crash", "typo", "gap", "constant"],
)
def test_anomalies_in_the_prices_are_named_even_when_quiet(prices, warning, tmp_path):
    prices.to_csv(tmp_path / "prices.csv", index_label="Date")
    status, _, err = hmm("-q", "regimes", "label", tmp_path / "prices.csv")
    assert status == 0
    assert warning in err if warning else not err
