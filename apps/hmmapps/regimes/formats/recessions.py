"""Reads the dates of recessions: rows with the month of a peak and that of its trough."""

from datetime import date

import numpy as np
import pandas as pd

import hmmdata
from hmmapps import BadInputError, Source, say
from hmmapps.io.tables.cells import Cells
from hmmapps.io.tables.options import TableOptions
from hmmapps.io.tables.reading import read_sheet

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
    cells = Cells(sheet := read_sheet(labels, TableOptions()))
    if len(sheet.header) < 2 or "dates" not in (cells.kind(0), cells.kind(1)):
        raise sheet.error("found no row with a peak and a trough, as in 2007-12,2009-06")
    peaks, troughs = (_read_months(cells, column) for column in (0, 1))
    is_empty = np.logical_and(peaks.isna(), troughs.isna())
    for row in np.flatnonzero(~(peaks < troughs) & ~is_empty)[:1]:
        raise sheet.error("give a peak's month and then its trough's, as in 2007-12,2009-06", row)
    return list(zip(peaks[~is_empty], troughs[~is_empty], strict=True))


def _read_months(cells: Cells, column: int) -> pd.PeriodIndex:
    readings = cells.times(column, date.today()).values()
    months, *others = (pd.DatetimeIndex(times.local).to_period("M") for times in readings)
    if not all(map(months.equals, others)):
        raise cells.sheet.error("the day or the month could be first; write months as 2007-12")
    return months
