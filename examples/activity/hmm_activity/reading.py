"""A CSV file as a stream of rows for each subject."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from hmmapps import Source

AXES = ["x", "y", "z"]
SPACING: dict[str, Any] = {"skip_blank_lines": False, "skipinitialspace": True}


def streams(file: Source) -> Iterator[tuple[str, pd.DataFrame]]:
    table = _cells(file).reindex(columns=["subject", "t", *AXES, "activity"]).astype("string")
    if table.empty:
        raise file.error("there are no rows")
    for column in ["t", *AXES]:
        numbers = pd.to_numeric(table[column].str.replace(",", "."), errors="coerce").astype(float)
        if len(wrong := table.index[table[column].notna() & ~np.isfinite(numbers)]):
            raise file.error(f"{column} is not a number", wrong[0])
        table[column] = numbers
    labels = table["activity"].str.normalize("NFKC").str.strip().str.lower().fillna("")
    table["activity"] = labels.mask(labels.str.contains("_to_"), "")  # as in sit_to_stand
    subjects = table["subject"].str.strip().ffill().fillna(file.name)
    for name, rows in table.groupby(subjects, sort=False):
        if not rows[AXES].abs().sum(axis=1, skipna=False).median() > 0:
            raise file.error("x, y and z are empty or zero from here on", rows.index[0])
        if abs((step := rows["t"].diff().median()) - 0.02) > 0.002:
            raise file.error(f"t moves by {step:g} a row, not 0.02 s; resample it to 50 Hz")
        yield str(name), rows


def _cells(file: Source) -> pd.DataFrame:
    with file.open() as text:
        mark = max(",;\t", key=(header := text.readline()).count)
        names = [name.strip("\"' \n").lower() for name in header.split(mark)]
        names = ["t" if name == "time" else name or str(k) for k, name in enumerate(names)]
        if not set(AXES) <= set(names) or len(set(names)) < len(names):
            raise file.error("expected a header with x, y and z, and no name twice", 1)
        try:
            table: pd.DataFrame = pd.read_csv(text, sep=mark, names=names, dtype=str, **SPACING)
        except pd.errors.ParserError as error:
            raise file.error("a row has more cells than the header, or an open quote") from error
    if len(table) and not isinstance(table.index, pd.RangeIndex):
        raise file.error("there are more cells than the header has", 2)
    return table.set_axis(range(2, len(table) + 2)).dropna(how="all")  # by line
