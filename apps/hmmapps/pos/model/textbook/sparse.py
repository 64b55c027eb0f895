"""A minimal sparse matrix, because importing scipy's takes longer than most tagging jobs."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hmmcore.arrays import Floats, Ints


@dataclass(frozen=True)
class SparseMatrix:
    """The non-zero cells in coordinate (COO) form, sorted by row and then by column."""

    rows: Ints
    columns: Ints
    values: Floats

    @classmethod
    def from_triplets(cls, *parts: tuple[Ints, Ints, Floats]) -> "SparseMatrix":
        """Build a matrix from (rows, columns, values) triplets, summing duplicate cells."""
        rows, columns, values = map(np.concatenate, zip(*parts, strict=True))
        width = columns.max(initial=0) + 1
        cells, inverse = np.unique(rows.astype(np.int64) * width + columns, return_inverse=True)
        sums = np.bincount(inverse, values, len(cells)).astype(np.float64)
        return cls(cells // width, cells % width, sums).where(sums > 0)

    def to_triplets(self, factors: float | Floats = 1.0) -> tuple[Ints, Ints, Floats]:
        """Return (rows, columns, values), with the values multiplied by `factors`."""
        return self.rows, self.columns, self.values * factors

    def where(self, kept: NDArray[Any]) -> "SparseMatrix":
        return SparseMatrix(self.rows[kept], self.columns[kept], self.values[kept])

    def row_sums(self, height: int = 0) -> Floats:
        return np.bincount(self.rows, self.values, height).astype(np.float64)

    def row_fractions(self) -> Floats:
        """Return each value divided by the sum of its row."""
        return self.values / self.row_sums()[self.rows]

    def take(self, rows: Ints) -> "SparseMatrix":
        """Return the matrix whose row `i` is row `rows[i]` of this one."""
        sizes = np.bincount(self.rows, minlength=rows.max(initial=0) + 1)
        taken = sizes[rows]
        shifts = np.cumsum(sizes)[rows] - np.cumsum(taken)
        new_rows = np.repeat(np.arange(len(rows)), taken)
        cells = np.arange(len(new_rows)) + shifts[new_rows]
        return SparseMatrix(new_rows, self.columns[cells], self.values[cells])

    def pack(self) -> list[NDArray[Any]]:
        steps = np.diff(self.rows, prepend=0)  # which compress far better than the rows
        return [steps.astype(np.int32), self.columns.astype(np.int16), self.values]

    @classmethod
    def unpack(cls, content: list[NDArray[Any]], height: int, width: int) -> "SparseMatrix":
        steps, columns, values = content
        rows, columns = np.cumsum(steps.astype(np.int64)), columns.astype(np.int64)
        if not (
            steps.shape == columns.shape == values.shape == (len(rows),)
            and ((rows >= 0) & (rows < height) & (columns >= 0) & (columns < width)).all()
            and (np.diff(rows * width + columns) > 0).all()
            and ((values > 0) & (values.astype(np.float64) < 1e30)).all()
        ):
            raise ValueError("one of its tables is damaged")
        return cls(rows, columns, values.astype(np.float64))
