"""Makes sheets from files, and from data in memory."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from hmmapps import Source
from hmmapps.io.tables.options import TableOptions
from hmmapps.io.tables.reading import EXTENSIONS, convert_frame, read_sheet
from hmmapps.io.tables.sheet import Sheet


def read_sheets(source: Source, options: TableOptions) -> Iterator[Sheet]:
    """Read a file, or each table in a folder."""
    for file in source.files(*EXTENSIONS):
        sheet = read_sheet(file, options)
        sheet.require_header()
        yield sheet


def to_sheet(data: Any) -> Sheet:
    return convert_frame(pd.DataFrame(data))
