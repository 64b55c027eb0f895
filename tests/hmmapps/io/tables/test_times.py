from datetime import date, datetime

import numpy as np
import pytest

from hmmapps.io.tables.times import TimeError, convert_counts, is_time, parse_times

LATEST = date(2030, 1, 1)


def parse(*texts, order=None):
    return parse_times(np.array(texts, object), order, LATEST)


@pytest.mark.parametrize(
    "text",
    [
        "2024-01-15 15:04",
        "1/15/24 15:04",
        "1/15/2024 3:04:00 PM",
        "1/15/2024 3:04pm",
        "15/01/2024 03:04 p. m.",
        "15.01.2024, 15:04 Uhr",
        "Monday, January 15, 2024 at 3:04 PM",
        "Montag, 15. Januar 2024 15:04",
        "Mon Jan 15 15:04:00 UTC 2024",
        "15:04 15/01/2024",
        "15JAN2024:15:04:00",
        "15.Jan2024 15:04",
        "20240115 150400",
        "20240115T150400Z",
        "20240115150400",
        "2024-01-15T15:04:00.000+09:00",
        "2024-01-15 15:04:00 America/New_York",
        "2024年1月15日 15:04",
    ],
)
def test_each_form_gives_the_local_time(text):
    (times,) = parse(text).values()
    assert times.local.tolist() == [datetime(2024, 1, 15, 15, 4)]


def test_twelve_am_is_midnight_and_twelve_pm_is_noon():
    (times,) = parse("12:30 AM", "1 AM", "12:30 PM", "11:59 PM").values()
    assert times.local.astype("datetime64[m]").astype(int).tolist() == [30, 60, 750, 1439]


@pytest.mark.parametrize(("summer", "winter"), [("EDT", "EST"), ("CEST", "CET"), ("BST", "GMT")])
def test_names_of_zones_order_the_hour_that_comes_twice(summer, winter):
    (times,) = parse(f"2024-10-27 01:30 {summer}", f"2024-10-27 01:10 {winter}").values()
    assert np.diff(times.instants) == np.timedelta64(40, "m")


def test_offsets_order_the_hour_that_comes_twice():
    (times,) = parse("2024-10-27 02:30+02:00", "2024-10-27 02:10+01:00").values()
    assert times.instants.tolist() == [datetime(2024, 10, 27, 0, 30), datetime(2024, 10, 27, 1, 10)]


def test_the_last_cell_can_settle_the_order_of_fields():
    assert list(parse("01/02/2024", "02/02/2024")) == ["dmy", "mdy"]
    assert list(parse(*["01/02/2024"] * 2000, "13/02/2024")) == ["dmy"]


@pytest.mark.parametrize(
    "bad", ["soon", "2024-02-30 10:00", "2024-01-02 10:61", "10:00", "1/2/2024 13:00 PM"]
)
def test_a_cell_that_is_no_time_is_named(bad):
    with pytest.raises(TimeError) as caught:
        parse("2024-01-01 10:00", "", bad)
    assert caught.value.row == 2


@pytest.mark.parametrize(
    "text", ["12.5", "2020.05", "1234567", "a:b", "3:2", "12345678901234", "May"]
)
def test_numbers_and_words_are_no_times(text):
    assert not is_time(text)


@pytest.mark.parametrize("number", [45306.5, 1705320000, 1705320000e3, 1705320000e6, 1705320000e9])
def test_day_numbers_and_unix_times(number):
    assert convert_counts(np.array([number, np.nan])).tolist() == [datetime(2024, 1, 15, 12), None]
