"""The items and results of a `SequenceAdapter`."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple

from hmmapps.errors import BadInputError
from hmmapps.lazy import lazy_imports

with lazy_imports():
    import numpy as np


@dataclass(eq=False)
class Recording:
    """One sequence of observations, with its true labels if they are known.

    The model sees *steps*, and labels belong to *rows*. The two are the same unless each step
    summarises a window of rows.

    Args:
        observations: A number or a symbol for each step, shape (steps,), or a vector, shape
            (steps, features). NaN and None are missing values.
        labels: The true label of each row, converted to text. None, NaN and "" mean unknown.
        name: The name to use in output and messages.
        transcript: The true labels in order but not aligned, such as the words of an utterance.
        rows_per_step: The number of rows that each step covers.
        n_rows: The number of rows: by default, as many as there are labels, or as the steps cover.
            The last step takes any rows left over.
        extra: Anything that the adapter's own writers and plots need.
    """

    observations: Any
    labels: Sequence[Any] | None = None
    name: str = ""
    transcript: Sequence[str] | None = None
    rows_per_step: int = 1
    n_rows: int = 0
    extra: Any = None

    def __post_init__(self) -> None:
        if not hasattr(self.observations, "shape"):
            given = list(self.observations)
            is_text = any(isinstance(value, str) for value in given)
            self.observations = np.array(given, dtype=object if is_text else float)
        steps = len(self.observations)
        if not steps:
            raise self.error("there are no observations")
        if self.labels is not None:
            self.labels = _as_text(self.labels)
        if isinstance(self.transcript, str):
            self.transcript = self.transcript.split()
        covered = steps * self.rows_per_step
        self.n_rows = self.n_rows or (covered if self.labels is None else len(self.labels))
        rows = self.n_rows if self.labels is None else len(self.labels)
        if rows != self.n_rows or abs(rows - covered) >= self.rows_per_step:
            raise self.error(f"the observations cover {covered} rows, but there are {rows} labels")

    def error(self, cause: str) -> BadInputError:
        """Return an exception whose message names this recording and the cause."""
        return BadInputError(f"{self.name}: {cause}" if self.name else cause)

    def step_labels(self) -> list[str | None]:
        """Return the label of each step's middle row. A one-label transcript covers every step."""
        steps, width = len(self.observations), self.rows_per_step
        if self.labels is not None and width == 1:
            return list(self.labels)
        if self.labels is not None:
            return [self.labels[min(k * width + width // 2, self.n_rows - 1)] for k in range(steps)]
        if self.transcript is not None and len(self.transcript) != 1:
            raise self.error("to learn from a transcript, it must have just one label")
        return [None if self.transcript is None else self.transcript[0]] * steps


class Segment(NamedTuple):
    """A run of rows with one label.

    Attributes:
        label: The label.
        start: The first row, counted from 0.
        end: The row after the last.
    """

    label: str
    start: int
    end: int


@dataclass(eq=False)
class Labelled:
    """The result of labelling a recording.

    Attributes:
        recording: The recording.
        labels: The label of each row on the Viterbi path.
        probabilities: The posterior probability of each row's label, as an array of shape (rows,).
        segments: The labels as consecutive segments.
    """

    recording: Recording
    labels: list[str]
    probabilities: Any
    segments: list[Segment]

    @property
    def transcript(self) -> list[str]:
        """The segments' labels, in order."""
        return [segment.label for segment in self.segments]


def find_segments(labels: Sequence[str | None]) -> list[Segment]:
    """Return the runs of equal labels, leaving out unknown ones."""
    segments, start = [], 0
    for label, run in groupby(labels):
        end = start + len(list(run))
        if label is not None:
            segments.append(Segment(label, start, end))
        start = end
    return segments


def _as_text(labels: Any) -> list[str | None]:
    if hasattr(labels, "isna"):  # pandas has further ways to say "missing"
        labels = labels.astype(object).where(~labels.isna(), None)
    labels = list(labels)
    if set(map(type, labels)) <= {str, type(None)}:  # the usual case, and much quicker
        return [label or None for label in labels]
    return [_format_label(label) for label in labels]


def _format_label(label: Any) -> str | None:
    if label is None or label != label:
        return None
    # One gap turns a column of whole numbers into floats.
    return str(int(label) if isinstance(label, float) and label.is_integer() else label) or None
