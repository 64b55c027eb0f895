"""Users' kinds of transitions, against path enumeration and direct optimisation."""

import itertools
import json
import math
import pickle
import zipfile

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize
from scipy.special import logsumexp

import hmmcore
from hmmcore import (
    HMM,
    Durations,
    Gaussian,
    InputError,
    ModelFileError,
    OnlineLearner,
    Prior,
    SwitchingMean,
    Transitions,
    fit,
    load,
)
from own_transitions import AtLeastTwoSteps, ContinuousTime, Sticky
from reference import Scores, by_enumeration, never_decreases

LEVELS = Gaussian([0, 3], [1, 1])
RATES = [[0, 0.3], [0.6, 0]]
WAITS = np.random.default_rng(0).exponential(size=150)
CASES = {
    "constant": (Sticky(2, 0.8), None),
    "covariates": (ContinuousTime(RATES), WAITS),
    "graph": (AtLeastTwoSteps(0.7), None),
}


def two_state_matrices(up, down, waits):
    """The closed form of a two-state chain in continuous time."""
    limit = np.array([[down, up]] * 2) / (up + down)
    return limit + np.exp(-(up + down) * waits)[:, None, None] * (np.eye(2) - limit)


def sample(name):
    transitions, inputs = CASES[name]
    model = HMM([0.5, 0.5], transitions, LEVELS)
    return model, model.sample(len(WAITS), 0, inputs=inputs).observations, inputs


def test_a_constant_kind_equals_enumeration():
    scores, sticky = np.random.default_rng(0).normal(size=(6, 3)), Sticky(3, 0.7)
    model = HMM([0.2, 0.3, 0.5], sticky, Scores(3))
    truth = by_enumeration(HMM(model.start, sticky.transition_matrix(), Scores(3)), scores)
    assert model.log_likelihood(scores) == pytest.approx(truth.log_likelihood)
    assert model.viterbi(scores).log_prob == pytest.approx(truth.best)
    assert_allclose(model.smooth(scores), truth.smoothed)
    learnt = model.fit(scores, max_iter=1, frozen=["emissions"]).model.transitions
    assert learnt.p_self == pytest.approx(truth.moves.trace() / 5)


def test_continuous_time_equals_enumeration():
    scores, waits = np.random.default_rng(0).normal(size=(9, 2)), WAITS[:9]
    model = HMM([0.4, 0.6], ContinuousTime(RATES), Scores(2))
    paths, steps = np.array(list(itertools.product((0, 1), repeat=9))), np.arange(9)
    taken = two_state_matrices(0.3, 0.6, waits)[steps[:-1], paths[:, :-1], paths[:, 1:]]
    joint = np.log(model.start[paths[:, 0]] * taken.prod(1)) + scores[steps, paths].sum(1)
    assert model.log_likelihood(scores, inputs=waits) == pytest.approx(logsumexp(joint))
    assert_allclose(
        model.smooth(scores, inputs=waits)[:, 1], np.exp(joint - logsumexp(joint)) @ paths
    )
    assert_array_equal(model.viterbi(scores, inputs=waits).states, paths[joint.argmax()])
    assert_allclose(model.stationary(), [2 / 3, 1 / 3])


@pytest.mark.parametrize("stationary", [False, True])
def test_continuous_time_is_fitted_to_the_maximum(stationary, tiling):
    model, x, _ = sample("covariates")
    x, waits = [x[:100], x[100:]], [WAITS[:100], WAITS[100:]]

    def loss(logs):
        up, down = np.exp(logs)
        start = np.array([down, up]) / (up + down) if stationary else model.start
        total = 0.0
        for values, own in zip(x, waits, strict=True):
            message, matrices = start, two_state_matrices(up, down, own)
            for row, matrix in zip(np.exp(LEVELS.log_density(values)), matrices, strict=True):
                message = (message * row) @ matrix
            total -= np.log(message.sum())
        return total

    frozen = ["emissions"] if stationary else ["emissions", "start"]
    result = model.fit(x, inputs=waits, frozen=frozen, stationary=stationary, tol=1e-6)
    best = minimize(loss, [-1, -1])
    assert never_decreases(result.history)
    assert_allclose(result.model.transitions.rates[[0, 1], [1, 0]], np.exp(best.x), rtol=5e-3)
    assert result.n_parameters == 2


