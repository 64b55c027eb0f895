"""Encodes a table's cells as observations: numbers, and the codes of categories."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hmmapps import BadInputError, warn
from hmmapps.io.tables.cells import Cells, Texts
from hmmapps.io.tables.sheet import fold_spelling, list_names
from hmmapps.table.data.columns import MAX_CATEGORIES, Categories, Columns
from hmmapps.table.data.families import FAMILIES, Support, limit_counts
from hmmapps.table.data.order import list_free_columns
from hmmapps.table.data.roles import is_sequence_name, is_time_name, warn_of_near_duplicates
from hmmcore.arrays import Floats


def load_columns(cells: Cells, columns: Columns) -> None:
    """Parse every column that will be needed, in one pass over the table."""
    sheet = cells.sheet
    others = map(sheet.find, columns.annotations)
    texts = [*map(sheet.index, columns.categorical), *(k for k in others if k is not None)]
    numbers = [sheet.index(name) for name, own in columns.families.items() if own != "categorical"]
    for k in map(sheet.index, columns.covariates):
        (texts if cells.kind(k) == "text" else numbers).append(k)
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


def encode_features(
    cells: Cells, columns: Columns, categories: Categories, *, is_strict: bool, is_regression: bool
) -> Floats:
    """The observations (rows, features). NaN is a missing cell or an unseen category.

    Unless `is_strict`, it is also a number that its family cannot take. A multinomial, and a
    Gaussian if `is_regression`, take all of a row's values or none.
    """
    values, known = [], iter(categories)
    for family, names, trials in columns.groups:
        if family == "categorical":
            values.append(encode_categories(cells, names[0], next(known)))
            continue
        support = FAMILIES[family].support if trials is None else limit_counts(trials)
        own = [read_numbers(cells, name, support, is_strict) for name in names]
        if family == "multinomial" or (family == "gaussian" and is_regression):
            own = _drop_partial_rows(cells, names, own)
        values += own
    return np.column_stack(values)


def _drop_partial_rows(cells: Cells, names: list[str], values: list[Floats]) -> list[Floats]:
    gaps = np.isnan(values)
    if not (is_partial := gaps.any(axis=0) & ~gaps.all(axis=0)).any():
        return values
    lacking = f"{is_partial.sum():,} rows lack some of {list_names(names)}"
    warn(f"{cells.sheet.name}: {lacking}, which are modelled together; the rest count as missing")
    return list(np.where(is_partial, np.nan, values))


def read_numbers(cells: Cells, name: str, support: Support, is_strict: bool = True) -> Floats:
    values = cells.numbers(cells.sheet.index(name))
    if not (is_bad := ~(support.contains(values) | np.isnan(values))).any():
        return values
    row = int(is_bad.argmax())
    error = cells.sheet.error(f"{values[row]:g} in the column {name!r} {support.objection}", row)
    if is_strict:
        raise error
    warn(f"{error}; such values count as missing, in {is_bad.sum():,} rows")
    return np.where(is_bad, np.nan, values)


def read_truth(cells: Cells, column: int, known: Sequence[str]) -> NDArray[Any]:
    """Each row's true label, spelt as the model spells it, or None."""
    codes, texts = cells.texts(column)
    return Texts(codes, _respell(texts, known)).to_array()


def encode_categories(cells: Cells, name: str, known: list[str]) -> Floats:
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
