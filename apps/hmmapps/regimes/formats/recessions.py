"""Reads the dates of recessions: rows with the month of a peak and that of its trough."""

import re

import pandas as pd

import hmmdata
from hmmapps import BadInputError, Source, say
from hmmapps.regimes.data.errors import PriceError, locate_errors
from hmmapps.regimes.formats.price_files import dates
from hmmapps.regimes.formats.price_files.cells import read_rows

Recessions = list[tuple[pd.Period, pd.Period]]
"""The months of each peak and its trough."""

NBER = "nber-recessions"


def read_recessions(labels: object) -> Recessions:
    """Read the file given, else NBER's recessions if that data set is on this machine."""
    if labels is None:
        if hmmdata.locate(NBER) is None:
            say(f"recessions are not scored: give --labels, or see `hmm data fetch {NBER}`")
            return []
        labels = Source(NBER)
    if not isinstance(labels, Source):
        raise BadInputError("give the recessions as the name of a file")
    with locate_errors(labels):
        rows = read_rows(labels).rows
        found = [_parse_row(row, line) for line, row in rows.items() if _has_date(row)]
        if not found:
            raise PriceError("found no row with a peak and a trough, as in 2007-12,2009-06")
    return found


def _has_date(row: list[str]) -> bool:
    """A mistyped date counts too, so that its row is reported and not skipped as a title."""
    return any(dates.readings(cell) or re.fullmatch(r"\d[\d./-]+", cell) for cell in row[:2])


def _parse_row(row: list[str], line: int) -> tuple[pd.Period, pd.Period]:
    months = [{pd.Period(day, "M") for day in dates.readings(cell).values()} for cell in row[:2]]
    if [len(each) for each in months] == [1, 1]:
        (peak,), (trough,) = months
        if peak < trough:
            return peak, trough
    raise PriceError("give a peak's month and then its trough's, as in 2007-12,2009-06", line)
