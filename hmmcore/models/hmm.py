"""The hidden Markov model."""

import os
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self, TypeAlias, TypeVar, overload

import numpy as np
from numpy.typing import ArrayLike

from hmmcore.arrays import Array, Floats, Pointers
from hmmcore.data.columns import select_columns
from hmmcore.data.covariates import check_covariates
from hmmcore.data.labels import encode_states
from hmmcore.data.rows import refuse_single_steps
from hmmcore.data.sequences import Sequences
from hmmcore.em.baum_welch import BaumWelch, FitOptions
from hmmcore.em.options.centring import choose_origins
from hmmcore.em.options.prior import Prior
from hmmcore.em.options.restrictions import Frozen, Tied
from hmmcore.em.result import Fit
from hmmcore.em.run import run_em
from hmmcore.emissions.base import Emissions
from hmmcore.errors import InputError
from hmmcore.inference.forecasting import forecast_after, sample_after
from hmmcore.inference.model import BaseHMM, Family, Kind
from hmmcore.inference.online import OnlineFilter
from hmmcore.inference.results import Decoded, Forecast, Sample
from hmmcore.inference.searches import beam_search, find_n_best
from hmmcore.inference.short import ShortSequenceSolver
from hmmcore.kernels.sweep.arithmetic import SCALED, VITERBI
from hmmcore.parallel.cluster import on_cluster
from hmmcore.storage.archive import write_archive
from hmmcore.transitions.base import Transitions
from hmmcore.validation import check_whole_number, check_whole_numbers, make_rng

if TYPE_CHECKING:
    import pandas as pd
    from scipy.sparse import csr_array, sparray, spmatrix

    from hmmcore.inspection.summary import Summary

Seed = int | np.random.Generator | None
Names = Iterable[Hashable] | None
OneArray = Array | Sequences | Sequence[float | str | None]
"""Observations whose results come back as one array."""
ManyArrays = Sequence[Array | list[Any] | tuple[Any, ...]]
"""Observations whose results come back as a list of arrays."""
Pandas: TypeAlias = "pd.Series[Any] | pd.DataFrame"
Observations: TypeAlias = "OneArray | ManyArrays | Pandas"

F = TypeVar("F", bound=Emissions)
K = TypeVar("K", bound=Transitions)

MAX_ITER = 1000
TOL = 1e-4


