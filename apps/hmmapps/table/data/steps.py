"""The rows of tables as the engine takes them: encoded, and one sequence after another."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

import hmmcore
from hmmapps import BadInputError
from hmmapps.io.tables.cells import Cells
from hmmapps.io.tables.sheet import Sheet
from hmmapps.table.data.columns import Columns
from hmmapps.table.data.order import Ints, Order, measure_intervals
from hmmcore.arrays import Floats

UNKNOWN = -1
_STRETCHES = 20
_POSITION = re.compile(r"\bx\[(\d+)\](?:\[(\d+)\])?")
_YES, _NO = {"1", "true", "yes"}, {"0", "false", "no"}


@dataclass(frozen=True, eq=False)
class Steps:
    """T steps in S sequences.

    Attributes:
        x: (T, features) The observations.
        lengths: (S,) The length of each sequence.
        origins: Each sheet, with the row of each of its steps.
        inputs: (T, any) The covariates.
        input_names: Their names.
        times: (T,) The times, if the model runs in continuous time.
        labels: (T,) The number of each step's state, or `UNKNOWN`.
    """

    x: Floats
    lengths: Ints
    origins: list[tuple[Sheet, Ints]]
    inputs: Floats | None = None
    input_names: list[str] | None = None
    times: Floats | None = None
    labels: Ints | None = None

    @classmethod
    def join(cls, parts: list[Self]) -> Self:
        if len(parts) == 1:
            return parts[0]
        joined: dict[str, Any] = {
            name: np.concatenate([getattr(part, name) for part in parts])
            for name in ("x", "lengths", "inputs", "times", "labels")
            if getattr(parts[0], name) is not None
        }
        return replace(parts[0], origins=[each for p in parts for each in p.origins], **joined)

    @property
    def arguments(self) -> dict[str, Any]:
        """The data, as keyword arguments of the engine's functions."""
        given = {"x": self.x, "inputs": self.inputs, "times": self.times, "labels": self.labels}
        return {
            name: hmmcore.Sequences(
                values, self.lengths, self.input_names if name == "inputs" else None
            )
            for name, values in given.items()
            if values is not None
        }

    @property
    def n_inputs(self) -> int:
        return 0 if self.inputs is None else self.inputs.shape[1]

    @property
    def intervals(self) -> Floats:
        assert self.times is not None
        return measure_intervals(self.times, self.lengths)

    def sample(self, size: int) -> Self:
        """Return up to `size` steps, in stretches from all over."""
        steps = choose_stretches(np.arange(len(self.x)), size)
        sequences = self.lengths.cumsum().searchsorted(steps, side="right")
        cuts = np.flatnonzero((np.diff(steps) > 1) | (np.diff(sequences) > 0)) + 1
        taken: dict[str, Any] = {
            name: values[steps]
            for name in ("x", "inputs", "times", "labels")
            if (values := getattr(self, name)) is not None
        }
        return replace(self, lengths=np.diff([0, *cuts, len(steps)]), origins=[], **taken)

    def pin_certain(self, cells: Cells, order: Order, columns: Columns) -> Self:
        """Turn the observed states that cannot be wrong into labels."""
        if columns.certain is None or columns.observed is None:
            return self
        codes, texts = cells.texts(cells.sheet.index(columns.certain))
        for code in [k for k, text in enumerate(texts) if text.casefold() not in _YES | _NO]:
            cause = f"{texts[code]!r} in the column {columns.certain!r} is neither 0 nor 1"
            raise cells.sheet.error(cause, int((codes == code).argmax()))
        is_certain = np.array([*(text.casefold() in _YES for text in texts), False])[codes]
        x, k = self.x.copy(), columns.features.index(columns.observed)
        is_pinned = is_certain[order.rows] & ~np.isnan(x[:, k])
        labels = np.where(is_pinned, x[:, k], UNKNOWN).astype(np.intp)
        x[is_pinned, k] = np.nan
        return replace(self, x=x, labels=labels)

    @contextmanager
    def locate_errors(self) -> Iterator[None]:
        """Turn the position of a step in the engine's messages into a file and a line."""
        try:
            yield
        except hmmcore.InputError as error:
            if (found := _POSITION.search(str(error))) is None:
                raise
            step = int(found[1])
            if found[2] is not None:
                step = int(self.lengths[:step].sum()) + int(found[2])
            cause = _POSITION.sub("this row", str(error), count=1)
            for sheet, rows in self.origins:
                if step < len(rows):
                    raise sheet.error(cause, rows[step]) from error
                step -= len(rows)
            raise BadInputError(str(error)) from error


def choose_stretches(steps: Ints, size: int) -> Ints:
    """Return up to `size` of the steps, from all over, so that they hold every state."""
    if len(steps) <= size:
        return steps
    parts = np.array_split(steps, _STRETCHES)
    return np.concatenate([part[: size // _STRETCHES] for part in parts])
