"""The hidden Markov model."""

import os
from collections.abc import Hashable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from hmmcore.arrays import Floats, Immutable, distinct_names, distributions, generator, whole_number
from hmmcore.data.covariates import with_inputs, with_regressors
from hmmcore.data.labels import state_numbers, with_labels_and_weights
from hmmcore.data.sequences import Batch, pack
from hmmcore.emissions.base import Emissions
from hmmcore.errors import InputError
from hmmcore.inference.batch import Inference
from hmmcore.inference.forecasting import forecast_after
from hmmcore.inference.online import OnlineFilter
from hmmcore.inference.results import Decoded, Fit, Forecast, Sample
from hmmcore.inference.searches import beam_search, ranked_paths
from hmmcore.inference.short import ShortCut
from hmmcore.kernels.sweep.arithmetic import BEST, SCALED
from hmmcore.parallel.cluster import on_cluster
from hmmcore.transitions.base import Transitions
from hmmcore.transitions.chain import Chain
from hmmcore.transitions.matrix import Matrix
from hmmcore.validation import whole_numbers

if TYPE_CHECKING:
    from hmmcore.em.prior import Prior
    from hmmcore.em.restrictions import Frozen, Tied

Seed = int | np.random.Generator | None

MAX_ITER = 1000
TOL = 1e-4


