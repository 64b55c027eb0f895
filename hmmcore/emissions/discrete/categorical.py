"""Categorical emissions, for symbols from a finite alphabet, and their Dirichlet prior."""

from collections.abc import Hashable, Iterable
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from hmmcore.arrays import Array, Floats, Immutable, safe_log
from hmmcore.constraints import Rules
from hmmcore.data.symbols import MISSING, UNKNOWN, count_codes, encode_names, find_distinct
from hmmcore.emissions.base import Belief, Emissions, Statistics
from hmmcore.emissions.conjugate import Dirichlet, normalise_logs
from hmmcore.emissions.discrete.histogram import pad_table
from hmmcore.emissions.observations import check_counts, to_feature_rows, to_state_rows
from hmmcore.errors import InputError, ObservationError
from hmmcore.kernels import densities
from hmmcore.validation import (
    check_distinct_names,
    check_distributions,
    check_name_list,
    check_whole_number,
)

_MAX_CODES = 1 << 20  # Larger integers are treated as names, to keep the table narrow.
_EMBEDDING_SIZE = 16


class Categorical(Immutable, Emissions):
    """Categorical (discrete) emissions: symbols from a finite alphabet of size M.

        p(symbol k | j) = probabilities[j, k]

    Each argument is kept as a read-only attribute.

    Args:
        probabilities: The emission probabilities, (N, M), with rows that sum to one.
        symbols: The M symbols, as strings or numbers. By default they are 0 to M - 1.
        unseen: What to do with any other observation: "error", "missing" (it says nothing about
            the state), or a symbol to read it as.

    Attributes:
        n_symbols: M.
    """

    probabilities: Floats
    symbols: tuple[Hashable, ...] | None
    unseen: Hashable
    n_symbols: int

    constrainable = distributions = ("probabilities",)

    def __init__(
        self,
        probabilities: ArrayLike,
        symbols: Iterable[Hashable] | None = None,
        unseen: Hashable = "error",
    ) -> None:
        self.probabilities = check_distributions("probabilities", probabilities, 2)
        self.n_states, self.n_symbols = self.probabilities.shape
        self.symbols = (
            None if symbols is None else check_distinct_names("symbols", symbols, self.n_symbols)
        )
        (self.unseen,) = check_distinct_names("unseen", [unseen], 1)
        known = range(self.n_symbols) if self.symbols is None else self.symbols
        if unseen in ("error", "missing"):
            self._unseen_code = self.n_symbols
        elif self.unseen in known:
            self._unseen_code = known.index(self.unseen)  # type: ignore[arg-type]
        else:
            raise InputError(f"unseen is {unseen!r}, but must be 'error', 'missing' or a symbol")

    @classmethod
    def blank(
        cls,
        values: Array,
        n_states: int,
        symbols: Iterable[Hashable] | None = None,
        n_symbols: int | None = None,
        unseen: Hashable = None,
    ) -> Self:
        """Return uniform probabilities, for `fit` to initialise.

        Args:
            values: The observations, (T,).
            n_states: The number of states.
            symbols: The alphabet. By default it is collected from `values`.
            n_symbols: The size of an alphabet of codes 0, 1, 2, ...
            unseen: As in the constructor. The default is "error", or "missing" if names are
                collected from the data, since such an alphabet may be incomplete.
        """
        names = None if symbols is None else check_name_list("symbols", symbols)
        if names is not None and n_symbols not in (None, len(names)):
            raise InputError(f"n_symbols is {n_symbols}, but symbols has {len(names)} names")
        if names is None and n_symbols is None:
            names = find_distinct(values.ravel(), "x")
            if not names:
                raise InputError("x has no observations that are not missing")
            if 0 < (span := count_codes(names)) <= _MAX_CODES:
                names, n_symbols = None, span
            elif unseen is None:
                unseen = "missing"
            elif unseen not in ("error", "missing", *names):
                names.append(unseen)
        count = check_whole_number("n_symbols", n_symbols if names is None else len(names), 1)
        return cls(
            np.full((n_states, count), 1 / count), names, "error" if unseen is None else unseen
        )

    @cached_property
    def _codes(self) -> dict[Hashable, int]:
        return {symbol: code for code, symbol in enumerate(self.symbols or ())}

    @cached_property
    def log_table(self) -> Floats:
        """The log emission probabilities, (M + 1, N). The last row is zeros, for missing steps."""
        return pad_table(safe_log(self.probabilities.T))

    @property
    def _compiled_form(self) -> Floats | None:
        return self.log_table if type(self) is Categorical else None

    def encode(self, values: Array) -> Array:
        """Return each symbol's integer code. Codes of M or more mean a missing step."""
        if self.symbols is None:
            codes = super().encode(values)
            limit = self.n_symbols if self.unseen == "error" else np.inf
            check_counts(codes, limit, f"the model's symbols are 0 to {self.n_symbols - 1}")
            if self._unseen_code < self.n_symbols:
                return np.where(codes >= self.n_symbols, np.int32(self._unseen_code), codes)
            return codes
        if values.shape[1:] not in ((), (1,)):
            raise InputError(f"x has shape {values.shape}, but the model takes one symbol a step")
        codes = encode_names(values.ravel(), self._codes, "x")
        if self.unseen == "error" and codes[step := int(codes.argmin())] == UNKNOWN:
            problem = f"is {values.item(step)!r}, which is not one of the model's symbols"
            raise ObservationError(step, f"{problem}; Categorical's `unseen` can allow it")
        if (
            codes.max() < 0
            and isinstance(first := values.item(0), str)
            and self._is_string_of_symbols(first)
        ):
            advice = "for several sequences, give each as list(text)"
            raise ObservationError(0, f"is {first[:20]!r}, which is several symbols; {advice}")
        codes[codes == UNKNOWN] = self._unseen_code
        codes[codes == MISSING] = self.n_symbols
        return codes

    def _is_string_of_symbols(self, text: str) -> bool:
        letters = all(isinstance(symbol, str) and len(symbol) == 1 for symbol in self._codes)
        return letters and len(text) > 1 and not self._codes.keys().isdisjoint(text)

    def log_density(self, x: Floats) -> Floats:
        codes = to_feature_rows(x, 1)[0]
        scores = np.empty((self.n_states, len(codes)))
        densities.look_up(self.log_table, codes, scores)
        return scores.T

    def sample(self, states: Array, rng: np.random.Generator) -> Array:
        codes = np.empty(len(states), np.int64)
        for state, row in enumerate(self.probabilities):
            steps = np.flatnonzero(states == state)
            codes[steps] = rng.choice(self.n_symbols, len(steps), p=row)
        return codes if self.symbols is None else np.array(self.symbols, dtype=object)[codes]

    def statistics(self, x: Floats, weights: Floats) -> Statistics:
        return self.add_statistics(None, x, weights)

    def add_statistics(self, total: Statistics | None, x: Floats, weights: Floats) -> Statistics:
        """Add to the expected counts (M, N) in place, since they may be far larger than a block."""
        (counts,) = total or (np.zeros((self.n_symbols, self.n_states)),)
        rows = to_state_rows(weights, counts.shape[1], len(x))
        densities.add_symbol_counts(to_feature_rows(x, 1)[0], rows, counts)
        return (counts,)

    def updated(self, statistics: Statistics, rules: Rules) -> Self:
        probabilities = rules["probabilities"].distributions(statistics[0].T, self.probabilities)
        return type(self)(probabilities, self.symbols, self.unseen)

    def embed(self, x: Floats, rng: np.random.Generator) -> Floats:
        """Return one-hot vectors for a small alphabet, or a random embedding of a large one."""
        n = self.n_symbols
        points = (
            np.eye(n + 1, n)
            if n <= _EMBEDDING_SIZE
            else rng.standard_normal((n + 1, _EMBEDDING_SIZE))
        )
        return np.asarray(points[np.minimum(x, n).astype(int)])

    def pseudo_observations(self, x: Array) -> tuple[Array, float]:
        """Return every symbol once, so that a prior of strength `k` adds `k` to each count."""
        return np.arange(self.n_symbols), 1.0

    def belief(self, x: Floats, strength: float) -> Belief:
        return CategoricalPrior.from_family(self, strength)

    def expected_value(self) -> Floats:
        return self.probabilities

    def sort_keys(self) -> Floats:
        return np.column_stack([self.probabilities @ np.arange(self.n_symbols), self.probabilities])


class CategoricalPrior(Belief):
    """A Dirichlet prior on each state's probabilities. `template` gives the alphabet."""

    def __init__(self, template: Categorical, dirichlet: Dirichlet) -> None:
        self.template, self.dirichlet = template, dirichlet

    @classmethod
    def from_family(cls, family: Categorical, strength: float) -> Self:
        return cls(family, Dirichlet.from_rows(np.where(family.probabilities > 0, strength, 0.0)))

    def _make_family(self, probabilities: Floats) -> Categorical:
        return Categorical(probabilities, self.template.symbols, self.template.unseen)

    def given(self, statistics: Statistics, family: Categorical) -> Self:
        return type(self)(self.template, self.dirichlet.given(statistics[0].T))

    def draw(self, rng: np.random.Generator) -> Categorical:
        return self._make_family(self.dirichlet.draw(rng))

    def mean(self) -> Categorical:
        return self._make_family(self.dirichlet.mean())

    def expected(self) -> tuple[Categorical, Floats]:
        probabilities, offsets = normalise_logs(self.dirichlet.expected_logs)
        return self._make_family(probabilities), offsets

    def divergence(self, prior: Self) -> float:
        return self.dirichlet.divergence(prior.dirichlet)