def test_a_graph_equals_the_built_in_durations():
    model, x, _ = sample("graph")
    same = HMM(model.start, Durations.at_least(2, [[0.7, 0.3], [0.3, 0.7]]), LEVELS)
    assert_allclose(model.smooth(x), same.smooth(x), atol=1e-12)
    assert_allclose(model.mean_moves().toarray(), same.mean_moves().toarray())


@pytest.mark.parametrize("name", CASES)
def test_every_kind_is_learnt_saved_and_pickled(name, tmp_path):
    model, x, inputs = sample(name)
    result = model.fit(x, inputs=inputs, prior=Prior(transitions=1), max_iter=8, tol=None)
    assert len(result.history) == 8
    assert never_decreases(result.history)
    result.model.save(tmp_path / "m.hmmz")
    for copy in load(tmp_path / "m.hmmz"), pickle.loads(pickle.dumps(result.model)):
        assert copy.log_likelihood(x, inputs=inputs) == result.log_likelihood
    learner = OnlineLearner(model)
    learner.update(x, inputs)
    assert type(learner.model.transitions) is type(model.transitions)


@pytest.mark.parametrize("name", ["constant", "covariates"])
def test_fit_reordering_and_emissions_with_memory(name):
    model, x, inputs = sample(name)
    found = fit(x, Gaussian, 2, transitions=type(model.transitions), inputs=inputs, restarts=2)
    assert found.log_likelihood > model.log_likelihood(x, inputs=inputs)
    swapped = model.reordered([1, 0])
    assert_allclose(swapped.smooth(x, inputs=inputs), model.smooth(x, inputs=inputs)[:, ::-1])
    lagged = HMM(model.start, model.transitions, SwitchingMean([0, 3], [0.1], 1.0))
    assert never_decreases(lagged.fit(x, inputs=inputs, max_iter=4).history)


def test_the_standard_error_with_known_states_is_binomial():
    model = HMM([0.5, 0.5], Sticky(2, 0.8), LEVELS)
    states, x = model.sample(501, 0)
    result = model.fit(x, labels=states, frozen=["start", "emissions"])
    p_self, error = np.mean(np.diff(states) == 0), result.standard_errors()["transitions.p_self"]
    assert (result.model.transitions.p_self, result.n_parameters) == (pytest.approx(p_self), 1)
    assert error == pytest.approx(np.sqrt(p_self * (1 - p_self) / 500), rel=1e-3)


def test_fit_leaves_states_unsorted_if_they_cannot_be_reordered():
    class Cycle(Sticky):
        def transition_matrix(self):
            return self.p_self * np.eye(3) + (1 - self.p_self) * np.roll(np.eye(3), 1, axis=1)

        def updated(self, counts, rules):
            return Cycle(3, counts.trace() / counts.sum())

    model = HMM([1, 0, 0], Cycle(3, 0.9), Gaussian([0, 8, 4], [1, 1, 1]))
    with pytest.raises(InputError, match="cannot be reordered"):
        model.reordered([0, 2, 1])
    x = model.sample(300, 0).observations
    for sign in 1, -1:
        result = fit(sign * x, Gaussian, 3, transitions=Cycle, restarts=1)
        assert result.model.log_likelihood(sign * x) == pytest.approx(result.log_likelihood)


def test_a_users_class_does_not_replace_a_built_in_one(tmp_path):
    class Logistic(Sticky):
        pass

    for transitions in Logistic(2, 0.9), hmmcore.Logistic(np.eye(2), np.eye(2)):
        HMM([1, 0], transitions, LEVELS).save(tmp_path / "m.hmmz")
        assert type(load(tmp_path / "m.hmmz").transitions) is type(transitions)
    with pytest.raises(TypeError, match="needs a dot"):
        type("Mine", (Transitions,), {}, saved_as="Logistic")


def test_a_file_that_names_the_class_without_its_module(tmp_path):
    class OnlyOfItsName(AtLeastTwoSteps):
        pass

    def save_as(name):
        HMM([1, 0], OnlyOfItsName(0.5), LEVELS).save(path := tmp_path / "m.hmmz")
        with zipfile.ZipFile(path) as archive:
            members = {member: archive.read(member) for member in archive.namelist()}
        manifest = json.loads(members["model.json"]) | {"version": 1}
        manifest["content"]["$hmm"]["transitions"]["kind"] = name
        with zipfile.ZipFile(path, "w") as archive:
            for member, data in (members | {"model.json": json.dumps(manifest)}).items():
                archive.writestr(member, data)
        return path

    with pytest.raises(ModelFileError, match="'Unheard'; import the module"):
        load(save_as("Unheard"))
    assert type(load(save_as("OnlyOfItsName")).transitions) is OnlyOfItsName


