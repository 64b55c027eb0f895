"""Online EM: updates from statistics that slowly forget, for data that passes only once."""

import math
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain, repeat
from typing import Any

import numpy as np

from ..emissions.base import Emissions
from ..errors import InputError
from ..inference import Inference
from ..model import HMM
from ..sequences import Batch, Sequences, pack
from ..stream import Past, filter_on
from .baum_welch import Learner, Terms
from .expectation import Counts, Expectation
from .fitting import KEEP_POSSIBLE, fit
from .prior import Prior
from .restrictions import Frozen, Tied

_STRETCH = 4000  # The steps between updates.
_FIRST_STEPS = 50_000
_FORGETTING = 0.6  # The k-th stretch has a share of about k to the minus this.


class OnlineLearner:
    """Learns from one block after another, in memory that does not grow.

    A block is the next part of one long sequence or, as a list or `Sequences`, whole sequences.
    """

    def __init__(
        self,
        model: HMM,
        *,
        prior: Prior = KEEP_POSSIBLE,
        frozen: Frozen = (),
        tied: Tied | None = None,
    ) -> None:
        self.steps = 0
        self._working, self._terms, self._past = model, Terms(prior, frozen, tied), Past()
        self._learner: Learner | None = None
        self._waiting: list[Batch] = []
        self._waiting_steps = self._counted = self._fresh_steps = 0
        self._recent: Counts | None = None
        self._average: Counts | None = None

    @property
    def model(self) -> HMM:
        """From an average over the stream, in which later steps count for more."""
        self._count_waiting()
        if self._learner is None or self._average is None:
            return self._working
        return self._learner.updated(self._working, self._average.scaled(1.0))

    def update(self, x: Any, inputs: Any = None) -> None:
        batch = pack(x)
        if not len(batch.values):
            return
        if batch.is_list or isinstance(x, Sequences):
            self._count(self._working.inference(x, inputs=inputs))
        else:
            block, recent = self._past.continued(self._working, batch, inputs)
            self._past = self._past._replace(recent=recent)
            for begin in range(0, len(block.values), _STRETCH):
                self._wait(block, slice(begin, begin + _STRETCH))
        self.steps += len(batch.values)

    def _wait(self, block: Batch, steps: slice) -> None:
        """Smoothing needs steps to look ahead to. They are copied, as a reader may reuse them."""
        inputs = None if block.inputs is None else block.inputs[steps]
        self._waiting.append(
            replace(block, values=block.values[steps].copy(), inputs=inputs, given=None)
        )
        self._waiting_steps += len(self._waiting[-1].values)
        if self._waiting_steps >= _STRETCH:
            self._count_waiting()

    def _count_waiting(self) -> None:
        blocks, self._waiting, steps, self._waiting_steps = (
            self._waiting,
            [],
            self._waiting_steps,
            0,
        )
        if not blocks:
            return
        batch = Batch(np.concatenate([block.values for block in blocks]), np.array((0, steps)))
        batch.has_missing = any(block.has_missing for block in blocks)
        if blocks[0].inputs is not None:
            batch.inputs = np.concatenate([block.inputs for block in blocks])
        model, entry = self._working, self._past.prediction
        self._past = self._past._replace(prediction=filter_on(model, batch, entry, None)[1])
        self._count(Inference(model.chain, model.emissions, batch, entry))

    def _count(self, inference: Inference) -> None:
        if self._learner is None or self._learner.n_observations < min(inference.steps, _STRETCH):
            self._learner = Learner(self._working, inference.batch, self._terms)
        limits = self._learner.restrictions
        counts = Expectation(inference, limits.learns_emissions, limits.emission_groups).counts()
        counts.start *= inference.entry is None
        before, self._counted = self._counted, self._counted + inference.steps
        ages = (np.array([before, self._counted]) / _STRETCH) ** (1 - _FORGETTING)
        kept = math.exp((ages[0] - ages[1]) / (1 - _FORGETTING))
        self._recent = counts.onto(self._recent, kept)
        self._average = counts.onto(self._average, before / self._counted)
        self._fresh_steps += inference.steps
        if self._fresh_steps >= _STRETCH:
            earlier, self._fresh_steps = self._working, 0
            self._working = self._learner.updated(earlier, self._recent.scaled(1.0))
            self._recent = self._recent.carried(earlier, self._working)
            self._average = self._average.carried(earlier, self._working)


def fit_online(
    blocks: Iterable[Any],
    family: type[Emissions],
    n_states: int,
    *,
    inputs: Iterable[Any] | None = None,
    prior: Prior = KEEP_POSSIBLE,
    tied: Tied | None = None,
    **options: Any,
) -> OnlineLearner:
    """`fit` the first blocks, and learn on through the rest. `inputs` has a block for each."""
    if isinstance(blocks, np.ndarray | Sequences) or not isinstance(blocks, Iterable):
        raise InputError("blocks must yield arrays; for data that is all in memory, use `fit`")
    pairs = zip(blocks, repeat(None) if inputs is None else inputs, strict=inputs is not None)
    first, steps, is_one = [], 0, True
    for block, given in pairs:
        batch = pack(block)
        is_one = not batch.is_list and not isinstance(block, Sequences)
        values = None if given is None else pack(given, "inputs").values.copy()
        first.append((batch.values.copy(), np.diff(batch.bounds), values))
        if (steps := steps + len(batch.values)) >= _FIRST_STEPS:
            break
    if not steps:
        raise InputError("blocks has no observations")
    x, lengths, u = (
        None if parts[0] is None else np.concatenate(parts) for parts in zip(*first, strict=True)
    )
    opening = x if is_one else Sequences(x, lengths)  # type: ignore[arg-type]
    model = fit(opening, family, n_states, inputs=u, prior=prior, tied=tied, **options).model
    learner = OnlineLearner(model, prior=prior, tied=tied)
    for block, given in chain([(opening, u)], pairs):
        learner.update(block, given)
    return learner
