import gzip
import re
import tempfile
from datetime import date, datetime, timedelta
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hmmapps import BadInputError, Source
from hmmapps.io.tables import reading
from hmmapps.io.tables.options import TableOptions
from hmmapps.regimes.data.choices import Selection
from hmmapps.regimes.data.errors import locate_errors
from hmmapps.regimes.data.raw_series import RawSeries
from hmmapps.regimes.formats.prices.files import PriceFile

EXPECTED = {"2021-03-12": 1200.5, "2021-03-15": 1210.25, "2021-03-16": 990.0}


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        path = tmp_path / "prices.csv"
        path.write_bytes(text.encode())
        return prices_in(path, **options)

    return read


def read_series(path, date_order=None, decimal=None, sheet=None, **selection):
    options = TableOptions(None, decimal, date_order, sheet)
    return PriceFile(Source(path), options).read_prices(Selection(**selection))


def prices_in(path, **options):
    with locate_errors(Source(path)):
        (raw,) = read_series(path, **options)
        prices = raw.to_prices()
    assert prices.index.is_monotonic_increasing
    return {f"{day:%Y-%m-%d}": price for day, price in prices.items()}


LAYOUTS = {
    "no header": "2021-03-12,1200.5\n2021-03-15,1210.25\n2021-03-16,990",
    "adjusted close first": (
        "Date,Open,Close*,Adj. Close**\n2021-03-12,1,2,1200.5\n2021-03-13,null,null,null\n"
        "2021-03-15,1,2,1210.25\n2021-03-16,1,2,990\n"
    ),
    "three header rows": (
        "Price,High,Close\nTicker,XYZ,XYZ\nDate,,\n"
        "2021-03-12,5,1200.5\n2021-03-15,5,1210.25\n2021-03-16,5,990\n"
    ),
    "offsets that change": (
        "Date,Close\n2021-03-12 23:00:00-05:00,1200.5\n2021-03-15 00:00:00+09:00,1210.25\n"
        "2021-03-16T00:00:00.000Z,990\n"
    ),
    "quoted, newest first": (
        '\ufeff"Date","Price","Change %"\r\n"Mar 16, 2021","990.00","-18.2%"\r\n'
        '"Mar 15, 2021","1,210.25","0.8%"\r\n"Mar 12, 2021","1,200.50","0.1%"\r\n'
    ),
    "dollars": (
        "Date, Close/Last, Volume\n03/16/2021, $990, 20210101\n03/15/2021, $1210.25, 7\n"
        "03/12/2021, $1200.5, 7\n"
    ),
    "German": (
        "Kurse, täglich\n\nDatum;Erster;Schlusskurs\n12. März 2021;1;1.200,5 €\n"
        "15. März 2021;1;1.210,25 €\n16. März 2021;1;990 €\n"
    ),
    "Polish, with tabs": (
        "Data\tOtwarcie\tZamknięcie\n12.03.2021\t1\t1\u00a0200,5\n15.03.2021\t1\t1 210,25\n"
        "16.03.2021\t1\t990\n"
    ),
    "holidays": "DATE,ABC\n2021-03-11,.\n2021-03-12,1200.5\n2021-03-15,1210.25\n2021-03-16,990\n",
    "notes all round": (
        "Exported,2021-04-01\nLast price,990\n\nDate,Close\n,USD\n20210312,1200.5\n,\n"
        "20210315,1210.25\nDate,Close\n20210316,990\nTotal,3400.75\n\nCopyright 2021\n"
    ),
    "previous close": (
        "Symbol,Date,Prev Close,Last Price,Close Price\nX,12-Mar-2021,1,2,1200.5\n"
        "X,15-Mar-2021,1,2,1210.25\nX,16-Mar-2021,1,2,990\n"
    ),
    "a repeated row": (
        "d,p\n2021-03-15,1210.25\n2021-03-12,1200.5\n2021-03-15,1210.25\n2021-03-16,990\n"
    ),
    "Stata": "date,close\n12mar2021,1200.5\n15MAR2021,1210.25\n16mar2021,990\n",
    "dates in three columns": (
        "Close;Tag;Monat;Jahr\n1200,5;12;3;2021\n1210,25;15;3;2021\n990;16;3;2021\n"
    ),
    "day numbers": "Date;Close\n44267;1200,5\n44270;1210,25\n44271;990\n",
    "fractions of a second": (
        "time,close\n1615507200.0,1200.5\n1615852799999,1210.25\n1615852800.5,990\n"
    ),
    "Unix times": "time,close\n1615507200,1200.5\n1615766400000,1210.25\n1615852800,990\n",
}


