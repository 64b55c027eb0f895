"""Writes the daily table."""

from collections.abc import Iterable
from typing import TextIO

import pandas as pd

from hmmapps import BadInputError


def write_csv(tables: Iterable[pd.DataFrame], file: TextIO, separator: str = ",") -> None:
    table, *others = tables
    if others:
        raise BadInputError("a table holds one price series; label one input at a time")
    table.to_csv(file, sep=separator, date_format="%Y-%m-%d", lineterminator="\n")


def write_tsv(tables: Iterable[pd.DataFrame], file: TextIO) -> None:
    write_csv(tables, file, "\t")
