"""What follows a sequence: the expected states and observations, or drawn ones."""

from typing import Any

import numpy as np

from hmmcore.arrays import Floats
from hmmcore.data.columns import select_columns
from hmmcore.data.covariates import attach_covariates
from hmmcore.data.sequences import Batch
from hmmcore.errors import InputError
from hmmcore.inference.model import BaseHMM
from hmmcore.inference.results import Forecast, Sample
from hmmcore.inference.stream import StreamState, continue_filter, pack_one
from hmmcore.validation import check_whole_number


def forecast_after(model: BaseHMM, x: Any, k: int, inputs: Any) -> Forecast:
    """Filter the sequence `x`, and forecast the `k` steps that follow it."""
    stream, future = _filter_past(model, x, k, inputs)
    return forecast(model, stream, k, future)


def sample_after(
    model: BaseHMM, x: Any, k: int, rng: np.random.Generator, inputs: Any, paths: int | None
) -> Sample:
    """Filter the sequence `x`, if there is one, and draw the `k` steps that follow it."""
    k, emissions, start = check_whole_number("n", k, 1), model.emissions, None
    count = 1 if paths is None else check_whole_number("paths", paths, 1)
    if x is not None:
        if emissions.lags:
            raise InputError(f"{type(emissions).__name__} has lags, so it cannot sample after x")
        stream, inputs = _filter_past(model, x, k, inputs)
        if stream.prediction is not None:
            start = np.exp(stream.prediction.logs - stream.prediction.logs.max())
            start /= start.sum()
    unseen = Batch(np.empty(k), np.array((0, k)))
    given = attach_covariates(unseen, inputs, model.n_inputs, model.input_names).inputs
    states = model.chain.sample_paths(count, k, rng, given, start)
    more = [given] * bool(emissions.n_inputs)
    if emissions.lags or more:
        observations = np.stack([emissions.sample(path, rng, *more) for path in states])
    else:
        observations = emissions.sample(states.ravel(), rng)
        observations = observations.reshape(count, k, *observations.shape[1:])
    return Sample(states[0], observations[0]) if paths is None else Sample(states, observations)


def _filter_past(model: BaseHMM, x: Any, k: int, inputs: Any) -> tuple[StreamState, Any]:
    """Return the state after `x`, and the covariates of the `k` steps that follow."""
    batch, earlier, future = pack_one(model, x), None, None
    steps = len(batch.values)
    if inputs is not None:
        table, _ = select_columns(inputs, model.input_names, "inputs")
        earlier, future = np.split(np.atleast_1d(table), [steps])
        if len(future) != k:
            raise InputError(f"inputs must have {steps} rows for x, and then {k} more")
    return StreamState().advance(model, batch, earlier)[1] if steps else StreamState(), future


def forecast(model: BaseHMM, stream: StreamState, k: int, inputs: Any) -> Forecast:
    """Forecast `k` steps, by filtering on with the observations missing."""
    unseen = Batch(
        np.full(check_whole_number("k", k, 1), np.nan), np.array((0, k)), has_missing=True
    )
    unseen, states = (
        attach_covariates(unseen, inputs, model.n_inputs, model.input_names),
        np.empty((k, model.n_states)),
    )
    continue_filter(model, unseen, stream.prediction, states)
    if model.emissions.lags or model.emissions.n_inputs:
        return Forecast(states, _forecast_linear(model, stream, k, unseen.inputs))
    means = model.emissions.expected_value()
    return Forecast(states, None if means is None else states @ means)


def _forecast_linear(model: BaseHMM, stream: StreamState, k: int, inputs: Floats | None) -> Floats:
    """Return the expected observations of a family that is linear in its lags and covariates.

    This is exact: each expanded state carries its probability, and that times its expected lags.
    """
    emissions, chain = model.emissions, model.chain
    d, n = emissions.n_features, len(chain.start)
    probabilities = chain.start if stream.prediction is None else np.exp(stream.prediction.logs)
    recent = np.full(emissions.lags * d, np.nan) if stream.recent is None else stream.recent[::-1]
    table = probabilities[:, None] / probabilities.sum() * np.append(1.0, recent)
    expected = np.empty((k, d))
    for step in range(k):
        given = None if inputs is None else inputs[step : step + 1]
        lags = table[:, 1:] / np.maximum(table[:, :1], 1e-300)
        more = np.broadcast_to(given if emissions.n_inputs else 0.0, (n, emissions.n_inputs))  # type: ignore[arg-type]
        means = emissions.predict_means(np.hstack([np.zeros((n, d)), lags, more]))
        own = table[:, :1] * means[np.arange(n), np.arange(n) // (n // means.shape[1])]
        expected[step] = own.sum(axis=0)
        table = chain.propagate(np.hstack([table[:, :1], own, table[:, 1:]])[:, :-d], given)
    return expected[:, 0] if d == 1 else expected
