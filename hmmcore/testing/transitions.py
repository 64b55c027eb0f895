"""A test kit for kinds of transitions: `check_transitions(Sticky(3, 0.9))`."""

import copy
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hmmcore.arrays import Floats, make_read_only, safe_log
from hmmcore.em.parameters import Parameters, to_vector
from hmmcore.emissions.continuous.gaussian import Gaussian
from hmmcore.errors import InputError
from hmmcore.learning.fitting import fit
from hmmcore.models.files import load
from hmmcore.models.hmm import HMM
from hmmcore.testing.checks import is_close, overrides, require, run_checks
from hmmcore.transitions.base import TransitionRules, Transitions

_STEPS = 300


def check_transitions(
    transitions: Transitions,
    inputs: ArrayLike | None = None,
    times: ArrayLike | None = None,
    **options: Any,
) -> list[str]:
    """Test that a kind of transitions keeps the promises that the engine relies on.

    The checks of methods that it does not have are left out.

    Args:
        transitions: An instance with two or more states, whose parameters differ by state.
        inputs: (steps, n_inputs), typical covariates. The default is standard normal.
        times: (steps,), typical times, for a kind that takes them. By default the intervals are
            standard exponential.
        **options: Those of `fit` that go to `from_matrix`.

    Returns:
        The names of the checks that passed.

    Raises:
        AssertionError: Naming each check that failed, and why.
    """
    require(transitions.n_states > 1, "give transitions with at least two states")
    steps = next((len(np.asarray(each)) for each in (inputs, times) if each is not None), _STEPS)
    rng, given = np.random.default_rng(0), dict[str, Any]()
    if k := transitions.n_inputs:
        given["inputs"] = rng.normal(size=(steps, k)) if inputs is None else np.asarray(inputs)
    if transitions.takes_times:
        given["times"] = rng.exponential(size=steps).cumsum() if times is None else times
    case = _Case(transitions, steps, given, options)
    return run_checks(_list_checks(transitions), lambda check: check(case))


@dataclass
class _Case:
    transitions: Transitions
    steps: int
    given: dict[str, Any]
    """Any `inputs` and `times`, as the model's methods take them."""
    options: dict[str, Any]

    @cached_property
    def model(self) -> HMM:
        n = self.transitions.n_states
        return HMM(np.full(n, 1 / n), self.transitions, Gaussian(2.0 * np.arange(n), np.ones(n)))

    @cached_property
    def x(self) -> Floats:
        return self.model.sample(self.steps, 0, **self.given).observations

    @cached_property
    def inputs(self) -> Floats | None:
        """The columns that the engine gives the transitions."""
        rows = self.model.inference(self.x, **self.given).batch.inputs
        if rows is not None and self.transitions.exact:
            rows[::3, -1] = 1.0  # As if the next step recorded an exact state.
        return rows

    @cached_property
    def counts(self) -> Floats:
        """(steps, edges): counts that differ from those expected, so that an M-step has work."""
        probabilities = self.probabilities(self.transitions)
        tilts = np.random.default_rng(0).uniform(0.2, 5, probabilities.shape[1])
        return make_read_only(probabilities * tilts)

    def probabilities(self, transitions: Transitions) -> Floats:
        """Return (steps, edges), with one step if there are no covariates."""
        return np.array(transitions.edge_probabilities(self.inputs), ndmin=2)

    def statistics(self, counts: Floats, steps: slice = slice(None)) -> Floats:
        if self.inputs is None:
            return self.transitions.edge_statistics(counts[steps].sum(axis=0))
        given = (counts, self.inputs, self.probabilities(self.transitions))
        return self.transitions.step_statistics(*(table[steps].T for table in given))

    def m_step(self, counts: Floats) -> Transitions:
        rules = TransitionRules()
        if self.inputs is not None:
            covariates = self.inputs[:, : self.transitions.n_inputs]
            rules = TransitionRules(input_range=np.array([covariates.min(0), covariates.max(0)]))
        return self.transitions.updated(self.statistics(counts), rules)


def _list_checks(transitions: Transitions) -> Iterator[Callable[[_Case], None]]:
    yield _probabilities_are_valid
    if transitions.n_columns:
        yield _steps_are_independent
    yield from (_states_can_be_reordered, _model_files_keep_it)
    if overrides(transitions, Transitions, "updated"):
        yield from (_statistics_add, _the_m_step_learns, _unvisited_states_survive)
        yield from (_the_likelihood_never_falls, _learnt_parameters_are_counted)
    if overrides(transitions, Transitions, "from_matrix"):
        yield _it_fits_without_starting_values


