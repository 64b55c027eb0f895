"""An HMM whose states stand for labels, several to a label if need be."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from hmmapps.sequence.recording import Labelled, Recording, Segment

if TYPE_CHECKING:
    from hmmcore import HMM


@dataclass(frozen=True, eq=False)
class Labeller:
    """An HMM, and the label that each of its states stands for."""

    hmm: "HMM"
    labels: Sequence[str]
    """One for each state."""
    first_states: Sequence[int] = ()
    """Entering one of these begins a segment, even of the same label: "seven seven"."""
    is_supervised: bool = True
    """False if the labels are only the numbers of states that were found in the data."""
    settings: dict[str, Any] = field(default_factory=dict)
    """The adapter's own JSON values and arrays, which are saved with the model."""

    def __post_init__(self) -> None:
        from hmmcore import HMM

        if not isinstance(self.hmm, HMM):
            raise ValueError("it holds no HMM")
        if len(self.labels) != self.hmm.n_states or {type(x) for x in self.labels} != {str}:
            raise ValueError("it needs a label, as text, for each state")
        if not set(self.first_states) <= set(range(self.hmm.n_states)):
            raise ValueError("its first states are not among its states")

    @classmethod
    def of(cls, model: "HMM | Labeller") -> "Labeller":
        """A plain HMM's labels are the names of its states, or else their numbers."""
        if isinstance(model, Labeller):
            return model
        labels = [str(state) for state in model.states or range(model.n_states)]
        return cls(model, labels, is_supervised=model.states is not None)

    def best_path(self, x: Any) -> tuple[Any, Any]:
        """Each step's state on the most probable path, and the probability of that state's label.

        `x` is one sequence, or `Sequences`.
        """
        import numpy as np

        path, smoothed = np.asarray(self.hmm.viterbi(x).states), np.asarray(self.hmm.smooth(x))
        codes = np.unique(self.labels, return_inverse=True)[1]
        return path, smoothed.sum(axis=1, where=codes == codes[path, None]).clip(max=1)

    def decode(self, recording: Recording) -> Labelled:
        import numpy as np

        from hmmcore import InputError

        try:
            path, probabilities = self.best_path(recording.observations)
        except InputError as error:
            raise recording.error(str(error)) from error
        labels = np.array(self.labels, dtype=object)
        codes = np.unique(labels, return_inverse=True)[1]
        begins = np.diff(codes[path]) != 0
        begins |= (np.diff(path) != 0) & np.isin(path[1:], self.first_states)
        width, n_rows = recording.rows_per_step, recording.n_rows
        edges = [0, *((np.flatnonzero(begins) + 1) * width).tolist(), n_rows]
        segments = [Segment(labels[path[a // width]], a, b) for a, b in pairwise(edges)]
        steps = np.minimum(np.arange(n_rows) // width, len(path) - 1)
        return Labelled(recording, labels[path[steps]].tolist(), probabilities[steps], segments)
