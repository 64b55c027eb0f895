"""`BaseHMM`: the checked parts of a model, on which inference and EM work."""

from collections.abc import Hashable, Iterable
from types import GenericAlias
from typing import TYPE_CHECKING, Any, Generic, Self

import numpy as np
from numpy.typing import ArrayLike

from hmmcore.arrays import Bools, Floats, Immutable, Ints
from hmmcore.data.columns import check_column_names
from hmmcore.data.covariates import attach_covariates, attach_regressors
from hmmcore.data.labels import attach_labels_and_weights
from hmmcore.data.rows import refuse_single_steps
from hmmcore.data.sequences import Batch, pack
from hmmcore.data.times import UNRECORDED, append_input, attach_intervals, read_times
from hmmcore.emissions.base import Emissions
from hmmcore.errors import InputError
from hmmcore.inference.batch import Inference
from hmmcore.inference.tiling.tiles import log_densities
from hmmcore.transitions.base import Transitions
from hmmcore.transitions.chain import Chain
from hmmcore.transitions.logit.origin import Origin
from hmmcore.transitions.logit.start import StartRegression
from hmmcore.transitions.matrix import Matrix
from hmmcore.validation import check_distinct_names, check_distributions

# The defaults let annotations leave the type arguments out. Python has them only from 3.13 on.
if TYPE_CHECKING:
    from typing_extensions import TypeVar

    Family = TypeVar("Family", bound=Emissions, covariant=True, default=Any)
    Kind = TypeVar("Kind", covariant=True, default=Any)
    Model = TypeVar("Model", bound="BaseHMM", default=Any)
else:
    from typing import TypeVar

    Family, Kind, Model = TypeVar("Family"), TypeVar("Kind"), TypeVar("Model")

_BLOCK = 1 << 15