@pytest.mark.parametrize("text", LAYOUTS.values(), ids=LAYOUTS)
def test_every_layout_gives_the_same_prices(read, text):
    assert read(text) == EXPECTED


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    first=st.dates(date(1950, 1, 1), date(2020, 1, 1)),
    cents=st.lists(st.integers(1, 10**9), min_size=45, max_size=45),
    spelling=st.sampled_from(
        ["%Y/%m/%d", "%d.%m.%Y", "%m/%d/%y", "%d-%b-%y", "%y-%m-%d", "%A, %B %d, %Y", "%Y%m%d"]
    ),
    marks=st.sampled_from([",.", ".,", " ,", "'."]),
    separator=st.sampled_from(",;\t|"),
    step=st.sampled_from([1, -1]),
)
def test_what_is_written_is_read_back(first, cents, spelling, marks, separator, step):
    truth = {first + timedelta(days=n): amount / 100 for n, amount in enumerate(cents)}
    local = str.maketrans(",.", marks)
    rows = [
        f'"{d:{spelling}}"{separator}"{f"{p:,.2f}".translate(local)}"' for d, p in truth.items()
    ]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "prices.txt")
        path.write_text("\n".join([f"Date{separator}Close", *rows[::step]]))
        assert prices_in(path) == {str(day): price for day, price in truth.items()}


@pytest.mark.parametrize(
    ("rows", "line", "cause"),
    [
        ("01/02/2021,5\n01/03/2021,6", 2, "2021-02-01 or 2021-01-02.*--date-order dmy or mdy"),
        ("2021-02-01,5.5p\n2021-02-02,6.5p", 2, "'5.5p' is not a number"),
        ("13/02/2021,5\n02/14/2021,6", 3, "not a date in the order dmy"),
        ("2021-02-30,5\n2021-03-01,6\n2021-03-02,6", 2, "not a date"),
        ("2021-02-01,5\n2021-02-30,6\n2021-03-01,6", 3, "not a date"),
        ("2021-02-01,5\n2021-02-02,6\n2021-13-01,6", 4, "not a date"),
        ('2021-02-01,"1,234"\n2021-02-02,"1,235"', 2, "1234 or 1.234.*--decimal"),
        ('2021-02-01,1.5\n2021-02-02,"1,5"', 3, "not a number with a decimal point"),
        ("2021-02-01,999.5\n2021-02-02,1,000.5", 3, "3 cells in a table of 2"),
        ("2021-02-01,5\n2021-02-02,about 6", 3, "not a number"),
        ("2021-02-01,5\n2021-02-02,1e999", 3, "not a number"),
        ("2021-02-01,5\n2021-02-02,0", 3, "not above zero"),
        ("2021-02-01,5\n2021-02-02,6\n2021-02-01,7", 4, "conflicts"),
        ('2021-02-01,5\n2021-02-02,"6\n2021-02-03,7', 3, "is not a number"),
        ("2021-02-01,0.01\n2021-02-02,-0.02", None, "look like returns.*--values"),
        ("2021-02-01,0.1%\n2021-02-02,0.2%", None, "look like returns"),
        ("a,1\nb,2", None, "no column of dates"),
    ],
)
def test_a_fault_is_named_with_its_line(read, rows, line, cause):
    with pytest.raises(BadInputError, match=cause) as caught:
        read("Date,Close\n" + rows)
    assert re.match(r".*prices.csv(?:, line (\d+))?:", str(caught.value))[1] == (line and str(line))


