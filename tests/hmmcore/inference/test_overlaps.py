"""Long sequences in overlapping tiles give the results of the plain recursion."""

import numpy as np
import pytest

from hmmcore import (
    HMM,
    Categorical,
    Gaussian,
    ImpossibleSequenceError,
    get_threads,
    set_threads,
)
from hmmcore.inference import batch as inference
from reference import Scores, by_recursion, path_score, random_model, sticky


@pytest.fixture
def plans(monkeypatch):
    """Makes tiles small, and lists the kinds of plan that were run."""
    monkeypatch.setattr("hmmcore.inference.tiling.plans._CACHED_CELLS", 64)
    monkeypatch.setattr("hmmcore.inference.tiling.plans._MAX_CELLS", 3000)
    used = []
    for name in "plan", "plan_overlapping":
        real = getattr(inference, name)
        monkeypatch.setattr(
            inference, name, lambda *a, f=real, **k: used.append(f.__name__) or f(*a, **k)
        )
    return used


def assert_equals_recursion(model, sequences):
    truths = [by_recursion(model, scores) for scores in sequences]
    x = [Scores.of(scores) for scores in sequences]
    assert model.log_likelihood(x) == pytest.approx(
        sum(t.log_likelihood for t in truths), rel=1e-12
    )
    for name, found in ("filtered", model.filter(x)), ("smoothed", model.smooth(x)):
        assert np.allclose(
            np.vstack(found), np.vstack([getattr(t, name) for t in truths]), atol=1e-9
        )
    steps = np.concatenate(model.step_log_likelihoods(x))
    assert np.allclose(steps, np.concatenate([truth.step_scores for truth in truths]))
    best = model.viterbi(x)
    assert best.log_prob == pytest.approx(sum(truth.best for truth in truths), rel=1e-12)
    assert best.log_prob == pytest.approx(sum(map(path_score, [model] * 9, sequences, best.states)))
    counts = sum(truth.moves for truth in truths)
    learnt = model.fit(x, max_iter=1, frozen=["emissions"]).model
    assert np.allclose(learnt.transitions, counts / counts.sum(axis=1, keepdims=True), atol=1e-9)
    assert np.allclose(learnt.start, np.mean([truth.smoothed[0] for truth in truths], axis=0))


@pytest.mark.parametrize("spread", [2, 400])
@pytest.mark.parametrize("seed", range(3))
def test_a_chain_that_forgets_needs_no_second_plan(seed, spread, plans):
    rng = np.random.default_rng(seed)
    sequences = [spread * rng.normal(size=(n, 3)) for n in (5, 2500, 1, 40, 1030, 3)]
    assert_equals_recursion(random_model(rng, Scores(3)), sequences)
    assert set(plans) == {"plan_overlapping"}


@pytest.mark.parametrize("where", [slice(0, 1500), slice(1400, 2100), slice(2000, 3000)])
def test_a_long_uninformative_stretch_falls_back_to_tiles_in_order(where, plans):
    scores = 3 * np.random.default_rng(0).normal(size=(3000, 2))
    scores[where] = 0.0
    assert_equals_recursion(HMM([0.9, 0.1], [[0.999, 0.001], [0.002, 0.998]], Scores(2)), [scores])
    assert "plan" in plans


@pytest.mark.parametrize("seed", range(6))
def test_sparse_chains_under_underflow(seed, plans):
    rng = np.random.default_rng(seed)
    model = random_model(rng, Scores(4), zeros=0.6, decades=40 * (seed % 2))
    scores = rng.normal(size=(2000, 4)) * np.where(rng.random((2000, 1)) < 0.01, 900, 2)
    truth = by_recursion(model, scores)
    assert model.log_likelihood(scores) == pytest.approx(truth.log_likelihood, rel=1e-12)
    assert np.allclose(model.smooth(scores), truth.smoothed, atol=1e-8)
    assert model.viterbi(scores).log_prob == pytest.approx(truth.best, rel=1e-12)


def test_threads_and_plans_draw_the_same_path(plans):
    model, before = sticky(Gaussian([0, 2, 4], [1, 1, 1]), 0.5), get_threads()
    x, found = model.sample(20_000, 0).observations, []
    for threads in 1, 2, before:
        set_threads(threads)
        found.append((model.log_likelihood(x), model.sample_posterior(x, 0).tolist()))
    assert found[0] == found[1]
    assert set(plans) == {"plan_overlapping"}
    model.chain.transitions.has_no_absorbing_state = False
    assert model.sample_posterior(x, 0).tolist() == found[0][1]


def test_an_impossible_step_is_named_wherever_it_lies(plans):
    model = sticky(Categorical([[0.5, 0.5, 0], [0.9, 0.1, 0]]), 0.3)
    for step in range(700, 1100, 37):
        x = np.zeros(3000, int)
        x[[step, 2900]] = 2
        assert model.log_likelihood(x) == -np.inf
        with pytest.raises(ImpossibleSequenceError, match=rf"x\[{step}\]"):
            model.smooth(x)
