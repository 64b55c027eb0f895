"""Symbols from a finite set."""

from collections.abc import Hashable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike

from hmmcore.arrays import (
    Array,
    Floats,
    Immutable,
    distinct_names,
    distributions,
    listed,
    log_of,
    read_only,
    whole_number,
)
from hmmcore.constraints import Rules
from hmmcore.data.symbols import MISSING, UNKNOWN, code_span, distinct_values, numbers_of
from hmmcore.emissions.base import Emissions, Statistics, require_counts
from hmmcore.emissions.continuous.location_scale import columns_of, rows_of
from hmmcore.errors import InputError, ObservationError
from hmmcore.kernels import densities

if TYPE_CHECKING:
    from hmmcore.emissions.beliefs import Belief

_MOST_CODES = 1 << 20  # Larger numbers are taken for names, rather than for a table this wide.
_DIRECTIONS = 16


class Categorical(Immutable, Emissions):
    """Symbols from a finite set.

    `probabilities` are states by symbols. Observations are `symbols`, or else 0, 1, 2, ...

    `unseen` is the rule for any other observation: "error", "missing" (it says nothing about the
    state), or a symbol that stands in for it.
    """

    constrainable = distributions = ("probabilities",)

    def __init__(
        self,
        probabilities: ArrayLike,
        symbols: Iterable[Hashable] | None = None,
        unseen: Hashable = "error",
    ) -> None:
        self.probabilities = distributions("probabilities", probabilities, 2)
        self.n_states, self.n_symbols = self.probabilities.shape
        self.symbols = (
            None if symbols is None else distinct_names("symbols", symbols, self.n_symbols)
        )
        (self.unseen,) = distinct_names("unseen", [unseen], 1)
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
        """Names that are taken from the data cannot be complete, so others count as missing."""
        names = None if symbols is None else listed("symbols", symbols)
        if names is not None and n_symbols not in (None, len(names)):
            raise InputError(f"n_symbols is {n_symbols}, but symbols has {len(names)} names")
        if names is None and n_symbols is None:
            names = distinct_values(values.ravel(), "x")
            if not names:
                raise InputError("x has no observations that are not missing")
            if 0 < (span := code_span(names)) <= _MOST_CODES:
                names, n_symbols = None, span
            elif unseen is None:
                unseen = "missing"
            elif unseen not in ("error", "missing", *names):
                names.append(unseen)
        count = whole_number("n_symbols", n_symbols if names is None else len(names), 1)
        return cls(
            np.full((n_states, count), 1 / count), names, "error" if unseen is None else unseen
        )

    @cached_property
    def _codes(self) -> dict[Hashable, int]:
        return {symbol: code for code, symbol in enumerate(self.symbols or ())}

    @cached_property
    def log_table(self) -> Floats:
        """Symbols by states, with a last row that gives no evidence."""
        table = np.zeros((self.n_symbols + 1, self.n_states))
        table[:-1] = log_of(self.probabilities.T)
        return read_only(table)

    def encode(self, values: Array) -> Array:
        """Codes, of which those past the last symbol are missing."""
        if self.symbols is None:
            codes = super().encode(values)
            limit = self.n_symbols if self.unseen == "error" else np.inf
            require_counts(codes, limit, f"the model's symbols are 0 to {self.n_symbols - 1}")
            if self._unseen_code < self.n_symbols:
                return np.where(codes >= self.n_symbols, np.int32(self._unseen_code), codes)
            return codes
        if values.shape[1:] not in ((), (1,)):
            raise InputError(f"x has shape {values.shape}, but the model takes one symbol a step")
        codes = numbers_of(values.ravel(), self._codes, "x")
        if self.unseen == "error" and codes[step := int(codes.argmin())] == UNKNOWN:
            problem = f"is {values.item(step)!r}, which is not one of the model's symbols"
            raise ObservationError(step, f"{problem}; Categorical's `unseen` can allow it")
        if codes.max() < 0 and isinstance(first := values.item(0), str) and self._spells(first):
            advice = "for several sequences, give each as list(text)"
            raise ObservationError(0, f"is {first[:20]!r}, which is several symbols; {advice}")
        codes[codes == UNKNOWN] = self._unseen_code
        codes[codes == MISSING] = self.n_symbols
        return codes

    def _spells(self, text: str) -> bool:
        letters = all(isinstance(symbol, str) and len(symbol) == 1 for symbol in self._codes)
        return letters and len(text) > 1 and not self._codes.keys().isdisjoint(text)

    def log_density(self, x: Floats) -> Floats:
        codes = columns_of(x, 1)[0]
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
        """In place, since a large vocabulary's table dwarfs a block."""
        (counts,) = total or (np.zeros((self.n_symbols, self.n_states)),)
        rows = rows_of(weights, counts.shape[1], len(x))
        densities.add_symbol_counts(columns_of(x, 1)[0], rows, counts)
        return (counts,)

    def updated(self, statistics: Statistics, rules: Rules) -> Self:
        probabilities = rules["probabilities"].distributions(statistics[0].T, self.probabilities)
        return type(self)(probabilities, self.symbols, self.unseen)

    def coordinates(self, x: Floats, rng: np.random.Generator) -> Floats:
        """A corner for each of a few symbols, and a random direction for each of many."""
        n = self.n_symbols
        points = np.eye(n + 1, n) if n <= _DIRECTIONS else rng.standard_normal((n + 1, _DIRECTIONS))
        return np.asarray(points[np.minimum(x, n).astype(int)])

    def pseudo_observations(self, x: Array) -> tuple[Array, float]:
        """Every symbol once, so that a prior of strength `k` adds `k` to each count."""
        return np.arange(self.n_symbols), 1.0

    def belief(self, x: Floats, strength: float) -> "Belief":
        from hmmcore.emissions.beliefs import OfCategorical

        return OfCategorical.weak(self, strength)

    def expected_value(self) -> Floats:
        return self.probabilities

    def sort_keys(self) -> Floats:
        return np.column_stack([self.probabilities @ np.arange(self.n_symbols), self.probabilities])
