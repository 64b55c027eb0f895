"""What a `SequenceAdapter` reads, and what it finds."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple

from hmmapps.errors import BadInputError


@dataclass(eq=False)
class Recording:
    """One sequence of observations, and what is known of it.

    The model sees *steps*. Labels go by *rows*: the same thing, unless a step sums up a window.
    """

    observations: Any
    """A number, a row of numbers or a symbol for each step. NaN or None is missing."""
    labels: Sequence[Any] | None = None
    """One for each row, read as text. None, NaN or "" is not known."""
    name: str = ""
    transcript: Sequence[str] | None = None
    """The labels in order, where their places are not known: the words of an utterance."""
    rows_per_step: int = 1
    n_rows: int = 0
    """By default, as many as there are labels, or as the steps cover. The last step takes any
    rows that are left over."""
    extra: Any = None
    """The adapter's own, for its writers and its plot."""

    def __post_init__(self) -> None:
        import numpy as np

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
        return BadInputError(f"{self.name}: {cause}" if self.name else cause)

    def step_labels(self) -> list[str | None]:
        """The label of each step's middle row. A transcript of one label covers every step."""
        steps, width = len(self.observations), self.rows_per_step
        if self.labels is not None and width == 1:
            return list(self.labels)
        if self.labels is not None:
            return [self.labels[min(k * width + width // 2, self.n_rows - 1)] for k in range(steps)]
        if self.transcript is not None and len(self.transcript) != 1:
            raise self.error("to learn from a transcript, it must have just one label")
        return [None if self.transcript is None else self.transcript[0]] * steps


class Segment(NamedTuple):
    """Rows `start` to `end`, counted from 0 and without `end`."""

    label: str
    start: int
    end: int


@dataclass(eq=False)
class Labelled:
    """A recording, with the label of each row on the most probable path."""

    recording: Recording
    labels: list[str]
    probabilities: Any
    """An array: the probability of each row's label, given the whole recording."""
    segments: list[Segment]

    @property
    def transcript(self) -> list[str]:
        return [segment.label for segment in self.segments]


def segments_of(labels: Sequence[str | None]) -> list[Segment]:
    """The runs of one known label."""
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
    return [_text(label) for label in labels]


def _text(label: Any) -> str | None:
    if label is None or label != label:
        return None
    # One gap turns a column of whole numbers into floats.
    return str(int(label) if isinstance(label, float) and label.is_integer() else label) or None
