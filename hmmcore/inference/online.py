"""Filtering a sequence as it arrives."""

from typing import TYPE_CHECKING, Any

import numpy as np

from hmmcore.arrays import Floats
from hmmcore.inference.forecasting import forecast
from hmmcore.inference.results import Forecast
from hmmcore.inference.stream import Past, one_sequence

if TYPE_CHECKING:
    from hmmcore.models.hmm import HMM


class OnlineFilter:
    """Gives what `HMM.filter` gives on everything so far, in memory that does not grow."""

    def __init__(self, model: "HMM") -> None:
        self.model = model
        self.steps = 0
        self.log_likelihood = 0.0
        self.probabilities: Floats | None = None
        """The probability of each state at the latest step; None before the first."""
        self._past = Past()

    def update(self, x: Any, inputs: Any = None) -> Any:
        """Take one observation, or a block of them, and return the filtered probabilities.

        After an error the filter is as it was before the call. A string is one symbol.
        """
        emissions = self.model.emissions
        if isinstance(x, list | tuple) and emissions.n_features > 1:
            x = np.array(x, dtype=object)
        rank = 1 if isinstance(x, list | tuple | range) else np.ndim(x)
        is_single = rank == 0 or (rank == 1 and emissions.n_features > 1 and len(x) > 0)
        batch = one_sequence(np.array([x], dtype=object) if is_single else x)
        filtered = np.empty((len(batch.values), self.model.n_states))
        if len(filtered):
            inputs = np.array([inputs]) if is_single and inputs is not None else inputs
            log_likelihood, self._past = self._past.after(self.model, batch, inputs, filtered)
            self.steps += len(filtered)
            self.log_likelihood += log_likelihood
            self.probabilities = filtered[-1].copy()
        return filtered[0] if is_single else batch.unpack(filtered, "filtered", self.model.states)

    def forecast(self, k: int, inputs: Any = None) -> Forecast:
        """The `k` steps after the latest, with a row of `inputs` for each."""
        return forecast(self.model, self._past, k, inputs)