class HMM(BaseHMM[Family, Kind]):
    """A hidden Markov model with N states. It is checked when made, and cannot be changed.

    In every method, `x` is one sequence, (steps,) or (steps, features); a list of sequences; or
    `Sequences`. Results for each step come back in the same form: an array for an array or
    `Sequences`, a list for a list, and a Series or DataFrame for pandas. `labels` pins steps to
    known states, with None, NaN or -1 for a free step. A step's row of `inputs` holds the
    covariates of its emission, and of the transition to the next step. `times` are numbers, or
    datetimes, which count in days.

    Args:
        start: (N,), the probability of each state at a sequence's first step.
        transitions: An (N, N) array or scipy sparse matrix, whose entry `[i, j]` is the
            probability that state `j` follows `i`; or a `Transitions`, such as `Durations(...)`.
        emissions: An instance of an emission family, such as `Gaussian(...)`.
        states: A name for each state.
        feature_names: A name for each feature, by which the columns of a DataFrame are matched.
            Fitting to a DataFrame sets them. Without them, columns go by position.
        input_names: The same for the covariates.
        start_slopes: (N, n_inputs), or (N,) for one covariate. Given its first step's covariates
            `u`, a sequence starts in `j` in proportion to `start[j] * exp(start_slopes[j] @ u)`.
        start_origin: One number or (n_inputs,), which is first subtracted from that `u`. It is
            zero by default, and a fit may move it, as it may the `origin` of `Logistic`.

    Attributes:
        n_states: N.
        n_inputs: The number of covariates that each step must have.
    """

    if TYPE_CHECKING:  # The type of `transitions` follows the argument's.

        @overload
        def __init__(
            self: "HMM[F, K]",
            start: ArrayLike,
            transitions: K,
            emissions: F,
            states: Names = None,
            feature_names: Names = None,
            input_names: Names = None,
            start_slopes: ArrayLike | None = None,
            start_origin: ArrayLike | None = None,
        ) -> None: ...
        @overload
        def __init__(
            self: "HMM[F, csr_array[np.float64]]",
            start: ArrayLike,
            transitions: "sparray | spmatrix",
            emissions: F,
            states: Names = None,
            feature_names: Names = None,
            input_names: Names = None,
            start_slopes: ArrayLike | None = None,
            start_origin: ArrayLike | None = None,
        ) -> None: ...
        @overload
        def __init__(
            self: "HMM[F, Floats]",
            start: ArrayLike,
            transitions: ArrayLike,
            emissions: F,
            states: Names = None,
            feature_names: Names = None,
            input_names: Names = None,
            start_slopes: ArrayLike | None = None,
            start_origin: ArrayLike | None = None,
        ) -> None: ...
        def __init__(
            self,
            start: ArrayLike,
            transitions: Any,
            emissions: Any,
            states: Names = None,
            feature_names: Names = None,
            input_names: Names = None,
            start_slopes: ArrayLike | None = None,
            start_origin: ArrayLike | None = None,
        ) -> None: ...

    @classmethod
    def _constructor(cls) -> Any:
        return HMM  # A user's subclass may take other arguments.

    @cached_property
    def _short_solver(self) -> ShortSequenceSolver:
        return ShortSequenceSolver(self.chain, self.emissions)

    def __repr__(self) -> str:
        return f"<HMM: {self.n_states} states, {type(self.emissions).__name__} emissions>"

    def log_likelihood(
        self,
        x: Any,
        *,
        labels: Any = None,
        inputs: Any = None,
        times: Any = None,
        weights: ArrayLike | None = None,
    ) -> float:
        """Compute log p(x) by the forward algorithm.

        Args:
            x: The observations: one sequence, a list of sequences, or `Sequences`.
            labels: The known state of each step, if any, in the form of `x`.
            inputs: (steps, n_inputs), the covariates, if the model takes any.
            times: The time of each step, if the model runs in continuous time.
            weights: A weight for each sequence; 2 counts it twice.

        Returns:
            The sum over the sequences; minus infinity if one is impossible.
        """
        is_plain = labels is None and inputs is None and times is None and weights is None
        if is_plain and (found := self._short_solver.solve(SCALED, x)):
            return found[0]
        return self.inference(x, labels, inputs, weights, times).log_likelihood()

    @overload
    def step_log_likelihoods(
        self, x: OneArray, *, inputs: Any = ..., times: Any = ...
    ) -> Floats: ...
    @overload
    def step_log_likelihoods(
        self, x: ManyArrays, *, inputs: Any = ..., times: Any = ...
    ) -> list[Floats]: ...
    @overload
    def step_log_likelihoods(
        self, x: Pandas, *, inputs: Any = ..., times: Any = ...
    ) -> "pd.Series[float]": ...
    @overload
    def step_log_likelihoods(self, x: Any, *, inputs: Any = ..., times: Any = ...) -> Any: ...
    def step_log_likelihoods(self, x: Any, *, inputs: Any = None, times: Any = None) -> Any:
        """Compute log p(x[t] | x[:t]), the one-step predictive log density.

        Args:
            x: The observations: one sequence, a list of sequences, or `Sequences`.
            inputs: (steps, n_inputs), the covariates, if the model takes any.
            times: The time of each step, if the model runs in continuous time.

        Returns:
            (steps,), in the form of `x`. They add up to the log-likelihood.
        """
        inference = self.inference(x, inputs=inputs, times=times)
        scores = np.empty(inference.steps)
        inference.log_likelihood(scores)
        return inference.batch.unpack(scores, "log_likelihood")

    @overload
    def viterbi(
        self,
        x: OneArray,
        *,
        beam: float | None = ...,
        labels: Any = ...,
        inputs: Any = ...,
        times: Any = ...,
    ) -> Decoded[Pointers]: ...
    @overload
    def viterbi(
        self,
        x: ManyArrays,
        *,
        beam: float | None = ...,
        labels: Any = ...,
        inputs: Any = ...,
        times: Any = ...,
    ) -> Decoded[list[Pointers]]: ...
    @overload
    def viterbi(
        self,
        x: Pandas,
        *,
        beam: float | None = ...,
        labels: Any = ...,
        inputs: Any = ...,
        times: Any = ...,
    ) -> "Decoded[pd.Series[int]]": ...
    @overload
    def viterbi(
        self,
        x: Any,
        *,
        beam: float | None = ...,
        labels: Any = ...,
        inputs: Any = ...,
        times: Any = ...,
    ) -> Decoded[Any]: ...
    def viterbi(
        self,
        x: Any,
        *,
        labels: Any = None,
        inputs: Any = None,
        times: Any = None,
        beam: float | None = None,
    ) -> Decoded:
        """Find the most probable path.

        Args:
            x: The observations: one sequence, a list of sequences, or `Sequences`.
            labels: The known state of each step, if any, in the form of `x`.
            inputs: (steps, n_inputs), the covariates, if the model takes any.
            times: The time of each step, if the model runs in continuous time.
            beam: Prune paths that fall this far behind the best, in log units. None is exact.

        Returns:
            The path's `states`, its `labels` (their names) and its `log_prob`.
        """
        is_plain = labels is None and inputs is None and times is None and beam is None
        if is_plain and (found := self._short_solver.solve(VITERBI, x)):
            return Decoded(found[1], found[0], self.states)
        inference = self.inference(x, labels, inputs, times=times)
        path, log_prob = inference.viterbi() if beam is None else beam_search(inference, beam)
        return Decoded(inference.batch.unpack(path, "state"), log_prob, self.states)

    def n_best(
        self, x: Any, k: int, *, labels: Any = None, inputs: Any = None, times: Any = None
    ) -> list[Decoded]:
        """Find the `k` most probable paths.

        Args:
            x: The observations: one sequence, a list of sequences, or `Sequences`.
            k: The number of paths.
            labels: The known state of each step, if any, in the form of `x`.
            inputs: (steps, n_inputs), the covariates, if the model takes any.
            times: The time of each step, if the model runs in continuous time.

        Returns:
            The paths, best first; fewer if fewer are possible.
        """
        inference = self.inference(x, labels, inputs, times=times)
        return [
            Decoded(inference.batch.unpack(path, "state"), log_prob, self.states)
            for path, log_prob in find_n_best(inference, check_whole_number("k", k, 1))
        ]

    @overload
    def filter(
        self, x: OneArray, *, labels: Any = ..., inputs: Any = ..., times: Any = ...
    ) -> Floats: ...
    @overload
    def filter(
        self, x: ManyArrays, *, labels: Any = ..., inputs: Any = ..., times: Any = ...
    ) -> list[Floats]: ...
    @overload
    def filter(
        self, x: Pandas, *, labels: Any = ..., inputs: Any = ..., times: Any = ...
    ) -> "pd.DataFrame": ...
    @overload
    def filter(self, x: Any, *, labels: Any = ..., inputs: Any = ..., times: Any = ...) -> Any: ...
    def filter(self, x: Any, *, labels: Any = None, inputs: Any = None, times: Any = None) -> Any:
        """Compute p(state[t] | x[:t + 1]), which uses no later observation.

        Args:
            x: The observations: one sequence, a list of sequences, or `Sequences`.
            labels: The known state of each step, if any, in the form of `x`.
            inputs: (steps, n_inputs), the covariates, if the model takes any.
            times: The time of each step, if the model runs in continuous time.

        Returns:
            (steps, N), in the form of `x`.
        """
        inference = self.inference(x, labels, inputs, times=times)
        filtered = np.empty((inference.steps, self.n_states))
        inference.filter(filtered)
        return inference.batch.unpack(filtered, "filtered", self.states)

    @overload
    def smooth(
        self,
        x: OneArray,
        *,
        labels: Any = ...,
        inputs: Any = ...,
        times: Any = ...,
        states: Names = ...,
    ) -> Floats: ...
    @overload
    def smooth(
        self,
        x: ManyArrays,
        *,
        labels: Any = ...,
        inputs: Any = ...,
        times: Any = ...,
        states: Names = ...,
    ) -> list[Floats]: ...
    @overload
    def smooth(
        self,
        x: Pandas,
        *,
        labels: Any = ...,
        inputs: Any = ...,
        times: Any = ...,
        states: None = ...,
    ) -> "pd.DataFrame": ...
    @overload
    def smooth(
        self,
        x: Pandas,
        *,
        labels: Any = ...,
        inputs: Any = ...,
        times: Any = ...,
        states: Iterable[Hashable],
    ) -> "pd.Series[float]": ...
    @overload
    def smooth(
        self, x: Any, *, labels: Any = ..., inputs: Any = ..., times: Any = ..., states: Names = ...
    ) -> Any: ...
    def smooth(
        self,
        x: Any,
        *,
        labels: Any = None,
        inputs: Any = None,
        times: Any = None,
        states: Names = None,
    ) -> Any:
        """Compute p(state[t] | the whole sequence) by the forward-backward algorithm.

        Args:
            x: The observations: one sequence, a list of sequences, or `Sequences`.
            labels: The known state of each step, if any, in the form of `x`.
            inputs: (steps, n_inputs), the covariates, if the model takes any.
            times: The time of each step, if the model runs in continuous time.
            states: The names or numbers of some states, whose probabilities are to be summed.

        Returns:
            (steps, N) or, with `states`, (steps,), in the form of `x`.
        """
        inference = self.inference(x, labels, inputs, times=times)
        if states is None:
            smoothed = inference.smooth(
                lambda all_: all_, np.empty((inference.steps, self.n_states))
            )
        else:
            chosen = encode_states(states, self.n_states, self.states)
            smoothed = inference.smooth(
                lambda all_: all_[chosen].sum(axis=0), np.empty(inference.steps)
            )
        return inference.batch.unpack(smoothed, "smoothed", self.states)

    @overload
    def posterior_decode(
        self, x: OneArray, *, labels: Any = ..., inputs: Any = ..., times: Any = ...
    ) -> Pointers: ...
    @overload
    def posterior_decode(
        self, x: ManyArrays, *, labels: Any = ..., inputs: Any = ..., times: Any = ...
    ) -> list[Pointers]: ...
    @overload
    def posterior_decode(
        self, x: Pandas, *, labels: Any = ..., inputs: Any = ..., times: Any = ...
    ) -> "pd.Series[int]": ...
    @overload
    def posterior_decode(
        self, x: Any, *, labels: Any = ..., inputs: Any = ..., times: Any = ...
    ) -> Any: ...
    def posterior_decode(
        self, x: Any, *, labels: Any = None, inputs: Any = None, times: Any = None
    ) -> Any:
        """Find each step's most probable state. Together they need not form a possible path.

        Args:
            x: The observations: one sequence, a list of sequences, or `Sequences`.
            labels: The known state of each step, if any, in the form of `x`.
            inputs: (steps, n_inputs), the covariates, if the model takes any.
            times: The time of each step, if the model runs in continuous time.

        Returns:
            (steps,) state numbers, in the form of `x`.
        """
        inference = self.inference(x, labels, inputs, times=times)
        best = inference.smooth(
            lambda all_: all_.argmax(axis=0), np.empty(inference.steps, np.int32)
        )
        return inference.batch.unpack(best, "state")

    def sample(
        self,
        n: int,
        seed: Seed = None,
        *,
        inputs: Any = None,
        times: Any = None,
        after: Any = None,
        paths: int | None = None,
    ) -> Sample:
        """Draw sequences from the model, from its start or from a filtered state.

        Args:
            n: The number of steps.
            seed: An integer or a numpy `Generator`.
            inputs: The covariates, if the model takes any: a row for each step of `after`, and
                then `n` more.
            times: The times of the same steps, if the model runs in continuous time.
            after: One observed sequence, which the drawn steps continue. Autoregressive families
                do not take it.
            paths: A number of independent sequences, which the results get as a first axis.

        Returns:
            The `states` and the `observations`.
        """
        return sample_after(self, after, n, make_rng(seed), inputs, times, paths)

    @overload
    def sample_posterior(
        self,
        x: OneArray,
        seed: Seed = ...,
        *,
        labels: Any = ...,
        inputs: Any = ...,
        times: Any = ...,
    ) -> Pointers: ...
    @overload
    def sample_posterior(
        self,
        x: ManyArrays,
        seed: Seed = ...,
        *,
        labels: Any = ...,
        inputs: Any = ...,
        times: Any = ...,
    ) -> list[Pointers]: ...
    @overload
    def sample_posterior(
        self, x: Pandas, seed: Seed = ..., *, labels: Any = ..., inputs: Any = ..., times: Any = ...
    ) -> "pd.Series[int]": ...
    @overload
    def sample_posterior(
        self, x: Any, seed: Seed = ..., *, labels: Any = ..., inputs: Any = ..., times: Any = ...
    ) -> Any: ...
    def sample_posterior(
        self,
        x: Any,
        seed: Seed = None,
        *,
        labels: Any = None,
        inputs: Any = None,
        times: Any = None,
    ) -> Any:
        """Draw a path from p(states | x), by forward filtering and backward sampling.

        Args:
            x: The observations: one sequence, a list of sequences, or `Sequences`.
            seed: An integer or a numpy `Generator`.
            labels: The known state of each step, if any, in the form of `x`.
            inputs: (steps, n_inputs), the covariates, if the model takes any.
            times: The time of each step, if the model runs in continuous time.

        Returns:
            (steps,) state numbers, in the form of `x`.
        """
        inference = self.inference(x, labels, inputs, times=times)
        return inference.batch.unpack(inference.sample_posterior(make_rng(seed)), "state")

    def forecast(self, x: Any, k: int, *, inputs: Any = None, times: Any = None) -> Forecast:
        """Forecast the steps that follow a sequence.

        Args:
            x: One sequence.
            k: The number of steps ahead.
            inputs: (steps + k, n_inputs), the covariates of the sequence and of those steps.
            times: (steps + k,), their times, if the model runs in continuous time.

        Returns:
            The probabilities of the `states` (k, N), and the expected `observations`.
        """
        return forecast_after(self, x, k, inputs, times)

    def start_at(self, inputs: Any) -> Floats:
        """Compute the start probabilities for some values of the covariates.

        Args:
            inputs: (rows, n_inputs), each as the covariates of a sequence's first step.

        Returns:
            (rows, N).
        """
        table, _ = select_columns(inputs, self.input_names, "inputs")
        rows = check_covariates(np.atleast_1d(table), self.n_inputs)
        if (regression := self.chain.start_regression) is None:
            return np.tile(self.start, (len(rows), 1))
        return np.exp(regression.compute_logs(rows).T)

    def stationary(self) -> Floats:
        """Compute the stationary distribution, the long-run fraction of time in each state.

        Returns:
            (N,). If there are several, it is the one reached from `start`. Covariates are held at
            the transitions' `baseline_inputs`, which for `Logistic` are its `origin`.
        """
        return self.chain.sum_by_state(self.chain.stationary())

    def mean_moves(self) -> "csr_array[np.float64]":
        """Average any kind of transitions into a plain transition matrix.

        Returns:
            A sparse (N, N) matrix, with covariates held as in `stationary`.
        """
        return self.chain.mean_matrix()

    def summary(self) -> "Summary":
        """Tabulate the parameters by name. `Fit.summary` adds standard errors and statistics."""
        from hmmcore.inspection.tables import summarise

        return summarise(self)

    def online(self) -> OnlineFilter[Self]:
        """Return a filter that takes one observation, or one block, at a time."""
        return OnlineFilter(self)

    def fit(
        self,
        x: Any,
        *,
        max_iter: int = MAX_ITER,
        tol: float | None = TOL,
        labels: Any = None,
        inputs: Any = None,
        times: Any = None,
        weights: ArrayLike | None = None,
        prior: Prior | None = None,
        frozen: Frozen = (),
        tied: Tied | None = None,
        stationary: bool = False,
        client: Any = None,
    ) -> "Fit[HMM[Family, Kind]]":
        """Run Baum-Welch (EM) from this model's values. Zeros stay zero, and states in order.

        Args:
            x: The observations: one sequence, a list of sequences, or `Sequences`.
            max_iter: The most iterations.
            tol: Stop when an iteration gains no more log-likelihood than this. None never stops.
            labels: The known state of each step, if any, in the form of `x`.
            inputs: (steps, n_inputs), the covariates, if the model takes any.
            times: The time of each step, if the model runs in continuous time.
            weights: A weight for each sequence; 2 counts it twice.
            prior: Pseudo-counts, for a maximum a posteriori fit.
            frozen: The names of parameters that keep their values, or for each name True, a flag
                for each state, or a flag for each entry.
            tied: For each name True, or a group number for each state or entry. Entries of one
                group stay equal, and -1 is in no group.
            stationary: Bind the start to the stationary distribution of the transitions.
            client: A Dask client or a scheduler's address, whose workers share the sequences.

        Returns:
            The fitted `model`, and how the fit went. This model is unchanged.
        """
        batch = self.inference(x, labels, inputs, weights, times).batch
        if weights is None:
            refuse_single_steps(batch, learning=True)
        model = self.with_columns_of(batch)
        options = FitOptions(prior, frozen, tied, stationary)
        working, final = choose_origins(model, batch, *options)
        model = working.apply(model)
        with on_cluster(client):
            learner = BaumWelch(model, batch, options)
            # The jumps between steps are hidden too, which makes plain EM slow.
            result = run_em(learner, model, max_iter, tol, 2 if self.takes_times else None)
        return replace(result, model=final.apply(result.model))

    def reordered(self, order: ArrayLike) -> "HMM[Family, Kind]":
        """Permute the states, with their names.

        Args:
            order: (N,), each state's number once.

        Returns:
            The same model, whose state `k` is this one's `order[k]`.
        """
        states = check_whole_numbers("order", order, 0, self.n_states - 1)
        if sorted(states) != list(range(self.n_states)):
            raise InputError(f"order must list each of the {self.n_states} states once")
        transitions: Any = self.chain.part.select_states(states)
        names = self.states and [self.states[k] for k in states]
        parts = (self.start[states], transitions, self.emissions.select_states(states))
        columns = (self.feature_names, self.input_names)
        return HMM(*parts, names, *columns, self.select_start_slopes(states), self.start_origin)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to a `.hmmz` file at `path`, whole or not at all. `load` reads it."""
        write_archive(path, "hmm", self)