BAD = {
    "needs the method `transition_matrix`": {},
    "needs the method `at`": {"n_inputs": 1},
    "needs the method `edges`": {"block": 2},
    r"has shape \(3, 3\), but must have \(2, 2\)": {"transition_matrix": lambda _: np.eye(3)},
    "the sum of Bad.transition_matrix": {"transition_matrix": lambda _: np.ones((2, 2))},
    "the targets of Bad.edges": {"edges": lambda _: ([0, 1], [0, 2], [1, 1])},
    "must be sorted": {"edges": lambda _: ([1, 0], [0, 1], [1, 1])},
    "the same length": {"edges": lambda _: ([0, 1], [0, 1], [1])},
    "the sum of Bad.edges": {"edges": lambda _: ([0], [0], [1])},
    "needs the method `updated`": {"transition_matrix": lambda _: np.eye(2)},
    "needs the method `statistics`": {
        "n_inputs": 1,
        "at": lambda _, u: np.full((len(u), 2, 2), 0.5),
    },
    "one array": {"transition_matrix": lambda _: np.eye(2), "statistics": lambda *_: (1, 2)},
}


@pytest.mark.parametrize("message", BAD)
def test_mistakes_are_named(message):
    bad = type("Bad", (Transitions,), {"n_states": 2} | BAD[message])()
    with pytest.raises(InputError, match=message):
        HMM([1, 0], bad, LEVELS).fit([0.0, 1], inputs=[0, 1] if bad.n_inputs else None)


def test_an_argument_may_not_hide_the_engines_attributes():
    with pytest.raises(TypeError, match="another name for its argument `probabilities`"):
        type("Mine", (Transitions,), {"__init__": lambda self, probabilities: None})


@pytest.mark.parametrize("check", [math.sqrt, np.sqrt, lambda p_self: 1 / (p_self >= 0)])
def test_a_parameter_at_zero_has_no_standard_error(check):
    class Checked(Sticky):
        def __init__(self, n_states, p_self):
            check(p_self)
            super().__init__(n_states, p_self)

    model = HMM([1, 0], Checked(2, 0.0), LEVELS)
    errors = model.fit(model.sample(200, 0).observations).standard_errors()
    assert np.isnan(errors["transitions.p_self"])
    assert_allclose(errors["means"], 0.1, rtol=0.2)


class Banded(Transitions):
    distributions = ("matrix",)

    def __init__(self, matrix):
        self.matrix, self.n_states = np.array(matrix, float), len(matrix)

    def transition_matrix(self):
        return self.matrix

    def updated(self, counts, rules):
        totals = counts.sum(axis=1, keepdims=True)
        return Banded(np.divide(counts, totals, out=self.matrix.copy(), where=totals > 0))

    @classmethod
    def from_matrix(cls, matrix):
        band = np.triu(np.tril(matrix, 1), -1)
        return cls(band / band.sum(axis=1, keepdims=True))


@pytest.mark.parametrize("means", [[0, 3, 6, 9, 12, 15], [12, 0, 28, 4, 20, 36, 8, 32, 16, 24]])
@pytest.mark.parametrize("is_labelled", [False, True])
def test_fit_finds_the_order_of_states_that_a_band_needs(means, is_labelled):
    n = len(means)
    truth = HMM(np.ones(n) / n, Banded.from_matrix(np.eye(n) + 0.2), Gaussian(means, np.ones(n)))
    states, x = truth.sample(3000, seed=0)
    labels = np.where((states == 1) & (np.arange(3000) % 5 == 0), 1, -1) if is_labelled else None
    model = fit(x, Gaussian, n, transitions=Banded, labels=labels).model
    assert model.log_likelihood(x) > truth.log_likelihood(x)
    assert not np.triu(model.transitions.matrix, 2).any()
    if is_labelled or means == sorted(means):
        assert_allclose(model.emissions.means, means, atol=0.3)
