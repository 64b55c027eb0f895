"""Tables as people save them, for `hmm table` and for any adapter."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from hmmapps.io.sources import Source
from hmmapps.io.tables.numerals import DecimalMark

if TYPE_CHECKING:
    import pandas as pd


def read_table(
    source: Source,
    *,
    numbers: Iterable[str] = (),
    texts: Iterable[str] = (),
    optional: Iterable[str] = (),
    header_line: int | None = None,
    decimal: DecimalMark | None = None,
) -> "pd.DataFrame":
    """The named columns of a CSV or TSV file, indexed by line. Names match in any case.

    The file must have each of them, except those in `optional`, which are then left empty.
    """
    import numpy as np
    import pandas as pd

    from hmmapps.io.tables.cells import Cells
    from hmmapps.io.tables.reading import read_sheet

    sheet = read_sheet(source, header_line, decimal)
    absent = {name for name in optional if sheet.find(name) is None}
    numbers, texts = list(numbers), list(texts)
    of_numbers, of_texts = (
        {name: sheet.place(name) for name in names if name not in absent}
        for names in (numbers, texts)
    )
    cells = Cells(sheet)
    cells.load(of_numbers.values(), of_texts.values())
    columns = dict.fromkeys(numbers, np.nan) | dict.fromkeys(texts)
    found = {name: cells.numbers(place) for name, place in of_numbers.items()}
    found |= {name: cells.texts(place).of_rows() for name, place in of_texts.items()}
    frame = pd.DataFrame({**columns, **found}, index=pd.Index(sheet.lines, name="line"))
    return frame.astype(dict.fromkeys(texts, "string"))
