"""The state that is carried from one block of a sequence to the next."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from hmmcore.arrays import Floats
from hmmcore.data.covariates import attach_covariates, attach_regressors
from hmmcore.data.sequences import Batch, pack
from hmmcore.errors import InputError
from hmmcore.inference.batch import Inference
from hmmcore.inference.model import BaseHMM
from hmmcore.inference.tiling.messages import Message

OPEN_BOUNDS = np.array((0, np.iinfo(np.int64).max))


class StreamState(NamedTuple):
    """All that filtering needs of the steps so far. Both are None before the first step."""

    prediction: Message | None = None
    """The distribution of the next step's state."""
    recent: Floats | None = None
    """The latest observations, which an autoregressive family needs for the next."""

    def prepare_block(
        self, model: BaseHMM, batch: Batch, inputs: Any
    ) -> tuple[Batch, Floats | None]:
        """Return the next block, checked and with its lags, and the value of `recent` after it."""
        batch, lags = batch.encode(model.emissions), model.emissions.lags
        batch = attach_covariates(batch, inputs, model.n_inputs, model.input_names)
        recent = None
        if lags:
            latest = batch.values[-lags:].reshape(-1, model.emissions.n_features)
            unknown = np.full((lags, latest.shape[1]), np.nan)
            recent = np.vstack([unknown if self.recent is None else self.recent, latest])[-lags:]
        return attach_regressors(batch, model.emissions, self.recent), recent

    def advance(
        self, model: BaseHMM, batch: Batch, inputs: Any, filtered: Floats | None = None
    ) -> tuple[float, "StreamState"]:
        """Filter a further block. Return its log-likelihood, and the state after it."""
        batch, recent = self.prepare_block(model, batch, inputs)
        log_likelihood, prediction = continue_filter(model, batch, self.prediction, filtered)
        return log_likelihood, StreamState(prediction, recent)


def continue_filter(
    model: BaseHMM, batch: Batch, prediction: Message | None, filtered: Floats | None
) -> tuple[float, Message | None]:
    """Filter from `prediction` into `filtered`; return the log-likelihood and the next one."""
    unfinished = replace(batch, bounds=OPEN_BOUNDS)
    return Inference(model.chain, model.emissions, unfinished, prediction).filter(filtered)


def pack_one(model: BaseHMM, x: Any) -> Batch:
    batch = pack(x, "x", model.feature_names)
    if len(batch.bounds) != 2:
        raise InputError(
            f"x holds {len(batch.bounds) - 1} sequences, but must be one; "
            "if they are its rows, pass numpy.array(x)"
        )
    return batch
