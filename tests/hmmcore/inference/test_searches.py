"""The n best paths, and the beam."""

import numpy as np
import pytest
from scipy import sparse

from hmmcore import HMM, Durations, Gaussian, HigherOrder, InputError, Logistic
from reference import Scores, by_enumeration, path_score, random_model, sticky


@pytest.mark.parametrize("seed", range(20))
def test_n_best_equals_enumeration(seed):
    rng = np.random.default_rng(seed)
    n, k = rng.integers(1, 5), [1, 7, 5000][seed % 3]
    model = random_model(rng, Scores(n), zeros=0.3, as_sparse=seed % 2)
    scores = rng.normal(size=(rng.integers(1, 6), n)).round(seed % 4)  # Rounding makes ties.
    every = [path_score(model, scores, path) for path in by_enumeration(model, scores).paths]
    ranked = model.n_best(scores, k)
    wanted = sorted(filter(np.isfinite, every), reverse=True)[:k]
    assert [best.log_prob for best in ranked] == pytest.approx(wanted)
    assert [path_score(model, scores, best.states) for best in ranked] == pytest.approx(wanted)
    assert len({tuple(best.states) for best in ranked}) == len(ranked)


def test_n_best_of_a_batch_ranks_the_paths_together():
    model = sticky(Gaussian([0, 1], [1, 1]))
    x = [np.array([0.2, 0.9, 0.4]), np.array([]), np.array([1.3, 0.1])]
    first, second = ([best.log_prob for best in model.n_best(one, 8)] for one in (x[0], x[2]))
    together = model.n_best(x, 10)
    wanted = np.sort(np.add.outer(first, second).ravel())[::-1][:10]
    assert [best.log_prob for best in together] == pytest.approx(wanted)
    assert [len(path) for path in together[3].states] == [3, 0, 2]


def test_n_best_follows_covariates_and_labels_on_a_long_sequence():
    logistic = Logistic([[0.9, 0.1], [0.2, 0.8]], [[0, 2], [1, 0]])
    model, u = HMM([0.5, 0.5], logistic, Gaussian([0, 1], [1, 1])), np.sin(np.arange(3000))
    x, labels = model.sample(3000, 0, inputs=u).observations, np.full(3000, -1)
    labels[::7] = 1
    ranked = model.n_best(x, 20, inputs=u, labels=labels)
    assert np.array_equal(ranked[0].states, model.viterbi(x, inputs=u, labels=labels).states)
    assert (np.diff([best.log_prob for best in ranked]) < 0).all()
    for best in ranked:
        assert (best.states[::7] == 1).all()
        assert model.log_likelihood(x, inputs=u, labels=best.states) == pytest.approx(best.log_prob)


def run_pruned_viterbi(model, scores, beam):
    with np.errstate(divide="ignore"):
        best, transitions = np.log(model.start), np.log(model.transitions)
    for row in scores:
        kept = np.where(best + row >= (best + row).max() - beam, best + row, -np.inf)
        best = (kept[:, None] + transitions).max(axis=0)
    return kept.max()


@pytest.mark.parametrize("beam", [0, 1.5, 4, np.inf])
@pytest.mark.parametrize("seed", range(5))
def test_the_beam_keeps_just_the_paths_within_it(seed, beam):
    rng = np.random.default_rng(seed)
    model, scores = random_model(rng, Scores(12), zeros=0.7), 2 * rng.normal(size=(200, 12))
    found = model.viterbi(scores, beam=beam)
    assert found.log_prob == pytest.approx(run_pruned_viterbi(model, scores, beam))
    assert found.log_prob == pytest.approx(path_score(model, scores, found.states))


def test_a_wide_beam_is_exact_on_batches_with_gaps_and_labels():
    table = np.random.default_rng(0).dirichlet(np.ones(3), (3, 3))
    model = HMM(np.full(3, 1 / 3), HigherOrder(table), Gaussian([0, 1, 2], [1, 1, 1]))
    x = [model.sample(n, n).observations for n in (40, 1, 9)]
    x[0][5] = np.nan
    labels = [np.where(np.arange(len(one)) % 5 == 0, 2, -1) for one in x]
    exact, wide = model.viterbi(x, labels=labels), model.viterbi(x, labels=labels, beam=100)
    assert wide.log_prob == pytest.approx(exact.log_prob)
    assert all(map(np.array_equal, wide.states, exact.states))


def test_a_beam_that_loses_every_path_is_given_up():
    scores = Scores.of(np.array([[0, -9], [-np.inf, 0]]))
    assert list(HMM([0.5, 0.5], np.eye(2), Scores(2)).viterbi(scores, beam=1).states) == [1, 1]


def test_ten_thousand_sparse_states():
    rng, n = np.random.default_rng(0), 10_000
    edges = (np.repeat(np.arange(n), 10), rng.integers(n, size=10 * n))
    transitions = sparse.coo_array((np.full(10 * n, 0.1), edges), shape=(n, n))
    model = HMM(np.full(n, 1 / n), transitions, Gaussian(rng.normal(0, 30, (n, 2)), np.ones(n)))
    states, x = model.sample(150, 0)
    exact = model.viterbi(x)
    assert (exact.states == states).mean() > 0.95
    assert model.viterbi(x, beam=20).log_prob == pytest.approx(exact.log_prob)


def test_bad_searches_are_named():
    model = sticky(Gaussian([0, 1], [1, 1]))
    with pytest.raises(InputError, match="beam is -1"):
        model.viterbi([0.0], beam=-1)
    with pytest.raises(InputError, match="k is 0"):
        model.n_best([0.0], 0)
    semi_markov = HMM([1, 0], Durations.at_least(2, model.transitions), model.emissions)
    with pytest.raises(InputError, match="cannot search Durations"):
        semi_markov.viterbi([0.0], beam=5)
