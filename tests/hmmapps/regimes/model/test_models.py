"""What holds for every kind of model, and what sets each kind apart."""

import io
from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal
from scipy import optimize, stats

from hmmapps import BadInputError
from hmmapps.regimes import adapter, label, update
from hmmapps.regimes.model.risk import compute_mixture_risk
from hmmapps.regimes.model.walk_forward.switch_probability import estimate_switch_probability
from hmmcore import SkewedStudentT
from shell import hmm, refusal

IS_BEAR = np.repeat([False, True, False, True, False], [200, 100, 200, 100, 150])
DAYS = pd.bdate_range("2001-01-01", periods=len(IS_BEAR), name="date")
RETURNS = np.random.default_rng(0).normal(
    np.where(IS_BEAR, -0.4, 0.15), np.where(IS_BEAR, 2, 0.7), (2, len(DAYS))
)
PAIR = pd.DataFrame(50 * np.exp(RETURNS.cumsum(axis=1).T / 100), DAYS, ["A", "B"])
TRAINED_ROWS = 400

KINDS = {
    "trend": {},
    "choppy": {"states": 3},
    "gaussian": {"method": "gaussian"},
    "student-t": {"method": "student-t", "states": 3},
    "bic": {"method": "gaussian", "states": "bic"},
    "joint trend": {"joint": True},
    "joint student-t": {"method": "student-t", "joint": True},
}
every_kind = pytest.mark.parametrize("kind", KINDS)


def data_for(kind):
    return PAIR if "joint" in kind else PAIR["A"]


@cache
def label_kind(kind):
    return label(data_for(kind), **KINDS[kind])


@cache
def train_kind(kind):
    return adapter.train(data_for(kind).iloc[:TRAINED_ROWS], **KINDS[kind])


@cache
def label_with_saved(kind):
    return label(data_for(kind), model=train_kind(kind))


def prices_from(returns, frequency="B"):
    days = pd.date_range("1950-01-01", periods=len(returns), freq=frequency)
    return pd.Series(50 * np.exp(np.cumsum(returns) / 100), days)


def parse_summary(report):
    lines = report.split("\n\n")[1].split("\n")
    return {line.partition("  ")[0]: line.partition("  ")[2].strip() for line in lines}


@every_kind
@settings(derandomize=True, max_examples=6, deadline=None)
@given(
    rows=st.integers(62, len(DAYS)) | st.sampled_from([62, 127, 253, 254, 400, 401]),
    saved=st.booleans(),
)
def test_cutting_later_rows_changes_no_earlier_value(kind, rows, saved):
    whole = label_with_saved(kind) if saved else label_kind(kind)
    cut = label(
        data_for(kind).iloc[:rows], model=train_kind(kind) if saved else None, **KINDS[kind]
    )
    assert_frame_equal(whole[whole.index <= DAYS[rows - 1]], cut, check_exact=True)


@settings(derandomize=True, max_examples=15, deadline=None)
@given(seed=st.integers(0, 99), rows=st.integers(62, 299), later_gap=st.sampled_from([1, 7, 30]))
def test_neither_do_later_dates_gaps_or_unchanged_prices(seed, rows, later_gap):
    rng = np.random.default_rng(seed)
    gaps = np.where(np.arange(300) < rows, rng.choice([1, 1, 1, 3, 20], 300), later_gap)
    gaps[rows + 8 :] = min(later_gap, 3)  # a lasting change of frequency is refused
    days = pd.Timestamp("1990") + pd.to_timedelta(gaps.cumsum(), "D")
    prices = prices_from(rng.standard_t(3, 300) * (rng.random(300) < 0.7)).set_axis(days)
    assert_frame_equal(label(prices).iloc[:rows], label(prices.iloc[:rows]), check_exact=True)


@every_kind
def test_planted_regimes_get_their_names(kind):
    table = label_kind(kind).iloc[: len(DAYS)]
    # Late in each episode, once a trend has had time to turn and a refit has seen both regimes.
    assert (table["regime"].iloc[np.r_[260:300, 560:600]] == "bear").mean() > 0.8
    assert (table["regime"].iloc[np.r_[470:500, 720:750]] != "bear").mean() > 0.8
    probabilities = table.filter(regex="^p_(bull|choppy|bear)").iloc[61:]
    np.testing.assert_allclose(probabilities.sum(axis=1), 1, atol=1e-5)


@every_kind
def test_a_saved_model_updates_as_if_it_had_labelled_the_whole(kind, tmp_path):
    adapter.save(train_kind(kind), path := tmp_path / "model.hmmz")
    data = data_for(kind)
    table = label(data.iloc[:-3], model=path)
    for new in data.iloc[-3:-2], data.iloc[-2:]:
        table = update(table, new, path)
    assert_frame_equal(table, label_with_saved(kind), check_freq=False, check_exact=True)


