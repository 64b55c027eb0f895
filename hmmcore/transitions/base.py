"""`Transitions`, the interface between a kind of transitions and the engine."""

import inspect
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from hmmcore.arrays import Floats, Ints, Pointers, make_read_only
from hmmcore.constraints import Constraint
from hmmcore.data.times import UNRECORDED
from hmmcore.errors import InputError
from hmmcore.parts import Part, make_missing_method_error
from hmmcore.transitions.graph import Graph, check_edges, complete_graph
from hmmcore.validation import check_distributions, check_finite_array

KINDS: dict[str, type["Transitions"]] = {}
"""Every kind of transitions defined so far, by its name in model files."""

_ROUNDING = 1e-12  # A matrix exponential, for one, may give a zero as a tiny negative number.
_BLOCK_ENTRIES = 1 << 21  # `at` may need several times the memory of its result.


class TransitionRules(NamedTuple):
    """Facts about the fit that an M-step may use. Most kinds need neither.

    Attributes:
        constraint: The frozen and tied entries, which only a plain matrix has.
        input_range: (2, n_inputs), the least and the greatest value of each covariate.
    """

    constraint: Constraint = Constraint()
    input_range: Floats = make_read_only(np.zeros((2, 0)))


class Transitions(Part):
    """The probabilities of going from state to state. Subclass it for a kind of your own.

    Inference needs `n_states` and one of `transition_matrix`, `at` and `edges`. Learning also
    needs `updated`, with `statistics` if there are covariates, and `fit` needs `from_matrix`.

    Keep each argument of `__init__` as an attribute of the same name, so that the transitions can
    be saved, pickled and reordered. Floats and arrays of floats count as learnt parameters.

    Attributes:
        n_states: The number of states, N.
        n_inputs: The number of covariates that `at` takes, or 0 for constant probabilities.
        baseline_inputs: The covariates of a typical step, as one number or one for each. A prior's
            counts are seen at these, and `HMM.stationary` holds them fixed.
        block: With `edges`, the number of expanded states that make up each state.
        takes_times: Whether the model takes `times`. The time until the next step is then a
            further column of `inputs`, after the covariates.
        exact: With `takes_times`, the absorbing states that are recorded at the very time they are
            entered. They need `entry_densities`. `statistics` then gets one more column, which is
            above zero where the next step records one of them.
    """

    n_states: int
    n_inputs: int = 0
    baseline_inputs: ArrayLike = 0.0
    block: int = 1
    takes_times: ClassVar[bool] = False
    exact: tuple[int, ...] = ()

    _learnt_types = (np.ndarray, float)

    def __init_subclass__(cls, saved_as: str | None = None) -> None:
        super().__init_subclass__(saved_as)
        if "." in cls.saved_as and "__init__" in vars(cls):
            for name in {"graph", "probabilities"} & set(inspect.signature(cls).parameters):
                raise TypeError(f"{cls.__name__} needs another name for its argument `{name}`")
        KINDS[cls.saved_as] = cls

    # What a subclass implements.

    def transition_matrix(self) -> Floats:
        """Return the (N, N) matrix whose entry `[i, j]` is the probability that `j` follows `i`."""
        raise make_missing_method_error(
            type(self), "transition_matrix", "to state its probabilities"
        )

    def at(self, inputs: Floats) -> Floats:
        """Return a transition matrix for each step, from that step's covariates.

        Args:
            inputs: (steps, n_inputs), in no particular order.

        Returns:
            (steps, N, N). A step's matrix governs the transition from that step to the next.
        """
        raise make_missing_method_error(type(self), "at", "to depend on inputs")

    def entry_densities(self, inputs: Floats) -> Floats:
        """Return, as `at` does, the density of entering state `j` just as the next step comes.

        Only the columns of the `exact` states are used.
        """
        raise make_missing_method_error(type(self), "entry_densities", "to have exact states")

    def edges(self) -> tuple[ArrayLike, ArrayLike, ArrayLike] | None:
        """Return a graph of expanded states, for a chain that remembers more than its state.

        State `j` is made up of the `block` expanded states from `j * block` on, and a sequence
        begins in the first of them. The edges must not change with the parameters.

        Returns:
            The sources, targets and probabilities of the edges, sorted by source and then by
            target; or None, if the probabilities are stated by a matrix.
        """
        return None

    def statistics(self, counts: Floats, inputs: Floats | None) -> Floats:
        """Reduce expected transition counts to sufficient statistics; by default, the counts.

        Args:
            counts: The expected number of each transition, in the shape of the probabilities:
                (N, N) for `transition_matrix`, (steps, N, N) for `at`, or (edges,) for `edges`.
            inputs: (steps, n_inputs), or None if there are no covariates.

        Returns:
            One array of a fixed shape. It must be linear in `counts` and a sum over the steps,
            because the engine adds up those of many blocks of data.
        """
        if inputs is not None:
            raise make_missing_method_error(type(self), "statistics", "to be fitted")
        return counts

    def updated(self, statistics: Floats, rules: TransitionRules) -> Self:
        """Do the M-step.

        Args:
            statistics: The sum of `statistics` over the data and the prior.
            rules: Facts about the fit, which most kinds ignore.

        Returns:
            New transitions, under which the counts are most likely, or at least no less likely.
        """
        raise make_missing_method_error(type(self), "updated", "to be fitted")

    @classmethod
    def from_matrix(cls, matrix: Floats) -> Self:
        """Return starting values for `fit` that behave much as an (N, N) matrix without zeros.

        Further keyword arguments become options of `fit`. One called `n_inputs` gets the number
        of covariates in the data, and one called `interval` a typical time between steps.
        """
        raise make_missing_method_error(cls, "from_matrix", "to be fitted without starting values")

    def select_states(self, order: Ints) -> Self:
        """Return the transitions whose state `k` is this one's `order[k]`.

        By default, the first one or two axes of each parameter are permuted if their length is N.

        Raises:
            InputError: If that does not permute the transition matrix.
        """
        n, arguments = self.n_states, self.parameters()
        for name, value in arguments.items():
            if isinstance(value, np.ndarray) and value.shape[:1] == (n,):
                is_square = value.shape[1:2] == (n,)
                arguments[name] = value[np.ix_(order, order)] if is_square else value[order]
        if self._is_stated_by_matrix:
            permuted = type(self)(**arguments)
            expected = self.probabilities.reshape(n, n)[np.ix_(order, order)]
            if np.allclose(permuted.probabilities, expected.ravel(), rtol=1e-9, atol=_ROUNDING):
                return permuted
        raise InputError(f"the states of {type(self).__name__} transitions cannot be reordered")

    # What the engine calls. The defaults follow from the methods above, and the built-in kinds
    # override them. Probabilities and counts have an entry for each edge of `graph`.

    fewest_states: ClassVar[int] = 1
    """With fewer states, `fit` gives a plain matrix."""
    starts_from_plain_fit: ClassVar[bool] = True
    """Whether `fit` runs its restarts with a plain matrix, and converts only the best."""
    treats_states_alike: ClassVar[bool] = False
    """Whether the order of the states is known not to matter, so that `fit` need not test it."""
    default_back_off: ClassVar[float] = 0.0
    """The `Prior.back_off` that `fit` uses if it is given no prior."""
    has_constrainable_entries: ClassVar[bool] = False
    """Whether single transitions can be frozen or tied."""
    is_countable: ClassVar[bool] = False
    """Whether the M-step only normalises edge counts, and labels alone give those counts."""
    softmax_coefficients: Floats | None = None
    """(edges, 1 + n_inputs), if the logits are linear in the covariates, which a kernel can use."""

    @cached_property
    def graph(self) -> Graph:
        return self._checked_edges[0]

    @cached_property
    def probabilities(self) -> Floats:
        """(edges,), at the baseline covariates."""
        return self._checked_edges[1]

    @property
    def n_columns(self) -> int:
        """How many columns of a batch's inputs are read, counted from the last; see `Batch`."""
        return self.n_inputs + self.takes_times + bool(self.exact)

    @property
    def public_form(self) -> Any:
        """The value of `HMM.transitions`."""
        return self

    def edge_probabilities(self, inputs: Floats | None) -> Floats:
        """Return (steps, edges) if they depend on the covariates `inputs`, or else (edges,)."""
        if inputs is None or not self.n_columns:
            return self.probabilities
        if len(inputs) > (most := max(_BLOCK_ENTRIES // self.n_states**2, 1)):
            blocks = (inputs[begin : begin + most] for begin in range(0, len(inputs), most))
            return np.concatenate([self.edge_probabilities(block) for block in blocks])
        own = inputs[:, -self.n_columns :]
        given, shape = own[:, :-1] if self.exact else own, (len(own), self.n_states, self.n_states)
        matrices = self._check_matrices("at", self.at(given), shape)
        if self.exact:
            matrices = self._weigh_entries(matrices.copy(), given, own[:, -1])
        return matrices.reshape(len(inputs), -1)

    def _weigh_entries(self, matrices: Floats, inputs: Floats, is_entry: Floats) -> Floats:
        """Let an exact state be entered only where one is recorded, and there by its density."""
        is_exact = np.isin(np.arange(self.n_states), self.exact)
        matrices[is_entry == 0] *= ~is_exact
        if len(steps := np.flatnonzero(is_entry > 0)):
            densities = self.entry_densities(inputs[steps]) * is_exact
            matrices[steps] = np.where(is_exact[:, None], matrices[steps], densities)
        return matrices

    def edge_statistics(self, counts: Floats) -> Floats:
        """Return the statistics of `counts` (edges,), seen at the baseline covariates."""
        if self.n_columns:
            inputs = self.baseline_row().T
            return self.step_statistics(counts[:, None], inputs, self.probabilities[:, None])
        shape = (self.n_states, self.n_states) if self._is_stated_by_matrix else (-1,)
        return self._check_statistics(self.statistics(counts.reshape(shape), None))

    def step_statistics(self, counts: Floats, inputs: Floats, probabilities: Floats) -> Floats:
        """Return the statistics of `counts` (edges, steps), given `inputs` (n_inputs, steps).

        `probabilities` (edges, steps) are those of these steps, for kinds that need them again.
        """
        by_step = counts.T.reshape(-1, self.n_states, self.n_states)
        return self._check_statistics(self.statistics(by_step, make_read_only(inputs.T)))

    def baseline_row(self) -> Floats:
        """Return the inputs (1, n_columns) of a typical step, which lasts one unit of time."""
        covariates = np.full(self.n_inputs, self.baseline_inputs, np.float64)
        return np.append(covariates, (1.0, UNRECORDED)[: self.n_columns - self.n_inputs])[None]

    def carry_over(self, statistics: Floats) -> Floats:
        """Return what online EM keeps of the statistics whose M-step gave these transitions."""
        return statistics

    def prior_counts(self, pairs: Floats, sticky: Floats) -> Floats:
        """Spread pseudo-counts for `pairs` (N, N) and self-transitions (N,) over the edges."""
        sources, targets = self.graph.sources // self.block, self.graph.targets // self.block
        return np.asarray(pairs[sources, targets] + sticky[sources] * (sources == targets))

    def back_off_counts(self, count_edges: Callable[[], Floats], strength: float) -> Floats | float:
        """Return the pseudo-counts of `Prior.back_off`. `count_edges` runs an E-step."""
        return 0.0

    def start_counts(self, counts: Floats) -> Floats:
        """Return the counts (N,) that the start probabilities are learnt from."""
        return counts

    def mixing_time(self) -> float | None:
        """Return about how many steps a state is remembered, if self-transitions don't show it."""
        return None

    @classmethod
    def clip_inputs(cls, inputs: Floats) -> Floats:
        """Return the covariates that `fit` uses until it is near the optimum."""
        return inputs

    def expand_path(self, path: Pointers, bounds: Ints) -> Pointers:
        """Return the expanded states along packed paths of states. For countable kinds."""
        return path

    def with_probabilities(self, probabilities: Floats) -> Self:
        """Return the same edges with other probabilities. For countable kinds."""
        raise NotImplementedError

    def _replace(self, **changes: Any) -> Self:
        return type(self)(**self.parameters() | changes)

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(type(self), **self.parameters()), ()

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.n_states} states>"

    @property
    def _is_stated_by_matrix(self) -> bool:
        return type(self).edges is Transitions.edges

    @cached_property
    def _checked_edges(self) -> tuple[Graph, Floats]:
        n, name = self.n_states, type(self).__name__
        if (edges := self.edges()) is not None:
            if self.n_columns:
                raise InputError(f"{name} cannot have both `edges` and inputs")
            return check_edges(f"{name}.edges", n * self.block, *edges)
        if self.block != 1:
            raise make_missing_method_error(type(self), "edges", "to have expanded states")
        if self.n_columns:
            matrix = self.edge_probabilities(self.baseline_row())
        else:
            matrix = self._check_matrices("transition_matrix", self.transition_matrix(), (n, n))
        return complete_graph(n), matrix.flatten()

    def _check_matrices(self, method: str, given: ArrayLike, shape: tuple[int, ...]) -> Floats:
        name = f"{type(self).__name__}.{method}()"
        if np.shape(given) != shape:
            raise InputError(f"{name} has shape {np.shape(given)}, but must have {shape}")
        values = check_finite_array(name, given, (len(shape),))
        values = np.where((values < 0) & (values > -_ROUNDING), 0.0, values)
        return check_distributions(name, values, len(shape))

    def _check_statistics(self, statistics: object) -> Floats:
        if not isinstance(statistics, np.ndarray | float):
            raise InputError(f"{type(self).__name__}.statistics must return one array")
        return np.asarray(statistics, np.float64)


class GraphTransitions(Transitions):
    """The base of the built-in kinds, which pass a ready graph that needs no checking.

    Their graphs may also have *silent* nodes, numbered after the expanded states. A transition
    passes through these, in rising order, without taking a step.
    """

    treats_states_alike = True

    def __init__(self, graph: Graph, probabilities: Floats, n_states: int, block: int = 1) -> None:
        self.graph, self.probabilities = graph, np.array(probabilities).ravel()
        self.n_states, self.block = n_states, block

    @property
    def _is_stated_by_matrix(self) -> bool:
        return False

    def transition_matrix(self) -> Floats:
        if self.graph.n_nodes != self.n_states:
            raise InputError(f"{type(self).__name__} is no single matrix; see `HMM.mean_moves`")
        return self.graph.as_dense(self.probabilities)

    def edge_statistics(self, counts: Floats) -> Floats:
        return super().edge_statistics(counts) if self.n_inputs else counts

    def updated(self, statistics: Floats, rules: TransitionRules) -> Self:
        """Normalise the expected counts of the edges that leave each node."""
        given = (statistics, self.probabilities, self.graph.source_offsets)
        return self.with_probabilities(rules.constraint.distributions(*given))