@pytest.mark.parametrize(
    "text",
    [
        "Date,Close\n2021-03-12,1,228.1\n2021-03-15,1,229.2",
        "Date,Close,Note\n2021-03-12,1,228.1,\n2021-03-15,1,229.2,",
        "Date,Close,Note\n2021-03-12,1,228.1\n2021-03-15,1,229.2",
        "Date,Close,Volume\n2021-03-11,999.1\n2021-03-12,1,228.1",
        "Date,Close,Note\n2021-03-12,228,1,\n2021-03-15,229,25,",
        "2021-03-11,1,001.1\n2021-03-12,998.1",
    ],
)
def test_an_unquoted_comma_never_splits_a_price_unseen(read, text):
    with pytest.raises(BadInputError, match="unquoted"):
        read(text)


def test_whole_prices_are_no_split_numbers(read):
    assert read("Date,Close,Volume\n2021-03-12,12,228") == {"2021-03-12": 12}
    assert read("Date,Close,Index\n2021-03-12,12,228.5", decimal="point") == {"2021-03-12": 12}


@pytest.mark.parametrize(
    ("header", "first", "second"),
    [
        ("Date", "Dec-99", "Mar-00"),
        ("Date", "1999Q4", "2000Q1"),
        ("Date", "Q4 1999", "Q1 2000"),
        ("Date", "1999M12", "2000M03"),
        ("Year,Month", "1999,Dec", "2000,Mar"),
        ("year,quarter", "1999.0,4.0", "2000.0,1.0"),
    ],
)
def test_a_month_or_a_quarter_stands_for_its_last_day(read, header, first, second):
    assert read(f"{header},Close\n{first},5\n{second},6") == {"1999-12-31": 5, "2000-03-31": 6}


def test_days_without_a_year_are_not_taken_for_months(read):
    with pytest.raises(BadInputError, match="could be a month or a day"):
        read("Date,Close\nJan-05,5\nJan-06,6")


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("AAPL,LOW,NAV,F", ["AAPL", "LOW", "NAV", "F"]),
        ("A,B,C,Volume", ["A", "B", "C"]),
        ("Price,Open,High,Vol.", ["Price"]),
        ("A Close,A Adj Close,B Close,B Adj Close", ["A Adj Close", "B Adj Close"]),
    ],
)
def test_all_columns_are_those_with_closing_prices(tmp_path, header, expected):
    (tmp_path / "wide.csv").write_text(f"Date,{header}\n2021-03-12,5,6,7,8\n")
    found = read_series(tmp_path / "wide.csv", all_columns=True)
    assert [raw.values.name for raw in found] == expected


@pytest.mark.parametrize("year", [2012, 2020, 2022, 2201])
@pytest.mark.parametrize("step", [1, -1])
def test_a_mistyped_year_is_refused(read, year, step):
    rows = [f"{day:%Y-%m-%d},5" for day in pd.date_range("2021-01-01", periods=61)]
    rows[30] = f"{year}-01-31,5"
    with pytest.raises(BadInputError, match=f"'{year}-01-31' stands between") as caught:
        read("\n".join(rows[::step]))
    assert ", line 31:" in str(caught.value)


def test_shuffled_rows_and_long_gaps_are_no_mistyped_years(read):
    days = [*pd.date_range("2001-01-01", periods=50), *pd.date_range("2005", periods=50, freq="YS")]
    rows = [f"{day:%Y-%m-%d},5" for day in days]
    assert len(read("\n".join(rows))) == 100
    assert read("\n".join(np.random.default_rng(0).permutation(rows))) == read("\n".join(rows))


def test_options_settle_what_is_ambiguous(read):
    text = "Date;Close\n01/02/2021;1.234\n"
    assert read(text, date_order="dmy", decimal="comma") == {"2021-02-01": 1234}
    assert read(text, date_order="mdy", decimal="point") == {"2021-01-02": 1.234}


def test_the_decimal_mark_follows_the_rest_of_the_file(read):
    assert read("Date,Close\n2021-03-12,1.234") == {"2021-03-12": 1.234}
    assert read('Date,Close,Change\n2021-03-12,"1.234","0,5%"') == {"2021-03-12": 1234}
    assert read('Date,Close,Change\n2021-03-12,"1,234","0.5%"') == {"2021-03-12": 1234}


