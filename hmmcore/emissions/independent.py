"""A family for each column, independent given the state."""

import inspect
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple, Self

import numpy as np

from hmmcore.arrays import Array, Floats, Immutable, Ints, make_read_only
from hmmcore.constraints import Rules
from hmmcore.data.columns import check_column_names
from hmmcore.emissions.base import Belief, DiagonalGaussians, Emissions, Statistics
from hmmcore.emissions.discrete.categorical import Categorical
from hmmcore.emissions.observations import to_table
from hmmcore.errors import InputError, ObservationError

Choice = type[Emissions] | tuple[type[Emissions], Mapping[str, Any]]
"""A family's class, or that and the options of its `blank`."""

ByColumn = Mapping[Any, Choice]
"""A choice for each column's name or tuple of names."""


class _Factor(NamedTuple):
    """One of the families, and where its columns are."""

    family: Emissions
    label: str
    columns: range


class _Block(NamedTuple):
    """A factor's observations, with an observed step in place of each one that is `missing`."""

    x: Floats
    missing: Ints

    @property
    def is_empty(self) -> bool:
        return len(self.missing) == len(self.x)

    def drop_missing(self, values: Floats) -> Floats:
        return make_read_only(np.delete(values, self.missing, axis=0))


class Independent(Immutable, Emissions):
    """A family for each column, or group of columns. They are independent given the state.

        p(x | j) = p_0(x[columns of 0] | j) * p_1(x[columns of 1] | j) * ...

    `fit(frame, {"step": Gamma, "angle": VonMises}, 2)` makes one, and `emissions["step"]` is then
    its `Gamma`. A missing value leaves out its own column's factor alone. In `frozen`, `tied` and
    standard errors, a parameter's name follows its column's, as in "step.means".

    Args:
        families: An instance of a family for each column's name, or for a tuple of names if it has
            several features. A list takes the columns in order. It is kept as a tuple.
        columns: For a list, a name for each column.
    """

    families: tuple[Emissions, ...]
    columns: tuple[Hashable, ...] | None

    _takes_partial_steps = True

    def __init__(
        self,
        families: Mapping[Any, Emissions] | Iterable[Emissions],
        columns: Iterable[Hashable] | None = None,
    ) -> None:
        by_key = families if isinstance(families, Mapping) else {}
        self.families = _check_families(by_key.values() if by_key else families)
        for key, family in by_key.items():
            if (count := len(_to_columns(key))) != family.n_features:
                takes = f"{type(family).__name__} takes {family.n_features} columns"
                raise InputError(f"{takes}, but {key!r} names {count}")
        self.n_states = self.families[0].n_states
        self.n_features = sum(family.n_features for family in self.families)
        self.n_inputs = max(family.n_inputs for family in self.families)
        columns = list_columns(by_key) if by_key else columns
        self.columns = check_column_names("columns", columns, self.n_features)
        factors, end = [], 0
        for family in self.families:
            own = range(end, end := end + family.n_features)
            label = ",".join(str(self.columns[k] if self.columns else k) for k in own)
            factors.append(_Factor(family, label, own))
        self._factors = tuple(factors)

    @classmethod
    def blank(  # type: ignore[override]
        cls, values: Array, n_states: int, families: ByColumn, n_inputs: int = 0, **options: Any
    ) -> Self:
        """Return a placeholder for `fit` to initialise.

        Args:
            values: The observations, (T, D), with the columns in the order of `families`.
            n_states: The number of states.
            families: The class for each column, or a pair of that and a dict of its own options.
            n_inputs: The number of covariates, for the families that take them.
            **options: Each goes to the families whose `blank` takes it.
        """
        table, made, end = to_table(values, len(list_columns(families))), {}, 0
        unused = set(options)
        for key, choice in families.items():
            kind, own = _read_choice(key, choice)
            taken = inspect.signature(kind.blank).parameters
            shared = {k: v for k, v in (options | {"n_inputs": n_inputs}).items() if k in taken}
            unused -= shared.keys()
            given = _take(table, range(end, end := end + len(_to_columns(key))))
            with _naming_errors(key):
                made[key] = make_blank(kind, given, n_states, shared | own)
        if unused:
            raise InputError(f"none of the families takes the option {min(unused)!r}")
        return cls(made)

    def __getitem__(self, column: Hashable) -> Emissions:
        """Return the family of a column, or of a tuple of columns."""
        names = self.columns or range(self.n_features)
        for family, _, own in self._factors:
            if column in (found := tuple(names[k] for k in own)) or column == found:
                return family
        raise KeyError(column)

    def __repr__(self) -> str:
        kinds = (f"{label}: {type(family).__name__}" for family, label, _ in self._factors)
        return f"<Independent: {self.n_states} states; {', '.join(kinds)}>"

    def _inner_parts(self) -> Iterator[tuple[str, Any]]:
        return ((f"{label}.", family) for family, label, _ in self._factors)

    @property
    def _column_names(self) -> tuple[Hashable, ...] | None:
        return self.columns

    @property
    def _blank_options(self) -> dict[str, Any]:
        choices = {tuple(own): (type(each), each._blank_options) for each, _, own in self._factors}
        return {"families": choices}

    @cached_property
    def _diagonal_gaussians(self) -> DiagonalGaussians | None:
        found = [own for family in self.families if (own := family._diagonal_gaussians)]
        if len(found) < len(self.families):
            return None
        means, scales, log_normalisers = zip(*found, strict=True)
        return (
            make_read_only(np.hstack(means)),
            make_read_only(np.hstack(scales)),
            make_read_only(np.sum(log_normalisers, axis=0)),
        )

    def encode(self, values: Array) -> Array:
        table = to_table(values, self.n_features)
        x = np.empty(table.shape)
        for family, label, columns in self._factors:
            own = x[:, columns.start : columns.stop]
            with _naming_errors(label):
                own[:] = family.encode(_take(table, columns)).reshape(own.shape)
                if isinstance(family, Categorical):
                    own[own >= family.n_symbols] = np.nan
                if family.n_inputs:
                    for step in np.flatnonzero(np.ptp(np.isnan(own).view("i1"), axis=1))[:1]:
                        raise ObservationError(step, "is partly missing")
        return _take(x, range(self.n_features))

    def _split(self, x: Floats) -> Iterator[tuple[Emissions, _Block]]:
        table = x.reshape(len(x), -1)
        for family, _, columns in self._factors:
            own = _take(table, columns)
            gaps = np.isnan(own)
            missing = np.flatnonzero(gaps if own.ndim == 1 else gaps[:, 0])
            if own.ndim > 1:
                missing = missing[gaps[missing].all(axis=1)]
            if family.n_inputs:
                own = np.column_stack([own, table[:, self.n_features :]])
            if 0 < len(missing) < len(own):
                own = own.copy(order="F")
                own[missing] = own[np.count_nonzero(missing == np.arange(len(missing)))]
            yield family, _Block(make_read_only(own.view()), missing)

    def log_density(self, x: Floats) -> Floats:
        total = np.zeros((self.n_states, len(x))).T
        for family, block in self._split(x):
            if not block.is_empty:
                kept = total[block.missing]
                total += family.log_density(block.x)
                total[block.missing] = kept
        return total

    def sample(
        self, states: Array, rng: np.random.Generator, inputs: Floats | None = None
    ) -> Array:
        """Draw observations. They are Python objects if any column has symbols."""
        drawn = [
            family.sample(states, rng, *[inputs] * bool(family.n_inputs))
            for family in self.families
        ]
        if any(own.dtype.kind not in "biuf" for own in drawn):
            drawn = [own.astype(object) for own in drawn]
        return _take(np.column_stack(drawn), range(self.n_features))

    def statistics(self, x: Floats, weights: Floats) -> Statistics:
        sums: list[Statistics] = []
        for family, block in self._split(x):
            if block.is_empty:  # Only the shapes are needed.
                with np.errstate(all="ignore"):
                    shaped = family.statistics(np.zeros_like(block.x[:1]), weights[:1])
                own = tuple(map(np.zeros_like, shaped))
            elif len(block.missing):
                observed = np.copy(weights)
                observed[block.missing] = 0.0
                own = family.statistics(block.x, observed)
            else:
                own = family.statistics(block.x, weights)
            sums.append(own)
        return _combine(sums)

    def updated(self, statistics: Statistics, rules: Rules) -> Self:
        triples = zip(self.families, _divide(statistics), self._divide_rules(rules), strict=True)
        return self._replace(family.updated(sums, own) for family, sums, own in triples)

    def _divide_rules(self, rules: Rules) -> Iterator[Rules]:
        for family, label, columns in self._factors:
            inputs = range(self.n_features, self.n_features + family.n_inputs)
            yield rules.within(f"{label}.", (*columns, *inputs))

    def carried(self, statistics: Statistics, earlier: Self) -> Statistics:
        triples = zip(self.families, _divide(statistics), earlier.families, strict=True)
        return _combine(family.carried(own, old) for family, own, old in triples)

    def initialise(
        self, x: Floats, weights: Floats, rules: Rules, rng: np.random.Generator
    ) -> Self:
        families = []
        for (family, block), own in zip(self._split(x), self._divide_rules(rules), strict=True):
            seen = block.drop_missing(block.x), block.drop_missing(weights)
            families.append(family if block.is_empty else family.initialise(*seen, own, rng))
        return self._replace(families)

    def _replace(self, families: Iterable[Emissions]) -> Self:
        return type(self)(list(families), self.columns)

    def embed(self, x: Floats, rng: np.random.Generator) -> Floats:
        embedded = []
        for family, block in self._split(x):
            if not block.is_empty:
                embedded.append(np.array(family.embed(block.x, rng), np.float64))
                embedded[-1][block.missing] = np.nan
        return np.hstack(embedded)

    def pseudo_observations(self, x: Array) -> tuple[Array, float]:
        """Return each family's own side by side, repeated to one length. They weigh one in all."""
        typical, _ = super().pseudo_observations(x)
        own = {
            columns: family.pseudo_observations(block.drop_missing(block.x))[0]
            for (family, _, columns), (_, block) in zip(self._factors, self._split(x), strict=True)
            if not block.is_empty and not family.n_inputs
        }
        count = max([len(typical), *map(len, own.values())])
        points = np.resize(np.asarray(typical, np.float64), (count, typical[0].size))
        for columns, values in own.items():
            points[:, columns] = np.resize(values, (count, len(columns)))
        return points.reshape(count, *x.shape[1:]), 1 / count

    def belief(self, x: Floats, strength: float) -> Belief:
        split = self._split(x)
        return IndependentPrior(self, (family.belief(block.x, strength) for family, block in split))

    def expected_value(self) -> Floats | None:
        """Return each state's mean, with NaN in the columns that have none, as symbols do."""
        means = np.full((self.n_states, self.n_features), np.nan)
        for family, _, columns in self._factors:
            own = family.expected_value()
            if own is not None and own.size == self.n_states * len(columns):
                means[:, columns] = own.reshape(self.n_states, -1)
        return None if np.isnan(means).all() else _take(means, range(self.n_features))

    def predict_means(self, x: Floats) -> Floats:
        return self._join(x, lambda family, own: family.predict_means(own))

    def cumulative(self, x: Floats) -> Floats:
        return self._join(x, lambda family, own: family.cumulative(own))

    def masses(self, x: Floats) -> Floats:
        return np.nan_to_num(self._join(x, lambda family, own: family.masses(own)))

    def _join(self, x: Floats, compute: Callable[[Emissions, Floats], Floats | float]) -> Floats:
        """Gather results (T, N, D), with NaN at missing values and where a family has none."""
        joined = np.full((len(x), self.n_states, self.n_features), np.nan)
        for (family, _, columns), (_, block) in zip(self._factors, self._split(x), strict=True):
            if not block.is_empty and not isinstance(family, Categorical):
                own = joined[:, :, columns.start : columns.stop]
                with suppress(InputError):  # It lacks the method.
                    own[:] = compute(family, block.x)
                own[block.missing] = np.nan
        return joined


