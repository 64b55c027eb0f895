"""Filtering a sequence as it arrives."""

from typing import TYPE_CHECKING, Any

import numpy as np

from .arrays import Floats, whole_number
from .errors import InputError
from .inference import Inference
from .inputs import with_inputs
from .results import Forecast
from .sequences import Batch, pack
from .trellis import Message

if TYPE_CHECKING:
    from .model import HMM

_NEVER_ENDING = np.array((0, np.iinfo(np.int64).max))


class OnlineFilter:
    """Gives what `HMM.filter` gives on everything so far, in memory that does not grow."""

    def __init__(self, model: "HMM") -> None:
        self.model = model
        self.steps = 0
        self.log_likelihood = 0.0
        self.probabilities: Floats | None = None
        """The probability of each state at the latest step; None before the first."""
        self._prediction: Message | None = None

    def update(self, x: Any, inputs: Any = None) -> Any:
        """Take one observation, or a block of them, and return the filtered probabilities.

        After an error the filter is as it was before the call. A string is one symbol.
        """
        emissions = self.model.emissions
        if isinstance(x, list | tuple) and emissions.n_features > 1:
            x = np.array(x, dtype=object)
        rank = 1 if isinstance(x, list | tuple | range) else np.ndim(x)
        is_single = rank == 0 or (rank == 1 and emissions.n_features > 1 and len(x) > 0)
        batch = _one_sequence(np.array([x], dtype=object) if is_single else x)
        filtered = np.empty((len(batch.values), self.model.n_states))
        if len(filtered):
            inputs = np.array([inputs]) if is_single and inputs is not None else inputs
            log_likelihood, self._prediction = _advance(
                self.model, batch, inputs, self._prediction, filtered
            )
            self.steps += len(filtered)
            self.log_likelihood += log_likelihood
            self.probabilities = filtered[-1].copy()
        return filtered[0] if is_single else batch.unpack(filtered, "filtered", self.model.states)

    def forecast(self, k: int, inputs: Any = None) -> Forecast:
        """The `k` steps after the latest, with a row of `inputs` for each."""
        return _forecast(self.model, self._prediction, k, inputs)


def forecast_after(model: "HMM", x: Any, k: int, inputs: Any) -> Forecast:
    batch, past, future = _one_sequence(x), None, None
    steps = len(batch.values)
    if inputs is not None:
        past, future = np.split(np.atleast_1d(inputs), [steps])
        if len(future) != k:
            raise InputError(f"inputs must have {steps} rows for x, and then {k} more")
    prediction = _advance(model, batch, past, None, None)[1] if steps else None
    return _forecast(model, prediction, k, future)


def _one_sequence(x: Any) -> Batch:
    batch = pack(x)
    if len(batch.bounds) != 2:
        raise InputError(f"x holds {len(batch.bounds) - 1} sequences, but must be one")
    return batch


def _advance(
    model: "HMM", batch: Batch, inputs: Any, prediction: Message | None, out: Floats | None
) -> tuple[float, Message | None]:
    unfinished = with_inputs(batch.encoded(model.emissions), inputs, model.n_inputs)
    unfinished.bounds = _NEVER_ENDING
    return Inference(model.chain, model.emissions, unfinished).filter(out, prediction)


def _forecast(model: "HMM", prediction: Message | None, k: int, inputs: Any) -> Forecast:
    """Forecasting is filtering with the observations missing."""
    unseen = Batch(np.full(whole_number("k", k, 1), np.nan), _NEVER_ENDING, has_missing=True)
    unseen = with_inputs(unseen, inputs, model.n_inputs)
    states = np.empty((k, model.n_states))
    Inference(model.chain, model.emissions, unseen).filter(states, prediction)
    means = model.emissions.expected_value()
    return Forecast(states, None if means is None else states @ means)
