import csv
import io

import numpy as np
import pandas as pd
import pytest

from hmmapps.regimes.formats.writing import write_tables

DAYS = pd.bdate_range("1969-12-01", periods=500, tz="Asia/Tokyo", name="date")


def write(tables, separator=","):
    write_tables(tables, file := io.StringIO(), separator)
    return list(csv.reader(io.StringIO(file.getvalue()), delimiter=separator))


def make_table(name="a", **columns):
    table = pd.DataFrame(columns, DAYS)
    table.attrs["name"] = name
    return table


@pytest.mark.parametrize("decimals", [0, 1, 3, 6, 7, 12, 30])
@pytest.mark.parametrize("size", [1e-5, 1, 1e3, 1e8, 1e20])
def test_each_number_is_written_as_briefly_and_exactly_as_by_repr(decimals, size):
    values = (np.random.default_rng(0).standard_t(2, 500) * size).round(decimals)
    values[:6] = np.nan, 0.0, -0.0, 1000.0, -0.5, 100.000001
    _, *rows = write([make_table(x=values)])
    assert rows[0] == ["1969-12-01", ""]
    for (_, text), value in zip(rows[1:], values[1:].tolist(), strict=True):
        assert text in (repr(value), np.format_float_positional(value, trim="0"))


@pytest.mark.parametrize("separator", [",", "\t"])
def test_names_dates_and_gaps_come_back(separator):
    name, states = 'é, "株"', pd.array([None, *[2] * 499], "Int64")
    table = make_table(name, until=DAYS.tz_localize(None), states=states, x=np.inf)
    header, *rows = write([table, make_table("b", y=np.nan)], separator)
    assert header == ["series", "date", "until", "states", "x", "y"]
    assert [row[1] for row in rows[:500]] == DAYS.strftime("%Y-%m-%d").tolist()
    assert rows[0] == [name, "1969-12-01", "1969-12-01", "", "inf", ""]
    assert rows[1][3] == "2"
    assert rows[500] == ["b", "1969-12-01", "", "", "", ""]
