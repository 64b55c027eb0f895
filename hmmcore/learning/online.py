"""Online (stepwise) EM: M-steps from discounted statistics, for data that passes only once."""

import math
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain, zip_longest
from typing import Any, Generic

import numpy as np

from hmmcore.data.columns import is_pandas
from hmmcore.data.rows import refuse_rows, refuse_single_steps
from hmmcore.data.sequences import Batch, Sequences, pack, pack_aligned
from hmmcore.em.baum_welch import BaumWelch, FitOptions
from hmmcore.em.expectation import Counts, Expectation
from hmmcore.em.options.prior import Prior
from hmmcore.em.options.restrictions import Frozen, Tied
from hmmcore.emissions.independent import ByColumn, list_columns
from hmmcore.errors import InputError
from hmmcore.inference.batch import Inference
from hmmcore.inference.model import Family, Kind
from hmmcore.inference.stream import StreamState, continue_filter
from hmmcore.learning.fitting import SMOOTHING_PRIOR, fit
from hmmcore.models.hmm import HMM, F

_STRETCH = 4000  # The steps between M-steps, at first.
_MAX_STRETCHES = 16
_FIRST_STEPS = 50_000
_FORGETTING = 0.6  # The step size at the k-th stretch is about k to the minus this.


class OnlineLearner(Generic[Family, Kind]):
    """Online EM from given values: it learns from block after block, in constant memory.

    Args:
        model: The starting values.
        prior: Pseudo-counts. The default keeps what has not been seen yet possible.
        frozen: The parameters that keep their values, as in `HMM.fit`.
        tied: The parameters that stay equal, as in `HMM.fit`.

    Attributes:
        steps: The number of steps so far.
    """

    def __init__(
        self,
        model: HMM[Family, Kind],
        *,
        prior: Prior = SMOOTHING_PRIOR,
        frozen: Frozen = (),
        tied: Tied | None = None,
    ) -> None:
        if not isinstance(model, HMM):
            raise InputError("model must be an HMM; to start from a family, use `fit_online`")
        if model.takes_times:
            raise InputError("online EM does not take a model in continuous time; use its `fit`")
        self.steps = 0
        self._working = model
        self._options = FitOptions(prior, frozen, tied)
        self._stream = StreamState()
        self._learner: BaumWelch | None = None
        self._buffered: list[Batch] = []
        self._buffered_steps = self._counted = self._fresh_steps = 0
        self._recent: Counts | None = None
        self._average: Counts | None = None

    @property
    def model(self) -> HMM[Family, Kind]:
        """The model so far, from statistics that are averaged over the whole stream."""
        self._flush()
        if self._learner is None or self._average is None:
            return self._working
        return self._learner.m_step(self._working, self._average.scale(1.0))

    def update(self, x: Any, inputs: Any = None) -> None:
        """Learn from one more block.

        Args:
            x: The next part of one long sequence or, as a list or `Sequences`, whole sequences.
            inputs: The covariates of those steps, if the model takes any.
        """
        batch = pack(x, "x", self._working.feature_names)
        if not len(batch.values):
            return
        if batch.is_list or isinstance(x, Sequences):
            inference = self._working.inference(x, inputs=inputs)
            self._working = self._working.with_columns_of(inference.batch)
            self._learn_from(inference)
        else:
            block, recent = self._stream.prepare_block(self._working, batch, inputs)
            self._working = self._working.with_columns_of(block)
            self._stream = self._stream._replace(recent=recent)
            for begin in range(0, len(block.values), _STRETCH):
                self._buffer(block, slice(begin, begin + _STRETCH))
        self.steps += len(batch.values)

    def _buffer(self, block: Batch, steps: slice) -> None:
        """Hold steps back, since smoothing looks ahead. Copy them, as a reader may reuse them."""
        inputs = None if block.inputs is None else block.inputs[steps]
        self._buffered.append(
            replace(block, values=block.values[steps].copy(), inputs=inputs, given=None)
        )
        self._buffered_steps += len(self._buffered[-1].values)
        if self._buffered_steps >= self._interval:
            self._flush()

    @property
    def _interval(self) -> float:
        """The steps between M-steps: about an eighth of those that the statistics remember."""
        remembered = (self._counted / _STRETCH) ** _FORGETTING
        return float(_STRETCH * min(max(remembered // 8, 1), _MAX_STRETCHES))

    def _flush(self) -> None:
        blocks, steps = self._buffered, self._buffered_steps
        self._buffered, self._buffered_steps = [], 0
        if not blocks:
            return
        batch = Batch(np.concatenate([block.values for block in blocks]), np.array((0, steps)))
        batch.has_missing = any(block.has_missing for block in blocks)
        if blocks[0].inputs is not None:
            batch.inputs = np.concatenate([block.inputs for block in blocks])
        model, entry = self._working, self._stream.prediction
        self._stream = self._stream._replace(
            prediction=continue_filter(model, batch, entry, None)[1]
        )
        self._learn_from(Inference(model.chain, model.emissions, batch, entry))

    def _learn_from(self, inference: Inference) -> None:
        if self._learner is None or self._learner.n_observations < min(inference.steps, _STRETCH):
            self._learner = BaumWelch(self._working, inference.batch, self._options)
        restrictions = self._learner.restrictions
        counts = Expectation(
            inference, restrictions.learns_emissions, restrictions.emission_groups
        ).compute_counts()
        counts.start *= inference.entry is None
        before, self._counted = self._counted, self._counted + inference.steps
        ages = (np.array([before, self._counted]) / _STRETCH) ** (1 - _FORGETTING)
        discount = math.exp((ages[0] - ages[1]) / (1 - _FORGETTING))
        self._recent = counts.add_discounted(self._recent, discount)
        self._average = counts.add_discounted(self._average, before / self._counted)
        self._fresh_steps += inference.steps
        if self._fresh_steps >= _STRETCH:
            earlier, self._fresh_steps = self._working, 0
            self._working = self._learner.m_step(earlier, self._recent.scale(1.0))
            self._recent = self._recent.carry_over(earlier, self._working)
            self._average = self._average.carry_over(earlier, self._working)


def fit_online(
    blocks: Iterable[Any],
    family: type[F] | ByColumn,
    n_states: int,
    *,
    inputs: Iterable[Any] | None = None,
    prior: Prior = SMOOTHING_PRIOR,
    tied: Tied | None = None,
    **options: Any,
) -> OnlineLearner[F, Any]:
    """Fit an HMM to a stream in one pass: `fit` on the first blocks, and online EM after.

    Args:
        blocks: An iterable of blocks, each as `OnlineLearner.update` takes it.
        family: The class of the emissions, such as `Gaussian`, or a dict of them by column.
        n_states: The number of states.
        inputs: A block of covariates for each of `blocks`.
        prior: Pseudo-counts. The default keeps what has not been seen yet possible.
        tied: The parameters that stay equal, as in `HMM.fit`.
        **options: Those of `fit`, except `labels`, `weights`, `times` and `stationary`.

    Returns:
        The learner, which has the `model` and can take further blocks.
    """
    for name in {"labels", "weights", "stationary", "times"} & set(options):
        raise InputError(f"fit_online does not take `{name}`")
    pairs = _pair_with_inputs(blocks, inputs)
    names = list_columns(family) if isinstance(family, Mapping) else None
    opening, given, are_whole = _read_first_blocks(pairs, names)
    model: HMM = fit(
        opening, family, n_states, inputs=given, prior=prior, tied=tied, **options
    ).model
    learner = OnlineLearner(model, prior=prior, tied=tied)
    for block, own in chain([(opening if are_whole else opening.values, given)], pairs):
        learner.update(block, own)
    return learner


def _pair_with_inputs(
    blocks: Iterable[Any], inputs: Iterable[Any] | None
) -> Iterator[tuple[Any, Any]]:
    for name, given in ("blocks", blocks), ("inputs", () if inputs is None else inputs):
        if isinstance(given, np.ndarray) or is_pandas(given) or not isinstance(given, Iterable):
            raise InputError(f"{name} must yield arrays; for data that is all in memory, use `fit`")
    for block, own in zip_longest(blocks, () if inputs is None else inputs):
        if inputs is not None and (block is None or own is None):
            raise InputError("inputs must have a block for each of `blocks`")
        yield block, own


def _read_first_blocks(
    pairs: Iterator[tuple[Any, Any]], feature_names: tuple[Hashable, ...] | None
) -> tuple[Sequences, Sequences | None, bool]:
    """Return the first blocks as one, their inputs, and whether they are whole sequences.

    They are copied, since a reader may reuse them.
    """
    values, lengths, inputs, steps, are_whole = [], [], [], 0, False
    input_names = None
    for block, own in pairs:
        if len((batch := pack(block, "a block", feature_names)).values):
            refuse_single_steps(batch)
            refuse_rows(batch)
            values.append(batch.values.copy())
            lengths.append(np.diff(batch.bounds))
            feature_names = batch.feature_names
            if own is not None:
                packed = pack_aligned(own, batch, "inputs", input_names)
                inputs.append(packed.values.copy())
                input_names = packed.feature_names
            are_whole |= batch.is_list or isinstance(block, Sequences)
        if (steps := steps + len(batch.values)) >= _FIRST_STEPS:
            break
    if not values:
        raise InputError("blocks has no observations")
    sizes = np.concatenate(lengths) if are_whole else [steps]
    x = Sequences(pack(values, "blocks").values, sizes, feature_names)
    u = Sequences(pack(inputs, "inputs").values, sizes, input_names) if inputs else None
    return x, u, are_whole