class BaseHMM(Immutable, Generic[Family, Kind]):
    """Start probabilities, transitions and emissions. `HMM` adds the public methods."""

    start: Floats
    start_slopes: Floats | None
    start_origin: Origin | None
    emissions: Family
    states: tuple[Hashable, ...] | None
    feature_names: tuple[Hashable, ...] | None
    input_names: tuple[Hashable, ...] | None
    n_states: int
    n_inputs: int
    chain: Chain

    if not TYPE_CHECKING:
        __class_getitem__ = classmethod(GenericAlias)  # So that `HMM[Gaussian]` runs too.

    def __init__(
        self,
        start: ArrayLike,
        transitions: Any,
        emissions: Family,
        states: Iterable[Hashable] | None = None,
        feature_names: Iterable[Hashable] | None = None,
        input_names: Iterable[Hashable] | None = None,
        start_slopes: ArrayLike | None = None,
        start_origin: ArrayLike | None = None,
    ) -> None:
        self.start = check_distributions("start", start, 1)
        self.n_states = len(self.start)
        if not isinstance(transitions, Transitions):
            transitions = Matrix.from_array(transitions, self.n_states)
        if not isinstance(emissions, Emissions):
            raise InputError("emissions must be an instance of a family, such as Gaussian(...)")
        for name, count in ("emissions", emissions.n_states), ("transitions", transitions.n_states):
            if count != self.n_states:
                raise InputError(f"{name} has {count} states, but start has {self.n_states}")
        self.emissions = emissions
        self.states = (
            None if states is None else check_distinct_names("states", states, self.n_states)
        )
        regression = None
        if start_slopes is not None:
            regression = StartRegression(self.start, start_slopes, start_origin)
        elif start_origin is not None:
            raise InputError("start_origin needs start_slopes")
        self.start_slopes = None if regression is None else regression.slopes
        self.start_origin = None if regression is None else regression.origin
        widths = {
            part.n_inputs for part in (regression, transitions, emissions) if part is not None
        }
        self.n_inputs = max(widths)
        if widths - {0, self.n_inputs}:
            raise InputError(
                "the start, the transitions and the emissions must take the same inputs, or none"
            )
        # A family that encodes observations in its own way may take any number of columns.
        n_columns = emissions.n_features if type(emissions).encode is Emissions.encode else None
        feature_names = emissions._column_names if feature_names is None else feature_names
        self.feature_names = check_column_names("feature_names", feature_names, n_columns)
        self.input_names = check_column_names("input_names", input_names, self.n_inputs)
        self.chain = Chain(self.start, transitions, emissions.memory, regression)

    @property
    def transitions(self) -> Kind:
        """The transitions in the form that they were given: a matrix, or a `Transitions`."""
        form: Kind = self.chain.part.public_form
        return form

    @property
    def takes_times(self) -> bool:
        """Whether the model runs in continuous time, so that its methods need `times`."""
        return self.chain.part.takes_times

    def with_parts(
        self,
        start: Floats,
        transitions: Transitions,
        emissions: Emissions,
        start_slopes: Floats | None = None,
    ) -> Self:
        """Return a model with the same names, from new parts. By default it keeps its slopes."""
        slopes = self.start_slopes if start_slopes is None else start_slopes
        parts = (start, transitions, emissions)
        return self._constructor()(*parts, *self._names, slopes, self.start_origin)  # type: ignore[no-any-return]

    def _move_origins(self, of_transitions: Origin | None, of_start: Origin | None) -> Self:
        """Restate the intercepts at other origins, where those are given and floats allow it."""
        part, regression = self.chain.part, self.chain.start_regression
        if of_transitions and part._get_origin() not in (None, of_transitions):
            part = part._move_origin(of_transitions)
        start, origin = self.start, self.start_origin
        if of_start and regression and of_start != origin:
            regression = regression._move_origin(of_start)
            start, origin = regression.base, regression.origin
        if part is self.chain.part and origin == self.start_origin:
            return self
        parts = (start, part, self.emissions)
        return self._constructor()(*parts, *self._names, self.start_slopes, origin)  # type: ignore[no-any-return]

    def select_start_slopes(self, order: Ints) -> Floats | None:
        """Return `start_slopes` for the states in this order."""
        regression = self.chain.start_regression
        return None if regression is None else regression.select_slopes(order)

    def with_columns_of(self, batch: Batch) -> Self:
        """Return the model with the names of the batch's features and covariates."""
        names = (self.states, batch.feature_names, batch.input_names)
        if names == self._names:
            return self
        parts = (self.start, self.chain.part, self.emissions)
        return self._constructor()(*parts, *names, self.start_slopes, self.start_origin)  # type: ignore[no-any-return]

    @property
    def _names(self) -> tuple[Any, ...]:
        return self.states, self.feature_names, self.input_names

    @classmethod
    def _constructor(cls) -> Any:
        return cls

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy keeps edges that have fallen to zero, so its counts line up with this model's."""
        parts = (self.start, self.chain.part, self.emissions)
        return self._constructor(), (*parts, *self._names, self.start_slopes, self.start_origin)

    def inference(
        self,
        x: Any,
        labels: Any = None,
        inputs: Any = None,
        weights: ArrayLike | None = None,
        times: Any = None,
    ) -> Inference:
        """Check and pack the data, and return the engine's internal object that runs on it."""
        batch = pack(x, "x", self.feature_names)
        if not len(batch.values):
            raise InputError("x has no observations")
        if batch.is_list and weights is None:
            refuse_single_steps(batch)
        batch = batch.encode(self.emissions)
        batch = attach_covariates(batch, inputs, self.n_inputs, self.input_names)
        batch = attach_regressors(batch, self.emissions)
        batch = attach_intervals(batch, read_times(times, batch, self.takes_times))
        if labels is not None or weights is not None:
            batch = attach_labels_and_weights(batch, labels, weights, self.n_states, self.states)
        return Inference(self.chain, self.emissions, self.attach_entries(batch))

    def attach_entries(self, batch: Batch) -> Batch:
        """With exact states, add the column that says whether the next step records one."""
        if not self.chain.part.exact:
            return batch
        is_next = np.append(self.records_exact_state(batch)[1:], False).astype(np.float64)
        is_next[batch.bounds[1:] - 1] = UNRECORDED
        return append_input(batch, is_next)

    def records_exact_state(self, batch: Batch) -> Bools:
        """Flag the steps whose label or observation rules out all but the exact states."""
        n, found = self.n_states, np.empty(len(batch.values), bool)
        is_other = ~np.isin(np.arange(n), self.chain.part.exact)
        for begin in range(0, len(found), _BLOCK):
            steps = slice(begin, begin + _BLOCK)
            columns = np.array(batch.values[steps].T, float, ndmin=2, order="C")
            labels = None if batch.labels is None else batch.labels[steps]
            scores = log_densities(self.emissions, batch, columns, labels)[0]
            found[steps] = (
                scores.reshape(n, -1, scores.shape[1])[is_other].max((0, 1), initial=-np.inf)
                == -np.inf
            )
        return found
