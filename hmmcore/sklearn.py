"""An HMM as a scikit-learn estimator."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from hmmcore.arrays import Array, Floats, Ints
from hmmcore.data.sequences import Sequences
from hmmcore.em.options.prior import Prior
from hmmcore.emissions.base import Emissions
from hmmcore.emissions.continuous.gaussian import Gaussian
from hmmcore.emissions.independent import ByColumn
from hmmcore.errors import InputError
from hmmcore.learning.fitting import fit
from hmmcore.models.hmm import MAX_ITER, TOL

try:
    from sklearn.base import BaseEstimator, TransformerMixin
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as error:
    raise ImportError(
        "HMMEstimator needs scikit-learn 1.6 or later: pip install 'hmmsuite[sklearn]'"
    ) from error

__all__ = ["HMMEstimator"]

# Held-out rows may begin in any state, and show transitions and symbols that the rest lack.
_WEAK_PRIOR = Prior(start=1.0, transitions=1e-3, emissions=1e-3)


class _Steps(NamedTuple):
    """The rows of a table, sequence by sequence."""

    x: Sequences
    given: dict[str, Any]
    """The `inputs` and `times` that go with them."""
    places: Ints
    """Where each row of the table is in `x`."""


class HMMEstimator(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """An HMM for scikit-learn's `clone`, `Pipeline` and `GridSearchCV`.

    `X` is an array or a DataFrame with a row for each step, in order of time. Columns are given by
    name, or by position if `X` has no names. Those without another role are the observations.
    `y` is ignored. In each method, `lengths` may divide the rows into sequences, as in hmmlearn.

    Args:
        n_states: The number of states.
        family: The class of the emissions, or one for each column, as in `fit`.
        sequence: The column that names each row's sequence. Unlike `lengths`, it stays right when
            cross-validation splits the rows.
        inputs: The columns of the covariates.
        times: The column of uneven times.
        covariance: "full", "diagonal", "spherical" or "tied", for a family that has one.
        prior: Pseudo-counts. The default is weak, and keeps held-out rows possible. `Prior()`
            gives maximum likelihood.
        restarts: The number of starts, as in `fit`.
        max_iter: The most iterations.
        tol: Stop when an iteration gains no more than this.
        random_state: The seed.
        options: Further options of `fit`, such as `{"n_components": 3}`.

    Attributes:
        model_: The fitted `HMM`.
        result_: Its `Fit`, for `summary`, `plot` and `bic`.
        n_iter_: The iterations of the last run of EM.
    """

    def __init__(
        self,
        n_states: int = 2,
        family: type[Emissions] | ByColumn = Gaussian,
        *,
        sequence: Hashable = None,
        inputs: Sequence[Hashable] | None = None,
        times: Hashable = None,
        covariance: str | None = None,
        prior: Prior | None = None,
        restarts: int | None = None,
        max_iter: int = MAX_ITER,
        tol: float | None = TOL,
        random_state: int | np.random.RandomState | np.random.Generator | None = 0,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        self.n_states, self.family, self.covariance = n_states, family, covariance
        self.sequence, self.inputs, self.times = sequence, inputs, times
        self.prior, self.restarts, self.max_iter, self.tol = prior, restarts, max_iter, tol
        self.random_state, self.options = random_state, options

    def fit(
        self, X: ArrayLike, y: ArrayLike | None = None, lengths: ArrayLike | None = None
    ) -> Self:
        """Fit the model, and return this estimator."""
        steps, seed = self._read(X, y, lengths, reset=True), self.random_state
        options = {
            "seed": seed.randint(2**31 - 1) if isinstance(seed, np.random.RandomState) else seed,
            "prior": _WEAK_PRIOR if self.prior is None else self.prior,
            "restarts": self.restarts,
            "max_iter": self.max_iter,
            "tol": self.tol,
            **({} if self.covariance is None else {"covariance": self.covariance}),
            **(self.options or {}),
        }
        self.result_ = fit(steps.x, self.family, self.n_states, **steps.given, **options)
        self.model_, self.n_iter_ = self.result_.model, len(self.result_.history)
        return self

    def predict(self, X: ArrayLike, lengths: ArrayLike | None = None) -> Array:
        """Return each row's state number on the most probable path."""
        x, given, places = self._read(X, None, lengths)
        return np.asarray(self.model_.viterbi(x, **given).states[places])

    def fit_predict(
        self, X: ArrayLike, y: ArrayLike | None = None, lengths: ArrayLike | None = None
    ) -> Array:
        """Fit the model, and return the most probable path of the same rows."""
        return self.fit(X, y, lengths).predict(X, lengths)

    def predict_proba(self, X: ArrayLike, lengths: ArrayLike | None = None) -> Floats:
        """Return the smoothed probabilities (rows, N), which use later rows too."""
        x, given, places = self._read(X, None, lengths)
        return np.asarray(self.model_.smooth(x, **given)[places])

    def transform(self, X: ArrayLike, lengths: ArrayLike | None = None) -> Any:
        """Return the filtered probabilities (rows, N): features that use no later row."""
        x, given, places = self._read(X, None, lengths)
        return self.model_.filter(x, **given)[places]

    def fit_transform(
        self, X: ArrayLike, y: ArrayLike | None = None, lengths: ArrayLike | None = None
    ) -> Any:
        """Fit the model, and return the filtered probabilities of the same rows."""
        return self.fit(X, y, lengths).transform(X, lengths)

    def score_samples(self, X: ArrayLike, lengths: ArrayLike | None = None) -> Floats:
        """Return each row's log density, given the earlier rows of its sequence."""
        x, given, places = self._read(X, None, lengths)
        return np.asarray(self.model_.step_log_likelihoods(x, **given)[places])

    def score(
        self, X: ArrayLike, y: ArrayLike | None = None, lengths: ArrayLike | None = None
    ) -> float:
        """Return the log-likelihood per row, as scikit-learn's mixtures do."""
        x, given, places = self._read(X, y, lengths)
        return float(self.model_.log_likelihood(x, **given) / len(places))

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> Array:
        """Name the columns of `transform`: `state_0` and so on."""
        check_is_fitted(self)
        states = self.model_.states or range(self.model_.n_states)
        return np.array([f"state_{state}" for state in states], dtype=object)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.estimator_type, tags.input_tags.allow_nan = "density_estimator", True
        return tags

    def _read(
        self, X: ArrayLike, y: ArrayLike | None, lengths: ArrayLike | None, reset: bool = False
    ) -> _Steps:
        if not reset:
            check_is_fitted(self)
        table = self._to_table(X, reset)
        if y is not None and len(np.asarray(y)) != len(table):
            raise InputError("y must have an entry for each row; give lengths as `lengths=`")
        order = np.arange(len(table))
        if self.sequence is not None:
            if lengths is not None:
                raise InputError("give either `lengths` or a `sequence` column, but not both")
            numbers = pd.factorize(_select(table, [self.sequence], "sequence").iloc[:, 0])[0]
            if numbers.min() < 0:
                raise InputError(f"row {numbers.argmin()} of X has no {self.sequence!r}")
            order, lengths = np.argsort(numbers, kind="stable"), np.bincount(numbers)
        table, given = table.iloc[order], dict[str, Any]()
        inputs = [self.inputs] if isinstance(self.inputs, str) else list(self.inputs or ())
        if inputs:
            given["inputs"] = _select(table, inputs, "inputs")
        if self.times is not None:
            given["times"] = _select(table, [self.times], "times").iloc[:, 0]
        roles = [name for name in (self.sequence, self.times, *inputs) if name is not None]
        observed = table.drop(columns=roles)
        if isinstance(self.family, Mapping):
            observed = _select(table, list(self.family), "family")
        x = Sequences(observed, [len(table)] if lengths is None else lengths)
        return _Steps(x, given, np.argsort(order))

    def _to_table(self, X: ArrayLike, reset: bool) -> pd.DataFrame:
        """Check `X` as scikit-learn does. A DataFrame keeps its types, since some may be text."""
        is_frame = isinstance(X, pd.DataFrame)
        checks = {"ensure_all_finite": "allow-nan", "dtype": None}
        table = pd.DataFrame(
            validate_data(self, X, reset=reset, skip_check_array=is_frame, **checks)
        )
        if table.empty:
            raise InputError(f"X has shape {table.shape}, but needs a row and a column")
        names = getattr(self, "feature_names_in_", range(table.shape[1]))
        return table.set_axis(list(names), axis=1)


def _select(table: pd.DataFrame, columns: list[Any], role: str) -> pd.DataFrame:
    for name in columns:
        if name not in table:
            raise InputError(
                f"{role} names {name!r}, but X has the columns {list(table.columns)}. In a "
                "Pipeline, set_output(transform='pandas') keeps their names"
            )
    return table[columns]