class HMM(Immutable):
    """A hidden Markov model.

    Start probabilities (N,), transitions (dense, sparse or of another kind) and emissions.

    Everywhere, `x` is one sequence, a list of sequences or `Sequences`, and results for each step
    come back in the same form; packed, for `Sequences`. `labels` pins steps to known states.
    `inputs` has a row for each step, which drives its emission or the move to the next step.
    """

    def __init__(
        self,
        start: ArrayLike,
        transitions: Any,
        emissions: Emissions,
        states: Iterable[Hashable] | None = None,
    ) -> None:
        self.start = distributions("start", start, 1)
        self.n_states = len(self.start)
        if not isinstance(transitions, Transitions):
            transitions = Matrix.checked(transitions, self.n_states)
        if not isinstance(emissions, Emissions):
            raise InputError("emissions must be an instance of a family, such as Gaussian(...)")
        for name, count in ("emissions", emissions.n_states), ("transitions", transitions.n_states):
            if count != self.n_states:
                raise InputError(f"{name} has {count} states, but start has {self.n_states}")
        self.emissions: Any = emissions
        self.states = None if states is None else distinct_names("states", states, self.n_states)
        self.n_inputs = max(transitions.n_inputs, emissions.n_inputs)
        if {transitions.n_inputs, emissions.n_inputs} - {0, self.n_inputs}:
            raise InputError("the transitions and the emissions must take the same inputs, or none")
        self.chain = Chain(self.start, transitions, emissions.memory)

    @property
    def transitions(self) -> Any:
        """`transitions[i, j]` is the probability that state `j` follows state `i`."""
        return self.chain.part.shown

    @cached_property
    def _short_cut(self) -> ShortCut:
        return ShortCut(self.chain, self.emissions)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy keeps links that have fallen to zero, so its counts line up with this model's."""
        return HMM, (self.start, self.chain.part, self.emissions, self.states)

    def __repr__(self) -> str:
        return f"<HMM: {self.n_states} states, {type(self.emissions).__name__} emissions>"

    def log_likelihood(
        self, x: Any, *, labels: Any = None, inputs: Any = None, weights: ArrayLike | None = None
    ) -> float:
        """log p(x), summed over the sequences; minus infinity if one is impossible."""
        is_plain = labels is None and inputs is None and weights is None
        if is_plain and (found := self._short_cut.solve(SCALED, x)):
            return found[0]
        return self.inference(x, labels, inputs, weights).log_likelihood()

    def step_log_likelihoods(self, x: Any, *, inputs: Any = None) -> Any:
        """log p(x[t] | x[:t]) for each step. They add up to the log-likelihood."""
        inference = self.inference(x, inputs=inputs)
        scores = np.empty(inference.steps)
        inference.log_likelihood(scores)
        return inference.batch.unpack(scores, "log_likelihood")

    def viterbi(
        self, x: Any, *, labels: Any = None, inputs: Any = None, beam: float | None = None
    ) -> Decoded:
        """The most probable path. A `beam` drops paths that fall so far behind, in log units."""
        is_plain = labels is None and inputs is None and beam is None
        if is_plain and (found := self._short_cut.solve(BEST, x)):
            return Decoded(found[1], found[0], self.states)
        inference = self.inference(x, labels, inputs)
        path, log_prob = inference.viterbi() if beam is None else beam_search(inference, beam)
        return Decoded(inference.batch.unpack(path, "state"), log_prob, self.states)

    def n_best(self, x: Any, k: int, *, labels: Any = None, inputs: Any = None) -> list[Decoded]:
        """The `k` most probable paths, best first; fewer if fewer are possible."""
        inference = self.inference(x, labels, inputs)
        return [
            Decoded(inference.batch.unpack(path, "state"), log_prob, self.states)
            for path, log_prob in ranked_paths(inference, whole_number("k", k, 1))
        ]

    def filter(self, x: Any, *, labels: Any = None, inputs: Any = None) -> Any:
        """p(state[t] | x[:t + 1]), as steps by states. It uses no later observation."""
        inference = self.inference(x, labels, inputs)
        filtered = np.empty((inference.steps, self.n_states))
        inference.filter(filtered)
        return inference.batch.unpack(filtered, "filtered", self.states)

    def smooth(
        self,
        x: Any,
        *,
        labels: Any = None,
        inputs: Any = None,
        states: Iterable[Hashable] | None = None,
    ) -> Any:
        """p(state[t] | the whole sequence), as steps by states. It uses later observations.

        With `states`, one number a step: the probability of being in any of them.
        """
        inference = self.inference(x, labels, inputs)
        if states is None:
            smoothed = inference.smooth(
                lambda all_: all_, np.empty((inference.steps, self.n_states))
            )
        else:
            chosen = state_numbers(states, self.n_states, self.states)
            smoothed = inference.smooth(
                lambda all_: all_[chosen].sum(axis=0), np.empty(inference.steps)
            )
        return inference.batch.unpack(smoothed, "smoothed", self.states)

    def posterior_decode(self, x: Any, *, labels: Any = None, inputs: Any = None) -> Any:
        """Each step's most probable state. Together they need not form a possible path."""
        inference = self.inference(x, labels, inputs)
        best = inference.smooth(
            lambda all_: all_.argmax(axis=0), np.empty(inference.steps, np.int32)
        )
        return inference.batch.unpack(best, "state")

    def sample(self, n: int, seed: Seed = None, *, inputs: Any = None) -> Sample:
        """A sequence of `n` steps drawn from the model."""
        rng, steps = generator(seed), whole_number("n", n, 1)
        unseen = Batch(np.empty(steps), np.array((0, steps)))
        given = with_inputs(unseen, inputs, self.n_inputs).inputs
        states, more = self.chain.walk(steps, rng, given), [given] * bool(self.emissions.n_inputs)
        return Sample(states, self.emissions.sample(states, rng, *more))

    def sample_posterior(
        self, x: Any, seed: Seed = None, *, labels: Any = None, inputs: Any = None
    ) -> Any:
        """A path drawn from p(states | x)."""
        inference = self.inference(x, labels, inputs)
        return inference.batch.unpack(inference.sample_posterior(generator(seed)), "state")

    def forecast(self, x: Any, k: int, *, inputs: Any = None) -> Forecast:
        """The `k` steps that follow one sequence. `inputs` cover the sequence, and then those."""
        return forecast_after(self, x, k, inputs)

    def stationary(self) -> Floats:
        """The long-run share of time in each state, from `start` and with any inputs at zero."""
        return self.chain.pooled(self.chain.stationary())

    def mean_moves(self) -> Any:
        """Any kind of transitions as a sparse matrix: on average, and with any inputs at zero."""
        return self.chain.mean_moves()

    def online(self) -> OnlineFilter:
        """A filter that takes one observation, or one block, at a time."""
        return OnlineFilter(self)

    def fit(
        self,
        x: Any,
        *,
        max_iter: int = MAX_ITER,
        tol: float | None = TOL,
        labels: Any = None,
        inputs: Any = None,
        weights: ArrayLike | None = None,
        prior: "Prior | None" = None,
        frozen: "Frozen" = (),
        tied: "Tied | None" = None,
        stationary: bool = False,
        client: Any = None,
    ) -> Fit:
        """Baum-Welch from this model's values, until an update gains less than `tol`.

        `tol=None` runs all `max_iter` updates. Zeros stay zero, and states keep their order.
        With `stationary`, the start is bound to be the transitions' stationary distribution.
        `client`, Dask's or a scheduler's address, spreads the sequences over its workers.
        """
        from hmmcore.em.baum_welch import Learner, Terms

        batch = self.inference(x, labels, inputs, weights).batch
        with on_cluster(client):
            learner = Learner(self, batch, Terms(prior, frozen, tied, stationary))
            return learner.run(self, max_iter, tol)

    def reordered(self, order: ArrayLike) -> "HMM":
        """The same model, whose state `k` is this one's `order[k]`. Names move too."""
        states = whole_numbers("order", order, 0, self.n_states - 1)
        if sorted(states) != list(range(self.n_states)):
            raise InputError(f"order must list each of the {self.n_states} states once")
        parts = (self.chain.part.selected(states), self.emissions.selected(states))
        return HMM(self.start[states], *parts, self.states and [self.states[k] for k in states])

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a `.hmmz` file, whole or not at all."""
        from hmmcore.storage.archive import save

        save(self, path)

    def inference(
        self, x: Any, labels: Any = None, inputs: Any = None, weights: ArrayLike | None = None
    ) -> Inference:
        """The engine's own handle on this model and this data, checked."""
        batch = pack(x)
        if not len(batch.values):
            raise InputError("x has no observations")
        batch = with_inputs(batch.encoded(self.emissions), inputs, self.n_inputs)
        batch = with_regressors(batch, self.emissions)
        if labels is not None or weights is not None:
            batch = with_labels_and_weights(batch, labels, weights, self.n_states, self.states)
        return Inference(self.chain, self.emissions, batch)
