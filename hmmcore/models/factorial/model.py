"""The factorial HMM, stated chain by chain so that it may have too many joint states to list."""

import os
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from hmmcore.em.run import check_limits
from hmmcore.emissions.continuous.additive import Additive
from hmmcore.errors import InputError, ModelFileError
from hmmcore.inference.results import Decoded, Sample
from hmmcore.models.factorial.base import BaseFactorialHMM
from hmmcore.models.factorial.mean_field import MeanField
from hmmcore.models.hmm import HMM, MAX_ITER, TOL, Seed
from hmmcore.storage.archive import read_archive, write_archive
from hmmcore.transitions.factorial import Factorial, joint_distribution
from hmmcore.validation import check_whole_number, make_rng

_KIND = "factorial"


class FactorialFit(NamedTuple):
    """A fitted factorial model.

    Attributes:
        model: The fitted model.
        history: The log-likelihood after each iteration, or its lower bound in a variational fit.
        converged: Whether an iteration gained no more than `tol`.
    """

    model: "FactorialHMM"
    history: list[float]
    converged: bool


class Approximation(NamedTuple):
    """The result of structured variational inference.

    Attributes:
        smoothed: For each chain, the approximate posterior (steps, its states).
        history: The lower bound on the log-likelihood (ELBO) after each pass over the chains.
        converged: Whether a pass gained no more than `tol`.
    """

    smoothed: list[Any]
    history: list[float]
    converged: bool


class FactorialHMM(BaseFactorialHMM):
    """Several independent hidden chains whose contributions add up to one signal.

    Args:
        starts: The start probabilities of each chain.
        transitions: The transition matrix of each chain.
        emissions: Each chain's contributions, and the noise.
        feature_names: A name for each feature, as in `HMM`.
    """

    def __repr__(self) -> str:
        return f"<FactorialHMM: chains of {self.emissions.sizes} states>"

    @cached_property
    def joint(self) -> HMM[Additive, Factorial]:
        """The same model as one `HMM`, for any other exact call."""
        transitions = Factorial(self.transitions)
        return HMM(
            joint_distribution(self.starts), transitions, self.emissions, None, self.feature_names
        )

    def log_likelihood(self, x: Any) -> float:
        """Compute the exact log p(x), summed over the sequences."""
        return self.joint.log_likelihood(x)

    def viterbi(self, x: Any) -> Decoded:
        """Find the most probable path through `x`, whose `states` are (steps, chains)."""
        inference = self.joint.inference(x)
        path, log_prob = inference.viterbi()
        return Decoded(
            inference.batch.unpack(self.joint.transitions.chain_states(path), "state"), log_prob
        )

    def smooth(self, x: Any) -> list[Any]:
        """Compute each chain's exact posterior (steps, its states), in the form of `x`."""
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
        """Run structured variational inference, whose time is linear in the number of chains.

        Args:
            x: The signal, (steps,) or (steps, features), or several as in `HMM`.
            max_iter: The most iterations.
            tol: Stop when an iteration gains no more than this. None never stops.

        Returns:
            Each chain's approximate posterior, and a lower bound on the log-likelihood.
        """
        field = MeanField.from_best_start(self, x)
        converged = field.run(check_limits(max_iter, tol), tol, learning=False)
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
        """Run EM from this model's values.

        Args:
            x: The signal, (steps,) or (steps, features), or several as in `HMM`.
            variational: Use the structured variational E-step in place of the exact one.
            max_iter: The most iterations.
            tol: Stop when an iteration gains no more than this. None never stops.

        Returns:
            The fitted `model`, and how the fit went.
        """
        if variational:
            field = MeanField.from_best_start(self, x)
            converged = field.run(check_limits(max_iter, tol), tol, learning=True)
            return FactorialFit(field.model, field.history, converged)
        result = self.joint.fit(x, max_iter=max_iter, tol=tol)
        part = result.model.transitions
        starts = [own[0] for own in part.chain_probabilities(result.model.start[None])]
        model = type(self)(
            starts, part.matrices, result.model.emissions, result.model.feature_names
        )
        return FactorialFit(model, result.history, result.converged)

    def sample(self, n: int, seed: Seed = None) -> Sample:
        """Draw a sequence of `n` steps, whose `states` are (steps, chains)."""
        rng, steps = make_rng(seed), check_whole_number("n", n, 1)
        states = np.column_stack([chain.sample_paths(1, steps, rng)[0] for chain in self.chains])
        noise = self.emissions.noise.sample(np.zeros(steps, int), rng)
        return Sample(states, self.emissions.sum_contributions(states) + noise)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to a `.hmmz` file at `path`, whole or not at all."""
        parts: dict[str, Any] = {"starts": self.starts, "transitions": self.transitions}
        if self.feature_names is not None:
            parts["feature_names"] = self.feature_names
        write_archive(path, _KIND, parts | self.emissions.parameters())

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a model that `save` wrote to `path`."""
        parts = read_archive(path, _KIND)
        try:
            emissions = Additive(parts["contributions"], parts["covariance"])
            return cls(parts["starts"], parts["transitions"], emissions, parts.get("feature_names"))
        except (InputError, LookupError, TypeError) as error:
            raise ModelFileError(f"{path} is damaged: {error}") from None