def test_one_of_several_tickers_must_be_chosen(read):
    text = "Price,Close,Close,Open,Open\nTicker,AA,BB,AA,BB\nDate,,,,\n2021-03-12,5,6,7,8\n"
    with pytest.raises(BadInputError, match="--column with one of 'Close AA', 'Close BB'"):
        read(text)
    assert read(text, column="close bb") == read(text, column="3") == {"2021-03-12": 6}
    with pytest.raises(BadInputError, match="no single column is named 'CC'"):
        read(text, column="CC")


def test_volume_is_not_taken_for_a_price(read):
    with pytest.raises(BadInputError, match="--column"):
        read("Date,Close,Volume\n2021-03-12,,500\n")


@pytest.mark.parametrize(
    ("kind", "up", "down"),
    [("returns", 0.1, -0.2), ("percent-returns", "10%", "(20%)"), ("log-returns", 0.0953, -0.2231)],
)
def test_returns_are_compounded(read, kind, up, down):
    prices = read(f"Date,X\n2021-03-15,{down}\n2021-03-12,{up}\n", values=kind)
    assert prices == pytest.approx({"2021-03-12": 110, "2021-03-15": 88}, abs=0.01)


def test_fama_french_factors_are_known_to_be_percent_returns(read):
    text = (
        "Made from a database, monthly.\n\n,Mkt-RF,SMB,RF\n202101,  10.00, 1.0, 0.01\n"
        "202102, -99.99, 1.0, 0.01\n202103, -20.00, 1.0, 0.01\n\n Annual Factors\n"
        ",Mkt-RF,SMB,RF\n2021, 5.00, 1.0, 0.1\n"
    )
    assert read(text) == pytest.approx({"2021-01-31": 110, "2021-03-31": 88})


def test_positive_returns_are_not_taken_for_prices():
    days = pd.bdate_range("2021-01-01", periods=100)
    gross = pd.Series(1 + np.random.default_rng(0).normal(0, 0.01, 100), days)
    for series in (gross, pd.Series(0.01, days, name="daily_return")):
        with pytest.raises(BadInputError, match="look like returns"):
            RawSeries.from_pandas(series, None).to_prices()
        assert RawSeries.from_pandas(series, "prices").to_prices().tolist() == series.tolist()
    near_one = gross.cumprod() / gross.cumprod().median()
    assert (
        len(RawSeries.from_pandas(near_one.rename("Total Return Index"), None).to_prices()) == 100
    )


def test_prices_are_not_taken_for_returns(read):
    with pytest.raises(BadInputError, match="too large to be returns"):
        read("Date,Close\n2021-03-12,50\n2021-03-15,51\n", values="returns")


def test_a_workbook_is_read_from_the_sheet_with_dates(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Exported", datetime(2021, 4, 1)])
    sheet = book.create_sheet("Prices")
    sheet.append(["Date", "Close"])
    for day in range(1, 11):
        sheet.append([datetime(2021, 3, day), 1.125])
    book.save(tmp_path / "prices.xlsx")
    assert prices_in(tmp_path / "prices.xlsx") == {f"2021-03-{d:02}": 1.125 for d in range(1, 11)}

    book.copy_worksheet(sheet)
    book.save(tmp_path / "prices.xlsx")
    with pytest.raises(BadInputError, match="--sheet"):
        prices_in(tmp_path / "prices.xlsx")


def test_a_damaged_workbook_is_refused(tmp_path):
    (tmp_path / "prices.xlsx").write_text("Date,Close\n")
    with pytest.raises(BadInputError, match="not a readable"):
        prices_in(tmp_path / "prices.xlsx")


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_LINES"])
def test_limits_apply_after_decompression(tmp_path, monkeypatch, limit):
    path = tmp_path / "prices.csv.gz"
    path.write_bytes(gzip.compress(LAYOUTS["no header"].encode()))
    assert prices_in(path) == EXPECTED
    monkeypatch.setattr(reading, limit, 2)
    with pytest.raises(BadInputError, match="may have up to"):
        prices_in(path)
