"""Encodes a table's cells as observations: numbers, then counts, then codes of categories."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hmmapps import BadInputError, Recording, warn
from hmmapps.io.tables.cells import Cells, Texts
from hmmapps.io.tables.sheet import fold_spelling, list_names
from hmmapps.table.data.columns import MAX_CATEGORIES, Categories, Columns
from hmmapps.table.data.order import find_order, list_free_columns, warn_of_unused_ids
from hmmapps.table.data.roles import is_sequence_name, is_time_name, warn_of_near_duplicates

MAX_NUMBER = 1e100


def load_columns(cells: Cells, columns: Columns) -> None:
    """Parse every column that will be needed, in one pass over the table."""
    sheet = cells.sheet
    others = map(sheet.find, columns.annotations)
    texts = [*map(sheet.index, columns.categorical), *(k for k in others if k is not None)]
    numbers = [sheet.index(name) for name in columns.numeric + columns.counts]
    for k in list_free_columns(cells, columns):
        is_id = not columns.sequence and is_sequence_name(sheet.header[k])
        if is_id or (columns.time is None and cells.kind(k) == "dates"):
            texts.append(k)
        elif columns.time is None and is_time_name(sheet.header[k]):
            (numbers if cells.kind(k) == "numbers" else texts).append(k)
    cells.load(numbers, texts)


def collect_categories(tables: list[Cells], name: str) -> list[str]:
    """The sorted distinct values of a categorical column, over all the training tables."""
    values = {text for cells in tables for text in cells.texts(cells.sheet.index(name)).values}
    if not 0 < len(values) <= MAX_CATEGORIES:
        limit = f"a categorical feature has from 1 to {MAX_CATEGORIES:,}"
        raise BadInputError(f"the column {name!r} has {len(values):,} values, but {limit}")
    if len(values) > max(20, sum(len(cells.sheet.rows) for cells in tables) / 2):
        raise BadInputError(f"the column {name!r} is text that hardly repeats, so it is no feature")
    warn_of_near_duplicates(name, sorted(values))
    return sorted(values)


def make_recordings(cells: Cells, columns: Columns, categories: Categories) -> Iterable[Recording]:
    """Yield the table's sequences for training, with their labels if there are any."""
    x, labels = encode_features(cells, columns, categories), None
    if columns.labels is not None:
        texts = cells.texts(cells.sheet.index(columns.labels))
        labels = texts.to_array()
        warn_of_near_duplicates(columns.labels, texts.values)
    order = find_order(cells, columns)
    if len(order.lengths) == 1 and not columns.sequence:
        warn_of_unused_ids(cells, columns)
    for rows in order.split_sequences():
        yield Recording(
            x[rows], None if labels is None else labels[rows].tolist(), cells.sheet.name
        )


def encode_features(cells: Cells, columns: Columns, categories: Categories) -> NDArray[np.float64]:
    """The observations (rows, features). NaN is a missing cell or an unseen category."""
    values = [_read_numbers(cells, name, is_count=False) for name in columns.numeric]
    values += [_read_numbers(cells, name, is_count=True) for name in columns.counts]
    values += map(partial(_encode_categories, cells), columns.categorical, categories)
    return np.column_stack(values)


def _read_numbers(cells: Cells, name: str, is_count: bool) -> NDArray[np.float64]:
    values = cells.numbers(cells.sheet.index(name))
    if is_count:
        is_bad, cause = (values < 0) | (values >= 2**53) | (values % 1 > 0), "is not a count"
    else:
        is_bad, cause = np.abs(values) > MAX_NUMBER, "is too large"
    if is_bad.any():
        row = int(is_bad.argmax())
        raise cells.sheet.error(f"{values[row]:g} in the column {name!r} {cause}", row)
    return values


def read_truth(cells: Cells, column: int, known: Sequence[str]) -> NDArray[Any]:
    """Each row's true label, spelt as the model spells it, or None."""
    codes, texts = cells.texts(column)
    return Texts(codes, _respell(texts, known)).to_array()


def _encode_categories(cells: Cells, name: str, known: list[str]) -> NDArray[np.float64]:
    indices, texts = cells.texts(cells.sheet.index(name))
    texts, codes = _respell(texts, known), {text: code for code, text in enumerate(known)}
    if new := [text for text in texts if text not in codes]:
        warn(f"{cells.sheet.name}: new values of {name!r} count as missing: {list_names(new, 5)}")
    return np.array([*(codes.get(text, np.nan) for text in texts), np.nan])[indices]


def _respell(texts: list[str], known: Sequence[str]) -> list[str]:
    """Give texts their known spelling, unless two known ones differ only in that."""
    spellings = {fold_spelling(text): text for text in known}
    if len(spellings) < len(set(known)):
        return texts
    return [spellings.get(fold_spelling(text), text) for text in texts]
