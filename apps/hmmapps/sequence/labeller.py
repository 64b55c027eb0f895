"""An HMM whose states stand for labels, with one or more states for each label."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from hmmapps.lazy import lazy_imports
from hmmapps.sequence.recording import Labelled, Recording, Segment

with lazy_imports():
    import numpy as np

    import hmmcore

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from hmmcore import HMM


@dataclass(frozen=True, eq=False)
class Labeller:
    """The model of a `SequenceAdapter`: an HMM, and the label of each of its states.

    Args:
        hmm: The HMM.
        labels: The label of each state. Several states may have the same label.
        first_states: The states whose entry begins a new segment even if the label stays the same,
            as in "seven seven".
        is_supervised: False if the labels are only the numbers of states learnt without labels.
        settings: The adapter's own JSON values and arrays, which are saved with the model.
    """

    hmm: HMM
    labels: Sequence[str]
    first_states: Sequence[int] = ()
    is_supervised: bool = True
    settings: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not isinstance(self.hmm, hmmcore.HMM):
            raise ValueError("it holds no HMM")
        if len(self.labels) != self.hmm.n_states or {type(x) for x in self.labels} != {str}:
            raise ValueError("it needs a label, as text, for each state")
        if not set(self.first_states) <= set(range(self.hmm.n_states)):
            raise ValueError("its first states are not among its states")

    @classmethod
    def from_model(cls, model: HMM | Labeller) -> Labeller:
        """Wrap a plain HMM, labelling its states by name or number. A `Labeller` is unchanged."""
        if isinstance(model, Labeller):
            return model
        labels = [str(state) for state in model.states or range(model.n_states)]
        return cls(model, labels, is_supervised=model.states is not None)

    def best_path(
        self, x: Any, **given: Any
    ) -> tuple[NDArray[np.integer[Any]], NDArray[np.float64]]:
        """Find the Viterbi path, and the posterior probability of the label at each step of it.

        Args:
            x: One sequence of observations, or `Sequences`.
            **given: The `inputs`, `times` or `labels` of the steps, as `HMM.viterbi` takes them.

        Returns:
            The states and the probabilities, each of shape (steps,).
        """
        path = np.asarray(self.hmm.viterbi(x, **given).states)
        smoothed = np.asarray(self.hmm.smooth(x, **given))
        codes = np.unique(self.labels, return_inverse=True)[1]
        return path, smoothed.sum(axis=1, where=codes == codes[path, None]).clip(max=1)

    def decode(self, recording: Recording) -> Labelled:
        """Label a recording by its Viterbi path.

        Args:
            recording: The recording to label.

        Returns:
            The label and its posterior probability for each row, and the segments.
        """
        try:
            path, probabilities = self.best_path(recording.observations)
        except hmmcore.InputError as error:
            raise recording.error(str(error)) from error
        labels = np.array(self.labels, dtype=object)[path]
        begins = labels[1:] != labels[:-1]
        begins |= (np.diff(path) != 0) & np.isin(path[1:], self.first_states)
        width, n_rows = recording.rows_per_step, recording.n_rows
        edges = [0, *((np.flatnonzero(begins) + 1) * width).tolist(), n_rows]
        segments = [Segment(labels[a // width], a, b) for a, b in pairwise(edges)]
        steps = np.minimum(np.arange(n_rows) // width, len(path) - 1)
        return Labelled(recording, labels[steps].tolist(), probabilities[steps], segments)
