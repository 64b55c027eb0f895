import pytest

from hmmapps.io.tables.numerals import parse_number


@pytest.mark.parametrize(
    ("text", "point", "comma"),
    [
        ("1,234", 1234, 1.234),
        (" 12.5 ", 12.5, None),
        ("1.234,5 €", None, 1234.5),
        ("1\u202f234,5", None, 1234.5),
        ("CHF 1\u2019234.50", 1234.5, None),
        ("12,34,567.8", 1234567.8, None),
        ("Rs.120", 120, 120),
        ("USD12.50", 12.5, None),
        ("\N{MINUS SIGN}1.5E-2", -0.015, None),
        ("-$4.5", -4.5, None),
        ("$ (4.5)", -4.5, None),
        ("4.5-", -4.5, None),
        ("($4.5)", -4.5, None),
        ("4,5 %", None, 4.5),
    ],
)
def test_a_number_is_read_with_each_mark_that_fits(text, point, comma):
    found = parse_number(text)
    assert (found.get("point"), found.get("comma")) == (point, comma)


@pytest.mark.parametrize("text", ["", "$", "rs123", "CAD1", "1$2", "1,2,3", "1 2", "inf", "1_000"])
def test_names_and_scraps_are_no_numbers(text):
    assert not parse_number(text)