class IndependentPrior(Belief):
    """A prior for each of the families of `template`."""

    def __init__(self, template: Independent, beliefs: Iterable[Belief]) -> None:
        self.template, self.beliefs = template, list(beliefs)

    def given(self, statistics: Statistics, family: Independent) -> Self:
        given = zip(self.beliefs, _divide(statistics), family.families, strict=True)
        return type(self)(self.template, (each.given(own, old) for each, own, old in given))

    def update_variational(self, statistics: Statistics, family: Any, latest: Self) -> Self:
        given = zip(self.beliefs, _divide(statistics), family.families, latest.beliefs, strict=True)
        updated = (each.update_variational(own, old, last) for each, own, old, last in given)
        return type(self)(self.template, updated)

    def resample(
        self, family: Any, x: Floats, states: Array, rng: np.random.Generator
    ) -> Independent:
        return self.template._replace(
            belief.resample(own, block.x, states, rng)
            for belief, (own, block) in zip(self.beliefs, family._split(x), strict=True)
        )

    def draw(self, rng: np.random.Generator) -> Independent:
        return self.template._replace(belief.draw(rng) for belief in self.beliefs)

    def mean(self) -> Independent:
        return self.template._replace(belief.mean() for belief in self.beliefs)

    def expected(self) -> tuple[Independent, Floats]:
        families, offsets = zip(*(belief.expected() for belief in self.beliefs), strict=True)
        return self.template._replace(families), np.sum(offsets, axis=0)

    def divergence(self, prior: Self) -> float:
        return sum(a.divergence(b) for a, b in zip(self.beliefs, prior.beliefs, strict=True))


