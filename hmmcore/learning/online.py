"""Online EM: updates from statistics that slowly forget, for data that passes only once."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, zip_longest
from typing import Any

import numpy as np

from hmmcore.data.sequences import Batch, Sequences, is_pandas, pack, packed_beside
from hmmcore.em.baum_welch import Learner, Terms
from hmmcore.em.expectation import Counts, Expectation
from hmmcore.em.prior import Prior
from hmmcore.em.restrictions import Frozen, Tied
from hmmcore.emissions.base import Emissions
from hmmcore.errors import InputError
from hmmcore.inference.batch import Inference
from hmmcore.inference.stream import Past, filter_on
from hmmcore.learning.fitting import KEEP_POSSIBLE, fit
from hmmcore.models.hmm import HMM

_STRETCH = 4000  # The steps between updates, at first.
_MOST_STRETCHES = 16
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
        if not isinstance(model, HMM):
            raise InputError("model must be an HMM; to start from a family, use `fit_online`")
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
        if self._waiting_steps >= self._interval:
            self._count_waiting()

    @property
    def _interval(self) -> float:
        """As the statistics remember more, updates can be rarer: eight for what they remember."""
        remembered = (self._counted / _STRETCH) ** _FORGETTING
        return float(_STRETCH * min(max(remembered // 8, 1), _MOST_STRETCHES))

    def _count_waiting(self) -> None:
        blocks, steps = self._waiting, self._waiting_steps
        self._waiting, self._waiting_steps = [], 0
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
    for name in {"labels", "weights", "stationary"} & set(options):
        raise InputError(f"fit_online does not take `{name}`")
    pairs = _paired(blocks, inputs)
    opening, given = _opening(pairs)
    model = fit(opening, family, n_states, inputs=given, prior=prior, tied=tied, **options).model
    learner = OnlineLearner(model, prior=prior, tied=tied)
    for block, own in chain([(opening, given)], pairs):
        learner.update(block, own)
    return learner


def _paired(blocks: Iterable[Any], inputs: Iterable[Any] | None) -> Iterator[tuple[Any, Any]]:
    for name, given in ("blocks", blocks), ("inputs", () if inputs is None else inputs):
        if isinstance(given, np.ndarray) or is_pandas(given) or not isinstance(given, Iterable):
            raise InputError(f"{name} must yield arrays; for data that is all in memory, use `fit`")
    for block, own in zip_longest(blocks, () if inputs is None else inputs):
        if inputs is not None and (block is None or own is None):
            raise InputError("inputs must have a block for each of `blocks`")
        yield block, own


def _opening(pairs: Iterator[tuple[Any, Any]]) -> tuple[Any, Any]:
    """The first blocks as one, and their inputs. They are copied, as a reader may reuse them."""
    values, lengths, inputs, steps, are_whole = [], [], [], 0, False
    for block, own in pairs:
        if len((batch := pack(block, "a block")).values):
            values.append(batch.values.copy())
            lengths.append(np.diff(batch.bounds))
            inputs += [] if own is None else [packed_beside(own, batch, "inputs").copy()]
            are_whole |= batch.is_list or isinstance(block, Sequences)
        if (steps := steps + len(batch.values)) >= _FIRST_STEPS:
            break
    if not values:
        raise InputError("blocks has no observations")
    x, u = pack(values, "blocks").values, pack(inputs, "inputs").values if inputs else None
    return Sequences(x, np.concatenate(lengths)) if are_whole else x, u
