"""EM from given values: counting, weights, priors, and frozen and tied parameters."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize, stats

from hmmcore import (
    HMM,
    Categorical,
    Gaussian,
    ImpossibleSequenceError,
    InputError,
    Poisson,
    Prior,
    StudentT,
)
from reference import by_recursion, dense, never_decreases, random_model, random_rows, sticky

THREE = sticky(Gaussian([-3, 0, 4], [1, 0.5, 2]))
STATES, X = THREE.sample(1500, seed=0)
COIN = sticky(Categorical([[0.8, 0.2], [0.3, 0.7]]))


def assert_same_model(first, second, rtol=1e-9):
    assert_allclose(first.start, second.start, rtol=rtol, atol=1e-12)
    assert_allclose(dense(first.transitions), dense(second.transitions), rtol=rtol, atol=1e-12)
    for name in first.emissions.constrainable:
        assert_allclose(getattr(first.emissions, name), getattr(second.emissions, name), rtol=rtol)


def test_counting_equals_the_trellis_with_every_step_pinned(tiling):
    x, labels = [X[:700], X[700:]], [STATES[:700], STATES[700:]]
    counted = THREE.fit(x, labels=labels, weights=[1, 3], max_iter=1)
    # One unlabelled, weightless step sends the same data through the trellis.
    pinned = THREE.fit([*x, [0.0]], labels=[*labels, [-1]], weights=[1, 3, 1e-30], max_iter=1)
    assert_same_model(counted.model, pinned.model)
    assert_allclose(counted.history, pinned.history)


@pytest.mark.parametrize("as_sparse", [False, True])
def test_labels_that_the_model_forbids_are_named(as_sparse):
    from scipy.sparse import eye_array

    model = HMM(np.full(5, 0.2), eye_array(5) if as_sparse else np.eye(5), Poisson(np.ones(5)))
    with pytest.raises(ImpossibleSequenceError, match=r"x\[2\]"):
        model.fit([1, 1, 1], labels=[3, 3, 4])


def test_weights_count_as_repeats(tiling):
    parts = [X[:100], X[100:130], X[130:400]]
    weighted = THREE.fit(parts, weights=[2, 0, 3], max_iter=4, tol=None)
    repeated = THREE.fit([parts[0]] * 2 + [parts[2]] * 3, max_iter=4, tol=None)
    assert_same_model(weighted.model, repeated.model)
    assert_allclose(weighted.history, repeated.history)


def test_a_prior_adds_its_counts():
    prior = Prior(start=1, transitions=0.5, sticky=10, emissions=2)
    model = COIN.fit([0, 0, 1], labels=[0, 0, 1], prior=prior).model
    assert_allclose(model.start, [2 / 3, 1 / 3])
    assert_allclose(model.transitions, [[11.5 / 13, 1.5 / 13], [0.5 / 11, 10.5 / 11]])
    assert_allclose(model.emissions.probabilities, [[4 / 6, 2 / 6], [2 / 5, 3 / 5]])


@pytest.mark.parametrize("seed", range(8))
def test_zeros_stay_zero_and_the_objective_never_falls(seed):
    rng = np.random.default_rng(seed)
    model = random_model(rng, Categorical(random_rows(rng, (5, 4), 0.4)), 0.5, as_sparse=seed % 2)
    prior = Prior(start=1, transitions=1, sticky=5, emissions=1) if seed > 3 else None
    result = model.fit(model.sample(300, rng).observations, max_iter=30, tol=None, prior=prior)
    assert never_decreases(result.history)
    assert not result.model.start[model.start == 0].any()
    assert not dense(result.model.transitions)[dense(model.transitions) == 0].any()
    assert not result.model.emissions.probabilities[model.emissions.probabilities == 0].any()


def test_frozen_entries_keep_every_bit():
    mask = np.zeros((3, 3), bool)
    mask[0, 1] = mask[2] = True
    frozen = {
        "start": True,
        "transitions": mask,
        "means": [True, False, False],
        "covariances": True,
    }
    result = THREE.fit(X + 0.3, frozen=frozen)
    model = result.model
    assert never_decreases(result.history)
    assert_array_equal(model.start, THREE.start)
    assert_array_equal(model.transitions == THREE.transitions, mask)
    assert_array_equal(model.emissions.means == THREE.emissions.means, [True, False, False])
    assert_array_equal(model.emissions.covariances, THREE.emissions.covariances)


def test_the_variance_is_taken_about_a_frozen_mean():
    model = sticky(Gaussian([5], [1])).fit(X, frozen="means").model
    assert_allclose(model.emissions.covariances, np.mean((X - 5) ** 2))


def test_whole_states_can_be_frozen():
    family = THREE.fit(X, frozen={"emissions": [False, True, False]}).model.emissions
    assert (family.means[1], family.covariances[1]) == (0, 0.5)
    assert family.means[0] != -3


@pytest.mark.parametrize(
    "groups",
    [
        [[0, -1, -1], [-1, 0, -1], [-1, -1, 0]],
        [[0, 1, 1], [1, 0, 1], [1, 1, 0]],
        [[-1, 0, 1], [0, -1, 2], [1, 2, -1]],
        [[-1, 0, 0], [-1, -1, -1], [0, -1, -1]],
        [[0, 1, 2], [0, 1, 2], [-1, -1, -1]],
    ],
)
def test_tied_transitions_are_the_constrained_optimum(groups):
    groups = np.array(groups)
    counts = by_recursion(
        THREE, stats.norm.logpdf(X[:, None], [-3, 0, 4], np.sqrt([1, 0.5, 2]))
    ).moves
    entries = np.unique(
        np.where(groups < 0, np.arange(10, 19).reshape(3, 3), groups), return_inverse=True
    )[1]
    rows = np.unique([np.bincount(row, minlength=entries.max() + 1) for row in entries], axis=0)
    best = optimize.minimize(
        lambda p: -(counts * np.log(p[entries])).sum() / counts.sum(),
        np.full(entries.max() + 1, 1 / 3),
        bounds=optimize.Bounds(1e-6, 1),
        constraints=optimize.LinearConstraint(rows, 1, 1),
        tol=1e-14,
    )
    model = THREE.fit(X, tied={"transitions": groups}, max_iter=1).model
    assert_allclose(model.transitions, best.x[entries], atol=1e-6)
    assert never_decreases(
        THREE.fit(X, tied={"transitions": groups}, max_iter=20, tol=None).history
    )


def test_ties_hold_with_empty_counts():
    tied = {"transitions": np.eye(3, dtype=int) - 1}
    model = THREE.fit(X[:5], labels=[0] * 5, tied=tied).model
    assert_allclose(model.transitions, np.eye(3), atol=1e-9)


def test_ties_that_no_matrix_satisfies_are_refused():
    model = HMM([1, 0], [[0.5, 0.5], [0, 1]], COIN.emissions)
    with pytest.raises(InputError, match="no rows that sum to 1"):
        model.fit([0, 1, 1], tied={"transitions": [[0, 0], [-1, 0]]})


def test_a_zero_is_left_out_of_its_tie():
    model = HMM([1, 0], [[0.5, 0.5], [0, 1]], COIN.emissions)
    fitted = model.fit([0] * 5, labels=[0, 0, 0, 0, 1], tied={"transitions": [[-1, 0], [0, -1]]})
    assert_allclose(fitted.model.transitions, [[0.75, 0.25], [0, 1]])


def test_tied_variances_are_pooled():
    family = THREE.fit(X, labels=STATES, tied={"covariances": [0, -1, 0]}).model.emissions
    residuals = X - family.means[STATES]
    pooled, alone = np.mean(residuals[STATES != 1] ** 2), np.mean(residuals[STATES == 1] ** 2)
    assert_allclose(family.covariances, [pooled, alone, pooled])


@pytest.mark.parametrize("spreads", [[[1, 4], [9, 1]], [[[1, 0.5], [0.5, 4]], [[9, -2], [-2, 1]]]])
def test_tied_means_are_weighted_by_precision(spreads):
    model = sticky(Gaussian([[0, 0], [1, 1]], spreads))
    states, x = model.sample(300, seed=0)
    fitted = model.fit(x, labels=states, tied={"means": True}, frozen=["covariances"]).model
    precisions = np.linalg.inv([np.diag(s) if np.ndim(s) == 1 else s for s in spreads])[states]
    expected = np.linalg.solve(precisions.sum(axis=0), np.einsum("tij,tj->i", precisions, x))
    assert_allclose(fitted.emissions.means, [expected, expected])


def test_states_can_share_their_emissions():
    family = THREE.fit(X, labels=STATES, tied={"emissions": [0, 1, 1]}).model.emissions
    assert_allclose(family.means[1:], X[STATES > 0].mean())
    assert_allclose(family.covariances[1:], X[STATES > 0].var())


def test_fit_starts_from_the_given_values_and_leaves_them_alone():
    backwards = sticky(Gaussian([4, 0, -3], [2, 0.5, 1]))
    assert_allclose(backwards.fit(X).model.emissions.means, [4, 0, -3], atol=0.2)
    assert_array_equal(backwards.emissions.means, [4, 0, -3])


@pytest.mark.parametrize(
    "family", [Gaussian([0, 1e6], [1, 1]), Poisson([2, 1e6]), StudentT([0, 1e100], [1, 1], 9)]
)
def test_an_empty_state_keeps_its_parameters(family):
    x = np.random.default_rng(0).poisson(2, 100)
    model = sticky(family).fit(x, max_iter=5).model
    assert_array_equal(model.transitions[1], sticky(family).transitions[1])
    for name in family.constrainable:
        assert getattr(model.emissions, name)[1] == getattr(family, name)[1]


def test_tied_states_share_their_prior():
    uneven, even = (
        THREE.fit(X, tied={"emissions": [0, 0, -1]}, prior=Prior(emissions=counts), max_iter=3)
        for counts in ([0, 50, 0], [25, 25, 0])
    )
    assert_same_model(uneven.model, even.model)
    assert uneven.model.emissions.means[0] == uneven.model.emissions.means[1]


@pytest.mark.parametrize(
    ("model", "frozen"),
    [(THREE, ["emissions"]), (THREE, ["means"]), (sticky(Categorical([[0.5, 0.5], [0, 1]])), [])],
)
def test_a_tie_overwrites_no_frozen_value_and_no_zero(model, frozen):
    with pytest.raises(InputError, match="same zeros and frozen"):
        model.fit([0, 1, 1], tied={"emissions": True}, frozen=frozen)


def test_a_prior_with_no_observations_leaves_the_emissions_alone():
    model = THREE.fit([np.nan] * 5, prior=Prior(emissions=1)).model
    assert_array_equal(model.emissions.means, THREE.emissions.means)