def list_columns(families: Any) -> tuple[Hashable, ...]:
    """Return the columns that the keys name, in order."""
    if not isinstance(families, Mapping) or not families:
        raise InputError('give the families as a dict by column, such as {"step": Gamma}')
    names = [column for key in families for column in _to_columns(key)]
    return check_column_names("the families' columns", names, None) or ()


def make_blank(
    family: type[Emissions], values: Array, n_states: int, options: dict[str, Any]
) -> Emissions:
    """Call `family.blank`, with a clear error if it does not take the options."""
    try:
        inspect.signature(family.blank).bind(values, n_states, **options)
    except TypeError as error:
        raise InputError(f"fitting {family.__name__} {error}") from None
    return family.blank(values, n_states, **options)


def _to_columns(key: Hashable) -> tuple[Hashable, ...]:
    return key if isinstance(key, tuple) else (key,)


def _read_choice(key: Hashable, choice: Any) -> tuple[type[Emissions], dict[str, Any]]:
    kind, options = choice if isinstance(choice, tuple) and len(choice) == 2 else (choice, {})
    if isinstance(kind, type) and issubclass(kind, Emissions) and isinstance(options, Mapping):
        return kind, dict(options)
    raise InputError(
        f"the family of {key!r} must be a class such as Gaussian, or that and a dict of options"
    )


