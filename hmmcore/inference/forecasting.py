"""The states and the expected observations of the steps to come."""

from typing import TYPE_CHECKING, Any

import numpy as np

from hmmcore.arrays import Floats, whole_number
from hmmcore.data.covariates import with_inputs
from hmmcore.data.sequences import Batch
from hmmcore.errors import InputError
from hmmcore.inference.results import Forecast
from hmmcore.inference.stream import Past, filter_on, one_sequence

if TYPE_CHECKING:
    from hmmcore.models.hmm import HMM


def forecast_after(model: "HMM", x: Any, k: int, inputs: Any) -> Forecast:
    batch, earlier, future = one_sequence(x), None, None
    steps = len(batch.values)
    if inputs is not None:
        earlier, future = np.split(np.atleast_1d(inputs), [steps])
        if len(future) != k:
            raise InputError(f"inputs must have {steps} rows for x, and then {k} more")
    return forecast(model, Past().after(model, batch, earlier)[1] if steps else Past(), k, future)


def forecast(model: "HMM", past: Past, k: int, inputs: Any) -> Forecast:
    """Forecasting the states is filtering with the observations missing."""
    unseen = Batch(np.full(whole_number("k", k, 1), np.nan), np.array((0, k)), has_missing=True)
    unseen, states = with_inputs(unseen, inputs, model.n_inputs), np.empty((k, model.n_states))
    filter_on(model, unseen, past.prediction, states)
    if model.emissions.lags or model.emissions.n_inputs:
        return Forecast(states, _regressed(model, past, k, unseen.inputs))
    means = model.emissions.expected_value()
    return Forecast(states, None if means is None else states @ means)


def _regressed(model: "HMM", past: Past, k: int, inputs: Floats | None) -> Floats:
    """Exact for a linear family: each inner state carries its share of the expected lags."""
    emissions, chain = model.emissions, model.chain
    d, n = emissions.n_features, len(chain.start)
    shares = chain.start if past.prediction is None else np.exp(past.prediction.logs)
    recent = np.full(emissions.lags * d, np.nan) if past.recent is None else past.recent[::-1]
    table = shares[:, None] / shares.sum() * np.append(1.0, recent)
    expected = np.empty((k, d))
    for step in range(k):
        given = None if inputs is None else inputs[step : step + 1]
        lags = table[:, 1:] / np.maximum(table[:, :1], 1e-300)
        more = np.broadcast_to(given if emissions.n_inputs else 0.0, (n, emissions.n_inputs))  # type: ignore[arg-type]
        means = emissions.predictions(np.hstack([np.zeros((n, d)), lags, more]))
        own = table[:, :1] * means[np.arange(n), np.arange(n) // (n // means.shape[1])]
        expected[step] = own.sum(axis=0)
        table = chain.moved(np.hstack([table[:, :1], own, table[:, 1:]])[:, :-d], given)
    return expected[:, 0] if d == 1 else expected
