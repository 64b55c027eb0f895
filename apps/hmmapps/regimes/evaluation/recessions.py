"""Recessions, which labels are scored against beside bear markets."""

import numpy as np
import pandas as pd

from hmmapps.regimes.formats.recessions import Recessions
from hmmcore.arrays import Bools


def flag_recessions(days: pd.DatetimeIndex, recessions: Recessions) -> Bools:
    """Flag the months after a peak, up to that of its trough, as FRED's USREC does."""
    months, in_recession = days.to_period("M"), np.zeros(len(days), bool)
    for peak, trough in recessions:
        in_recession |= (months > peak) & (months <= trough)
    return in_recession
