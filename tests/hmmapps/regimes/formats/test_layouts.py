"""Panels, bars and universes: each price comes out under its own date and series."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from hmmapps import BadInputError, Source
from hmmapps.regimes import adapter, label
from shell import hmm, refusal

DAYS = pd.bdate_range("2023-01-02", periods=130, name="date").as_unit("s")
RETURNS = np.random.default_rng(0).normal(0, 0.01, (130, 2))
WIDE = pd.DataFrame(([100, 50] * np.exp(RETURNS.cumsum(0))).round(4), DAYS, ["AAA", "BBB"])
CLOSE = WIDE["AAA"]
BARS = pd.DataFrame(
    {"open": CLOSE * 0.999, "high": CLOSE * 1.004, "low": CLOSE * 0.995, "close": CLOSE}
)
LONG = WIDE.rename_axis(columns="ticker").stack().rename("close").reset_index("ticker")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(text, **options):
    Path("p.csv").write_text(text)
    return {series.name: series.to_dict() for series in adapter.read(Source("p.csv"), **options)}


@pytest.mark.parametrize("name", ["ticker", "company"])
@pytest.mark.parametrize(
    "rows", [slice(None), np.argsort(LONG["ticker"].to_numpy(), kind="stable")]
)
def test_a_long_panel_is_split(name, rows):
    panel = LONG.iloc[rows].rename(columns={"ticker": name})
    assert read(panel.to_csv()) == WIDE.to_dict()
    assert {series.name: series.to_dict() for series in adapter.convert(panel)} == WIDE.to_dict()


@pytest.mark.parametrize("name", ["ticker", "company"])
def test_series_with_no_date_in_common_are_not_spliced(name):
    panel = LONG[(LONG["ticker"] == "AAA") == (LONG.index < DAYS[65])]
    text = panel.rename(columns={"ticker": name}).to_csv()
    assert read(text) == {"AAA": CLOSE[:65].to_dict(), "BBB": WIDE["BBB"][65:].to_dict()}
    assert read(text, series="none") == {"p": panel["close"].to_dict()}


def test_a_ticker_typed_otherwise_is_the_same_series_unless_both_have_the_date():
    assert read(LONG.to_csv().replace("AAA", "aaa.", 1)) == WIDE.to_dict()
    assert list(read(LONG.to_csv().replace("BBB", "AaA"))) == ["AAA", "AaA"]


def test_text_beside_one_series_splits_nothing():
    table = BARS.assign(weekday=DAYS.day_name(), source=np.where(np.arange(130) < 65, "a", "b"))
    assert read(table.to_csv()) == {"p": CLOSE.to_dict()}


def test_ids_of_a_panel_may_be_numbers():
    panel = LONG.replace({"AAA": 10107, "BBB": 14593}).rename(columns={"ticker": "PERMNO"})
    assert list(read(panel.to_csv())) == ["10107", "14593"]


@pytest.mark.parametrize(
    "header", ["Date,AAA,,Date,BBB", "Date A,AAA,,Date B,BBB", "d1,AAA,,d2,BBB"]
)
def test_each_series_keeps_its_own_dates(header):
    other = WIDE["BBB"][:120].shift(3, freq="B")
    parts = CLOSE.reset_index(), pd.Series(np.nan, range(130)), other.reset_index()
    text = header + "\n" + pd.concat(parts, axis=1).to_csv(index=False, header=False)
    assert read(text, all_columns=True) == {"AAA": CLOSE.to_dict(), "BBB": other.to_dict()}


def test_a_further_date_is_no_series_own():
    table = BARS.copy()
    table.insert(1, "settles", DAYS + pd.Timedelta(days=2))
    assert read(table.to_csv()) == {"p": CLOSE.to_dict()}


@pytest.mark.parametrize("columns", [[0, 1, 2, 3], [2, 1, 0, 3], [0, 3, 1, 2]])
@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns", None])
def test_bars_without_a_header_give_the_close(columns, unit):
    times = DAYS.strftime("%Y.%m.%d") if unit is None else DAYS.as_unit(unit).asi8
    table = BARS.iloc[:, columns].set_axis(times).assign(volume=np.arange(130) * 7 % 50)
    assert read(table.to_csv(header=False)) == {"p": CLOSE.to_dict()}


def test_four_assets_without_a_header_are_no_bars():
    with pytest.raises(BadInputError, match="--column"):
        read((BARS * [2, 9, 1, 3]).to_csv(header=False))


@pytest.mark.parametrize("form", ["%Y-%m-%d %H:%M", "%m/%d/%Y %I:%M %p", "%d.%m.%Y,%H:%M"])
def test_bars_within_a_day_give_its_last_close(form):
    hours = pd.concat([(CLOSE + 16 - h).shift(h, freq="h") for h in (9, 12, 16, 11)])
    rows = [f"{time:{form}},{price}" for time, price in hours.round(4).items()]
    text = "\n".join(["Date,Time,Close" if "," in form else "Date,Close", *rows])
    assert read(text) == {"p": CLOSE.to_dict()}
    assert "each day's last" in hmm("regimes", "label", "p.csv").err


@pytest.mark.parametrize("hours", [-2, -9, 0, 14.5, 21])
def test_a_bar_stamped_when_the_session_opens_counts_for_the_day_it_closes(hours):
    table = BARS.set_axis(pd.Index(DAYS.asi8 + int(hours * 3600), name="time"))
    assert read(table.to_csv()) == {"p": CLOSE.to_dict()}


def test_a_short_or_broken_series_is_named_and_the_rest_are_labelled():
    universe = WIDE.assign(
        IPO=CLOSE[100:], ZERO=CLOSE.mask(DAYS[9] == DAYS, 0), TYPO=CLOSE.astype(object)
    )
    universe.loc[DAYS[5], "TYPO"] = "10O.5"
    universe.to_csv("p.csv")
    status, out, err = hmm("-q", "regimes", "label", "p.csv", "--all-columns", "-o", "-")
    assert (status, set(pd.read_csv(io.StringIO(out))["series"])) == (0, {"AAA", "BBB"})
    for cause in "'IPO': the history is too short", "line 11: left out 'ZERO'", "'10O.5'":
        assert cause in err
    universe[["IPO", "ZERO"]].to_csv("p.csv")
    assert "none of the 2 series" in refusal("regimes", "label", "p.csv", "--all-columns")


def test_a_price_below_zero_can_be_dropped():
    text = CLOSE.mask(DAYS[70] == DAYS, -37.63).to_csv()
    with pytest.raises(BadInputError, match=r"line 72: -37.63 .*--drop-nonpositive"):
        read(text)
    assert read(text, drop_nonpositive=True) == {"p": CLOSE.drop(DAYS[70]).to_dict()}


def test_dropping_does_not_make_prices_of_returns_or_levels():
    returns = pd.Series(RETURNS[:, 0], DAYS, name="x")
    with pytest.raises(BadInputError, match="look like returns"):
        read(returns.to_csv(), drop_nonpositive=True)
    with pytest.raises(BadInputError, match="--values levels"):
        read((CLOSE - CLOSE.quantile(0.3)).to_csv(), drop_nonpositive=True)


def test_spreads_near_zero_with_no_date_in_common_are_not_spliced():
    spread = (CLOSE - CLOSE[:65].median() + np.where(DAYS[65] > DAYS, 0, 20)).round(4)
    panel = pd.DataFrame({"curve": np.repeat(["2s10s", "5s30s"], 65), "spread": spread})
    expected = {"2s10s": spread[:65].to_dict(), "5s30s": spread[65:].to_dict()}
    assert read(panel.to_csv(), values="levels") == expected


def test_bars_of_levels_below_zero_give_the_close():
    bars = (BARS - 200).round(4)
    assert read(bars.to_csv(header=False), values="levels") == {"p": bars["close"].to_dict()}


def test_the_only_series_left_of_a_universe_keeps_its_name():
    universe = WIDE.assign(BBB=CLOSE[100:])
    universe.to_csv("p.csv")
    out = hmm("regimes", "label", "p.csv", "--all-columns", "-o", "-").out
    assert set(pd.read_csv(io.StringIO(out))["series"]) == set(label(universe)["series"]) == {"AAA"}


@pytest.mark.parametrize("name", ["PRC", "DlyPrc"])
def test_crsp_marks_bid_ask_averages_by_a_minus(name):
    signs = np.where(np.arange(len(LONG)) % 3, 1, -1)
    panel = LONG[["ticker"]].assign(**{name: LONG["close"] * signs}, SHROUT=5000)
    assert read(panel.to_csv()) == WIDE.to_dict()
    assert read(panel[::2].drop(columns="ticker").to_csv()) == {"p": CLOSE.to_dict()}


@pytest.mark.parametrize("error", ["#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!"])
def test_a_spreadsheets_error_is_a_missing_price(error):
    text = CLOSE.astype(object).mask(DAYS[70] == DAYS, error).to_csv()
    assert read(text) == {"p": CLOSE.drop(DAYS[70]).to_dict()}


def test_quoted_thousands_in_the_last_column_are_one_number():
    rows = [f'{day:%Y-%m-%d},"{1000 + k:,.2f}"' for k, day in enumerate(DAYS)]
    assert list(read("\n".join(["Date,Close", *rows]))["p"].values()) == list(range(1000, 1130))


def test_packed_times_order_the_bars_of_a_day():
    rows = [
        f"{day:%Y%m%d},{clock},{close * factor}"
        for day, close in CLOSE.items()
        for clock, factor in [("160000", 1), ("093000", 1.01)]
    ]
    assert read("\n".join(["<DATE>,<TIME>,<CLOSE>", *rows])) == {"p": CLOSE.to_dict()}
