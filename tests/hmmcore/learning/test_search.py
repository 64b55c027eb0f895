"""The search for the best optimum."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from hmmcore import HMM, Categorical, Gaussian, Poisson, Sequences, fit
from hmmcore.learning.problem import make_problem
from hmmcore.learning.search.excerpt import draw_excerpt
from hmmcore.learning.search.initialisation import Initialiser
from hmmcore.learning.search.racing import Race
from hmmcore.learning.search.side_by_side import SideBySide, can_stack
from reference import sticky

THREE = sticky(Gaussian([-2, 0, 3], [1, 0.5, 2]))


@pytest.mark.parametrize("has_gaps", [False, True])
def test_runs_side_by_side_have_the_likelihoods_and_the_optima_of_their_own_models(has_gaps):
    x, rng = THREE.sample(300, seed=0).observations, np.random.default_rng(0)
    x[:: 7 if has_gaps else 1000] = np.nan if has_gaps else 0.0
    data, weights = Sequences(x, [100, 1, 199]), [1.0, 2.0, 0.5]
    problem = make_problem(data, Gaussian, 3, weights=weights)
    initialiser = Initialiser(problem.template, problem.batch, rng)
    runs = SideBySide(THREE.emissions, problem.batch, initialiser.rules, 5)
    guesses = rng.dirichlet(np.ones(3), (5, runs.tile.places)).swapaxes(1, 2)
    runs.restart(np.arange(5), [guesses[:2], guesses[2:]])
    runs.iterate(400)
    for run, reached in enumerate(runs.log_likelihoods):
        model = runs.take_snapshot(run, reached).to_model(problem.template)
        assert model.log_likelihood(data, weights=weights) == pytest.approx(reached, abs=0.01)
        assert model.fit(data, weights=weights, max_iter=3).log_likelihood < reached + 0.01


def test_the_default_search_does_as_well_as_many_plain_starts():
    rng = np.random.default_rng(1)
    x = HMM(np.full(4, 0.25), rng.dirichlet(np.ones(4), 4), Poisson([4, 8, 12, 20])).sample(120, 0)[
        1
    ]
    starts = (
        HMM(np.full(4, 0.25), rng.dirichlet(np.ones(4), 4), Poisson(rng.uniform(2, 22, 4)))
        for _ in range(25)
    )
    ends = [start.fit(x, max_iter=150, tol=1e-3).log_likelihood for start in starts]
    assert min(ends) < max(ends) - 1
    for seed in range(5):
        assert fit(x, Poisson, 4, seed=seed).log_likelihood > max(ends) - 0.1


def test_a_fit_counts_the_starts_that_reached_its_optimum():
    clear = fit(sticky(Gaussian([0, 9], [1, 1])).sample(400, seed=0).observations, Gaussian, 2)
    assert 0.6 * clear.n_starts < clear.n_best_starts <= clear.n_starts
    noise = np.random.default_rng(0).normal(size=200)
    vague = fit(noise, Gaussian, 4)
    assert 1 <= vague.n_best_starts < 0.3 * vague.n_starts
    assert fit(noise, Gaussian, 2, restarts=3).n_starts == 3
    assert fit(noise, Gaussian, 2, restarts=100).n_starts >= 100


@pytest.mark.parametrize("seed", range(4))
def test_the_search_does_not_end_on_a_state_of_two_equal_points(seed):
    x = np.random.default_rng(seed).normal(size=150)
    x[[40, 41]] = 0.5
    assert fit(x, Gaussian, 3).model.emissions.covariances.min() > 1e-4


def test_states_that_share_parameters_are_not_stacked():
    x = np.zeros((8, 2))
    assert can_stack(sticky(Gaussian(np.eye(2), np.ones((2, 2)))), x)
    assert not can_stack(sticky(Gaussian(np.eye(2), np.ones((2, 2)), tied=True)), x)


def test_an_excerpt_favours_rare_symbols_and_its_weights_undo_that():
    x = np.zeros(400_000, np.int64)
    x[100_000:106_000] = 1
    batch = make_problem(x, Categorical, 2).batch
    family = Categorical(np.full((2, 2), 0.5))
    excerpt = draw_excerpt(batch, family, 41_000, np.random.default_rng(0))
    weights = excerpt.weights.repeat(np.diff(excerpt.bounds))
    assert excerpt.values.sum() == 6_000
    assert_allclose([weights @ excerpt.values, weights.sum()], [6_000, 400_000], rtol=0.05)


def test_the_search_ends_early_only_if_no_other_optimum_is_in_sight():
    x = sticky(Gaussian(3.0 * np.arange(4), np.ones(4))).sample(1000, seed=0).observations
    clear, too_few = fit(x, Gaussian, 4), fit(x, Gaussian, 3)
    assert clear.n_best_starts < clear.n_starts == 32 < too_few.n_starts
    assert clear.log_likelihood > fit(x, Gaussian, 4, restarts=100).log_likelihood - 0.01


@pytest.mark.parametrize("has_gaps", [False, True])
def test_a_state_of_25_steps_in_100_000_is_found(has_gaps):
    matrix = [[0.98, 0.01995, 5e-5], [0.02, 0.97995, 5e-5], [0.05, 0.05, 0.9]]
    truth = HMM([0.5, 0.5, 0], matrix, Poisson([1, 6, 20]))
    x = truth.sample(100_001, 1).observations.astype(float)
    x[::50] = np.nan if has_gaps else x[::50]
    found = fit(x, Poisson, 3)
    assert found.log_likelihood > truth.log_likelihood(x)
    assert_allclose(found.model.emissions.rates, [1, 6, 20], rtol=0.15)


@pytest.fixture
def full_searches(monkeypatch):
    """Lists the races that searched all the data."""
    races, find_best = [], Race.find_best
    monkeypatch.setattr(Race, "find_best", lambda *a: races.append(a[0]) or find_best(*a))
    return races


def test_a_clear_optimum_of_an_excerpt_spares_the_search_of_all_the_data(full_searches):
    x = THREE.sample(8000, seed=0).observations
    result = fit(x, Gaussian, 3)
    assert result.log_likelihood == pytest.approx(THREE.fit(x).log_likelihood, abs=0.01)
    assert result.n_best_starts >= 4
    assert not full_searches


def test_all_the_data_are_searched_if_the_excerpt_does_not_need_every_state(full_searches):
    x = sticky(Gaussian([0, 0.15], [1, 1]), 0.001).sample(8000, seed=0).observations
    fit(x, Gaussian, 2)
    assert len(full_searches) == 1


def test_all_the_data_are_searched_if_states_last_long_or_sequences_have_weights(full_searches):
    fit(np.random.default_rng(0).normal(size=8000).cumsum(), Gaussian, 2)
    x = Sequences(THREE.sample(8000, seed=0).observations, [4000, 4000])
    fit(x, Gaussian, 3, weights=[1, 50])
    assert len(full_searches) == 2


@pytest.mark.parametrize("begin", [700, 3100, 5900])
def test_a_rare_state_that_the_excerpt_may_lack_is_found(begin):
    x = sticky(Gaussian([0, 2, 6], [1, 1, 1])).sample(20_000, seed=0).observations
    x[begin : begin + 12] += 60
    assert fit(x, Gaussian, 3).model.emissions.means[-1] > 55