@pytest.mark.parametrize("kind", ["trend", "gaussian"])
def test_an_update_fits_nothing(kind, monkeypatch):
    table, model = label_with_saved(kind), train_kind(kind)
    monkeypatch.delattr("hmmapps.regimes.model.volatility.learning.Evidence.find_mode")
    monkeypatch.delattr("hmmapps.regimes.model.switching.Refitter.fit")
    today = update(table, {"2003-11-17": table["price"].iloc[-1] * 0.9}, model).iloc[-1]
    assert today["fitted_until"] == DAYS[TRAINED_ROWS - 1]
    assert today["volatility"] > table["volatility"].iloc[-1]


@pytest.mark.parametrize(
    ("new", "cause"),
    [
        ({"2003-11-17": 0.0}, "not above zero"),
        ({"17/11/2003": 5.0}, "a date, as in"),
    ],
)
def test_a_bad_update_is_refused(new, cause):
    with pytest.raises(BadInputError, match=cause):
        update(label_with_saved("trend"), new, train_kind("trend"))


@every_kind
@pytest.mark.parametrize("flat", [slice(0, 300), slice(100, 480), slice(0, None, 2), slice(None)])
def test_unchanged_prices_break_nothing(kind, flat):
    returns = RETURNS.copy()
    returns[0, flat] = 0
    stale = PAIR.assign(A=50 * np.exp(returns[0].cumsum() / 100))
    table = label(stale if "joint" in kind else stale["A"], **KINDS[kind]).iloc[61 : len(DAYS)]
    assert table.notna().all(axis=None)
    assert table["log_score"].max() < 1.5  # no state has shrunk onto zero
    assert table["volatility"].between(0.1, 20).all()


@pytest.mark.parametrize("kind", ["trend", "choppy", "gaussian"])
def test_hindsight_adds_columns_that_say_so_and_changes_no_other(kind):
    table = label(PAIR["A"], hindsight=True, **KINDS[kind])
    added = table.columns.difference(label_kind(kind).columns)
    assert {"hindsight_regime", "hindsight_p_bear"} <= set(added)
    assert added.str.startswith("hindsight_").all()
    assert_frame_equal(table.drop(columns=added), label_kind(kind))
    then, since = ((table[name] == "bear") == IS_BEAR for name in ["regime", "hindsight_regime"])
    assert since.mean() > then.mean()


@pytest.mark.parametrize("hindsight", [False, True])
def test_a_plot_says_whether_it_has_hindsight(tmp_path, hindsight):
    label(PAIR, hindsight=hindsight, states=3, plot=tmp_path / "plot.svg")
    drawn = (tmp_path / "plot.svg").read_text()
    assert "B, as known on each day" in drawn
    assert ("WITH HINDSIGHT" in drawn) == hindsight


def test_a_market_that_swings_in_a_range_is_choppy():
    swings = 1.2 * np.sign(np.sin(np.arange(400) * np.pi / 8 - 3.1))
    returns = np.r_[RETURNS[0, :200], swings]
    assert (label(prices_from(returns), states=3)["regime"].iloc[300:] == "choppy").mean() > 0.5
    assert set(label(prices_from(returns))["regime"].dropna()) <= {"bull", "bear"}


@pytest.mark.parametrize("method", ["gaussian", "student-t"])
@pytest.mark.parametrize("volatilities", [(0.5, 2), (0.3, 1, 4)])
def test_bic_finds_the_number_of_states(method, volatilities):
    returns = np.random.default_rng(0).normal(0, np.tile(np.repeat(volatilities, 80), 6))
    hmm = adapter.train(prices_from(returns), method=method, states="bic").fitted
    assert hmm.n_states == len(volatilities)


def test_names_stay_put_across_refits():
    is_wild = np.arange(3000) % 200 >= 140
    returns = np.random.default_rng(1).normal(0, np.where(is_wild, 2.5, 0.7))
    right = (label(prices_from(returns), method="gaussian")["regime"] == "bear") == is_wild
    assert right.to_numpy()[500:].reshape(10, -1).mean(axis=1).min() > 0.85


def test_several_series_alone_are_labelled_as_if_one_by_one():
    both = label(PAIR)
    for name in PAIR:
        own = both[both["series"] == name].drop(columns="series")
        assert_frame_equal(own, label(PAIR[name]), check_freq=False)


@pytest.mark.parametrize("kind", ["joint trend", "joint student-t"])
def test_a_joint_model_has_one_regime_on_the_shared_days(kind):
    a, b = adapter.label(PAIR["A"].iloc[10:], PAIR["B"].iloc[:-10], **KINDS[kind])
    assert a.index.equals(DAYS[10:-10])
    assert a["p_bear"].equals(b["p_bear"])
    assert not a["log_score"].equals(b["log_score"])


def test_a_joint_model_knows_its_series_by_name():
    swapped = label(PAIR[["B", "A"]], model=train_kind("joint student-t"))
    assert_frame_equal(swapped, label_with_saved("joint student-t"))


