"""What one block of a sequence hands to the next."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from hmmcore.arrays import Floats
from hmmcore.data.covariates import with_inputs, with_regressors
from hmmcore.data.sequences import Batch, pack
from hmmcore.errors import InputError
from hmmcore.inference.batch import Inference
from hmmcore.inference.tiling.messages import Message

if TYPE_CHECKING:
    from hmmcore.models.hmm import HMM

NEVER_ENDING = np.array((0, np.iinfo(np.int64).max))


class Past(NamedTuple):
    """Both are None before the first step."""

    prediction: Message | None = None
    recent: Floats | None = None
    """The observations that the next one is explained by."""

    def continued(self, model: "HMM", batch: Batch, inputs: Any) -> tuple[Batch, Floats | None]:
        """The next block as the engine takes it, and what is `recent` after it."""
        batch, lags = (
            with_inputs(batch.encoded(model.emissions), inputs, model.n_inputs),
            model.emissions.lags,
        )
        recent = None
        if lags:
            latest = batch.values[-lags:].reshape(-1, model.emissions.n_features)
            unknown = np.full((lags, latest.shape[1]), np.nan)
            recent = np.vstack([unknown if self.recent is None else self.recent, latest])[-lags:]
        return with_regressors(batch, model.emissions, self.recent), recent

    def after(
        self, model: "HMM", batch: Batch, inputs: Any, filtered: Floats | None = None
    ) -> tuple[float, "Past"]:
        """The log-likelihood of a further block, and the past that includes it."""
        batch, recent = self.continued(model, batch, inputs)
        log_likelihood, prediction = filter_on(model, batch, self.prediction, filtered)
        return log_likelihood, Past(prediction, recent)


def filter_on(
    model: "HMM", batch: Batch, prediction: Message | None, filtered: Floats | None
) -> tuple[float, Message | None]:
    unfinished = replace(batch, bounds=NEVER_ENDING)
    return Inference(model.chain, model.emissions, unfinished, prediction).filter(filtered)


def one_sequence(x: Any) -> Batch:
    batch = pack(x)
    if len(batch.bounds) != 2:
        raise InputError(f"x holds {len(batch.bounds) - 1} sequences, but must be one")
    return batch
