"""The factorial model, stated chain by chain so that it may have too many states to list."""

import os
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from hmmcore.arrays import Immutable, distributions, generator, whole_number
from hmmcore.em.run import checked_limits
from hmmcore.emissions.continuous.additive import Additive
from hmmcore.errors import InputError, ModelFileError
from hmmcore.inference.results import Decoded, Sample
from hmmcore.models.hmm import HMM, MAX_ITER, TOL, Seed
from hmmcore.models.mean_field import MeanField
from hmmcore.storage.archive import read_archive, write_archive
from hmmcore.transitions.chain import Chain
from hmmcore.transitions.factorial import Factorial, all_together, square_matrices
from hmmcore.transitions.matrix import Matrix

_KIND = "factorial"


class FactorialFit(NamedTuple):
    model: "FactorialHMM"
    history: list[float]
    """The log-likelihood or, if the fit was variational, its lower bound, after each update."""
    converged: bool


class Approximation(NamedTuple):
    smoothed: list[Any]
    """For each chain: steps by its states."""
    history: list[float]
    """A lower bound on the log-likelihood, after each round over the chains."""
    converged: bool


class FactorialHMM(Immutable):
    """Several chains whose contributions add up to one signal.

    Start probabilities and a transition matrix for each chain, and `Additive` emissions.
    """

    def __init__(
        self, starts: Sequence[ArrayLike], transitions: Sequence[ArrayLike], emissions: Additive
    ) -> None:
        self.transitions, self.emissions = square_matrices("transitions", transitions), emissions
        if not isinstance(emissions, Additive) or not isinstance(starts, list | tuple | np.ndarray):
            raise InputError(
                "a FactorialHMM takes two lists, with an entry a chain, and Additive(...)"
            )
        self.starts = [distributions(f"starts[{k}]", start, 1) for k, start in enumerate(starts)]
        for name, parts in ("starts", self.starts), ("transitions", self.transitions):
            if (sizes := tuple(map(len, parts))) != emissions.sizes:
                raise InputError(
                    f"{name} has chains of {sizes} states, but emissions {emissions.sizes}"
                )

    def __repr__(self) -> str:
        return f"<FactorialHMM: chains of {self.emissions.sizes} states>"

    @cached_property
    def joint(self) -> HMM:
        """The same model as one `HMM`, for any other exact call."""
        transitions = Factorial(self.transitions)
        return HMM(all_together(self.starts), transitions, self.emissions)

    def log_likelihood(self, x: Any) -> float:
        return self.joint.log_likelihood(x)

    def viterbi(self, x: Any) -> Decoded:
        """The most probable path, as steps by chains."""
        inference = self.joint.inference(x)
        path, log_prob = inference.viterbi()
        return Decoded(
            inference.batch.unpack(self.joint.transitions.chain_states(path), "state"), log_prob
        )

    def smooth(self, x: Any) -> list[Any]:
        """For each chain: steps by its states."""
        inference, sizes = self.joint.inference(x), self.emissions.sizes
        by_chain = self.joint.transitions.chain_probabilities
        found = np.empty((inference.steps, sum(sizes)))
        inference.smooth(lambda joint: np.hstack(by_chain(joint.T)).T, found)
        return [
            inference.batch.unpack(own, "smoothed")
            for own in np.split(found, np.cumsum(sizes)[:-1], 1)
        ]

    def approximate(
        self, x: Any, *, max_iter: int = MAX_ITER, tol: float | None = TOL
    ) -> Approximation:
        """Structured variational inference, whose time grows with the number of chains alone."""
        field = MeanField.best_guess(self, x)
        converged = field.climb(checked_limits(max_iter, tol), tol, learning=False)
        smoothed = [field.batch.unpack(own, "smoothed") for own in field.smoothed]
        return Approximation(smoothed, field.history, converged)

    def fit(
        self,
        x: Any,
        *,
        variational: bool = False,
        max_iter: int = MAX_ITER,
        tol: float | None = TOL,
    ) -> FactorialFit:
        """Expectation-maximisation from these values."""
        if variational:
            field = MeanField.best_guess(self, x)
            converged = field.climb(checked_limits(max_iter, tol), tol, learning=True)
            return FactorialFit(field.model, field.history, converged)
        result = self.joint.fit(x, max_iter=max_iter, tol=tol)
        part = result.model.transitions
        starts = [own[0] for own in part.chain_probabilities(result.model.start[None])]
        model = type(self)(starts, part.matrices, result.model.emissions)
        return FactorialFit(model, result.history, result.converged)

    @cached_property
    def chains(self) -> list[Chain]:
        """The engine's own handle on each chain."""
        pairs = zip(self.starts, self.transitions, strict=True)
        return [Chain(start, Matrix.checked(matrix, len(start)), 0) for start, matrix in pairs]

    def sample(self, n: int, seed: Seed = None) -> Sample:
        """The states are steps by chains."""
        rng, steps = generator(seed), whole_number("n", n, 1)
        states = np.column_stack([chain.walk(steps, rng) for chain in self.chains])
        noise = self.emissions.noise.sample(np.zeros(steps, int), rng)
        return Sample(states, self.emissions.sums(states) + noise)

    def save(self, path: str | os.PathLike[str]) -> None:
        parts = {"starts": self.starts, "transitions": self.transitions}
        write_archive(path, _KIND, parts | self.emissions.parameters())

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        parts = read_archive(path, _KIND)
        try:
            emissions = Additive(parts["contributions"], parts["covariance"])
            return cls(parts["starts"], parts["transitions"], emissions)
        except (InputError, LookupError, TypeError) as error:
            raise ModelFileError(f"{path} is damaged: {error}") from None