def test_the_command_reads_several_columns(tmp_path):
    PAIR.assign(**{"=C": PAIR["A"]}).to_csv(path := tmp_path / "wide.csv")

    def series(*options):
        out = hmm("regimes", "label", path, "-o", "-", *options).out
        return pd.read_csv(io.StringIO(out))["series"].unique().tolist()

    assert series("--all-columns") == ["A", "B", "'=C"]
    assert series("--column", "B", "--column", "A", "--joint") == ["B", "A"]
    assert "--all-columns" in refusal("regimes", "label", path)


@pytest.mark.parametrize("method", ["trend", "gaussian"])
@pytest.mark.parametrize(
    ("frequency", "periods_per_year", "step"),
    [("B", 261, "day"), ("D", 365, "day"), ("W-FRI", 52, "week"), ("ME", 12, "month")],
)
def test_each_calendar_is_annualised_at_its_own_frequency(
    method, frequency, periods_per_year, step
):
    returns = np.random.default_rng(0).normal(8 / periods_per_year, 20 / periods_per_year**0.5, 800)
    table = label(prices_from(returns, frequency), method=method)
    facts = parse_summary(adapter.describe(table))
    a_year = float(facts[f"next {step}'s volatility"].split("(")[1].split("%")[0])
    assert a_year == pytest.approx(table["volatility"].iloc[-1] * periods_per_year**0.5, rel=0.02)
    assert table["volatility"].mean() * periods_per_year**0.5 == pytest.approx(20, rel=0.15)
    assert ("within a week" in facts["probability of a switch"]) == (step != "month")


@pytest.mark.parametrize("frequency", ["W-FRI", "ME"])
def test_weekly_and_monthly_prices_get_nearly_the_daily_labels(frequency):
    sample = label("sample-prices")
    daily = sample.resample(frequency).last()
    coarse = label(daily["price"])["regime"].dropna()
    assert (coarse == daily["regime"][coarse.index]).mean() > 0.85


def test_the_summary_says_what_the_table_holds():
    table = label_kind("trend").iloc[:590]
    facts, today = parse_summary(adapter.describe(table)), table.iloc[-1]
    began = table.index[table["regime"] != "bear"][-1] + pd.offsets.BDay()
    assert facts["regime"] == "bear"
    assert facts["probability"].startswith(f"{today['p_bear']:.0%} that")
    assert facts["since"].startswith(f"{began:%Y-%m-%d}")
    ended = ((table["regime"] == "bull") & (table["regime"].shift() == "bear")).sum()
    assert ended == 1
    assert facts["past episodes lasted"].endswith("(the only complete one)")
    risks = f"{today['var_95']:.2f}% at 95%, {today['var_99']:.2f}% at 99%"
    assert facts["next day's value at risk"] == risks


def test_the_switch_probability_approaches_the_true_rate():
    days, rng = pd.date_range("1950", periods=20_000), np.random.default_rng(0)
    is_bear = (rng.random(len(days)) < 0.02).cumsum() % 2
    p_switch = estimate_switch_probability(days, is_bear, np.full(len(days), 9.0), 7, 365.25)
    assert p_switch[-1000:].mean() == pytest.approx(1 - 0.98**7, abs=0.02)


def test_value_at_risk_is_the_quantile_of_the_mixture():
    weights = np.random.default_rng(0).dirichlet([0.3] * 3, 10)
    means, scales, dof = np.array([[0.1, 0, -0.5], [0.4, 1, 5], [3, 8, 50]])
    deviations, quantiles, _ = compute_mixture_risk(weights, SkewedStudentT(means, scales, dof))
    parts = stats.t(dof, means, scales)
    for row, deviation, found in zip(weights, deviations, quantiles, strict=True):
        assert deviation**2 == pytest.approx(row @ parts.moment(2) - (row @ means) ** 2)
        for level, quantile in zip([0.05, 0.01], found, strict=True):
            true = optimize.brentq(lambda x, w, p: w @ parts.cdf(x) - p, -99, 9, (row, level))
            assert quantile == pytest.approx(true, rel=0.005)


def test_value_at_risk_is_exceeded_about_as_often_as_stated():
    ours, _ = adapter.evaluate("sample-prices")["forecasts"]
    assert ours["beyond_var_95"] == pytest.approx(0.05, abs=0.015)
    assert ours["beyond_var_99"] == pytest.approx(0.01, abs=0.006)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"states": 4}, "the trend method has 2 or 3"),
        ({"method": "gaussian", "states": 7}, "give 2 to 6"),
        ({"method": "garch"}, "the methods are"),
        ({"joint": True}, "two or more series"),
    ],
)
def test_impossible_settings_are_refused(options, cause):
    with pytest.raises(BadInputError, match=cause):
        label(PAIR["A"], **options)


def test_a_saved_model_serves_only_its_own_method_and_frequency():
    with pytest.raises(BadInputError, match="trained with method = gaussian"):
        label(PAIR["A"], model=train_kind("gaussian"), method="trend")
    with pytest.raises(BadInputError, match="cannot serve a series with 52"):
        label(PAIR["A"].resample("W").last(), model=train_kind("gaussian"))