def _probabilities_are_valid(case: _Case) -> None:
    """The engine checks them itself, and its error ends the run, since no later check can pass."""
    case.model.log_likelihood(case.x, **case.given)


def _steps_are_independent(case: _Case) -> None:
    assert case.inputs is not None
    whole = case.probabilities(case.transitions)
    for steps in slice(1), slice(None, None, -1), slice(1, None, 3):
        same = is_close(case.transitions.edge_probabilities(case.inputs[steps]), whole[steps])
        require(same, "a step's matrix depends on the covariates of other steps")


def _states_can_be_reordered(case: _Case) -> None:
    order = np.roll(np.arange(case.transitions.n_states), 1)
    try:
        permuted = case.model.reordered(order)
    except InputError:
        return  # A kind may refuse, as one with a fixed order of states must.
    ours, theirs = (m.log_likelihood(case.x, **case.given) for m in (case.model, permuted))
    require(
        is_close(ours, theirs), "`select_states` changes the model; it must only permute states"
    )


def _model_files_keep_it(case: _Case) -> None:
    with tempfile.TemporaryDirectory() as folder:
        case.model.save(Path(folder, "model.hmmz"))
        loaded = load(Path(folder, "model.hmmz")).chain.part
    for rebuilt in loaded, copy.deepcopy(case.transitions):
        same = is_close(case.probabilities(rebuilt), case.probabilities(case.transitions))
        require(same, "keep each argument of `__init__` unchanged, as an attribute")


def _statistics_add(case: _Case) -> None:
    counts, cut = case.counts, len(case.counts) // 3
    fractions = np.random.default_rng(1).random(counts.shape)
    parts = case.statistics(counts * fractions) + case.statistics(counts * (1 - fractions))
    require(is_close(parts, case.statistics(counts)), "they must be linear in the counts")
    if cut:
        parts = case.statistics(counts, slice(cut)) + case.statistics(counts, slice(cut, None))
        require(is_close(parts, case.statistics(counts)), "they must be a sum over the steps")


def _the_m_step_learns(case: _Case) -> None:
    before, is_seen = case.probabilities(case.transitions), case.counts > 0
    updated = case.m_step(case.counts)
    rebuilt = copy.deepcopy(case.transitions)
    require(is_close(case.probabilities(rebuilt), before), "`updated` changed the old transitions")
    graphs = updated.graph, case.transitions.graph
    same = all(np.array_equal(*(getattr(g, end) for g in graphs)) for end in ("sources", "targets"))
    require(same, "`updated` must keep the same edges")
    gain = case.counts[is_seen] @ safe_log(case.probabilities(updated)[is_seen] / before[is_seen])
    require(gain > 0, "`updated` did not make the counted transitions more likely")


def _unvisited_states_survive(case: _Case) -> None:
    is_from_others = case.transitions.graph.sources >= case.transitions.block
    for counts in case.counts * is_from_others, case.counts * 0:
        try:
            with np.errstate(all="ignore"):
                case.probabilities(case.m_step(counts))
        except (InputError, ZeroDivisionError) as error:
            message = f"where there are no counts, `updated` must keep the old values ({error})"
            raise AssertionError(message) from None


def _the_likelihood_never_falls(case: _Case) -> None:
    model, history = case.model, [case.model.log_likelihood(case.x, **case.given)]
    for _ in range(5):
        step = model.fit(case.x, max_iter=1, frozen=["start", "emissions"], **case.given)
        model, history = step.model, [*history, step.log_likelihood]
    loss = -np.diff(history).min()
    require(loss < 1e-8 * abs(history[0]), f"an iteration lost {loss:.3g} of log-likelihood")


def _learnt_parameters_are_counted(case: _Case) -> None:
    """Otherwise `n_parameters`, BIC and standard errors would miss them."""
    model, updated = case.model, case.m_step(case.counts)
    vector = to_vector(model.with_parts(model.start, updated, model.emissions))
    same = vector.shape == to_vector(model).shape and is_close(
        case.probabilities(Parameters(model).from_vector(vector).chain.part),
        case.probabilities(updated),
    )
    require(same, "keep each learnt parameter as a float, or as a numpy array of floats")


def _it_fits_without_starting_values(case: _Case) -> None:
    kind, n = type(case.transitions), case.transitions.n_states
    options = {"restarts": 2, "max_iter": 5} | case.given | case.options
    try:
        fitted = fit(case.x, Gaussian, n, transitions=kind, **options)
    except InputError as error:
        raise AssertionError(f"`from_matrix` must give valid starting values ({error})") from None
    require(isinstance(fitted.model.chain.part, kind), f"`fit` did not give a {kind.__name__}")