def _check_families(given: Any) -> tuple[Emissions, ...]:
    families = tuple(given) if isinstance(given, Iterable) else ()
    if not families or not all(isinstance(family, Emissions) for family in families):
        raise InputError("families must hold instances of families, such as Gaussian(...)")
    for family in families:
        if family.lags or family.memory:
            kind = type(family).__name__
            raise InputError(f"{kind} depends on earlier steps, so it must take all the columns")
    if len({family.n_states for family in families}) > 1:
        raise InputError("the families must have the same number of states")
    if len({family.n_inputs for family in families} - {0}) > 1:
        raise InputError("the families must take the same inputs, or none")
    return families


def _take(table: Array, columns: range) -> Array:
    """Return a view of some columns: (T,) for one, as families take it."""
    return table[:, columns.start] if len(columns) == 1 else table[:, columns.start : columns.stop]


def _combine(by_family: Iterable[Statistics]) -> Statistics:
    """Lay statistics end to end. Zeros lead each family's, since their number survives adding."""
    return tuple(sums for own in by_family for sums in (np.zeros(len(own)), *own))


def _divide(statistics: Statistics) -> Iterator[Statistics]:
    """Undo `_combine`."""
    remaining = iter(statistics)
    return (tuple(islice(remaining, len(zeros))) for zeros in remaining)


@contextmanager
def _naming_errors(column: Hashable) -> Iterator[None]:
    try:
        yield
    except ObservationError as error:
        raise ObservationError(error.step, f"in the column {column!r} {error.problem}") from None
    except InputError as error:
        raise InputError(f"in the column {column!r}, {error}") from None
