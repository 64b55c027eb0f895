"""Many series at once, the latest days, and updates that overlap the table."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from hmmapps import BadInputError
from hmmapps.regimes import adapter, label, update
from hmmapps.regimes.formats.options import parse_threshold, parse_weights
from shell import hmm, refusal

DAYS = pd.bdate_range("2020-01-01", periods=400)
RNG = np.random.default_rng(0)
WIDE = pd.DataFrame(50 * np.exp(RNG.normal(0, 0.02, (400, 2)).cumsum(axis=0)), DAYS, ["AA", "B_B"])
CLOSE = WIDE["AA"].rename("Close")
BARS = pd.DataFrame(
    {
        "Open": CLOSE * 0.999,
        "High": CLOSE * RNG.uniform(1.002, 1.03, 400),
        "Low": CLOSE * RNG.uniform(0.97, 0.998, 400),
        "Close": CLOSE,
    }
)


@pytest.fixture(scope="module")
def model():
    return adapter.train(BARS.iloc[:300])


@pytest.fixture
def csv(tmp_path):
    WIDE.to_csv(tmp_path / "wide.csv", index_label="Date")
    return tmp_path / "wide.csv"


def test_many_series_get_a_row_each(csv):
    _, header, *rows = hmm("regimes", "label", csv, "--all-columns").out.splitlines()
    assert header.split()[:3] == ["series", "date", "regime"]
    for row, (name, table) in zip(rows[:2], label(WIDE).groupby("series"), strict=True):
        today = table.iloc[-1]
        since = table.index[table.index > table.index[table["regime"] != today["regime"]][-1]][0]
        assert row.split()[:3] == [name, f"{DAYS[-1]:%Y-%m-%d}", today["regime"]]
        assert f"{since:%Y-%m-%d}" in row
        assert f"{today['var_99']:.2f}%" in row
        assert len(row) == len(header)


def test_a_name_cannot_steer_the_terminal():
    text = adapter.describe_many(adapter.label(WIDE.set_axis(["a\x1b[2J", "b\nc"], axis=1)))
    assert "\x1b" not in text
    assert "b\nc" not in text


@pytest.mark.parametrize("columns", [["--all-columns"], ["--column", "B_B"]])
def test_json_has_each_last_row(csv, tmp_path, columns):
    out = hmm("regimes", "label", csv, *columns, "--json", "-o", tmp_path / "out.csv").out
    row = json.loads(out, parse_constant=pytest.fail)["series"][-1]
    written = pd.read_csv(tmp_path / "out.csv").iloc[-1].to_dict()
    assert {name: row[name] for name in written} == pytest.approx(written)


def test_json_has_null_for_what_is_missing(tmp_path):
    CLOSE.set_axis(pd.date_range("1980", periods=400, freq="ME")).to_csv(tmp_path / "m.csv")
    [row] = json.loads(hmm("regimes", "label", tmp_path / "m.csv", "--json").out)["series"]
    assert row["p_switch_week"] is None


def test_json_does_not_share_standard_output(csv):
    assert "--json takes standard" in refusal("regimes", "label", csv, "--json", "-o", "-")
    assert "leave out --json" in refusal("cpg", "label", "sample-dna", "--json")


def test_covariances_are_printed_as_volatilities_and_correlations():
    tables = adapter.label(WIDE, joint=True)
    matrix = pd.DataFrame([[4.0, -3.0], [-3.0, 9.0]], WIDE.columns, WIDE.columns)
    tables[0].attrs["covariances"] = {"bear": matrix}
    assert adapter.describe_many(tables).split()[-5:] == ["2", "B_B", "3.00%", "-0.50", "1.00"]
    assert adapter.summarise(tables)["covariances"]["bear"]["AA"] == {"AA": 4, "B_B": -3}


def test_last_keeps_the_latest_rows_and_the_whole_summary(csv):
    whole = label(WIDE)
    assert_frame_equal(label(WIDE, last=3), whole.groupby("series").tail(3))
    assert_frame_equal(label(CLOSE, last=999), label(CLOSE))
    full, short = (
        hmm("regimes", "label", csv, "--all-columns", "-o", "-", *more)
        for more in [(), ("--last", 3)]
    )
    rows = full.out.splitlines()
    assert short.out.splitlines() == [rows[0], *rows[398:401], *rows[-3:]]
    assert short.err == full.err
    assert "1 or more" in refusal("regimes", "label", csv, "--last", 0)


def test_series_with_and_without_ranges_share_a_file(tmp_path):
    table = label(CLOSE.rename("plain"), BARS, output=tmp_path / "out.csv")
    written = pd.read_csv(tmp_path / "out.csv")
    assert written.columns.drop("date").tolist() == table.columns.tolist()
    np.testing.assert_allclose(written["high"], np.r_[np.full(400, np.nan), BARS["High"]])


def test_known_days_may_come_again(model, caplog):
    table, whole = label(BARS.iloc[:390], model=model), label(BARS, model=model)
    caplog.clear()
    for new in BARS.iloc[380:], BARS, BARS.iloc[390:].T.to_dict():
        assert_frame_equal(update(table, new, model), whole, check_freq=False, check_exact=True)
    assert_frame_equal(update(whole, CLOSE.iloc[-5:], model), whole, check_freq=False)
    assert not caplog.text


@pytest.mark.parametrize(("row", "column"), [(389, "Close"), (380, "Close"), (385, "High")])
def test_a_revised_day_is_named_and_used(model, caplog, row, column):
    table, revised = label(BARS.iloc[:390], model=model), BARS.copy()
    revised.loc[DAYS[row], column] *= 1.001
    found = update(table, revised.iloc[380:], model)
    was, now = BARS[column].iloc[row], revised[column].iloc[row]
    assert f"on {DAYS[row]:%Y-%m-%d} from {was:.10g} to {now:.10g}" in caplog.text
    assert_frame_equal(found, label(revised, model=model), check_freq=False, check_exact=True)


def test_a_day_that_was_missing_is_put_in(model, caplog):
    found = update(label(BARS.drop(DAYS[385]), model=model), BARS.iloc[380:], model)
    assert f"{DAYS[385]:%Y-%m-%d} from none" in caplog.text
    assert_frame_equal(found, label(BARS, model=model), check_freq=False, check_exact=True)


@pytest.mark.parametrize("factor", [0.99, 0.25])
@pytest.mark.parametrize("ex_day", [386, 395], ids=["adjusted late", "on a new day"])
def test_a_rescaled_past_keeps_its_returns(model, caplog, factor, ex_day):
    adjusted = BARS.mul(np.where(np.arange(400) < ex_day, factor, 1), axis=0)
    found = update(label(BARS.iloc[:390], model=model), adjusted.iloc[380:], model)
    assert f"times {factor}" in caplog.text
    assert_frame_equal(found, label(adjusted, model=model), check_freq=False, atol=1e-5)


def test_rounding_does_not_hide_a_rescaled_past(model, caplog):
    table = label(CLOSE.iloc[:390].round(2), model=model)
    found = update(table, (CLOSE.iloc[380:] * 0.98).round(2), model)
    assert "revised" not in caplog.text
    np.testing.assert_allclose(found["log_return"], 100 * np.log(CLOSE).diff(), atol=0.06)


@pytest.mark.parametrize("layout", ["two-level", "long"])
def test_several_series_are_updated_with_their_ranges(model, layout):
    data = pd.concat({"AA": BARS, "BB": BARS[::-1].set_axis(DAYS)}, axis=1).swaplevel(axis=1)
    new = data.iloc[-1:]
    if layout == "long":
        new = new.stack(future_stack=True).rename_axis([None, "ticker"]).reset_index("ticker")
    found = update(label(data.iloc[:-1], model=model), new, model)
    assert_frame_equal(found, label(data, model=model), check_exact=True)


def test_a_table_without_its_first_days_cannot_be_updated(model):
    with pytest.raises(BadInputError, match="the whole table"):
        update(label(CLOSE.iloc[:-1], model=model, last=200), CLOSE.iloc[-1:], model)


def test_a_table_read_back_from_its_file_can_be_updated(model):
    text = io.StringIO()
    adapter.writers()[".csv"](adapter.label(BARS.iloc[:-1], model=model), text)
    text.seek(0)
    table = pd.read_csv(text, index_col=0, parse_dates=True)
    found, whole = update(table, BARS.iloc[-1:], model), label(BARS, model=model)
    np.testing.assert_allclose(found["var_99"], whole["var_99"], atol=1e-5)


@pytest.mark.parametrize("given", [0.2, 20, "0.2", "20", "20%", " 20 % "])
def test_a_threshold_is_a_fraction_or_a_percentage(given):
    assert parse_threshold(given, is_levels=False) == 0.2


def test_a_threshold_for_levels_is_in_their_unit():
    assert [parse_threshold(given, is_levels=True) for given in (20, "0.5%")] == [20, 0.5]
    assert parse_threshold("0.5%", is_levels=False) == 0.005


def test_weights_come_in_order_or_by_name():
    assert parse_weights("0.6, -40%") == parse_weights(np.array([0.6, -0.4])) == (0.6, -0.4)
    named = {"GC=F": 0.6, "TLT": 0.4}
    assert parse_weights("GC=F=0.6, TLT=0.4") == parse_weights(pd.Series(named)) == named


@pytest.mark.parametrize("given", ["", "0.6,", "A=0.6,0.4", "A=1,A=2", "nan,1", [], [None, 1]])
def test_bad_weights_are_refused(given):
    with pytest.raises(BadInputError, match="--weights"):
        parse_weights(given)


def test_an_update_keeps_the_horizon_and_the_portfolio():
    options = {
        "model": adapter.train(WIDE.iloc[:300], joint=True),
        "horizon": 5,
        "weights": [0.6, 0.4],
    }
    found = update(label(WIDE.iloc[:-2], **options), WIDE.iloc[-9:], options["model"])
    assert_frame_equal(found, label(WIDE, **options), check_exact=True)


def test_an_update_keeps_the_threshold(model):
    found = update(label(CLOSE.iloc[:-1], model=model, threshold=10), CLOSE.iloc[-1:], model)
    assert_frame_equal(found, label(CLOSE, model=model, threshold=10), check_freq=False)


@pytest.mark.parametrize("options", [{"threshold": 0.1}, {"horizon": 5}])
def test_a_table_that_has_lost_its_options_is_not_relabelled(model, options):
    table = label(CLOSE.iloc[:-1], model=model, **options)
    table.attrs = {}
    with pytest.raises(BadInputError, match="no longer records"):
        update(table, CLOSE.iloc[-1:], model)
    table.attrs = options
    assert len(update(table, CLOSE.iloc[-1:], model)) == len(CLOSE)


def test_the_summary_says_what_the_probability_is_of():
    [table] = adapter.label(CLOSE, threshold="15%", horizon=5)
    text = adapter.describe(table)
    assert "that this is a bear market (a fall of 15%)" in text
    for column in "es_99", "es_95_horizon":
        assert f"{table[column].iloc[-1]:#.3g}%" in text
    assert "that the model is in its" in adapter.describe(adapter.label(CLOSE, states=3)[0])
