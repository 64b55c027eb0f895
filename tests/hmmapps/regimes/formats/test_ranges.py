import pickle

import numpy as np
import pandas as pd
import pytest

from hmmapps.regimes import adapter
from hmmapps.regimes.data.panel import align_dates, name_uniquely
from hmmapps.regimes.data.ranges import get_ranges

RNG = np.random.default_rng(0)
DAYS = pd.bdate_range("2020-01-01", periods=100, name="Date")
CLOSE = 50 * np.exp(RNG.normal(0, 0.01, 100).cumsum())
RATIOS = RNG.uniform([0.99, 1.01, 0.98], [1.01, 1.02, 0.99], (100, 3))
BARS = pd.DataFrame(
    np.c_[RATIOS, np.ones(100)] * CLOSE[:, None], DAYS, ["Open", "High", "Low", "Close"]
)


def read(given, **options):
    return list(adapter.read_inputs((given,), options))


@pytest.fixture(params=["frame", "file"])
def given(request, tmp_path):
    def write(frame):
        frame.to_csv(tmp_path / "prices.csv")
        return tmp_path / "prices.csv"

    return write if request.param == "file" else lambda frame: frame


@pytest.mark.parametrize(
    "names",
    [
        "Open,High,Low,Price",
        "Open,High,Low,Close/Last",
        "Open Price,High Price,Low Price,Close Price",
        "1. open,2. high,3. low,4. close",
        "PX_OPEN,PX_HIGH,PX_LOW,PX_LAST",
        "Eröffnung,Hoch,Tief,Schluss",
        "Ouverture,Plus haut,Plus bas,Clôture",
        "Apertura,Máximo,Mínimo,Cierre",
        "始値,高値,安値,終値",
        "OPENPRC,ASKHI,BIDLO,PRC",
    ],
)
def test_the_columns_are_found_by_name_in_any_order_of_rows(given, names):
    names = names.split(",")
    [prices] = read(given(BARS.set_axis(names, axis=1).iloc[::-1]), column=[names[-1]])
    np.testing.assert_allclose(get_ranges(prices), RATIOS)


def test_an_adjusted_close_has_the_ratios_of_the_plain_one(given):
    [prices] = read(given(BARS.assign(**{"Adj Close": CLOSE * np.linspace(0.5, 1, 100)})))
    assert prices.iloc[0] == pytest.approx(CLOSE[0] / 2)
    np.testing.assert_allclose(get_ranges(prices), RATIOS)


def test_other_series_have_none(given):
    assert get_ranges(read(given(BARS), column=["Open"])[0]) is None
    assert get_ranges(read(given(BARS), values="levels")[0]) is None
    assert get_ranges(read(given(BARS.rename(columns={"Close": "Adj Close"})))[0]) is None


@pytest.mark.parametrize("layout", ["two-level", "long"])
def test_each_ticker_gets_its_own(given, layout):
    own = {"AA": BARS, "LOW": BARS[::-1].set_axis(DAYS)}
    frame = pd.concat(own, axis=1).swaplevel(axis=1)
    if layout == "long":
        frame = pd.concat(own, names=["ticker"]).reset_index("ticker").sort_index(kind="stable")
    first, second = read(data := given(frame), all_columns=not isinstance(data, pd.DataFrame))
    np.testing.assert_allclose(get_ranges(first), RATIOS)
    np.testing.assert_allclose(get_ranges(second), RATIOS[::-1])


def test_bars_within_a_day_are_joined(given):
    morning = BARS.assign(Low=BARS["Open"], Close=BARS["High"]).shift(10, "h")
    evening = BARS.assign(Open=CLOSE, High=CLOSE).shift(11, "h")
    [prices] = read(given(pd.concat([evening, morning])))
    np.testing.assert_allclose(get_ranges(prices), RATIOS)


def test_bad_values_are_missing_and_stop_nothing(given):
    bars, expected = BARS.astype({"High": object}), RATIOS.copy()
    for row, value in enumerate(["oops", np.inf, 0, -3, CLOSE[4] * 0.9, CLOSE[5] * 100, None]):
        bars.iloc[row, 1] = value
    bars.iloc[7], bars.iloc[8, 0] = CLOSE[7], 0
    expected[:8], expected[8, 0] = np.nan, np.nan
    np.testing.assert_allclose(get_ranges(read(given(bars))[0]), expected)


def test_they_follow_their_days(given):
    gappy = BARS.assign(Close=BARS["Close"].mask(DAYS[50] == DAYS))
    [prices] = read(given(gappy), start=f"{DAYS[10]:%Y-%m-%d}")
    aligned, _ = align_dates([*name_uniquely([prices, BARS["Close"].drop(DAYS[70])])])
    sent = pickle.loads(pickle.dumps(aligned))
    expected = np.delete(RATIOS, [*range(10), 50, 70], axis=0)
    np.testing.assert_allclose(get_ranges(sent), expected)
    np.testing.assert_allclose(get_ranges(read(pd.concat([sent[:9], sent[9:]]))[0]), expected)
    assert np.isnan(get_ranges(1 / sent)).all()
