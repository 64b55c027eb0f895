"""Negative binomial emissions, for counts that vary more than a Poisson's."""

from functools import cached_property, partial, reduce
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from hmmcore.arrays import Array, Floats, Immutable
from hmmcore.constraints import Rules
from hmmcore.emissions.base import Statistics
from hmmcore.emissions.discrete.counts import CountFamily
from hmmcore.emissions.discrete.histogram import (
    NODES,
    look_up_by_value,
    spread_over_nodes,
    sum_by_value,
)
from hmmcore.emissions.exponential_family import Tables
from hmmcore.emissions.m_step import find_positive_roots, reestimate
from hmmcore.emissions.observations import (
    by_state_and_feature,
    feature_shape,
    to_feature_rows,
    to_state_rows,
)
from hmmcore.validation import check_entries, check_finite_array, check_positive_like

MIN_SIZE, MAX_SIZE = 1e-6, 1e8
_MIN_MEAN = 1e-12
_EXACT_DIFFERENCE = 1e6  # Below it, a difference of log gammas is good to about 1e-9.
_LARGE_SIZE = 1e4  # From here on, moments estimate a size as well as rounding lets the likelihood.


class NegativeBinomial(CountFamily, Immutable):
    """Negative binomial emissions, for overdispersed counts.

        p(x | j) = gamma(x + r) / (gamma(r) * x!) * (r / (r + m)) ** r * (m / (r + m)) ** x

    where `m = means[j]` and `r = sizes[j]`. The variance is `m + m ** 2 / r`. Each argument is kept
    as a read-only attribute, in the shape of `means`.

    Args:
        means: Above zero; (N,), or (N, D) for several counts that are independent given the state.
        sizes: The inverses of the dispersions: one number above zero, or one for each mean. A state
            whose counts vary no more than a Poisson's is fitted a size of 1e8.
    """

    means: Floats
    sizes: Floats

    constrainable = ("means", "sizes")

    def __init__(self, means: ArrayLike, sizes: ArrayLike) -> None:
        self.means = check_finite_array("means", means, (1, 2))
        check_entries("means", self.means, self.means > 0, "above zero")
        self.sizes = check_positive_like("sizes", sizes, self.means)
        self.n_states, self.n_features = len(self.means), self.means[0].size

    @classmethod
    def blank(cls, values: Array, n_states: int) -> Self:
        return cls(np.ones((n_states, *feature_shape(values))), 1.0)

    @cached_property
    def _tables(self) -> Tables:
        return self.means.reshape(self.n_states, -1), self.sizes.reshape(self.n_states, -1)

    def log_density(self, x: Floats) -> Floats:
        columns = zip(
            to_feature_rows(x, self.n_features), *(t.T for t in self._tables), strict=True
        )
        scores = (
            look_up_by_value(counts, partial(_compute_log_masses, means=means, sizes=sizes))
            for counts, means, sizes in columns
        )
        return np.asarray(reduce(np.add, scores)).T

    def statistics(self, x: Floats, weights: Floats) -> Statistics:
        """Return a weighted histogram of the counts, (N, D, nodes), and its sums (N, D)."""
        rows = to_state_rows(weights, self.n_states, len(x))
        histograms = np.empty((self.n_states, self.n_features, len(NODES)))
        for k, counts in enumerate(to_feature_rows(x, self.n_features)):
            histograms[:, k] = spread_over_nodes(*sum_by_value(counts, rows)).T
        return histograms, histograms.sum(axis=2)

    def updated(self, statistics: Statistics, rules: Rules) -> Self:
        histograms, counts = statistics
        used = np.flatnonzero(histograms.any(axis=(0, 1)))
        return reestimate(self, (histograms[..., : used.max(initial=0) + 1], counts), rules)

    def _estimate(self, *means: Floats) -> Tables:
        from scipy.special import digamma

        frequencies, nodes = means[0], NODES[: means[0].shape[2]]
        centres = (frequencies @ nodes).clip(min=_MIN_MEAN)
        excess = (frequencies * (nodes - centres[..., None]) ** 2).sum(axis=2) - centres
        sizes = centres**2 / np.maximum(excess, centres**2 / MAX_SIZE)
        is_rough = sizes < _LARGE_SIZE
        own, own_centres = frequencies[is_rough], centres[is_rough]

        def score(r: Floats) -> Floats:
            mean_digammas = (own * digamma(nodes + r[:, None])).sum(axis=1)
            return np.asarray(r * (mean_digammas - digamma(r) - np.log1p(own_centres / r)))

        sizes[is_rough] = find_positive_roots(score, sizes[is_rough])
        return centres, sizes

    def _limit(self, rules: Rules, *tables: Floats) -> Floats:
        return tables[1].clip(MIN_SIZE, MAX_SIZE)

    def _expected_log_density(self, statistics: Statistics, *tables: Floats) -> Floats:
        histograms, nodes = statistics[0], NODES[: statistics[0].shape[2]]
        logs = _compute_log_masses(nodes, *(table[..., None] for table in tables))
        return np.asarray((histograms * logs).sum(axis=2))

    def sample(self, states: Array, rng: np.random.Generator) -> Array:
        return rng.poisson(rng.gamma(self.sizes[states], (self.means / self.sizes)[states]))

    def embed(self, x: Floats, rng: np.random.Generator) -> Floats:
        return np.arcsinh(super().embed(x, rng))  # Large counts vary in proportion to their mean.

    def expected_value(self) -> Floats:
        return self.means

    def cumulative(self, x: Floats) -> Floats:
        return cumulate_negative_binomial(by_state_and_feature(x), *self._tables)


def compute_log_choices(counts: Floats, sizes: Floats) -> Floats:
    """Return `log(gamma(counts + sizes) / (gamma(sizes) * counts!))`."""
    from scipy.special import betaln, gammaln

    if max(counts.max(initial=0), sizes.max()) < _EXACT_DIFFERENCE:  # Several times quicker.
        return np.asarray(gammaln(counts + sizes) - gammaln(sizes) - gammaln(counts + 1))
    return np.asarray(-betaln(sizes, counts + 1) - np.log(sizes + counts))


def _compute_log_masses(counts: Floats, means: Floats, sizes: Floats) -> Floats:
    powers = sizes * np.log1p(means / sizes) + counts * np.log1p(sizes / means)
    return np.asarray(compute_log_choices(counts, sizes) - powers)


def cumulate_negative_binomial(counts: Floats, means: Floats, sizes: Floats) -> Floats:
    """Return the probability of at most `counts`."""
    from scipy.special import betainc

    return np.where(counts < 0, 0.0, betainc(sizes, counts + 1, sizes / (sizes + means)))
