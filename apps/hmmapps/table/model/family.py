"""The emission family for rows that mix numeric, count and categorical features."""

from collections.abc import Iterator, Sequence
from copy import copy
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from hmmcore import Categorical, Emissions, Gaussian, Poisson, Rules

Floats = NDArray[np.float64]


class Mixed(Emissions, saved_as="table.Mixed"):
    """A product of a Gaussian, Poissons and categoricals, independent given the state.

    An observation has the numeric features, then the counts, then the codes of the categories.
    The parameters of a kind that has no feature are None.

    Args:
        means: (K, numeric) The Gaussian's means.
        covariances: Its full or diagonal covariances, as `Gaussian` takes them.
        rates: (K, counts) The Poisson rates.
        probabilities: (K, sum(sizes)) The categorical features' emission matrices, side by side.
        sizes: The number of categories of each categorical feature.
    """

    def __init__(
        self, means: Any, covariances: Any, rates: Any, probabilities: Any, sizes: Sequence[int]
    ) -> None:
        self.means, self.covariances, self.rates = means, covariances, rates
        self.probabilities, self.sizes = probabilities, list(sizes)
        self._parts: list[Emissions] = [] if means is None else [Gaussian(means, covariances)]
        self._parts += [] if rates is None else [Poisson(rates)]
        if self.sizes:
            self._parts += map(Categorical, np.hsplit(probabilities, np.cumsum(sizes)[:-1]))
        (self.n_states,) = {part.n_states for part in self._parts}
        self.n_features = sum(part.n_features for part in self._parts)

    @classmethod
    def from_parts(cls, parts: Sequence[Emissions]) -> Self:
        kinds = {type(part): part.parameters() for part in parts}
        numbers, counts = kinds.get(Gaussian, {}), kinds.get(Poisson, {})
        tables = [part.probabilities for part in parts if isinstance(part, Categorical)]
        return cls(
            numbers.get("means"),
            numbers.get("covariances"),
            counts.get("rates"),
            np.hstack(tables) if tables else None,
            [table.shape[1] for table in tables],
        )

    @classmethod
    def blank(
        cls,
        values: Any,
        n_states: int,
        n_counts: int = 0,
        sizes: Sequence[int] = (),
        covariance: str = "full",
    ) -> Self:
        n_numbers = values.shape[1] - n_counts - len(sizes)
        parts: list[Emissions] = []
        if n_numbers:
            parts.append(Gaussian.blank(values[:, :n_numbers], n_states, covariance))
        if n_counts:
            parts.append(Poisson(np.ones((n_states, n_counts))))
        return cls.from_parts(parts + [Categorical(np.full((n_states, n), 1 / n)) for n in sizes])

    def encode(self, values: Any) -> Any:
        x = super().encode(values)
        for part, own in self._split_columns(x):
            part.encode(own)
        return x

    def log_density(self, x: Floats) -> Floats:
        scores = np.zeros((self.n_states, len(x))).T
        for part, own in self._split_columns(x):
            filled, missing = _fill_missing(part, own)
            own_scores = part.log_density(filled)
            own_scores[missing] = 0.0
            scores += own_scores
        return scores

    def sample(self, states: Any, rng: np.random.Generator) -> Any:
        return np.column_stack([part.sample(states, rng) for part in self._parts])

    def statistics(self, x: Floats, weights: Floats) -> tuple[Floats, ...]:
        sums: list[Floats] = []
        for part, own in self._split_columns(x):
            filled, missing = _fill_missing(part, own)
            own_weights = np.copy(weights)
            own_weights[missing] = 0.0
            sums += part.statistics(filled, own_weights)
        return tuple(sums)

    def updated(self, statistics: tuple[Floats, ...], rules: Rules) -> Self:
        parts, remaining = [], iter(statistics)
        for part in self._parts:
            own_rules = copy(rules)
            own_rules.smallest_variance = rules.smallest_variance[: part.n_features]
            count = {Gaussian: 3, Poisson: 2, Categorical: 1}[type(part)]
            parts.append(part.updated(tuple(next(remaining) for _ in range(count)), own_rules))
        return self.from_parts(parts)

    def embed(self, x: Floats, rng: np.random.Generator) -> Floats:
        parts = self._split_columns(x)
        return np.hstack([part.embed(_fill_missing(part, x)[0], rng) for part, x in parts])

    def pseudo_observations(self, x: Any) -> tuple[Any, float]:
        """Typical rows for the prior, changed so that every category and count stays possible."""
        typical, _ = super().pseudo_observations(x)
        shape = (max([len(typical), *self.sizes]), self.n_features)
        points = np.resize(np.asarray(typical, np.float64), shape)
        for part, own in self._split_columns(points):
            if isinstance(part, Poisson):
                own[0] = np.fmax(own[0], 1)
            elif isinstance(part, Categorical):
                own[:, 0] = np.arange(len(own)) % part.n_symbols
        return points.reshape(-1, *x.shape[1:]), 1 / len(points)

    def expected_value(self) -> Floats | None:
        means = [part for part in (self.means, self.rates) if part is not None]
        return np.hstack(means) if means else None

    def _split_columns(self, x: Floats) -> Iterator[tuple[Emissions, Floats]]:
        rows, start = x.reshape(len(x), self.n_features), 0
        for part in self._parts:
            yield part, rows[:, start : start + part.n_features]
            start += part.n_features


def _fill_missing(part: Emissions, x: Floats) -> tuple[Floats, NDArray[np.intp]]:
    """Fill the wholly missing rows, which no family accepts, and return their indices too."""
    is_missing = np.isnan(x).all(axis=1)
    missing = np.flatnonzero(is_missing)
    if len(missing):
        x = np.copy(x)
        x[missing] = 0.0 if is_missing.all() else x[is_missing.argmin()]
    return (x[:, 0] if isinstance(part, Categorical) else x), missing
